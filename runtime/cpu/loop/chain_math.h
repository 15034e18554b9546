// Scalar operations as links. Functions hold for every number: infinities, NaN and zeros of either
// sign give what <cmath> gives, and the rest are within a few units in the last place. Denormals
// count as zero.
#ifndef SLUICE_RUNTIME_CPU_LOOP_CHAIN_MATH_H_
#define SLUICE_RUNTIME_CPU_LOOP_CHAIN_MATH_H_

#include <span>

#include "sluice/graph/dtype.h"
#include "sluice/ops/primitives/scalar_op.h"
#include "sluice/runtime/cpu/loop/chain.h"

namespace sluice::cpu {

// Whether a chain can compute `op`. `operand` is the dtype of the last operand.
bool IsChainable(ir::ScalarOp op, DType operand, DType result);

struct ChainArgument {
  int link;
  // Whether it is known not to be NaN.
  bool is_number = false;
};

// Appends the links of such an operation. The last of them has the result.
void AppendOperation(Chain& chain, ir::ScalarOp op, DType operand, DType result,
                     std::span<const ChainArgument> arguments);

}  // namespace sluice::cpu

#endif  // SLUICE_RUNTIME_CPU_LOOP_CHAIN_MATH_H_
