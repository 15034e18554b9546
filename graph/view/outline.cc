#include "sluice/graph/view/outline.h"

#include <algorithm>
#include <functional>
#include <iterator>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace sluice::view {
namespace {

// What is left of a deeper name becomes its label.
constexpr int kDeepestScope = 16;
// With more neighbours than this, names such as "conv2_a" and "conv2_b" share a box.
constexpr std::size_t kComfortable = 24;
constexpr std::size_t kMostNeighbours = 100;
constexpr std::size_t kPerStretch = 50;

// What "block_1", "block_22" and "block" have in common.
std::string Stem(std::string_view label) {
  std::string stem(label);
  std::erase_if(stem, [](char c) { return c == '_' || absl::ascii_isdigit(c); });
  return stem;
}

// Replaces each run of at least `fewest` items with one key, unless that is empty or the run is all
// of them, by what `fold` makes of the run.
template <typename Item>
void FoldRuns(std::vector<Item>& items, std::size_t fewest,
              const std::function<std::string(const Item&)>& key_of,
              const std::function<Item(std::vector<Item>, const std::string& key)>& fold) {
  std::vector<Item> folded;
  for (auto begin = items.begin(); begin != items.end();) {
    const std::string key = key_of(*begin);
    const auto end =
        std::find_if(begin + 1, items.end(), [&](const Item& item) { return key_of(item) != key; });
    const auto length = static_cast<std::size_t>(end - begin);
    if (key.empty() || length < fewest || length == items.size()) {
      std::move(begin, end, std::back_inserter(folded));
    } else {
      folded.push_back(fold({std::move_iterator(begin), std::move_iterator(end)}, key));
    }
    begin = end;
  }
  items = std::move(folded);
}

}  // namespace

// A vertex, or a box with something in it.
struct Outline::Item {
  std::string label;
  Box::Kind kind = Box::kScope;
  // For a box, the last vertex in it.
  int vertex = -1;
  std::vector<Item> children;
  // Whether the label is of the form "first … last".
  bool is_range = false;

  static Item Range(std::vector<Item> members) {
    const Item* first = &members.front();
    const Item* last = &members.back();
    while (first->is_range) first = &first->children.front();
    while (last->is_range) last = &last->children.back();
    return {absl::StrCat(first->label, " … ", last->label), Box::kSeries, last->vertex,
            std::move(members), true};
  }
};

int Outline::At(int parent, std::string_view path) {
  for (const std::string_view label : absl::StrSplit(path, absl::MaxSplits('/', kDeepestScope))) {
    const auto [named, is_new] = by_name_.try_emplace({parent, std::string(label)});
    if (is_new) {
      named->second = Add(parent, label, Box::kScope);
      entries_.back().is_transparent = false;
    }
    parent = named->second;
  }
  return parent;
}

int Outline::Add(int parent, std::string_view label, Box::Kind kind) {
  const int entry = static_cast<int>(entries_.size());
  entries_[parent].children.push_back(entry);
  entries_.push_back({.label = std::string(label),
                      .kind = kind,
                      .parent = parent,
                      .is_transparent = label.empty()});
  return entry;
}

void Outline::Finish(Diagram& diagram) const {
  std::vector<Item> root;
  Collect(kRoot, root);
  if (root.empty()) diagram.boxes.emplace_back();
  for (const Item& item : root) Emit(item, -1, diagram);
}

void Outline::Collect(int entry, std::vector<Item>& siblings) const {
  const Entry& source = entries_[entry];
  std::vector<Item> items;
  for (const int child : source.children) Collect(child, source.is_transparent ? siblings : items);
  if (entry != kRoot && source.kind == Box::kScope && source.vertex < 0 && items.size() == 1) {
    items[0].label = absl::StrCat(source.label, "/", items[0].label);
    siblings.push_back(std::move(items[0]));
    return;
  }
  if (source.vertex >= 0) {
    std::vector<Item>& home = items.empty() ? siblings : items;
    home.push_back({.label = source.label, .vertex = source.vertex});
    if (&home == &siblings) return;
  }
  if (items.empty()) return;
  std::ranges::sort(items, {}, &Item::vertex);
  const int last = items.back().vertex;
  // Boxes that stand aside stay in sight, however many neighbours they have.
  const auto asides = std::ranges::stable_partition(
      items, [](const Item& item) { return item.kind != Box::kAside; });
  std::vector<Item> apart(std::move_iterator(asides.begin()), std::move_iterator(asides.end()));
  items.erase(asides.begin(), asides.end());
  FoldByPrefix(items, 0);
  std::ranges::move(apart, std::back_inserter(items));
  siblings.push_back({source.label, source.kind, last, std::move(items)});
}

// Keras and others spell their structure with underscores, as in "conv2_block1_relu". The labels
// agree on their first `known` characters.
void Outline::FoldByPrefix(std::vector<Item>& items, std::size_t known) {
  constexpr std::size_t kLongestPrefix = 200;
  if (items.size() > kComfortable && known < kLongestPrefix) {
    FoldRuns<Item>(
        items, 4,
        [&](const Item& item) {
          const std::size_t end = item.label.find('_', known);
          return end == std::string::npos ? "" : item.label.substr(0, end + 1);
        },
        [](std::vector<Item> members, const std::string& prefix) {
          FoldByPrefix(members, prefix.size());
          return Item{prefix + "*", Box::kSeries, members.back().vertex, std::move(members)};
        });
  }
  FoldRepeats(items);
  FoldExcess(items);
}

void Outline::FoldRepeats(std::vector<Item>& items) {
  FoldRuns<Item>(
      items, 4, [](const Item& item) { return item.children.empty() ? "" : Stem(item.label); },
      [](std::vector<Item> members, const std::string& /*stem*/) {
        FoldExcess(members);
        return Item::Range(std::move(members));
      });
}

void Outline::FoldExcess(std::vector<Item>& items) {
  while (items.size() > kMostNeighbours) {
    const std::size_t count = (items.size() + kPerStretch - 1) / kPerStretch;
    std::vector<Item> stretches;
    for (std::size_t i = 0; i < count; ++i) {
      const auto at = [&](std::size_t n) {
        return std::move_iterator(items.begin() + items.size() * n / count);
      };
      stretches.push_back(Item::Range({at(i), at(i + 1)}));
    }
    items = std::move(stretches);
  }
}

void Outline::Emit(const Item& item, int parent, Diagram& diagram) {
  if (item.children.empty()) {
    diagram.vertices[item.vertex].label = item.label;
    diagram.vertices[item.vertex].box = parent;
    return;
  }
  const int box = static_cast<int>(diagram.boxes.size());
  diagram.boxes.push_back({item.label, item.kind, parent});
  for (const Item& child : item.children) Emit(child, box, diagram);
}

}  // namespace sluice::view
