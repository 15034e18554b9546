#include "sluice/ops/slicing.h"

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <optional>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/ops/arguments.h"
#include "sluice/ops/arithmetic.h"
#include "sluice/ops/joining.h"
#include "sluice/ops/math.h"
#include "sluice/ops/primitives/arithmetic.h"
#include "sluice/ops/primitives/layout.h"
#include "sluice/ops/ragged/rows.h"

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

Index::Index(Location location, std::int64_t position)
    : choice_(Position(position)), location_(location) {}
Index::Index(Output position, Location location)
    : choice_(Position(std::move(position))), location_(location) {}
Index::Index(Slice slice, Location location) : choice_(std::move(slice)), location_(location) {}
Index::Index(Ellipsis all, Location location) : choice_(all), location_(location) {}
Index::Index(NewAxis axis, Location location) : choice_(axis), location_(location) {}

Output Output::operator[](const Index& index) const { return (*this)[{index}]; }

Output Output::operator[](std::initializer_list<Index> indices) const {
  return internal::Indexed(*this, {indices.begin(), indices.size()});
}

Output internal::Indexed(const Output& x, std::span<const Index> indices) {
  if (indices.empty()) return x;
  if (x.ragged_rank() > 0) return RaggedIndexed(x, indices);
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
  return StridedSlice({x, location}, from, to, AsVector(steps, location), options);
}

}  // namespace sluice
