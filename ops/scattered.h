// Internal to the library.
#ifndef SLUICE_OPS_SCATTERED_H_
#define SLUICE_OPS_SCATTERED_H_

#include "sluice/ops/primitives/builder.h"
#include "sluice/ops/primitives/scalar_op.h"

namespace sluice::ir {

// `x` with the blocks of `updates` combined into it at `indices`, as ops/scattering.h describes. It
// checks the shapes and the positions.
Value Scattered(ScalarOp combine, const Value& x, const Value& indices, const Value& updates);

}  // namespace sluice::ir

#endif  // SLUICE_OPS_SCATTERED_H_
