#include "sluice/ops/list_kernels.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/graph/visit_dtype.h"
#include "sluice/ops/item_list.h"

namespace sluice::internal::list_kernels {
namespace {

using Dims = std::vector<std::int64_t>;

ItemList::Item Kept(const Tensor& item) { return std::make_shared<const Tensor>(item.Owned()); }

Dims DimsOf(const Shape& shape) { return {shape.dims().begin(), shape.dims().end()}; }

// Gives the open sizes among `dims` those of `known`.
void Fill(Dims& dims, const Shape& known) {
  for (int axis = 0; known.rank() == std::ssize(dims) && axis < known.rank(); ++axis) {
    if (dims[axis] == Shape::kOpen) dims[axis] = known[axis];
  }
}

// Settles the sizes from `first_axis` on that are still open. With no item to read, any will do.
void Settle(Dims& dims, const ItemList& list, bool is_needed, int first_axis) {
  const auto has_open = [&] {
    return std::count(dims.begin() + first_axis, dims.end(), Shape::kOpen) > 0;
  };
  Fill(dims, list.item_shape());
  if (has_open()) list.ForEach([&](std::int64_t, const Tensor& item) { Fill(dims, item.shape()); });
  if (has_open() && is_needed) {
    throw InvalidArgument("an item is read that was never set, and its shape, ", Shape(dims),
                          ", is not fully known");
  }
  std::ranges::replace(dims, Shape::kOpen, 0);
}

void RequireShape(const Tensor& item, std::int64_t index, const Shape& shape) {
  if (shape.IsCompatibleWith(item.shape())) return;
  throw InvalidArgument("item ", index, " has shape ", item.shape(), ", but must have shape ",
                        shape);
}

// Appends an item's elements, or zeros for an unset one. Strings stay views of the item's.
void Append(std::byte*& out, const Tensor* item, std::size_t bytes) {
  if (bytes > 0)
    item != nullptr ? std::memcpy(out, item->data(), bytes) : std::memset(out, 0, bytes);
  out += bytes;
}

Tensor Part(const Tensor& whole, std::int64_t first_element, const Shape& shape) {
  const auto* start = static_cast<const std::byte*>(whole.data());
  return Tensor::Borrow(whole.dtype(), shape, start + first_element * SizeOf(whole.dtype()));
}

Tensor Zeroed(const Tensor& variant) {
  const ItemList& list = ItemList::In(variant);
  ItemList zeros = list.Zeros();
  // An unset item stands for zeros, but cannot tell the length of a list within.
  list.ForEach([&](std::int64_t index, const Tensor& item) {
    if (item.dtype() == DType::kVariant) zeros.Put(index, Kept(Zeroed(item)));
  });
  return std::move(zeros).ToVariant();
}

Tensor Sum(const Tensor& a, const Tensor& b);

Tensor SumOfLists(const ItemList& a, const ItemList& b) {
  if (a.length() != b.length()) {
    throw InvalidArgument("lists of lengths ", a.length(), " and ", b.length(), " cannot be added");
  }
  if (a.count() < b.count()) return SumOfLists(b, a);
  ItemList sum = a;
  b.ForEach([&](std::int64_t index, const Tensor& item) {
    const Tensor* other = a.Find(index);
    sum.Put(index, Kept(other != nullptr ? Sum(*other, item) : item));
  });
  return std::move(sum).ToVariant();
}

Tensor Sum(const Tensor& a, const Tensor& b) {
  if (a.dtype() == DType::kVariant) return SumOfLists(ItemList::In(a), ItemList::In(b));
  if (a.shape() != b.shape()) {
    throw InvalidArgument("items of shapes ", a.shape(), " and ", b.shape(), " cannot be added");
  }
  Tensor sum = a.Clone();
  VisitDType(a.dtype(), [&]<typename T> {
    if constexpr (Is<T>(kFloats | kComplexes)) {
      const auto values = sum.mutable_values<T>();
      std::ranges::transform(values, b.values<T>(), values.begin(), [](T x, T y) {
        using Wide = std::conditional_t<Is<T>(kHalves), float, T>;
        return T(Wide(x) + Wide(y));
      });
    } else {
      throw InvalidArgument("lists of ", a.dtype(), " cannot be added");
    }
  });
  return sum;
}

}  // namespace

std::vector<Tensor> New(Inputs inputs) {
  const bool has_rank = inputs[0].shape().rank() > 0;
  ItemList list(has_rank ? Shape(inputs[0].values<std::int64_t>()) : Shape::Unknown());
  list.Resize(inputs[1].scalar<std::int32_t>());
  return {std::move(list).ToVariant()};
}

std::vector<Tensor> Length(Inputs inputs) {
  return {Tensor(static_cast<std::int32_t>(ItemList::In(inputs[0]).length()))};
}

std::vector<Tensor> ZerosLike(Inputs inputs) { return {Zeroed(inputs[0])}; }

std::vector<Tensor> Resize(Inputs inputs) {
  ItemList list = ItemList::In(inputs[0]);
  list.Resize(inputs[1].scalar<std::int32_t>());
  return {std::move(list).ToVariant()};
}

std::vector<Tensor> Get(Inputs inputs, DType dtype) {
  const ItemList& list = ItemList::In(inputs[0]);
  const auto indices = inputs[1].values<std::int32_t>();
  const auto sizes = inputs[2].values<std::int64_t>();
  const bool is_one = inputs[1].shape().rank() == 0;
  if (const Tensor* item = is_one ? list.Find(indices[0]) : nullptr) {
    RequireShape(*item, indices[0], Shape(sizes));
    return {*item};
  }
  if (dtype == DType::kVariant)
    throw InvalidArgument("lists in a list must be set, and read one by one");

  Dims dims(sizes.begin(), sizes.end());
  for (const std::int32_t index : indices) Fill(dims, list.ShapeOf(index));
  Settle(dims, list, !indices.empty(), 0);
  const Shape item_shape = dims;
  if (!is_one) dims.insert(dims.begin(), std::ssize(indices));
  Tensor stack = Tensor::Uninitialized(dtype, dims);
  auto* out = static_cast<std::byte*>(stack.mutable_data());
  for (const std::int32_t index : indices) {
    const Tensor* item = list.Find(index);
    if (item != nullptr) RequireShape(*item, index, item_shape);
    Append(out, item, stack.num_bytes() / indices.size());
  }
  return {stack};
}

std::vector<Tensor> Put(Inputs inputs, bool grows) {
  ItemList list = ItemList::In(inputs[0]);
  const Tensor& items = inputs[1];
  const auto put = [&](std::int64_t index, const Tensor& item) {
    if (grows && index >= list.length()) list.Resize(index + 1);
    list.Put(index, Kept(item));
  };
  if (inputs.size() == 2) {
    put(list.length(), items);
  } else if (inputs[2].shape().rank() == 0) {
    put(inputs[2].scalar<std::int32_t>(), items);
  } else {
    const Shape shape(items.shape().dims().subspan(1));
    for (std::int64_t row = 0; const std::int32_t index : inputs[2].values<std::int32_t>()) {
      put(index, Part(items, row++ * shape.num_elements(), shape));
    }
  }
  return {std::move(list).ToVariant()};
}

std::vector<Tensor> Concat(Inputs inputs, DType dtype) {
  const ItemList& list = ItemList::In(inputs[0]);
  const auto given = inputs[2].values<std::int64_t>();
  Dims dims = inputs[1].ToVector<std::int64_t>();
  Tensor counts = Tensor::Uninitialized(DType::kInt64, {list.length()});
  std::int64_t total = 0;
  for (std::int64_t i = 0; std::int64_t& count : counts.mutable_values<std::int64_t>()) {
    count = list.ShapeOf(i).rank() > 0 ? list.ShapeOf(i)[0] : Shape::kOpen;
    if (count == Shape::kOpen) count = i < std::ssize(given) ? given[i] : dims[0];
    if (count < 0 || __builtin_add_overflow(total, count, &total)) {
      throw InvalidArgument("item ", i, " was never set, and its first size is not known");
    }
    ++i;
  }
  Settle(dims, list, list.length() > 0, 1);

  dims[0] = total;
  Tensor joined = Tensor::Uninitialized(dtype, dims);
  auto* out = static_cast<std::byte*>(joined.mutable_data());
  for (std::int64_t i = 0; const std::int64_t count : counts.values<std::int64_t>()) {
    dims[0] = count;
    const Tensor* item = list.Find(i);
    if (item != nullptr) RequireShape(*item, i, dims);
    Append(out, item, total == 0 ? 0 : joined.num_bytes() / total * count);
    ++i;
  }
  return {joined, counts};
}

std::vector<Tensor> Split(Inputs inputs) {
  ItemList list = ItemList::In(inputs[0]);
  const Tensor& whole = inputs[1];
  const auto counts = inputs[2].values<std::int64_t>();
  const auto mismatch = [&] {
    return InvalidArgument("the lengths, ", inputs[2], ", do not divide ", whole.shape()[0],
                           " rows");
  };
  list.Resize(std::ssize(counts));
  Dims dims = DimsOf(whole.shape());
  std::int64_t left = dims[0];
  for (std::int64_t i = 0, start = 0; const std::int64_t count : counts) {
    if (count < 0 || count > left) throw mismatch();
    left -= dims[0] = count;
    const Tensor part = Part(whole, start, dims);
    list.Put(i++, Kept(part));
    start += part.num_elements();
  }
  if (left != 0) throw mismatch();
  return {std::move(list).ToVariant()};
}

std::vector<Tensor> Add(Inputs inputs) { return {Sum(inputs[0], inputs[1])}; }

}  // namespace sluice::internal::list_kernels
