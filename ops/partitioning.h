// Ops that deal the entries of a tensor of any dtype out to several, and collect them again.
#ifndef SLUICE_OPS_PARTITIONING_H_
#define SLUICE_OPS_PARTITIONING_H_

#include <string_view>
#include <vector>

#include "sluice/graph/graph.h"
#include "sluice/ops/operand.h"

namespace sluice {

// Result i holds, in order, the entries of `x` whose element of the int32 `partitions` is i. The
// shape of `partitions` is the start of the shape of `x`, and each is in [0, count).
std::vector<Output> DynamicPartition(const Operand& x, const Operand& partitions, int count,
                                     std::string_view name = {});

// Puts each entry of `parts[i]` in the row that the int32 `indices[i]` names. The last entry for a
// row wins, a row with none holds zeros, and the largest index is that of the last row.
Output DynamicStitch(const std::vector<Operand>& indices, const std::vector<Operand>& parts,
                     std::string_view name = {});

// The vector y with y[x[i]] = i. `x` must hold each of 0, 1, ... once.
Output InvertPermutation(const Operand& x, std::string_view name = {});

}  // namespace sluice

#endif  // SLUICE_OPS_PARTITIONING_H_
