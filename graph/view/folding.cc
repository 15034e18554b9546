#include "sluice/graph/view/folding.h"

#include <algorithm>
#include <functional>
#include <iterator>
#include <span>
#include <utility>

#include "absl/hash/hash.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

namespace sluice::view {
namespace {

// A box with no more than this is left as its scopes have it.
constexpr std::size_t kComfortable = 24;
constexpr std::size_t kMostNeighbours = 150;
constexpr std::size_t kPerStretch = 50;

std::vector<Item> Taken(std::span<Item> items) {
  return {std::move_iterator(items.begin()), std::move_iterator(items.end())};
}

Item RangeOf(Box::Kind kind, std::vector<Item> members) {
  const Item* first = &members.front();
  const Item* last = &members.back();
  while (first->is_range) first = &first->children.front();
  while (last->is_range) last = &last->children.back();
  std::string label = absl::StrCat(first->label, " … ", last->label);
  Item range = BoxOf(std::move(label), kind, std::move(members));
  range.is_range = true;
  return range;
}

void FoldExcess(std::vector<Item>& items) {
  while (items.size() > kMostNeighbours) {
    const std::size_t count = (items.size() + kPerStretch - 1) / kPerStretch;
    const auto at = [&](std::size_t n) { return items.begin() + items.size() * n / count; };
    std::vector<Item> stretches;
    for (std::size_t i = 0; i < count; ++i) {
      stretches.push_back(RangeOf(Box::kStretch, Taken({at(i), at(i + 1)})));
    }
    items = std::move(stretches);
  }
}

Item SeriesOf(std::vector<Item> members) {
  const Box::Kind kind = members.size() > kMostNeighbours ? Box::kStretch : Box::kSeries;
  FoldExcess(members);
  return RangeOf(kind, std::move(members));
}

// Replaces each run of four or more items with one key, unless that is empty or the run is all of
// them, by what `fold` makes of the run.
void FoldRuns(std::vector<Item>& items, const std::function<std::string(const Item&)>& key_of,
              const std::function<Item(std::vector<Item>, const std::string& key)>& fold) {
  std::vector<Item> folded;
  for (auto begin = items.begin(); begin != items.end();) {
    const std::string key = key_of(*begin);
    const auto end =
        std::find_if(begin + 1, items.end(), [&](const Item& item) { return key_of(item) != key; });
    if (key.empty() || end - begin < 4 || end - begin == std::ssize(items)) {
      std::move(begin, end, std::back_inserter(folded));
    } else {
      folded.push_back(fold(Taken({begin, end}), key));
    }
    begin = end;
  }
  items = std::move(folded);
}

// Scopes such as "block", "block_1" and "block_22".
void FoldNumberedScopes(std::vector<Item>& items) {
  const auto stem = [](const Item& item) {
    std::string letters = item.children.empty() ? "" : item.label;
    std::erase_if(letters, [](char c) { return c == '_' || absl::ascii_isdigit(c); });
    return letters;
  };
  FoldRuns(items, stem, [](std::vector<Item> members, const std::string& /*stem*/) {
    return SeriesOf(std::move(members));
  });
}

struct Repeat {
  std::size_t start = 0;
  std::size_t period = 0;
  std::size_t length = 0;
};

// The longest run of equal blocks that shows itself at the start of `items`.
Repeat FindRepeat(std::span<const Item> items) {
  Repeat best;
  for (std::size_t period = 1; period <= std::min(kMostNeighbours, items.size() / 2); ++period) {
    std::size_t end = period;
    while (end < items.size() && items[end].signature == items[end - period].signature) ++end;
    // What comes before a run of blocks often ends as they do, so the blocks count from the end.
    const std::size_t length = end - end % period;
    if (length > period && length > best.length) best = {end % period, period, length};
  }
  return best;
}

// Blocks that have no scopes, and show only in that their ops and types come again.
void FoldRepeatedBlocks(std::vector<Item>& items) {
  constexpr std::size_t kSmallestBlock = 4;
  constexpr std::size_t kShortestRun = 12;
  std::vector<Item> folded;
  for (std::span rest(items); !rest.empty();) {
    const auto [start, period, length] = FindRepeat(rest);
    const bool folds = period >= kSmallestBlock && length >= kShortestRun;
    const std::size_t kept = folds ? start : length >= kShortestRun ? length : 1;
    std::ranges::move(rest.first(kept), std::back_inserter(folded));
    rest = rest.subspan(kept);
    if (!folds) continue;
    std::vector<Item> blocks;
    for (; blocks.size() < length / period; rest = rest.subspan(period)) {
      blocks.push_back(RangeOf(Box::kStretch, Taken(rest.first(period))));
    }
    folded.push_back(SeriesOf(std::move(blocks)));
  }
  items = std::move(folded);
}

// The labels agree on their first `known` characters.
void FoldAfter(std::size_t known, std::vector<Item>& items) {
  constexpr std::size_t kLongestPrefix = 200;
  // Keras and others spell their structure with underscores, as in "conv2_block1_relu".
  const auto prefix_of = [&](const Item& item) {
    const std::size_t end = item.label.find('_', known);
    if (end >= kLongestPrefix) return std::string();
    return item.label.substr(0, end + 1);
  };
  if (items.size() > kComfortable) {
    FoldRuns(items, prefix_of, [](std::vector<Item> members, const std::string& prefix) {
      FoldAfter(prefix.size(), members);
      return BoxOf(prefix + "*", Box::kStretch, std::move(members));
    });
  }
  FoldNumberedScopes(items);
  if (items.size() > kComfortable) FoldRepeatedBlocks(items);
  FoldExcess(items);
}

}  // namespace

Item BoxOf(std::string label, Box::Kind kind, std::vector<Item> children) {
  std::size_t signature = 0;
  for (const Item& child : children) signature = absl::HashOf(signature, child.signature);
  return {std::move(label), kind, children.back().vertex, signature, std::move(children)};
}

void Fold(std::vector<Item>& items) { FoldAfter(0, items); }

}  // namespace sluice::view
