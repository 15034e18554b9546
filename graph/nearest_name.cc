#include "sluice/graph/nearest_name.h"

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"

namespace sluice::internal {
namespace {

constexpr std::size_t kLongestCompared = 256;

// The Levenshtein distance, ignoring case.
std::size_t Distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const bool same = absl::ascii_tolower(letter) == absl::ascii_tolower(b[j - 1]);
      const std::size_t best = std::min({row[j] + 1, row[j - 1] + 1, diagonal + (same ? 0 : 1)});
      diagonal = std::exchange(row[j], best);
    }
  }
  return row.back();
}

}  // namespace

std::optional<std::string_view> NearestName(std::string_view typed,
                                            std::span<const std::string_view> names) {
  if (typed.size() > kLongestCompared) return std::nullopt;
  std::optional<std::string_view> nearest;
  std::size_t limit = 2 + (typed.size() / 3);
  for (const std::string_view name : names) {
    for (const std::string_view form : {name, name.substr(name.rfind('/') + 1)}) {
      if (form.size() >= typed.size() + limit || typed.size() >= form.size() + limit) continue;
      const std::size_t distance = Distance(typed, form);
      if (distance < std::min(limit, std::max(typed.size(), form.size()))) {
        nearest = name;
        limit = distance;
      }
    }
  }
  return nearest;
}

}  // namespace sluice::internal
