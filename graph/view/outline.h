#ifndef SLUICE_GRAPH_VIEW_OUTLINE_H_
#define SLUICE_GRAPH_VIEW_OUTLINE_H_

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "sluice/graph/view/diagram.h"
#include "sluice/graph/view/folding.h"

namespace sluice::view {

// Sorts a diagram's vertices into boxes, none of which holds more than can be laid out at once.
class Outline {
 public:
  static constexpr int kRoot = 0;

  // The entry that `path`, such as "layer/bias", leads to from `parent`. It is added if need be.
  int At(int parent, std::string_view path);
  // A new entry that no path leads to. Without a label, its contents count as its parent's.
  int Add(int parent, std::string_view label, Box::Kind kind);

  void SetKind(int entry, Box::Kind kind) { entries_[entry].kind = kind; }
  int parent(int entry) const { return entries_[entry].parent; }
  // An entry with nothing else in it is drawn as its vertex, and any other as a box.
  void Put(int entry, int vertex) { entries_[entry].vertex = vertex; }

  // Sets the diagram's boxes, and the box and label of each vertex that was put.
  void Finish(Diagram& diagram) const;

 private:
  struct Entry {
    std::string label;
    Box::Kind kind = Box::kScope;
    int parent = -1;
    int vertex = -1;
    bool is_transparent = false;
    std::vector<int> children;
  };

  // Appends what `entry` is drawn as, if anything.
  void Collect(int entry, const Diagram& diagram, std::vector<Item>& siblings) const;

  std::vector<Entry> entries_{1};
  absl::flat_hash_map<std::pair<int, std::string>, int> by_name_;
};

}  // namespace sluice::view

#endif  // SLUICE_GRAPH_VIEW_OUTLINE_H_
