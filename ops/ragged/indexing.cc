// Output::operator[] on ragged tensors.
#include <algorithm>
#include <cstdint>
#include <span>
#include <variant>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/ops/arithmetic.h"
#include "sluice/ops/filling.h"
#include "sluice/ops/gathering.h"
#include "sluice/ops/logic.h"
#include "sluice/ops/ragged.h"
#include "sluice/ops/ragged/rows.h"
#include "sluice/ops/shapes.h"
#include "sluice/ops/slicing.h"
#include "sluice/ops/sources.h"

namespace sluice::internal {
namespace {

using Indices = std::span<const Index>;

bool IsWhole(const Slice& slice) { return !slice.begin && !slice.end && !slice.step; }

Output AsScalar(const Graph& graph, const Position& position) {
  const auto* number = std::get_if<std::int64_t>(&position);
  if (number != nullptr) return Constant(graph, *number);
  return Reshape(AsInt64(std::get<Output>(position)), Tensor::Zeros(DType::kInt32, {0}));
}

// For each row of `x`, the positions among its values of the entries that `slice` takes.
Output PositionsIn(const Output& x, const Slice& slice) {
  const Output starts = RowSplits(x)[Slice{.end = -1}];
  const Output lengths = RowLengths(x);
  const Output step = AsScalar(x.graph(), slice.step.value_or(1));
  const Output backwards = step < 0;
  const Output lowest = Select(backwards, std::int64_t{-1}, std::int64_t{0});
  const Output highest = lengths + lowest;
  const auto clamped = [&](const Position& position) {
    const Output bound = AsScalar(x.graph(), position);
    return Select(bound < 0, Maximum(bound + lengths, lowest), Minimum(bound, highest));
  };
  const Output first = slice.begin ? clamped(*slice.begin) : Select(backwards, highest, lowest);
  const Output stop = slice.end ? clamped(*slice.end) : Select(backwards, lowest, highest);
  return RaggedRange(starts + first, starts + stop, step);
}

// Applies the indices from axis 1 on.
Output WithinRows(const Output& x, Indices indices) {
  if (indices.empty()) return x;
  if (x.ragged_rank() == 0) {
    std::vector<Index> all = {Slice{}};
    all.insert(all.end(), indices.begin(), indices.end());
    return Indexed(x, all);
  }
  const Index::Choice& choice = indices[0].choice();
  const Indices rest = indices.subspan(1);
  if (std::holds_alternative<NewAxis>(choice)) return ExpandDims(WithinRows(x, rest), 1);
  if (const auto* slice = std::get_if<Slice>(&choice)) {
    const Output rows = IsWhole(*slice) ? x : Gather(RowValues(x), PositionsIn(x, *slice));
    return Cut(WithinRows(RowValues(rows), rest), RowSplits(rows));
  }
  const Output position = AsScalar(x.graph(), std::get<Position>(choice));
  return WithinRows(
      Gather(x, Select(position < 0, RowLengths(x), 0) + position, {.axis = 1, .batch_dims = 1}),
      rest);
}

Output AcrossRows(const Output& x, Indices indices) {
  if (indices.empty() || x.ragged_rank() == 0) return Indexed(x, indices);
  const Index::Choice& choice = indices[0].choice();
  const Indices rest = indices.subspan(1);
  if (std::holds_alternative<NewAxis>(choice)) return ExpandDims(AcrossRows(x, rest), 0);
  if (const auto* slice = std::get_if<Slice>(&choice)) {
    return WithinRows(IsWhole(*slice) ? x : Gather(x, CountUpTo(RowCount(x))[*slice]), rest);
  }
  const Output start = RowSplits(x)[Slice{.end = -1}][indices[0]];
  const Output limit = RowSplits(x)[Slice{1}][indices[0]];
  const Output values = RowValues(x);
  return AcrossRows(
      values.ragged_rank() > 0 ? Gather(values, Range(start, limit)) : values[Slice{start, limit}],
      rest);
}

std::vector<Index> WithoutEllipsis(Indices indices, int rank) {
  const auto is_ellipsis = [](const Index& i) {
    return std::holds_alternative<Ellipsis>(i.choice());
  };
  const auto is_new = [](const Index& i) { return std::holds_alternative<NewAxis>(i.choice()); };
  const auto ellipses = std::ranges::count_if(indices, is_ellipsis);
  if (ellipses > 1) throw InvalidArgument("there is more than one ellipsis");
  const auto indexed = std::ssize(indices) - ellipses - std::ranges::count_if(indices, is_new);
  if (indexed > rank) {
    throw InvalidArgument("cannot index ", indexed, " axes of a tensor of rank ", rank);
  }
  std::vector<Index> spelt;
  for (const Index& index : indices) {
    spelt.insert(spelt.end(), is_ellipsis(index) ? rank - indexed : 1,
                 is_ellipsis(index) ? Index(Slice{}) : index);
  }
  return spelt;
}

}  // namespace

Output RaggedIndexed(const Output& x, Indices indices) {
  return Compose({}, "strided_slice", {{x, indices[0].location()}},
                 [&](const std::vector<Output>& /*inputs*/) {
                   return AcrossRows(x, WithoutEllipsis(indices, x.shape().rank()));
                 });
}

}  // namespace sluice::internal
