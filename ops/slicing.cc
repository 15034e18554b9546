#include "sluice/ops/slicing.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <optional>
#include <string_view>
#include <variant>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/ops/arguments.h"
#include "sluice/ops/arithmetic.h"
#include "sluice/ops/joining.h"
#include "sluice/ops/math.h"
#include "sluice/ops/primitives/arithmetic.h"
#include "sluice/ops/primitives/layout.h"
#include "sluice/ops/registration.h"

namespace sluice {
namespace {

// TensorFlow's masks have this many bits.
constexpr int kMostIndices = 32;

void RequireFewIndices(std::int64_t count) {
  if (count <= kMostIndices) return;
  throw internal::InvalidArgument("there are ", count, " indices, but the limit is ", kMostIndices);
}

}  // namespace
}  // namespace sluice

namespace sluice::ir {
namespace {

using internal::InvalidArgument;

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

// Takes entry `index` of `axis`, and removes the axis.
Value Pick(const Value& x, int axis, const Value& index) {
  Builder& builder = *x.builder;
  const Size size = x.size(axis);
  if (const auto known = builder.StaticElements(index.view)) {
    const Size i = known->front();
    builder.Require(And(LessEqual(0 - size, i), Less(i, size)),
                    "index {} is out of range for an axis of size {}", {i, size});
    return RemoveAxis(Narrow(x, axis, i + Select(Less(i, 0), size, 0), 1), axis);
  }
  // Reading the index as a size would bind the plan anew for each value, as in every round of a
  // loop. One that is out of range stays as it is, for the error to name.
  const Value given = Cast(index, DType::kInt64);
  const Value from_end = given + builder.FromSizes(DType::kInt64, {}, {size});
  const Value position = Select((given < 0) & (from_end >= 0), from_end, given);
  return RemoveAxis(GatherAlong(x, Reshape(position, {1}), axis), axis);
}

// `x[begin:end:step]` along `axis`, as Python has it.
Value TakeRange(const Value& x, int axis, std::optional<Size> begin, std::optional<Size> end,
                Size step) {
  const Size size = x.size(axis);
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
  return Narrow(x, axis, Max(first, 0), Max(CeilDiv((stop - first) * sign, step * sign), 0), step);
}

Values ExpandStridedSlice(Expansion& op) {
  Builder& builder = op.builder();
  const Values vectors =
      WithSameShape({op.input(1), op.input(2), op.input(3)}, "begin, end and strides");
  const std::int64_t count = builder.Known(vectors[0].size(0));
  RequireFewIndices(count);
  const auto mask = [&](std::string_view name) {
    return static_cast<std::uint64_t>(op.attr<std::int64_t>(name)) & ((1ULL << count) - 1);
  };
  const std::uint64_t ellipses = mask("ellipsis_mask");
  if (std::popcount(ellipses) > 1) throw InvalidArgument("there is more than one ellipsis");
  const std::uint64_t new_axes = mask("new_axis_mask") & ~ellipses;
  const int indexed = static_cast<int>(count) - std::popcount(ellipses | new_axes);
  const int left_over = op.input(0).rank() - indexed;
  if (left_over < 0) {
    throw InvalidArgument("cannot index ", indexed, " axes of a tensor of rank ",
                          op.input(0).rank());
  }

  Value x = op.input(0);
  for (int i = 0, axis = 0; i < count; ++i) {
    const auto has = [&](std::uint64_t bits) { return (bits & (1ULL << i)) != 0; };
    // One at a time, so that an entry which a mask hides is never read.
    const auto entry = [&](int vector) { return Narrow(vectors[vector], 0, i, 1); };
    const auto bound = [&](int vector, std::string_view name) -> std::optional<Size> {
      if (has(mask(name))) return std::nullopt;
      return builder.Elements(entry(vector))[0];
    };
    if (has(ellipses)) {
      axis += left_over;
    } else if (has(new_axes)) {
      x = InsertAxis(x, axis++);
    } else if (const Size step = builder.Elements(entry(2))[0]; has(mask("shrink_axis_mask"))) {
      builder.Require(Less(0, step), "a single index needs a positive step, not {}", {step});
      x = Pick(x, axis, entry(0));
    } else {
      builder.Require(Not(Equal(step, 0)), "the step of a slice must not be 0");
      const std::optional<Size> begin = bound(0, "begin_mask");
      x = TakeRange(x, axis++, begin, bound(1, "end_mask"), step);
    }
  }
  return {x};
}

const internal::Registration kOps({
    {.name = "Slice",
     .inputs = {"input: T", "begin: Index rank 1", "size: Index rank 1"},
     .outputs = {"output: T"},
     .attrs = {{"T", kTensorTypes}, {"Index", kIndices}},
     .expand = ExpandSlice},
    {.name = "StridedSlice",
     .inputs = {"input: T", "begin: Index rank 1", "end: Index rank 1", "strides: Index rank 1"},
     .outputs = {"output: T"},
     .attrs = {{"T", kTensorTypes},
               {"Index", kIndices | DType::kInt16},
               {"begin_mask", 0},
               {"end_mask", 0},
               {"ellipsis_mask", 0},
               {"new_axis_mask", 0},
               {"shrink_axis_mask", 0}},
     .expand = ExpandStridedSlice},
});

}  // namespace
}  // namespace sluice::ir

namespace sluice {
namespace {

Position After(const Position& position, const Index::Location& location) {
  const auto* number = std::get_if<std::int64_t>(&position);
  if (number == nullptr) return Add({std::get<Output>(position), location}, 1);
  return *number == std::numeric_limits<std::int64_t>::max() ? *number : *number + 1;
}

// The positions as an int64 vector, which is a constant if they all are.
Operand AsVector(const std::vector<Position>& positions, const Index::Location& location) {
  std::vector<std::int64_t> numbers;
  std::vector<Operand> operands;
  for (const Position& position : positions) {
    if (const auto* number = std::get_if<std::int64_t>(&position)) {
      numbers.push_back(*number);
      operands.emplace_back(Tensor(*number), location);
      continue;
    }
    const auto& tensor = std::get<Output>(position);
    if (!kIntegers.contains(tensor.dtype()) || tensor.shape().rank() > 0) {
      throw internal::InvalidArgument("the index at ", location.file_name(), ":", location.line(),
                                      " must be an integer scalar, but is ", tensor);
    }
    const bool is_wide = tensor.dtype() == DType::kInt64;
    operands.emplace_back(is_wide ? tensor : Cast({tensor, location}, DType::kInt64), location);
  }
  if (numbers.size() == positions.size()) return Tensor(numbers);
  return Stack(operands);
}

}  // namespace

Output SliceOf(const Operand& x, const Operand& begin, const Operand& size, std::string_view name) {
  return AddOp("Slice", {x, begin, size}, {}, name).output();
}

Output StridedSlice(const Operand& x, const Operand& begin, const Operand& end,
                    const Operand& strides, const StridedSliceOptions& options) {
  const Attrs attrs = {{"begin_mask", options.begin_mask},
                       {"end_mask", options.end_mask},
                       {"ellipsis_mask", options.ellipsis_mask},
                       {"new_axis_mask", options.new_axis_mask},
                       {"shrink_axis_mask", options.shrink_axis_mask}};
  return AddOp("StridedSlice", {x, begin, end, strides}, attrs, options.name).output();
}

Output Output::operator[](const Index& index) const { return (*this)[{index}]; }

Output Output::operator[](std::initializer_list<Index> indices) const {
  if (indices.size() == 0) return *this;
  RequireFewIndices(std::ssize(indices));
  const Index::Location& location = indices.begin()->location();
  std::vector<Position> begin;
  std::vector<Position> end;
  std::vector<Position> steps;
  StridedSliceOptions options{.name = "strided_slice"};
  for (const Index& index : indices) {
    const std::int64_t bit = std::int64_t{1} << begin.size();
    Slice slice;
    if (const auto* position = std::get_if<Position>(&index.choice())) {
      slice = {.begin = *position, .end = After(*position, location)};
      options.shrink_axis_mask |= bit;
    } else if (const auto* range = std::get_if<Slice>(&index.choice())) {
      slice = *range;
      options.begin_mask |= slice.begin ? 0 : bit;
      options.end_mask |= slice.end ? 0 : bit;
    } else if (std::holds_alternative<Ellipsis>(index.choice())) {
      options.ellipsis_mask |= bit;
    } else {
      options.new_axis_mask |= bit;
    }
    begin.push_back(slice.begin.value_or(0));
    end.push_back(slice.end.value_or(0));
    steps.push_back(slice.step.value_or(1));
  }
  const Operand from = AsVector(begin, location);
  const Operand to = AsVector(end, location);
  return StridedSlice({*this, location}, from, to, AsVector(steps, location), options);
}

}  // namespace sluice
