// Ops that combine the rows of a tensor that have the same id. Ids are int32 or int64.
#ifndef SLUICE_OPS_SEGMENTS_H_
#define SLUICE_OPS_SEGMENTS_H_

#include <string_view>

#include "sluice/graph/graph.h"
#include "sluice/ops/operand.h"

namespace sluice {

// Row i of the result combines the entries of `x` whose id is i. The shape of `ids` is the start of
// the shape of `x`. A negative id drops its entry, and one of `count` or more fails the run. A row
// with no entries holds 0, 1, the lowest finite number or the highest.
Output UnsortedSegmentSum(const Operand& x, const Operand& ids, const Operand& count,
                          std::string_view name = {});
Output UnsortedSegmentProd(const Operand& x, const Operand& ids, const Operand& count,
                           std::string_view name = {});
Output UnsortedSegmentMax(const Operand& x, const Operand& ids, const Operand& count,
                          std::string_view name = {});
Output UnsortedSegmentMin(const Operand& x, const Operand& ids, const Operand& count,
                          std::string_view name = {});

// The same for a vector of ids that never falls and is not negative. The last id is that of the
// last row. A row with no entries holds 0, or 1 for a product.
Output SegmentSum(const Operand& x, const Operand& ids, std::string_view name = {});
Output SegmentMean(const Operand& x, const Operand& ids, std::string_view name = {});
Output SegmentProd(const Operand& x, const Operand& ids, std::string_view name = {});
Output SegmentMax(const Operand& x, const Operand& ids, std::string_view name = {});
Output SegmentMin(const Operand& x, const Operand& ids, std::string_view name = {});

// How often each of 0, 1, ... count - 1 occurs among the int32 `values`, as int32s. A larger value
// is not counted, and a negative one fails the run.
Output Bincount(const Operand& values, const Operand& count, std::string_view name = {});

// The same, except that each value counts for its element of `weights`.
Output WeightedBincount(const Operand& values, const Operand& count, const Operand& weights,
                        std::string_view name = {});

}  // namespace sluice

#endif  // SLUICE_OPS_SEGMENTS_H_
