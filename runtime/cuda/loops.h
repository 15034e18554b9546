// Generates the kernels of a Loop.

#ifndef SLUICE_RUNTIME_CUDA_LOOPS_H_
#define SLUICE_RUNTIME_CUDA_LOOPS_H_

#include "sluice/runtime/cuda/loop_text.h"
#include "sluice/runtime/cuda/steps.h"

namespace sluice::cuda {

void AddLoop(Steps& steps, BoundLoop loop);

// The arrays have one shape and dtype, and any strides.
void AddCopy(Steps& steps, const Array& from, const Array& to);

// A dense copy of `array` in scratch memory.
Array DenseCopy(Steps& steps, const Array& array);

// Used by AddLoop for one that reduces, or has an output for each row; it is in row_loops.cc.
void AddRowLoop(Steps& steps, const BoundLoop& loop);

}  // namespace sluice::cuda

#endif  // SLUICE_RUNTIME_CUDA_LOOPS_H_
