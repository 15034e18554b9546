// Launches the kernels of kernels/sequences.cuh. Operands are as the primitives define them.

#ifndef SLUICE_RUNTIME_CUDA_SEQUENCES_H_
#define SLUICE_RUNTIME_CUDA_SEQUENCES_H_

#include "sluice/ops/primitives/scalar_op.h"
#include "sluice/runtime/cuda/steps.h"

namespace sluice::cuda {

void AddIota(Steps& steps, const Array& output);
void AddGather(Steps& steps, const Array& values, const Array& indices, const Array& output);
void AddScatter(Steps& steps, ir::ScalarOp op, const Array& values, const Array& indices,
                const Array& updates, const Array& output);
void AddScan(Steps& steps, ir::ScalarOp op, const Array& input, const Array& output);
void AddSort(Steps& steps, bool descending, const Array& keys, const Array& positions);
void AddRandom(Steps& steps, const Array& state, const Array& output);
void AddFourier(Steps& steps, const Numbers& radices, const Array& input, const Array& roots,
                const Array& output);

}  // namespace sluice::cuda

#endif  // SLUICE_RUNTIME_CUDA_SEQUENCES_H_
