#include "sluice/ops/gathering.h"

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/ops/arguments.h"
#include "sluice/ops/gradient_rules.h"
#include "sluice/ops/primitives/arithmetic.h"
#include "sluice/ops/primitives/layout.h"
#include "sluice/ops/registration.h"
#include "sluice/ops/segments.h"

namespace sluice::ir {
namespace {

Values ExpandGatherV2(Expansion& op) {
  const Value& x = op.input(0);
  const Value& indices = op.input(1);
  const int axis = AxisFrom(op.input(2), x.rank());
  const std::int64_t given = op.attr<std::int64_t>("batch_dims");
  const std::int64_t batch_axes = given < 0 ? given + indices.rank() : given;
  if (batch_axes < 0 || batch_axes > std::min(axis, indices.rank())) {
    throw internal::InvalidArgument("batch_dims is ", given, ", but must not exceed the axis, ",
                                    axis, ", or the rank of the indices, ", indices.rank());
  }
  return {GatherAlong(x, indices, axis, static_cast<int>(batch_axes))};
}

void GatherRowsGradient(Backprop& op) {
  const Output rows = Reshape(op.input(1), {-1});
  const Output shape = Concat({ShapeOf(rows), internal::ShapeVector(op.input(0))[Slice{1}]}, 0);
  const bool is_narrow = !kIndices.contains(rows.dtype());
  op.Give(0, Gradient{Reshape(op.gradient(), shape), is_narrow ? Cast(rows, DType::kInt32) : rows});
}

void GatherGradient(Backprop& op) {
  const auto axis = internal::KnownIntegers(op.input(2));
  const Shape known = op.input(0).shape();
  if (axis && (axis->front() == 0 || (known.has_rank() && axis->front() == -known.rank()))) {
    GatherRowsGradient(op);
    return;
  }
  // The input is seen as (batch, outer, entries, inner), and the indices as (batch, picked).
  const Output shape = ShapeOf(op.input(0));
  const Output along = Cast(op.input(2), DType::kInt32) % RankOf(op.input(0));
  const int given = static_cast<int>(op.attr<std::int64_t>("batch_dims"));
  const Position shared = given < 0 ? Position(RankOf(op.input(1)) + given) : Position(given);
  const Output batch = ReduceProd(shape[Slice{.end = shared}]);
  const Output outer = ReduceProd(shape[Slice{shared, along}]);
  const Output entries = shape[along];
  const Output inner = ReduceProd(shape[Slice{along + 1}]);
  const Output picked = ReduceProd(ShapeOf(op.input(1))[Slice{shared}]);
  const Output ids = Reshape(Cast(op.input(1), DType::kInt32), Stack({batch, picked})) +
                     ExpandDims(Range(0, batch) * entries, 1);
  const Output parts =
      Transpose(Reshape(op.gradient(), Stack({batch, outer, picked, inner})), {0, 2, 1, 3});
  const Output sums = Reshape(UnsortedSegmentSum(parts, ids, batch * entries),
                              Stack({batch, entries, outer, inner}));
  op.Give(0, Reshape(Transpose(sums, {0, 2, 1, 3}), shape));
}

std::vector<Tensor> PositionsOfTrue(std::span<const Tensor> inputs) {
  // A C program may lend bools in which any byte but 0 is true.
  const std::span flags(static_cast<const std::uint8_t*>(inputs[0].data()), inputs[0].num_bytes());
  const auto sizes = inputs[0].shape().dims();
  const std::int64_t found = std::ssize(flags) - std::ranges::count(flags, 0);
  Tensor positions = Tensor::Uninitialized(DType::kInt64, {found, std::ssize(sizes)});
  const std::span all = positions.mutable_values<std::int64_t>();
  if (all.empty()) return {positions};
  const std::int64_t rank = std::ssize(sizes);
  const std::int64_t length = sizes.back();
  std::vector<std::int64_t> line(rank - 1);
  // Where the next position starts.
  std::int64_t next = 0;
  for (const std::uint8_t* flag = flags.data(); next < std::ssize(all); flag += length) {
    const std::int64_t first = next;
    // Every column is written, and the next overwrites it unless it is true, since a branch on the
    // flags cannot be predicted.
    for (std::int64_t column = 0; column < length && next < std::ssize(all); ++column) {
      all[next + rank - 1] = column;
      next += rank * static_cast<std::int64_t>(flag[column] != 0);
    }
    for (std::int64_t axis = 0; axis < rank - 1; ++axis) {
      for (std::int64_t at = first + axis; at < next; at += rank) all[at] = line[axis];
    }
    for (auto axis = rank - 2; axis >= 0 && ++line[axis] == sizes[axis]; --axis) line[axis] = 0;
  }
  return {positions};
}

Values ExpandWhere(Expansion& op) {
  const Value condition = Cast(op.input(0), DType::kBool);
  const Sizes shape = {op.builder().DataDependentSize(), condition.rank()};
  return op.builder().HostCall({condition}, {{DType::kInt64, shape}}, PositionsOfTrue);
}

const internal::Registration kOps({
    {.name = "Gather",
     .inputs = {"params: Tparams", "indices: Tindices"},
     .outputs = {"output: Tparams"},
     .attrs = {{"Tparams", kTensorTypes}, {"Tindices", kIndices}},
     .expand = [](Expansion& op) -> Values {
       RequireRankAtLeast(op.input(0), 1, "the input");
       return {GatherAlong(op.input(0), op.input(1), 0)};
     },
     .gradient = GatherRowsGradient},
    {.name = "GatherV2",
     .inputs = {"params: Tparams", "indices: Tindices", "axis: Taxis rank 0"},
     .outputs = {"output: Tparams"},
     .attrs = {{"Tparams", kTensorTypes},
               {"Tindices", kIndices | DType::kInt16},
               {"Taxis", kIndices},
               {"batch_dims", 0}},
     .expand = ExpandGatherV2,
     .gradient = GatherGradient},
    {.name = "Where",
     .inputs = {"input: T"},
     .outputs = {"index: int64 rank 2"},
     .attrs = {{"T", kNumbers | DType::kBool}},
     .expand = ExpandWhere,
     .gradient = ZeroGradient},
});

}  // namespace
}  // namespace sluice::ir

namespace sluice {

Output Gather(const Operand& x, const Operand& indices, const GatherOptions& options) {
  const Attrs attrs = {{"batch_dims", options.batch_dims}};
  return AddOp("GatherV2", {x, indices, options.axis}, attrs, options.name).output();
}

Output Where(const Operand& condition, std::string_view name) {
  return AddOp("Where", {condition}, {}, name).output();
}

}  // namespace sluice
