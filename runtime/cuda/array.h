// How the makers of kernels refer to memory.

#ifndef SLUICE_RUNTIME_CUDA_ARRAY_H_
#define SLUICE_RUNTIME_CUDA_ARRAY_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "sluice/runtime/device.h"

namespace sluice::cuda {

using Numbers = std::vector<std::int64_t>;

std::int64_t Product(std::span<const std::int64_t> sizes);

constexpr std::int64_t CeilDiv(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }

// A place on the GPU, which each run turns into a pointer. By default that is null.
struct Address {
  static constexpr int kScratch = -1;
  static constexpr int kAbsolute = -2;

  // One of those, or the number of a buffer.
  int base = kAbsolute;
  std::int64_t offset = 0;

  void* In(const internal::Memory& memory) const;
  // The largest power of two, up to 16, that the pointer is always a multiple of.
  int alignment() const;
};

// A strided array, as a BoundView is, that may also lie in scratch memory.
struct Array {
  Array() = default;
  Array(const internal::BoundView& view);
  // A dense one.
  Array(DType dtype, Address start, Numbers shape);

  std::int64_t count() const { return Product(shape); }
  std::int64_t bytes() const { return count() * static_cast<std::int64_t>(SizeOf(dtype)); }
  // A bound on the distance between two of its elements, and on their number.
  std::int64_t reach() const;

  DType dtype = DType::kUnknown;
  Address start;
  Numbers shape;
  Numbers strides;
  // If it is constant, a copy of its buffer on the host, in which it starts at `start.offset`.
  std::shared_ptr<const Tensor> constant;
};

// An array that repeats one value, which is given to kernels as an argument.
Array Repeated(const Tensor& scalar, const Numbers& shape);

// The type that kernels give the elements of `dtype`.
std::string_view TypeName(DType dtype);

}  // namespace sluice::cuda

#endif  // SLUICE_RUNTIME_CUDA_ARRAY_H_
