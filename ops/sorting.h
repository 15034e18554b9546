// Ops that order real numbers along the last axis, and search among ordered ones. Equal elements
// keep their order, and NaN is above every number.
#ifndef SLUICE_OPS_SORTING_H_
#define SLUICE_OPS_SORTING_H_

#include <string_view>
#include <vector>

#include "sluice/graph/graph.h"
#include "sluice/ops/operand.h"

namespace sluice {

struct TopKResult {
  Output values;
  // Where each of `values` is along the last axis, as an int32.
  Output indices;
};

// The `k` largest elements of each row, largest first.
TopKResult TopK(const Operand& x, const Operand& k, std::string_view name = {});

struct SortOptions {
  bool descending = false;
  std::string_view name;
};

// Each row in order, and the int32 positions that its elements came from. NaN comes first
// in either direction.
Output Sort(const Operand& x, const SortOptions& options = {});
Output ArgSort(const Operand& x, const SortOptions& options = {});

// For each row of the float32 matrix `scores`, whether fewer than `k` are above the score of its
// entry in `targets`. It is false for a target out of range, or a row that is not all finite.
Output InTopK(const Operand& scores, const Operand& targets, const Operand& k,
              std::string_view name = {});

// For each of `values`, how many elements of the same row of `sorted` are below it, or for
// UpperBound() not above it, as an int32. Both are matrices, and the rows of `sorted` never fall.
Output LowerBound(const Operand& sorted, const Operand& values, std::string_view name = {});
Output UpperBound(const Operand& sorted, const Operand& values, std::string_view name = {});

// For each element, how many of the sorted `boundaries` are not above it, as an int32.
Output Bucketize(const Operand& x, const std::vector<float>& boundaries,
                 std::string_view name = {});

}  // namespace sluice

#endif  // SLUICE_OPS_SORTING_H_
