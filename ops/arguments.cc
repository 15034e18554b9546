#include "sluice/ops/arguments.h"

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/ops/primitives/arithmetic.h"
#include "sluice/ops/primitives/layout.h"

namespace sluice::ir {

using internal::InvalidArgument;
using internal::Message;

void RequireRankAtLeast(const Value& x, int rank, std::string_view what) {
  if (x.rank() >= rank) return;
  throw InvalidArgument(what, " must have rank ", rank, " or more, but has rank ", x.rank());
}

Value AsScalar(const Value& x, std::string_view what) {
  x.builder->Require(x.rank() > 1 ? 0 : Equal(x.count(), 1),
                     Message(what, " must be a scalar, but has shape {}"), {x.shape()});
  return Reshape(x, {});
}

int AxisFrom(const Value& axis, int rank) {
  return CheckedAxis(axis.builder->KnownElements(AsScalar(axis, "the axis")).front(), rank);
}

std::vector<int> AxesFrom(const Value& axes, int rank) {
  std::vector<int> checked;
  for (const Size element : PerAxis(axes, "the axes")) {
    const int axis = CheckedAxis(axes.builder->Known(element), rank);
    if (std::ranges::count(checked, axis) > 0) {
      throw InvalidArgument("axis ", axis, " is given more than once");
    }
    checked.push_back(axis);
  }
  return checked;
}

Sizes PerAxis(const Value& list, std::string_view what) {
  if (list.rank() > 1) throw InvalidArgument(what, " must be a vector, not of rank ", list.rank());
  const std::int64_t count = list.builder->Known(list.count());
  if (count > Shape::kMaxRank) {
    throw InvalidArgument("there are ", count, " entries in ", what, ", but a tensor has at most ",
                          Shape::kMaxRank, " axes");
  }
  return list.builder->Elements(list);
}

Sizes ElementsOfVector(const Value& list, std::int64_t count, std::string_view what) {
  list.builder->Require(Equal(list.size(0), count),
                        Message(what, " must have shape (", count, "), not {}"), {list.shape()});
  return list.builder->Elements(WithSize(list, 0, count));
}

Sizes CheckedSizes(Builder& builder, Sizes sizes, std::string_view what) {
  for (const Size size : sizes) {
    builder.Require(LessEqual(0, size), Message(what, " must not be negative: got {}"), {sizes});
    builder.Require(LessEqual(size, SizeTable::kMaxDimension),
                    Message(what, " must not exceed 2^56: got {}"), {sizes});
  }
  // This changes no value, but lets later arithmetic rely on the bound.
  for (Size& size : sizes) size = Max(size, 0);
  return sizes;
}

Sizes ShapeFrom(const Value& shape) {
  return CheckedSizes(*shape.builder, PerAxis(shape, "the shape"), "sizes");
}

Values WithSameShape(Values values, std::string_view what, int free_axis) {
  if (values.empty()) throw InvalidArgument("there must be at least one input");
  Builder& builder = *values.front().builder;
  const std::string message =
      Message(what, " must have the same shape",
              free_axis < 0 ? "" : Message(" apart from axis ", free_axis), ", but have {} and {}");
  const Sizes first = values.front().shape();
  Sizes shape = first;
  for (const Value& value : values) {
    if (value.shape().size() != first.size()) builder.Require(0, message, {first, value.shape()});
    for (int axis = 0; axis < value.rank(); ++axis) {
      if (axis == free_axis) continue;
      shape[axis] =
          builder.RequireEqual(shape[axis], value.size(axis), message, {first, value.shape()});
    }
  }
  for (Value& value : values) {
    if (free_axis >= 0) shape[free_axis] = value.size(free_axis);
    value = Reshape(value, shape);
  }
  return values;
}

Value WithSize(const Value& x, int axis, Size size) {
  Sizes shape = x.shape();
  shape[axis] = size;
  return Reshape(x, shape);
}

Sizes SizesBetween(const Value& x, int begin, int end) {
  return {x.shape().begin() + begin, x.shape().begin() + end};
}

Size Accumulated(Size total, Size size) {
  constexpr int kLongest = 16;
  const Size sum = total + size;
  return sum.length() <= kLongest ? sum : Grouped(sum);
}

Sizes Joined(Sizes front, const Sizes& back) {
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

Value ZerosOf(const Value& like, const Sizes& shape) {
  return BroadcastTo(like.builder->Constant(Tensor::Zeros(like.dtype(), {})), shape);
}

Value SizeValue(Builder& builder, DType dtype, Size size) {
  return builder.FromSizes(dtype, {}, {size});
}

Value IotaAlong(Builder& builder, DType dtype, Size count, int axis, int rank) {
  Sizes line(rank, 1);
  line[axis] = count;
  return Reshape(builder.Iota(dtype, count), line);
}

Value MoveAxis(const Value& x, int from, int to) {
  std::vector<int> order = AllAxes(x.rank());
  order.erase(order.begin() + from);
  order.insert(order.begin() + to, from);
  return Transpose(x, order);
}

Value GatherAlong(const Value& x, const Value& indices, int axis, int batch_axes) {
  Sizes shape = SizesBetween(x, 0, axis);
  for (int i = 0; i < batch_axes; ++i) {
    shape[i] = x.builder->RequireEqual(x.size(i), indices.size(i),
                                       "shapes {} and {} must agree in their first {} axes",
                                       {x.shape(), indices.shape(), Size(batch_axes)});
  }
  const Size batch = Product({shape.begin(), shape.begin() + batch_axes});
  const Size outer = Product(SizesBetween(x, batch_axes, axis));
  const Sizes picked = SizesBetween(indices, batch_axes, indices.rank());
  const Sizes inner = SizesBetween(x, axis + 1, x.rank());
  shape.insert(shape.end(), picked.begin(), picked.end());
  shape.insert(shape.end(), inner.begin(), inner.end());
  const Value values = Reshape(x, {batch, outer, x.size(axis), Product(inner)});
  return Reshape(Gather(values, Reshape(Widen(indices), {batch, Product(picked)})), shape);
}

int ChannelAxis(const Expansion& op, int rank) {
  const auto& format = op.attr<std::string>("data_format");
  const std::string spatial = rank == 4 ? "HW" : "DHW";
  if (format == "NC" + spatial) return 1;
  if (format == "N" + spatial + "C") return rank - 1;
  throw InvalidArgument("data_format must be N", spatial, "C or NC", spatial, ", not '", format,
                        "'");
}

}  // namespace sluice::ir

namespace sluice::internal {

DType DTypeOf(const Operand& x) {
  return x.output() != nullptr ? x.output()->dtype() : x.value()->dtype();
}

DType DTypeOf(const Operand& x, const Operand& y) { return DTypeOf(x.is_literal() ? y : x); }

void RequireFewIndices(std::int64_t count) {
  constexpr int kMost = 32;
  if (count > kMost)
    throw InvalidArgument("there are ", count, " indices, but the limit is ", kMost);
}

const Shape& KnownShape(const Operand& x) {
  return x.output() != nullptr ? x.output()->shape() : x.value()->shape();
}

}  // namespace sluice::internal
