// The ops that slicing.h builds, and those that write where they read.

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/ops/arguments.h"
#include "sluice/ops/gradient_rules.h"
#include "sluice/ops/primitives/arithmetic.h"
#include "sluice/ops/primitives/expansion.h"
#include "sluice/ops/primitives/layout.h"
#include "sluice/ops/registration.h"

namespace sluice::ir {
namespace {

using internal::InvalidArgument;
using internal::ShapeVector;

Values ExpandSlice(Expansion& op) {
  const Value& x = op.input(0);
  const Sizes begin = ElementsOfVector(op.input(1), x.rank(), "the start");
  const Sizes sizes = ElementsOfVector(op.input(2), x.rank(), "the size");
  Value result = x;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const Size room = x.size(axis) - Max(begin[axis], 0);
    op.builder().Require(And(And(LessEqual(0, begin[axis]), LessEqual(-1, sizes[axis])),
                             LessEqual(Max(sizes[axis], 0), room)),
                         "a slice at {} of size {} does not lie within shape {}",
                         {begin, sizes, x.shape()});
    result =
        Narrow(result, axis, begin[axis], Max(Select(Less(sizes[axis], 0), room, sizes[axis]), 0));
  }
  return {result};
}

void SliceGradient(Backprop& op) {
  const Output before = Cast(op.input(1), DType::kInt32);
  const Output after = ShapeVector(op.input(0)) - ShapeVector(op.output()) - before;
  op.Give(0, Pad(op.gradient(), Stack({before, after}, 1)));
}

// What a strided slice takes along one axis of its input.
struct Cut {
  Size start = 0;
  Size count;
  Size step = 1;
  // If set, the cut is the whole axis, of which this int64 vector then picks one entry.
  std::optional<Value> position;
};

// The entry `index` of an axis of `size`.
Cut OneEntry(Size size, const Value& index) {
  Builder& builder = *index.builder;
  if (const auto known = builder.StaticElements(index.view)) {
    const Size i = known->front();
    builder.Require(And(LessEqual(0 - size, i), Less(i, size)),
                    "index {} is out of range for an axis of size {}", {i, size});
    return {.start = i + Select(Less(i, 0), size, 0), .count = 1};
  }
  // Reading the index as a size would bind the plan anew for each value, as in every round of a
  // loop. One that is out of range stays as it is, for the error to name.
  const Value given = Cast(index, DType::kInt64);
  const Value from_end = given + SizeValue(builder, DType::kInt64, size);
  return {.count = size, .position = Select((given < 0) & (from_end >= 0), from_end, given)};
}

// `begin:end:step` of an axis of `size`, as Python has it.
Cut Entries(Size size, std::optional<Size> begin, std::optional<Size> end, Size step) {
  // Files say "to the end" with the largest int64, which would overflow in a sum.
  const auto within = [](Size value, Size limit) { return Min(Max(value, 0 - limit), limit); };
  if (std::max(-step.min(), step.max()) > std::numeric_limits<std::uint32_t>::max()) {
    step = within(step, Max(size, 1));
  }
  const Size backwards = Less(step, 0);
  const Size lowest = 0 - backwards;
  const Size highest = size - backwards;
  const auto clamped = [&](Size bound) {
    bound = within(bound, SizeTable::kMaxDimension + 1);
    return Select(Less(bound, 0), Max(bound + size, lowest), Min(bound, highest));
  };
  const Size first = begin ? clamped(*begin) : Select(backwards, highest, lowest);
  const Size stop = end ? clamped(*end) : Select(backwards, lowest, highest);
  const Size sign = Select(backwards, -1, 1);

  return {.start = Max(first, 0),
          .count = Max(CeilDiv((stop - first) * sign, step * sign), 0),
          .step = step};
}

struct Region {
  // One for each axis of the input.
  std::vector<Cut> cuts;
  // That of the slice, where axes of size 1 have come and gone.
  Sizes shape;
};

// What inputs 1 to 3 and the masks select in a tensor of shape `whole`.
Region RegionOf(const Expansion& op, const Sizes& whole) {
  Builder& builder = op.builder();
  const int rank = static_cast<int>(whole.size());
  const Values vectors =
      WithSameShape({op.input(1), op.input(2), op.input(3)}, "begin, end and strides");
  const std::int64_t count = builder.Known(vectors[0].size(0));
  internal::RequireFewIndices(count);
  const auto mask = [&](std::string_view name) {
    return static_cast<std::uint64_t>(op.attr<std::int64_t>(name)) & ((1ULL << count) - 1);
  };
  const std::uint64_t ellipses = mask("ellipsis_mask");
  if (std::popcount(ellipses) > 1) throw InvalidArgument("there is more than one ellipsis");
  const std::uint64_t new_axes = mask("new_axis_mask") & ~ellipses;
  const int indexed = static_cast<int>(count) - std::popcount(ellipses | new_axes);
  const int left_over = rank - indexed;
  if (left_over < 0) {
    throw InvalidArgument("cannot index ", indexed, " axes of a tensor of rank ", rank);
  }

  Region region;
  const auto next_size = [&] { return whole[region.cuts.size()]; };
  const auto take_whole = [&](std::int64_t axes) {
    for (; axes > 0; --axes)
      region.shape.push_back(region.cuts.emplace_back(Cut{.count = next_size()}).count);
  };
  for (int i = 0; i < count; ++i) {
    const auto has = [&](std::uint64_t bits) { return (bits & (1ULL << i)) != 0; };
    // One at a time, so that an entry which a mask hides is never read.
    const auto entry = [&](int vector) { return Narrow(vectors[vector], 0, i, 1); };
    const auto bound = [&](int vector, std::string_view name) -> std::optional<Size> {
      if (has(mask(name))) return std::nullopt;
      return builder.Elements(entry(vector))[0];
    };
    if (has(ellipses)) {
      take_whole(left_over);
    } else if (has(new_axes)) {
      region.shape.emplace_back(1);
    } else if (const Size step = builder.Elements(entry(2))[0]; has(mask("shrink_axis_mask"))) {
      builder.Require(Less(0, step), "a single index needs a positive step, not {}", {step});
      region.cuts.push_back(OneEntry(next_size(), entry(0)));
    } else {
      builder.Require(Not(Equal(step, 0)), "the step of a slice must not be 0");
      const std::optional<Size> begin = bound(0, "begin_mask");
      region.cuts.push_back(Entries(next_size(), begin, bound(1, "end_mask"), step));
      region.shape.push_back(region.cuts.back().count);
    }
  }
  take_whole(rank - std::ssize(region.cuts));
  return region;
}

Value Taken(Value x, const Region& region) {
  for (int axis = 0; const Cut& cut : region.cuts) {
    x = cut.position ? GatherAlong(x, *cut.position, axis)
                     : Narrow(x, axis, cut.start, cut.count, cut.step);
    ++axis;
  }
  return Reshape(x, region.shape);
}

// `x` with `part`, which has the region's shape, in place of the region.
Value Replaced(const Value& x, const Region& region, const Value& part) {
  Builder& builder = *x.builder;
  Piece piece;
  Value old = x;
  Sizes counts;
  for (const Cut& cut : region.cuts) {
    old = Narrow(old, static_cast<int>(counts.size()), cut.start, cut.count, cut.step);
    piece.starts.push_back(cut.start);
    piece.steps.push_back(cut.step);
    counts.push_back(cut.position ? 1 : cut.count);
  }
  piece.value = Reshape(part, counts);
  for (int axis = 0; const Cut& cut : region.cuts) {
    if (cut.position) {
      builder.CheckIndices(*cut.position, cut.count);
      const Value entries = IotaAlong(builder, DType::kInt64, cut.count, axis, x.rank());
      piece.value = Select(Equal(entries, *cut.position), piece.value, old);
    }
    ++axis;
  }
  return Assemble(x.shape(), {{.value = x, .starts = Sizes(x.rank())}, piece});
}

Values ExpandStridedSliceGrad(Expansion& op) {
  const Value zeros = ZerosOf(op.input(4), ShapeFrom(op.input(0)));
  const Region region = RegionOf(op, zeros.shape());
  const Value part =
      WithSameShape({op.input(4), ZerosOf(zeros, region.shape)}, "the gradient and the slice")[0];
  return {Replaced(zeros, region, part)};
}

Values ExpandStridedSliceUpdate(Expansion& op) {
  const Region region = RegionOf(op, op.input(0).shape());
  return {Replaced(op.input(0), region, BroadcastTo(op.input(4), region.shape))};
}

constexpr std::array kMasks = {"begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask",
                               "shrink_axis_mask"};

// Adds another op on the region of `op`.
Output OnRegion(const Backprop& op, const char* name, const Output& first,
                const std::optional<Output>& last = std::nullopt) {
  std::vector<Operand> operands = {first, op.input(1), op.input(2), op.input(3)};
  if (last) operands.emplace_back(*last);
  Attrs attrs;
  for (const char* mask : kMasks) attrs.emplace_back(mask, op.attr<std::int64_t>(mask));
  return AddOp(name, operands, attrs).output();
}

void StridedSliceGradient(Backprop& op) {
  const Output shape = Cast(ShapeVector(op.input(0)), op.input(1).dtype());
  op.Give(0, OnRegion(op, "StridedSliceGrad", shape, op.gradient()));
}

void UpdateGradient(Backprop& op) {
  if (op.wants(0))
    op.Give(0, OnRegion(op, "TensorStridedSliceUpdate", op.gradient(), ZerosLike(op.input(4))));
  if (!op.wants(4)) return;
  const Output part = OnRegion(op, "StridedSlice", op.gradient());
  op.Give(4, internal::Unbroadcast(part, op.input(4), part));
}

OpDef RegionOp(std::string name, const char* first, const char* last, Values (*expand)(Expansion&),
               internal::Rule gradient) {
  OpDef def{.name = std::move(name),
            .inputs = {first, "begin: Index rank 1", "end: Index rank 1", "strides: Index rank 1"},
            .outputs = {"output: T"},
            .attrs = {{"T", kTensorTypes}, {"Index", kIndices | DType::kInt16}},
            .expand = expand,
            .gradient = std::move(gradient)};
  if (last != nullptr) def.inputs.emplace_back(last);
  for (const char* mask : kMasks) def.attrs.emplace_back(mask, 0);
  return def;
}

const internal::Registration kOps({
    {.name = "Slice",
     .inputs = {"input: T", "begin: Index rank 1", "size: Index rank 1"},
     .outputs = {"output: T"},
     .attrs = {{"T", kTensorTypes}, {"Index", kIndices}},
     .expand = ExpandSlice,
     .gradient = SliceGradient},
    RegionOp(
        "StridedSlice", "input: T", nullptr,
        [](Expansion& op) -> Values {
          return {Taken(op.input(0), RegionOf(op, op.input(0).shape()))};
        },
        StridedSliceGradient),
    RegionOp("StridedSliceGrad", "shape: Index rank 1", "dy: T", ExpandStridedSliceGrad,
             [](Backprop& op) { op.Give(4, OnRegion(op, "StridedSlice", op.gradient())); }),
    RegionOp("TensorStridedSliceUpdate", "input: T", "value: T", ExpandStridedSliceUpdate,
             UpdateGradient),
});

}  // namespace
}  // namespace sluice::ir
