#include "sluice/runtime/cuda/array.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <memory>
#include <numeric>
#include <span>
#include <string_view>
#include <utility>

#include "sluice/graph/message.h"

namespace sluice::cuda {

std::int64_t Product(std::span<const std::int64_t> sizes) {
  return std::reduce(sizes.begin(), sizes.end(), std::int64_t{1}, std::multiplies());
}

void* Address::In(const internal::Memory& memory) const {
  const void* const start = base == kScratch    ? memory.scratch
                            : base == kAbsolute ? nullptr
                                                : memory.buffers[base];
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the host never reads through it.
  return reinterpret_cast<void*>(reinterpret_cast<std::intptr_t>(start) + offset);
}

int Address::alignment() const { return static_cast<int>(std::gcd(offset, std::int64_t{16})); }

Array::Array(const internal::BoundView& view)
    : dtype(view.dtype),
      start{view.buffer, view.offset * static_cast<std::int64_t>(SizeOf(view.dtype))},
      shape(view.shape),
      strides(view.strides),
      constant(view.constant) {}

Array::Array(DType dtype, Address start, Numbers shape)
    : dtype(dtype), start(start), shape(std::move(shape)), strides(this->shape.size()) {
  std::exclusive_scan(this->shape.rbegin(), this->shape.rend(), strides.rbegin(), std::int64_t{1},
                      std::multiplies());
}

std::int64_t Array::reach() const {
  std::int64_t distance = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    distance += std::abs(strides[axis] * (shape[axis] - 1));
  }
  return std::max(distance, count());
}

Array Repeated(const Tensor& scalar, const Numbers& shape) {
  Array array(scalar.dtype(), {}, shape);
  std::ranges::fill(array.strides, 0);
  array.constant = std::make_shared<const Tensor>(scalar);
  return array;
}

std::string_view TypeName(DType dtype) {
  // clang-format off
  switch (dtype) {
    case DType::kFloat32: return "float";
    case DType::kFloat64: return "double";
    case DType::kFloat16: return "Float16";
    case DType::kBFloat16: return "BFloat16";
    case DType::kInt8: return "signed char";
    case DType::kInt16: return "short";
    case DType::kInt32: return "int";
    case DType::kInt64: return "long long";
    case DType::kUint8: return "unsigned char";
    case DType::kUint16: return "unsigned short";
    case DType::kUint32: return "unsigned";
    case DType::kUint64: return "unsigned long long";
    case DType::kBool: return "bool";
    case DType::kComplex64: return "std::complex<float>";
    case DType::kComplex128: return "std::complex<double>";
    default: throw internal::Failure(ErrorCode::kInternal, "a GPU cannot hold ", dtype);
  }
  // clang-format on
}

}  // namespace sluice::cuda
