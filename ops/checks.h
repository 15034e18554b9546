// Ops that fail a run unless something holds. A run that fails changes no variable.
#ifndef SLUICE_OPS_CHECKS_H_
#define SLUICE_OPS_CHECKS_H_

#include <string_view>
#include <vector>

#include "sluice/graph/graph.h"
#include "sluice/ops/operand.h"

namespace sluice {

// Fails, showing the values of `data`, unless the bool scalar `condition` is true. Like any node,
// it runs only if it is a target or another node depends on it.
Operation Assert(const Operand& condition, const std::vector<Operand>& data,
                 std::string_view name = {});

// `x`, unless it holds NaN or an infinity, which fails with `message`. Its gradient is checked too.
Output CheckNumerics(const Operand& x, std::string_view message, std::string_view name = {});

// `x`, which must fit `shape`. The graph then knows that it does.
Output EnsureShape(const Operand& x, const Shape& shape, std::string_view name = {});

}  // namespace sluice

#endif  // SLUICE_OPS_CHECKS_H_
