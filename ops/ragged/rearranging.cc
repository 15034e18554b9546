// Joining, repeating and gathering the rows of ragged tensors.
#include "sluice/ops/rearranging.h"

#include <cstdint>
#include <ranges>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/ops/arithmetic.h"
#include "sluice/ops/filling.h"
#include "sluice/ops/gathering.h"
#include "sluice/ops/joining.h"
#include "sluice/ops/logic.h"
#include "sluice/ops/primitives/layout.h"
#include "sluice/ops/ragged.h"
#include "sluice/ops/ragged/rows.h"
#include "sluice/ops/shapes.h"
#include "sluice/ops/slicing.h"

namespace sluice::internal {
namespace {

std::vector<Operand> EachOf(const std::vector<Output>& tensors, Output (*part)(const Output&)) {
  std::vector<Operand> parts;
  parts.reserve(tensors.size());
  for (const Output& x : tensors) parts.emplace_back(part(x));
  return parts;
}

Output RowsEndToEnd(const std::vector<Output>& tensors) {
  std::vector<Operand> splits = {RowSplits(tensors[0])};
  Output before = RowCount(RowValues(tensors[0]));
  for (const Output& x : tensors | std::views::drop(1)) {
    splits.emplace_back(RowSplits(x)[Slice{1}] + before);
    before = before + RowCount(RowValues(x));
  }
  return Cut(Concat(EachOf(tensors, RowValues), 0), Concat(splits, 0));
}

// Each `count` rows of `x` as one.
Output Merged(const Output& x, std::int64_t count) {
  return Cut(RowValues(x), RowSplits(x)[Slice{.step = count}]);
}

Output Joined(std::vector<Output> tensors, int axis) {
  for (Output& x : tensors) {
    if (x.ragged_rank() == 0) x = FromDense(x);
  }
  if (axis == 0) return RowsEndToEnd(tensors);
  if (axis == 1) {
    const Output rows = RowCount(tensors[0]);
    const std::int64_t count = std::ssize(tensors);
    const Output order =
        Checked(CountUpTo(rows * count), Equal(Stack(EachOf(tensors, RowCount)), rows),
                "the inputs must have the same number of rows");
    const Output interleaved = Reshape(Transpose(Reshape(order, Stack({count, rows}))), {-1});
    return Merged(Gather(RowsEndToEnd(tensors), interleaved), count);
  }
  Output like = tensors[0];
  for (const Output& x : tensors | std::views::drop(1)) {
    like = Cut(RowValues(x), SharedSplits(like, x));
  }
  return Cut(Concat(EachOf(tensors, RowValues), axis - 1), RowSplits(like));
}

Output GatherRows(const Output& x, const Output& indices) {
  std::vector<Operand> operands = NestedSplits(x);
  operands.emplace_back(FlatValues(x));
  operands.emplace_back(indices);
  const Attrs attrs = {{"OUTPUT_RAGGED_RANK", x.ragged_rank() + KnownRank(indices) - 1}};
  std::vector<Output> parts = AddOp("RaggedGather", operands, attrs).outputs();
  Output result = parts.back();
  for (parts.pop_back(); !parts.empty(); parts.pop_back()) result = Cut(result, parts.back());
  return result;
}

// Row i of the result has the entries of row i of `x` that row i of `indices` names.
Output GatherWithinRows(const Output& x, const Output& indices) {
  const Output rows = x.ragged_rank() > 0 ? x : FromDense(x);
  const Output picks = AsInt64(indices);
  const auto per_row = [&](Output column) {
    column = Checked(column, Equal(RowCount(rows), RowCount(picks)), "each row needs its indices");
    while (column.shape().rank() < KnownRank(picks)) column = ExpandDims(column, -1);
    return column;
  };
  const Output starts = per_row(RowSplits(rows)[Slice{.end = -1}]);
  const Output is_within = (picks >= 0) & (picks < per_row(RowLengths(rows)));
  return Gather(RowValues(rows), Checked(picks + starts, is_within, "an index is outside its row"));
}

}  // namespace

Output RaggedConcat(const NodeSpec& op) {
  const std::vector<Output> tensors(op.inputs.begin(), op.inputs.end() - 1);
  const int rank = KnownRank(tensors[0]);
  for (const Output& x : tensors) {
    if (KnownRank(x) == rank) continue;
    throw InvalidArgument("the inputs must have one rank, but have shapes ", tensors[0].shape(),
                          " and ", x.shape());
  }
  if (op.inputs.back().shape().rank() != 0) throw InvalidArgument("the axis must be a scalar");
  return Joined(tensors, KnownAxes(op.inputs.back(), rank).front());
}

Output RaggedStack(const NodeSpec& op) {
  const int axis = ir::CheckedAxis(AttrOf<std::int64_t>(op, "axis"), KnownRank(op.inputs[0]) + 1);
  std::vector<Operand> layers;
  layers.reserve(op.inputs.size());
  for (const Output& x : op.inputs) layers.emplace_back(ExpandDims(x, axis));
  return Concat(layers, axis);
}

Output RaggedExpandDims(const NodeSpec& op) {
  const Output& x = op.inputs[0];
  const std::vector<int> axes = KnownAxes(op.inputs[1], KnownRank(x) + 1);
  if (axes.size() != 1) throw InvalidArgument("it takes one axis");
  if (axes[0] == 0) return Cut(x, Stack({0, RowCount(x)}));
  if (axes[0] == 1) return Cut(x, CountUpTo(RowCount(x) + 1));
  return Cut(ExpandDims(RowValues(x), axes[0] - 1), RowSplits(x));
}

Output RaggedTile(const NodeSpec& op) {
  Output x = op.inputs[0];
  const Output multiples = AsInt64(op.inputs[1]);
  const int rank = KnownRank(x);
  if (multiples.shape() != Shape{rank}) {
    throw InvalidArgument("the multiples must have shape (", rank, "), not ", multiples.shape());
  }
  if (rank > 2) {
    const Output inner = PadWith(multiples[Slice{2}], {{1, 0}}, 1);
    x = Cut(Tile(RowValues(x), inner), RowSplits(x));
  }
  // Each row is taken once for each time that it is in the result.
  const Output across = multiples[1];
  const Output order = Tile(ExpandDims(CountUpTo(RowCount(x)), 1), multiples[Slice{.end = 2}]);
  const Output copies = Gather(x, Reshape(order, {-1}));
  const Output rows = RowCount(x) * multiples[0];
  return Cut(RowValues(copies), Gather(RowSplits(copies), CountUpTo(rows + 1) * across));
}

Output RaggedGather(const NodeSpec& op) {
  const Output& x = op.inputs[0];
  const Output& indices = op.inputs[1];
  const int axis = KnownAxes(op.inputs[2], KnownRank(x)).at(0);
  const auto batch_dims = AttrOf<std::int64_t>(op, "batch_dims");
  if (axis == 0 && batch_dims == 0) {
    if (indices.ragged_rank() > 0) return CutLike(indices, Gather(x, FlatValues(indices)));
    return GatherRows(x, indices);
  }
  if (axis == 1 && batch_dims == 1) return GatherWithinRows(x, indices);
  if (axis > x.ragged_rank() && batch_dims == 0 && indices.ragged_rank() == 0) {
    return CutLike(x, Gather(FlatValues(x), indices, {.axis = axis - x.ragged_rank()}));
  }
  throw InvalidArgument(
      "with a ragged tensor it gathers along axis 0, along axis 1 with "
      "batch_dims 1, or along an axis after the ragged ones");
}

Output RaggedReverse(const NodeSpec& op) {
  const Output& x = op.inputs[0];
  std::vector<Index> indices(KnownRank(x), Slice{});
  for (const int axis : KnownAxes(op.inputs[1], KnownRank(x))) indices[axis] = Slice{.step = -1};
  return Indexed(x, indices);
}

}  // namespace sluice::internal
