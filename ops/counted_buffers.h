// Containers for host kernels whose results may far outgrow their inputs. They count against the
// run's memory limit as tensors do, and throw where they would pass it. Internal to the library.
#ifndef SLUICE_OPS_COUNTED_BUFFERS_H_
#define SLUICE_OPS_COUNTED_BUFFERS_H_

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

#include "sluice/graph/tensor.h"

namespace sluice::ir {

// Memory that is aligned as that of operator new. It must be freed with the same number of bytes.
void* AllocateCounted(std::size_t bytes);
void FreeCounted(void* memory, std::size_t bytes);

template <typename T>
struct CountedAllocator {
  using value_type = T;

  CountedAllocator() = default;
  template <typename Other>
  CountedAllocator(const CountedAllocator<Other>& /*other*/) {}

  T* allocate(std::size_t count) { return static_cast<T*>(AllocateCounted(count * sizeof(T))); }
  void deallocate(T* memory, std::size_t count) { FreeCounted(memory, count * sizeof(T)); }

  friend bool operator==(const CountedAllocator&, const CountedAllocator&) = default;
};

template <typename T>
using CountedVector = std::vector<T, CountedAllocator<T>>;
using CountedBytes = std::basic_string<char, std::char_traits<char>, CountedAllocator<char>>;

// A vector with a copy of `values`. Strings stay views of the same bytes.
template <typename T>
Tensor TensorOf(const CountedVector<T>& values) {
  Tensor tensor = Tensor::Uninitialized(kDTypeOf<T>, {std::ssize(values)});
  std::ranges::copy(values, tensor.mutable_values<T>().begin());
  return tensor;
}

}  // namespace sluice::ir

#endif  // SLUICE_OPS_COUNTED_BUFFERS_H_
