#include "sluice/graph/view/outline.h"

#include <algorithm>
#include <iterator>

#include "absl/hash/hash.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace sluice::view {
namespace {

// What is left of a deeper name becomes its label.
constexpr int kDeepestScope = 16;

void Emit(const Item& item, int parent, Diagram& diagram) {
  if (item.children.empty()) {
    diagram.vertices[item.vertex].label = item.label;
    diagram.vertices[item.vertex].box = parent;
    return;
  }
  const int box = static_cast<int>(diagram.boxes.size());
  diagram.boxes.push_back({item.label, item.kind, parent});
  for (const Item& child : item.children) Emit(child, box, diagram);
}

}  // namespace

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
  Collect(kRoot, diagram, root);
  if (root.empty()) diagram.boxes.emplace_back();
  for (const Item& item : root) Emit(item, -1, diagram);
}

void Outline::Collect(int entry, const Diagram& diagram, std::vector<Item>& siblings) const {
  const Entry& source = entries_[entry];
  std::vector<Item> items;
  for (const int child : source.children) {
    Collect(child, diagram, source.is_transparent ? siblings : items);
  }
  if (entry != kRoot && source.kind == Box::kScope && source.vertex < 0 && items.size() == 1) {
    items[0].label = absl::StrCat(source.label, "/", items[0].label);
    siblings.push_back(std::move(items[0]));
    return;
  }
  if (source.vertex >= 0) {
    const Vertex& vertex = diagram.vertices[source.vertex];
    (items.empty() ? siblings : items)
        .push_back({.label = source.label,
                    .vertex = source.vertex,
                    .signature = absl::HashOf(vertex.op, vertex.outputs)});
  }
  if (items.empty()) return;
  std::ranges::sort(items, {}, &Item::vertex);
  // Boxes that stand aside stay in sight, however many neighbours they have.
  const auto asides = std::ranges::stable_partition(
      items, [](const Item& item) { return item.kind != Box::kAside; });
  std::vector<Item> apart(std::move_iterator(asides.begin()), std::move_iterator(asides.end()));
  items.erase(asides.begin(), asides.end());
  Fold(items);
  std::ranges::move(apart, std::back_inserter(items));
  siblings.push_back(BoxOf(source.label, source.kind, std::move(items)));
}

}  // namespace sluice::view
