#ifndef SLUICE_RUNTIME_CPU_START_H_
#define SLUICE_RUNTIME_CPU_START_H_

#include <cstddef>
#include <cstdint>

#include "sluice/graph/dtype.h"
#include "sluice/runtime/device.h"

namespace sluice::cpu {

// Where a dense view starts.
class Start {
 public:
  explicit Start(const internal::BoundView& view)
      : buffer_(view.buffer),
        offset_(view.offset * static_cast<std::int64_t>(SizeOf(view.dtype))) {}

  template <typename T>
  T* In(const internal::Memory& memory) const {
    return reinterpret_cast<T*>(static_cast<std::byte*>(memory.buffers[buffer_]) + offset_);
  }

 private:
  int buffer_;
  std::int64_t offset_;
};

// Starts to fetch a row. Once it is into a long one, the processor does that by itself.
inline void PrefetchRow(const void* row, std::int64_t bytes) {
  for (std::int64_t at = 0; at < bytes && at < 512; at += 64) {
    __builtin_prefetch(static_cast<const std::byte*>(row) + at);
  }
}

}  // namespace sluice::cpu

#endif  // SLUICE_RUNTIME_CPU_START_H_
