// The generator Philox4x32-10, from Salmon and others, "Parallel random numbers: as easy as 1, 2,
// 3".
#ifndef SLUICE_RUNTIME_CPU_LOOP_PHILOX_H_
#define SLUICE_RUNTIME_CPU_LOOP_PHILOX_H_

#include <cstddef>
#include <cstdint>

#include "sluice/graph/dtype.h"

namespace sluice::cpu {

inline constexpr std::int64_t kPhiloxBlockBytes = 16;

struct PhiloxState {
  std::uint64_t key;
  std::uint64_t counter_low;
  std::uint64_t counter_high;
};

// Fills `bytes` at `to` with numbers as prim::Random defines them.
using PhiloxFunction = void (*)(PhiloxState state, std::byte* to, std::int64_t bytes);

// For uint32, float32 or float64.
PhiloxFunction FindPhilox(DType dtype);

}  // namespace sluice::cpu

#endif  // SLUICE_RUNTIME_CPU_LOOP_PHILOX_H_
