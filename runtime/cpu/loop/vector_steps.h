// The work outside chains that is written with vector instructions. Each function here picks the
// best instruction set that the processor has, and gives null for what it does not cover.
#ifndef SLUICE_RUNTIME_CPU_LOOP_VECTOR_STEPS_H_
#define SLUICE_RUNTIME_CPU_LOOP_VECTOR_STEPS_H_

#include "sluice/graph/dtype.h"
#include "sluice/ops/primitives/scalar_op.h"
#include "sluice/runtime/cpu/loop/reducers.h"
#include "sluice/runtime/cpu/loop/step.h"

namespace sluice::cpu {

// The size of a vector register.
int VectorBytes();

// `operand` is the dtype of the last operand.
LineFunction FindVectorFunction(ir::ScalarOp op, DType operand, DType result);

Folds FindVectorFolds(ir::ScalarOp op, DType dtype);

}  // namespace sluice::cpu

#endif  // SLUICE_RUNTIME_CPU_LOOP_VECTOR_STEPS_H_
