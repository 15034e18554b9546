#include "sluice/graph/tensor.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string_view>

#include "sluice/graph/memory_account.h"
#include "sluice/graph/message.h"

namespace sluice {
namespace {

using internal::InvalidArgument;
using internal::MemoryAccount;

constexpr std::size_t kCacheLine = 64;

}  // namespace

Tensor Tensor::Allocate(DType dtype, const Shape& shape, std::size_t extra_bytes) {
  Tensor tensor = Borrow(dtype, shape, nullptr);
  const std::size_t bytes = tensor.num_bytes() + extra_bytes;
  std::size_t space = bytes + kCacheLine;
  if (space < MemoryAccount::kSmallestCounted) {
    // NOLINTNEXTLINE(modernize-avoid-c-arrays): the count and the values share one allocation.
    tensor.owner_ = std::make_shared_for_overwrite<std::byte[]>(space);
  } else {
    tensor.owner_ = MemoryAccount::Allocate(space);
  }
  tensor.data_ = tensor.owner_.get();
  std::align(kCacheLine, bytes, tensor.data_, space);
  return tensor;
}

Tensor Tensor::Uninitialized(DType dtype, const Shape& shape, std::size_t extra_bytes) {
  Tensor tensor = Allocate(dtype, shape, extra_bytes);
  if (dtype == DType::kString) {
    std::uninitialized_value_construct_n(static_cast<std::string_view*>(tensor.data_),
                                         tensor.num_elements_);
  }
  return tensor;
}

Tensor Tensor::Zeros(DType dtype, const Shape& shape) {
  Tensor tensor = Uninitialized(dtype, shape);
  if (dtype != DType::kString) std::memset(tensor.data_, 0, tensor.num_bytes());
  return tensor;
}

Tensor Tensor::Borrow(DType dtype, const Shape& shape, const void* data) {
  constexpr std::int64_t kMaxBytes = std::int64_t{1} << 56;
  Tensor tensor;
  tensor.dtype_ = dtype;
  tensor.shape_ = shape;
  tensor.num_elements_ = shape.num_elements();
  tensor.data_ = const_cast<void*>(data);  // mutable_data() never hands borrowed memory out.
  if (tensor.num_elements_ > kMaxBytes / static_cast<std::int64_t>(SizeOf(dtype))) {
    throw internal::Failure(ErrorCode::kResourceExhausted, "shape ", shape, " is too large");
  }
  return tensor;
}

Tensor Tensor::Holding(std::shared_ptr<const Opaque> object) {
  const Opaque* const address = object.get();
  auto held = std::make_shared<std::pair<const Opaque*, std::shared_ptr<const Opaque>>>(
      address, std::move(object));
  Tensor tensor = Borrow(DType::kVariant, {}, static_cast<const void*>(&held->first));
  tensor.owner_ = std::move(held);
  return tensor;
}

const Opaque& Tensor::opaque() const {
  RequireDType(DType::kVariant);
  return **static_cast<const Opaque* const*>(data_);
}

Tensor Tensor::Clone() const {
  if (space_ != nullptr) return ToHost();
  if (ragged_rank_ > 0) return FromValidSplits(row_values().Clone(), row_splits().Clone());
  if (dtype_ == DType::kVariant) return Holding(opaque().shared_from_this());
  if (dtype_ != DType::kString) {
    Tensor clone = Allocate(dtype_, shape_, 0);
    if (num_elements_ > 0) std::memcpy(clone.data_, data_, num_bytes());
    return clone;
  }
  std::size_t characters = 0;
  // Strings that lie end to end, as those that ops make do, are copied all at once.
  const char* const first = num_elements_ > 0 ? values<std::string_view>()[0].data() : nullptr;
  bool is_contiguous = first != nullptr;
  for (const std::string_view text : values<std::string_view>()) {
    is_contiguous = is_contiguous && text.data() == first + characters;
    characters += text.size();
  }
  Tensor clone = Allocate(dtype_, shape_, characters);
  auto* view = static_cast<std::string_view*>(clone.data_);
  char* next = static_cast<char*>(clone.data_) + num_bytes();
  if (is_contiguous) std::memcpy(next, first, characters);
  for (const std::string_view text : values<std::string_view>()) {
    std::construct_at(view++, next, text.size());
    if (!is_contiguous) std::ranges::copy(text, next);
    next += text.size();
  }
  return clone;
}

Tensor Tensor::Owned() const {
  if (ragged_rank_ > 0) return FromValidSplits(row_values().Owned(), row_splits().Owned());
  return owner_ && dtype_ != DType::kString && space_ == nullptr ? *this : Clone();
}

Tensor Tensor::Reshaped(const Shape& shape) const {
  if (ragged_rank_ > 0) throw InvalidArgument("a ragged tensor cannot be reshaped");
  if (shape.num_elements() != num_elements_) {
    throw InvalidArgument(num_elements_, " values do not make a tensor of shape ", shape);
  }
  Tensor reshaped = *this;
  reshaped.shape_ = shape;
  return reshaped;
}

void Tensor::RequireDType(DType dtype) const {
  if (space_ != nullptr) ThrowNotOnHost();
  if (dtype != dtype_) throw InvalidArgument("the tensor holds ", dtype_, ", not ", dtype);
}

void Tensor::RequireOneElement() const {
  if (num_elements_ != 1) throw InvalidArgument("a tensor of shape ", shape_, " is not one value");
}

bool operator==(const Tensor& a, const Tensor& b) {
  if (a.dtype_ != b.dtype_ || a.shape_ != b.shape_) return false;
  if (a.space_ != nullptr || b.space_ != nullptr) return a.ToHost() == b.ToHost();
  if (a.ragged_rank_ > 0) {
    return a.row_splits() == b.row_splits() && a.row_values() == b.row_values();
  }
  if (a.dtype_ == DType::kString) {
    return std::ranges::equal(a.values<std::string_view>(), b.values<std::string_view>());
  }
  return a.num_elements_ == 0 || std::memcmp(a.data_, b.data_, a.num_bytes()) == 0;
}

}  // namespace sluice
