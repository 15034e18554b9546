// What makes row splits valid. Internal to the library.
#ifndef SLUICE_GRAPH_ROW_SPLITS_H_
#define SLUICE_GRAPH_ROW_SPLITS_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "sluice/graph/message.h"

namespace sluice::internal {

// How many of the first `splits` are found in order by a pass that takes whole blocks without a
// branch. A split that is negative or falls sets the top bit.
inline std::size_t OrderedPrefix(std::span<const std::int64_t> splits) {
  constexpr std::size_t kBlock = 256;
  std::size_t at = 0;
  for (; at + kBlock < splits.size(); at += kBlock) {
    std::uint64_t bits = 0;
    for (std::size_t i = 0; i < kBlock; ++i) {
      const std::uint64_t next = splits[at + i + 1];
      bits |= next | (next - splits[at + i]);
    }
    if (static_cast<std::int64_t>(bits) < 0) break;
  }
  return at;
}

// Throws if a split is less than the one before it.
inline void CheckSplitsDoNotFall(std::span<const std::int64_t> splits) {
  const auto rest = splits.subspan(OrderedPrefix(splits));
  if (const auto fall = std::ranges::is_sorted_until(rest); fall != rest.end()) {
    throw InvalidArgument("row splits must not fall, but ", fall[0], " follows ", fall[-1]);
  }
}

// Throws unless `splits` start at 0, never fall, and end at `count`.
inline void CheckRowSplits(std::span<const std::int64_t> splits, std::int64_t count) {
  if (splits.empty() || splits.front() != 0) throw InvalidArgument("row splits must start at 0");
  CheckSplitsDoNotFall(splits);
  if (splits.back() != count) {
    throw InvalidArgument("row splits must end at the number of values, ", count, ", not at ",
                          splits.back());
  }
}

}  // namespace sluice::internal

#endif  // SLUICE_GRAPH_ROW_SPLITS_H_
