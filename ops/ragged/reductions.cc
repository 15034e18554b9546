// Reductions of ragged tensors, as ops on segments of their values.
#include "sluice/ops/reductions.h"

#include <algorithm>
#include <cstdint>
#include <ranges>
#include <string>
#include <string_view>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/ops/arithmetic.h"
#include "sluice/ops/filling.h"
#include "sluice/ops/gathering.h"
#include "sluice/ops/gradients.h"
#include "sluice/ops/logic.h"
#include "sluice/ops/math.h"
#include "sluice/ops/ragged.h"
#include "sluice/ops/ragged/rows.h"
#include "sluice/ops/segments.h"
#include "sluice/ops/shapes.h"
#include "sluice/ops/slicing.h"

namespace sluice::internal {
namespace {

// Combines the entries of `x` that have the same id, with a segment op. Rows that are combined are
// aligned at their starts.
Output BySegment(const NodeSpec& op, const Output& x, const Output& ids, const Output& count) {
  if (x.ragged_rank() == 0) return Reapply(op, {x, ids, count});
  const Output lengths = RowLengths(x);
  const Output longest = UnsortedSegmentMax(lengths, ids, count);
  const Output splits = SplitsOfLengths(Maximum(longest, 0));
  // A negative id drops its row.
  const Output starts = Select(ids < 0, -lengths, Gather(splits, Maximum(ids, 0)));
  const Output places = RowValues(RaggedRange(starts, starts + lengths));
  return Cut(BySegment(op, RowValues(x), places, splits[-1]), splits);
}

Output Along(const NodeSpec& dense, const NodeSpec& segments, const Output& x, int axis) {
  if (x.ragged_rank() == 0) return Reapply(dense, {x, axis});
  const Output values = RowValues(x);
  if (axis > 1) return Cut(Along(dense, segments, values, axis - 1), RowSplits(x));
  if (axis == 1) return BySegment(segments, values, RowIds(x), RowCount(x));
  const Output lengths = RowLengths(x);
  return BySegment(segments, values, RowValues(RaggedRange(0, lengths)),
                   Maximum(ReduceMax(lengths), 0));
}

}  // namespace

Output RaggedReduction(const NodeSpec& op) {
  Output x = op.inputs[0];
  const int rank = KnownRank(x);
  std::vector<int> axes = KnownAxes(op.inputs[1], rank);
  std::ranges::sort(axes);
  const bool keep_dims = AttrOf<bool>(op, "keep_dims");
  if (op.op == "All" || op.op == "Any") {
    if (x.dtype() != DType::kBool) throw InvalidArgument("it takes bools, not ", x.dtype());
    const ReduceOptions options{.axes = axes, .keep_dims = keep_dims};
    if (op.op == "All") return ReduceMin(Cast(x, DType::kInt32), options) > 0;
    return ReduceMax(Cast(x, DType::kInt32), options) > 0;
  }

  NodeSpec dense{.op = op.op};
  if (op.op == "ReduceJoin") dense.attrs = {{"separator", AttrOf<std::string>(op, "separator")}};
  const NodeSpec segments{.op = "UnsortedSegment" + (op.op == "ReduceJoin" ? "Join" : op.op),
                          .attrs = dense.attrs};
  if (std::ssize(axes) == rank) {
    x = Reapply(dense, {Reshape(FlatValues(x), {-1}), 0});
  } else {
    for (const int axis : axes | std::views::reverse) x = Along(dense, segments, x, axis);
  }
  if (keep_dims) {
    for (const int axis : axes) x = ExpandDims(x, axis);
  }
  return x;
}

Output RaggedMean(const NodeSpec& op) {
  Output x = op.inputs[0];
  if (kIntegers.contains(x.dtype())) {
    x = Cast(x, SizeOf(x.dtype()) <= 2 ? DType::kFloat32 : DType::kFloat64);
  }
  const DType dtype = x.dtype();
  // A half cannot count beyond a few hundred.
  if (kHalves.contains(dtype)) x = Cast(x, DType::kFloat32);
  const std::vector<int> axes = KnownAxes(op.inputs[1], KnownRank(x));
  const ReduceOptions options{.axes = axes, .keep_dims = AttrOf<bool>(op, "keep_dims")};
  const Output sum = ReduceSum(x, options);
  Output count;
  if (axes == std::vector{1} && x.ragged_rank() == 1) {
    count = RowLengths(x);
    while (count.shape().rank() < sum.shape().rank()) count = ExpandDims(count, -1);
  } else {
    const Output shape = ShapeOf(FlatValues(x), {.dtype = DType::kInt64});
    count = ReduceSum(CutLike(x, Fill(shape, std::int64_t{1})), options);
  }
  const Output mean = sum / Cast(count, sum.dtype());
  return mean.dtype() == dtype ? mean : Cast(mean, dtype);
}

Output RaggedSoftmax(const NodeSpec& op) {
  const Output& x = op.inputs[0];
  const Output values = RowValues(x);
  if (values.shape().rank() > 1) return Cut(Reapply(op, {values}), RowSplits(x));
  const Output ids = RowIds(x);
  const auto over_row = [&](std::string_view reduction, const Output& entries) {
    return Gather(AddOp(reduction, {entries, ids, RowCount(x)}).output(), ids);
  };
  const Output top = StopGradient(over_row("UnsortedSegmentMax", values));
  const Output shifted = values - top;
  const Output powers = Exp(shifted);
  const Output total = over_row("UnsortedSegmentSum", powers);
  return Cut(op.op == "Softmax" ? powers / total : shifted - Log(total), RowSplits(x));
}

Output RaggedSegments(const NodeSpec& op) {
  Output x = op.inputs[0];
  Output ids = op.inputs[1];
  while (ids.ragged_rank() > 0) {
    const Scope checked = x.graph().ControlDependencies({SharedSplits(x, ids)});
    x = AddOp("Identity", {RowValues(x)}).output();
    ids = RowValues(ids);
  }
  if (x.ragged_rank() > 0 && KnownRank(ids) != 1) {
    throw InvalidArgument("the ids of ragged rows must be a vector");
  }
  return BySegment({.op = op.op}, x, ids, op.inputs[2]);
}

}  // namespace sluice::internal
