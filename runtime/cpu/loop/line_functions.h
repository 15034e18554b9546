// Scalar operations on every dtype, as loops along a line.
#ifndef SLUICE_RUNTIME_CPU_LOOP_LINE_FUNCTIONS_H_
#define SLUICE_RUNTIME_CPU_LOOP_LINE_FUNCTIONS_H_

#include "sluice/graph/dtype.h"
#include "sluice/ops/primitives/scalar_op.h"
#include "sluice/runtime/cpu/loop/step.h"

namespace sluice::cpu {

// `operand` is the dtype of the last operand. Throws if `op` is not defined for it. It is a plain
// loop unless there is one with vector instructions.
LineFunction FindLineFunction(ir::ScalarOp op, DType operand, DType result);

// Calls the step's line function for each line.
void RunLines(const Step& step, Bases bases, Extent extent);

}  // namespace sluice::cpu

#endif  // SLUICE_RUNTIME_CPU_LOOP_LINE_FUNCTIONS_H_
