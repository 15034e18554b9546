#include "sluice/ops/sparse/entries.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <utility>
#include <variant>
#include <vector>

#include "sluice/ops/arguments.h"
#include "sluice/ops/arithmetic.h"
#include "sluice/ops/filling.h"
#include "sluice/ops/host_kernels.h"
#include "sluice/ops/joining.h"
#include "sluice/ops/primitives/layout.h"
#include "sluice/ops/segments.h"
#include "sluice/ops/shapes.h"
#include "sluice/ops/slicing.h"

namespace sluice::ir {
namespace {

using internal::InvalidArgument;

Int64s RowOf(const Tensor& matrix, std::int64_t row) {
  const std::int64_t width = matrix.shape().dims()[1];
  return {static_cast<const std::int64_t*>(matrix.data()) + (row * width),
          static_cast<std::size_t>(width)};
}

Tensor Printable(Int64s row) { return Tensor::Borrow(row, {std::ssize(row)}); }

Tensors FindOffsets(bool must_rise, HostInputs in) {
  const Int64s shape = in[1].values<std::int64_t>();
  std::int64_t count = 1;
  for (const std::int64_t size : shape) count = CheckedProduct(count, size);
  const Fresh<std::int64_t> out({in[0].shape()[0]});
  for (std::int64_t i = 0; i < std::ssize(out.values); ++i) {
    const Int64s index = RowOf(in[0], i);
    std::int64_t offset = 0;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (index[axis] < 0 || index[axis] >= shape[axis]) {
        throw InvalidArgument("index ", Printable(index), " is outside the shape ", in[1]);
      }
      offset = (offset * shape[axis]) + index[axis];
    }
    if (must_rise && i > 0 && offset <= out.values[i - 1]) {
      throw InvalidArgument("index ", Printable(index),
                            " is repeated or out of order; SparseReorder sorts indices");
    }
    out.values[i] = offset;
  }
  return {out.tensor};
}

Tensor SortedPositions(const Tensor& indices) {
  const Fresh<std::int64_t> positions({indices.shape()[0]});
  const std::span<std::int64_t> order = positions.values;
  std::iota(order.begin(), order.end(), 0);
  const auto is_before = [&](std::int64_t a, std::int64_t b) {
    return std::ranges::lexicographical_compare(RowOf(indices, a), RowOf(indices, b));
  };
  if (!std::ranges::is_sorted(order, is_before)) std::ranges::stable_sort(order, is_before);
  return positions.tensor;
}

// Gives the position of the first row of each kind, and the kind of each row.
Tensors FindDistinct(HostInputs in) {
  std::vector<std::int64_t> firsts;
  const Fresh<std::int64_t> kinds({in[0].shape()[0]});
  const Tensor order = SortedPositions(in[0]);
  for (const std::int64_t row : order.values<std::int64_t>()) {
    if (firsts.empty() || !std::ranges::equal(RowOf(in[0], firsts.back()), RowOf(in[0], row))) {
      firsts.push_back(row);
    }
    kinds.values[row] = std::ssize(firsts) - 1;
  }
  return {firsts, kinds.tensor};
}

}  // namespace

Sparse MakeSparse(const Value& indices, const Value& values, const Value& shape) {
  Builder& builder = *indices.builder;
  constexpr const char* kMessage =
      "indices of shape {} do not go with values of shape {} and a shape of {} axes";
  const std::vector<std::variant<Size, Sizes>> shapes = {indices.shape(), values.shape(),
                                                         shape.size(0)};
  const Size count = builder.RequireEqual(indices.size(0), values.size(0), kMessage, shapes);
  const Size rank = builder.RequireEqual(indices.size(1), shape.size(0), kMessage, shapes);
  return {Reshape(Int64(indices), {count, rank}), Reshape(values, {count}),
          Reshape(Int64(shape), {rank})};
}

Sparse SparseAt(const Expansion& op, int first) {
  return MakeSparse(op.input(first), op.input(first + 1), op.input(first + 2));
}

Value PositionsWhere(const Value& flags) {
  const auto kernel = [](HostInputs in) -> Tensors {
    std::vector<std::int64_t> positions;
    const auto flags = in[0].values<bool>();
    for (std::int64_t i = 0; i < std::ssize(flags); ++i) {
      if (flags[i]) positions.push_back(i);
    }
    return {positions};
  };
  Builder& builder = *flags.builder;
  return builder.HostCall({flags}, {{DType::kInt64, {builder.DataDependentSize()}}}, kernel)[0];
}

Value Offsets(const Value& indices, const Value& shape, bool must_rise) {
  return indices.builder->HostCall({indices, shape}, {{DType::kInt64, {indices.size(0)}}},
                                   std::bind_front(FindOffsets, must_rise))[0];
}

Value RowMajorOrder(const Value& indices) {
  return indices.builder->HostCall(
      {indices}, {{DType::kInt64, {indices.size(0)}}},
      [](HostInputs in) -> Tensors { return {SortedPositions(in[0])}; })[0];
}

std::pair<Value, Value> DistinctRows(const Value& indices) {
  const Size count = indices.builder->DataDependentSize();
  const Values out = indices.builder->HostCall(
      {indices}, {{DType::kInt64, {count}}, {DType::kInt64, {indices.size(0)}}}, FindDistinct);
  return {TakeRows(indices, out[0]), out[1]};
}

Value Filled(const Value& like, const Sizes& shape, long double value) {
  return BroadcastTo(like.builder->Scalar(like.dtype(), value), shape);
}

void GiveByTracing(Backprop& op, int first_input, int inputs, int first_output, int outputs) {
  std::vector<Operand> operands;
  operands.reserve(op.input_count());
  for (int i = 0; i < op.input_count(); ++i) operands.emplace_back(op.input(i));
  std::vector<Output> starts = {
      ZerosLike(NumElements(op.input(first_input), {.dtype = DType::kInt64}))};
  for (int i = first_input; i < first_input + inputs; ++i) {
    const Output end = Add(starts.back(), NumElements(op.input(i), {.dtype = DType::kInt64}));
    operands[i] = sluice::Reshape(Range(starts.back(), end), ShapeOf(op.input(i)));
    starts.push_back(end);
  }
  Attrs attrs = op.operation().node().attrs;
  std::erase_if(attrs,
                [](const auto& attr) { return attr.first == "T" || attr.first.starts_with('_'); });
  const Operation traced = AddOp(op.operation().op(), operands, attrs);
  std::vector<Operand> sums;
  for (int i = first_output; i < first_output + outputs; ++i) {
    sums.emplace_back(UnsortedSegmentSum(op.gradient(i), traced.output(i), starts.back()));
  }
  const Output all = AddN(sums);
  for (int i = 0; i < inputs; ++i) {
    op.Give(first_input + i, sluice::Reshape(all[Slice{starts[i], starts[i + 1]}],
                                             ShapeOf(op.input(first_input + i))));
  }
}

}  // namespace sluice::ir
