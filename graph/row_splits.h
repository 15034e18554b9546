// What makes row splits valid. Internal to the library.
#ifndef SLUICE_GRAPH_ROW_SPLITS_H_
#define SLUICE_GRAPH_ROW_SPLITS_H_

#include <algorithm>
#include <cstdint>
#include <span>

#include "sluice/graph/message.h"

namespace sluice::internal {

// Throws unless `splits` start at 0, never fall, and end at `count`.
inline void CheckRowSplits(std::span<const std::int64_t> splits, std::int64_t count) {
  if (splits.empty() || splits.front() != 0) throw InvalidArgument("row splits must start at 0");
  if (const auto fall = std::ranges::is_sorted_until(splits); fall != splits.end()) {
    throw InvalidArgument("row splits must not fall, but ", fall[0], " follows ", fall[-1]);
  }
  if (splits.back() != count) {
    throw InvalidArgument("row splits must end at the number of values, ", count, ", not at ",
                          splits.back());
  }
}

}  // namespace sluice::internal

#endif  // SLUICE_GRAPH_ROW_SPLITS_H_
