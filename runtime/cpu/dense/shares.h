// Arithmetic for dividing work into blocks and among threads.
#ifndef SLUICE_RUNTIME_CPU_DENSE_SHARES_H_
#define SLUICE_RUNTIME_CPU_DENSE_SHARES_H_

#include <algorithm>
#include <cstdint>

namespace sluice::cpu::dense {

constexpr std::int64_t kCacheLine = 64;

constexpr std::int64_t CeilDiv(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }
constexpr std::int64_t RoundUp(std::int64_t a, std::int64_t b) { return CeilDiv(a, b) * b; }

struct Range {
  std::int64_t size() const { return end - begin; }

  std::int64_t begin;
  std::int64_t end;

  friend bool operator==(const Range&, const Range&) = default;
};

// Part number `part` of [0, total), cut into `parts` whose sizes differ by at most 1. The larger
// ones come last, where the units being counted may be incomplete.
constexpr Range Share(std::int64_t total, std::int64_t parts, std::int64_t part) {
  const std::int64_t smaller = parts - total % parts;
  const auto edge = [&](std::int64_t i) { return i * (total / parts) + i - std::min(i, smaller); };
  return {edge(part), edge(part + 1)};
}

// The same, cut only at multiples of `unit`.
constexpr Range ShareInUnits(std::int64_t total, std::int64_t unit, std::int64_t parts,
                             std::int64_t part) {
  const Range units = Share(CeilDiv(total, unit), parts, part);
  return {units.begin * unit, std::min(units.end * unit, total)};
}

// How many tasks to make of a job that takes one core about `cycles`. A short job is not worth
// sharing, and a long one is cut finely so that a thread that falls behind can be helped.
constexpr int TasksFor(double cycles, int threads) {
  constexpr double kLeastShare = 3'000;
  constexpr double kFineShare = 50'000;
  constexpr double kMostPerThread = 8;
  if (threads == 1) return 1;
  if (cycles < kLeastShare * threads) return std::max(1, static_cast<int>(cycles / kLeastShare));
  return threads * static_cast<int>(std::clamp(cycles / kFineShare / threads, 1., kMostPerThread));
}

}  // namespace sluice::cpu::dense

#endif  // SLUICE_RUNTIME_CPU_DENSE_SHARES_H_
