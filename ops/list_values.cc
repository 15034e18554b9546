#include "sluice/ops/list_values.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/ops/arguments.h"
#include "sluice/ops/list_kernels.h"
#include "sluice/ops/primitives/arithmetic.h"
#include "sluice/ops/primitives/layout.h"

namespace sluice::ir {
namespace {

namespace kernels = internal::list_kernels;
using internal::InvalidArgument;

Value CallForList(const Values& inputs, ListType type, prim::HostCall::Function kernel) {
  const Type list{DType::kVariant, {}, std::make_shared<const ListType>(std::move(type))};
  return inputs[0].builder->HostCall(inputs, {list}, std::move(kernel))[0];
}

std::optional<Size> StaticScalar(const Value& scalar) {
  const std::optional<Sizes> elements = scalar.builder->StaticElements(scalar.view);
  return elements && scalar.rank() == 0 ? std::optional(elements->front()) : std::nullopt;
}

void RequireDType(const ListType& type, DType dtype) {
  if (type.dtype != dtype && type.dtype != DType::kUnknown) {
    throw InvalidArgument("the list holds ", type.dtype, ", not ", dtype);
  }
}

// The sizes that an item shape fixes before a run.
std::optional<Sizes> Declared(const Value& item_shape) {
  if (item_shape.rank() == 0) return std::nullopt;
  if (item_shape.rank() > 1 || item_shape.builder->Known(item_shape.count()) > Shape::kMaxRank) {
    throw InvalidArgument("the items' shape must be -1 or a vector of at most ", Shape::kMaxRank,
                          " sizes");
  }
  const Sizes open(item_shape.builder->Known(item_shape.count()), Shape::kOpen);
  Sizes sizes = item_shape.builder->StaticElements(item_shape.view).value_or(open);
  std::ranges::replace_if(sizes, [](Size size) { return size.min() < 0; }, Size(Shape::kOpen));
  return sizes;
}

// The shape of the items that a read gives: for the kernel, and for the program.
struct Reading {
  Reading(const Value& list, DType dtype, const Value& item_shape) {
    Builder& builder = *list.builder;
    const ListType& type = TypeOf(list);
    RequireDType(type, dtype);
    const std::optional<Sizes> asked = Declared(item_shape);
    if (!asked && !type.shape) {
      throw InvalidArgument("the rank of the list's items is not known; give their shape");
    }
    shape = asked ? *asked : *type.shape;
    const bool is_given = asked && !asked->empty() && !builder.StaticElements(item_shape.view);
    for (std::size_t axis = 0;
         !is_given && type.shape && type.shape->size() == shape.size() && axis < shape.size();
         ++axis) {
      if (shape[axis] == Shape::kOpen) shape[axis] = (*type.shape)[axis];
    }
    sizes = is_given ? Cast(item_shape, DType::kInt64)
                     : builder.FromSizes(DType::kInt64, {std::ssize(shape)}, shape);
  }

  // The shape of an output whose first sizes are `outer`, and the rest those from `first_axis` on.
  Sizes After(Sizes outer, std::size_t first_axis = 0) const {
    for (const Size size : std::span(shape).subspan(first_axis)) {
      outer.push_back(size == Shape::kOpen ? sizes.builder->DataDependentSize() : size);
    }
    return outer;
  }

  Value sizes;
  Sizes shape;
};

// What is known of `list` once it has an item of the dtype of `like` and of `shape`.
ListType Holding(const Value& list, const Value& like, const Sizes& shape,
                 std::optional<Sizes> elements = std::nullopt) {
  const ListType& before = TypeOf(list);
  const ListType item{.dtype = like.dtype(),
                      .shape = shape,
                      .is_blank = false,
                      .length = before.length,
                      .inner = like.list,
                      .elements = std::move(elements)};
  if (like.dtype() == DType::kResource) {
    throw internal::Failure(ErrorCode::kUnimplemented,
                            "a list cannot hold a variable or a tensor array");
  }
  const SizeTable& table = list.builder->sizes();
  return Covering(before, item, table, table.end());
}

Value Put(const Value& list, const Value& indices, const Value& items, bool grows,
          std::optional<Value> stacked) {
  if (indices.rank() > std::min(items.rank(), 1)) {
    throw InvalidArgument("indices of rank ", indices.rank(), " do not suit items of rank ",
                          items.rank());
  }
  if (indices.rank() == 1) {
    list.builder->RequireEqual(indices.size(0), items.size(0), "there are {} indices for {} items",
                               {indices.size(0), items.size(0)});
  }
  const Sizes shape = SizesBetween(items, indices.rank(), items.rank());
  ListType type = Holding(list, items, shape);
  grows |= type.grows;
  if (grows && !stacked) type.length.reset();
  type.stacked = std::move(stacked);
  Value written = items;
  if (type.accumulates) {
    const Value item_shape = list.builder->FromSizes(DType::kInt64, {std::ssize(shape)}, shape);
    written = GetItems(list, indices, items.dtype(), item_shape) + items;
    type.stacked.reset();
  }
  return CallForList({list, written, indices}, std::move(type),
                     [=](kernels::Inputs inputs) { return kernels::Put(inputs, grows); });
}

}  // namespace

const ListType& TypeOf(const Value& list) {
  if (!list.list) throw InvalidArgument("it needs a list");
  return *list.list;
}

Value Retyped(Value list, ListType type) {
  list.list = std::make_shared<const ListType>(std::move(type));
  return list;
}

Value ItemShape(Builder& builder, const Shape& shape) {
  return shape.has_rank() ? builder.FromSizes(DType::kInt64, {shape.rank()}, SizesOf(shape))
                          : builder.Scalar(DType::kInt64, Shape::kOpen);
}

Value NewList(DType dtype, const Value& item_shape, const Value& length) {
  ListType type{.dtype = dtype, .shape = Declared(item_shape), .length = StaticScalar(length)};
  if (type.length) {
    length.builder->Require(LessEqual(0, *type.length), "the length of a list cannot be {}",
                            {*type.length});
  }
  return CallForList({Cast(item_shape, DType::kInt64), length}, std::move(type), kernels::New);
}

Value EmptyList(Builder& builder, DType dtype) {
  return NewList(dtype, ItemShape(builder, Shape::Unknown()), builder.Constant(0));
}

Value Length(const Value& list) {
  if (const auto& length = TypeOf(list).length)
    return list.builder->FromSizes(DType::kInt32, {}, {*length});
  return list.builder->HostCall({list}, {{DType::kInt32, {}}}, kernels::Length)[0];
}

Value Resized(const Value& list, const Value& length) {
  ListType type = TypeOf(list);
  type.length = StaticScalar(length);
  type.elements.reset();
  type.stacked.reset();
  return CallForList({list, length}, std::move(type), kernels::Resize);
}

Value GetItems(const Value& list, const Value& indices, DType dtype, const Value& item_shape) {
  const ListType& type = TypeOf(list);
  RequireDType(type, dtype);
  if (type.stacked) {
    const std::optional<Size> index = StaticScalar(indices);
    if (!index || And(LessEqual(0, *index), Less(*index, type.stacked->size(0))) != 1) {
      return GatherAlong(*type.stacked, indices, 0);
    }
    return RemoveAxis(Narrow(*type.stacked, 0, *index, 1), 0);
  }
  if (type.elements && type.shape && indices.rank() == 0 &&
      std::ranges::count(*type.shape, Size(Shape::kOpen)) == 0) {
    const Value length = Length(list);
    list.builder->Check((indices >= 0) & (indices < length),
                        "index {} is not in a list of length {}", {indices, length});
    return list.builder->FromSizes(dtype, *type.shape, *type.elements);
  }
  const Reading reading(list, dtype, item_shape);
  if (dtype == DType::kVariant && !type.inner)
    throw InvalidArgument("the list has no list in it to read");
  return list.builder->HostCall(
      {list, indices, reading.sizes}, {{dtype, reading.After(indices.shape()), type.inner}},
      [=](kernels::Inputs inputs) { return kernels::Get(inputs, dtype); })[0];
}

Value AllItems(const Value& list, DType dtype, const Value& item_shape) {
  RequireDType(TypeOf(list), dtype);
  if (const auto& stacked = TypeOf(list).stacked) return *stacked;
  const Size length = Max(list.builder->Elements(Length(list))[0], 0);
  return GetItems(list, list.builder->Iota(DType::kInt32, length), dtype, item_shape);
}

Values Popped(const Value& list, DType dtype, const Value& item_shape) {
  const Value last = Length(list) - 1;
  const Value item = GetItems(list, last, dtype, item_shape);
  const Value rest = Resized(list, last);
  ListType type = TypeOf(rest);
  type.elements = TypeOf(list).elements;
  return {Retyped(rest, std::move(type)), item};
}

Value PutItems(const Value& list, const Value& indices, const Value& items, bool grows) {
  return Put(list, indices, items, grows, std::nullopt);
}

Value Pushed(const Value& list, const Value& item) {
  ListType type = Holding(list, item, item.shape(), list.builder->StaticElements(item.view));
  if (type.length == Size(0) && !item.list) type.stacked = InsertAxis(item, 0);
  if (type.length) type.length = *type.length + 1;
  return CallForList({list, item}, std::move(type),
                     [](kernels::Inputs inputs) { return kernels::Put(inputs, true); });
}

Value PutStack(const Value& list, const Value& stack, bool grows) {
  RequireRankAtLeast(stack, 1, "a stack of items");
  const bool is_all = TypeOf(list).length == stack.size(0);
  return Put(list, list.builder->Iota(DType::kInt32, stack.size(0)), stack, grows,
             is_all ? std::optional(stack) : std::nullopt);
}

Values Concatenated(const Value& list, DType dtype, const Value& item_shape, const Value& counts) {
  Builder& builder = *list.builder;
  const Reading reading(list, dtype, item_shape);
  if (reading.shape.empty()) throw InvalidArgument("scalar items cannot be joined; stack them");
  const std::optional<Size>& known = TypeOf(list).length;
  const std::vector<Type> types = {{dtype, reading.After({builder.DataDependentSize()}, 1)},
                                   {DType::kInt64, {known ? *known : builder.DataDependentSize()}}};
  return builder.HostCall({list, reading.sizes, counts}, types,
                          [=](kernels::Inputs inputs) { return kernels::Concat(inputs, dtype); });
}

Value PutParts(const Value& list, const Value& whole, const Value& counts) {
  RequireRankAtLeast(whole, 1, "what is split");
  Sizes shape = whole.shape();
  shape[0] = Shape::kOpen;
  ListType type = Holding(list, whole, shape);
  type.length = counts.count();
  const Value parts = CallForList({type.accumulates ? ZerosLikeList(list) : list, whole, counts},
                                  type, kernels::Split);
  return type.accumulates ? AddLists(list, parts) : parts;
}

Value ZerosLikeList(const Value& list) {
  const SizeTable& table = list.builder->sizes();
  ListType type = Covering(TypeOf(list), TypeOf(list), table, table.end());
  type.elements.reset();
  // Where it can, this leaves the list itself unused.
  const bool is_known =
      type.length && type.shape && std::ranges::count(*type.shape, Size(Shape::kOpen)) == 0;
  if (!is_known || type.dtype == DType::kVariant)
    return CallForList({list}, type, kernels::ZerosLike);
  return Retyped(NewList(type.dtype, ItemShape(*list.builder, Shape::Unknown()), Length(list)),
                 type);
}

Value AddLists(const Value& a, const Value& b) {
  const SizeTable& table = a.builder->sizes();
  ListType type = Covering(TypeOf(a), TypeOf(b), table, table.end());
  type.length = TypeOf(a).length ? TypeOf(a).length : TypeOf(b).length;
  return CallForList({a, b}, std::move(type), kernels::Add);
}

}  // namespace sluice::ir
