// Ops that put tensors together along an axis, and take them apart. They take any dtype, and a
// negative axis counts from the end.
#ifndef SLUICE_OPS_JOINING_H_
#define SLUICE_OPS_JOINING_H_

#include <string_view>
#include <vector>

#include "sluice/graph/graph.h"
#include "sluice/ops/operand.h"

namespace sluice {

// Joins tensors end to end along `axis`, the only one where their shapes may differ.
Output Concat(const std::vector<Operand>& tensors, const Operand& axis, std::string_view name = {});
// Cuts `x` into `count` equal parts.
std::vector<Output> Split(const Operand& x, int count, const Operand& axis = 0,
                          std::string_view name = {});
// Cuts `x` into parts of `sizes`, a vector whose length the graph knows. One size may be -1, which
// stands for the rest.
std::vector<Output> SplitInto(const Operand& x, const Operand& sizes, const Operand& axis = 0,
                              std::string_view name = {});

// Joins tensors of one shape along a new axis. Stack({n, 3}) makes a shape from a scalar n.
Output Stack(const std::vector<Operand>& tensors, int axis = 0, std::string_view name = {});
// The tensors that `x` is a stack of. The graph must know the size of the axis.
std::vector<Output> Unstack(const Operand& x, int axis = 0, std::string_view name = {});

}  // namespace sluice

#endif  // SLUICE_OPS_JOINING_H_
