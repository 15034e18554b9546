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

}  // namespace sluice::cpu

#endif  // SLUICE_RUNTIME_CPU_START_H_
