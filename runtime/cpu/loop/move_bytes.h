#ifndef SLUICE_RUNTIME_CPU_LOOP_MOVE_BYTES_H_
#define SLUICE_RUNTIME_CPU_LOOP_MOVE_BYTES_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace sluice::cpu {

// Copies between places that are apart, or the same. For a long copy the library uses an
// instruction that AMD's processors run ten times slower if the target lies just after the source
// within its page, as it does after a small pad.
inline void MoveBytes(std::byte* to, const std::byte* from, std::int64_t bytes) {
  constexpr std::uintptr_t kPage = 4096;
  constexpr std::int64_t kShort = 2048;
  const auto ahead =
      (reinterpret_cast<std::uintptr_t>(to) - reinterpret_cast<std::uintptr_t>(from)) % kPage;
  if (bytes <= kShort || ahead == 0 || ahead >= 64) {
    std::memmove(to, from, bytes);
    return;
  }
  for (std::int64_t at = 0; at < bytes; at += kShort)
    std::memmove(to + at, from + at, std::min(kShort, bytes - at));
}

}  // namespace sluice::cpu

#endif  // SLUICE_RUNTIME_CPU_LOOP_MOVE_BYTES_H_
