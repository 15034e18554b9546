#ifndef SLUICE_GRAPH_VIEW_FOLDING_H_
#define SLUICE_GRAPH_VIEW_FOLDING_H_

#include <cstddef>
#include <string>
#include <vector>

#include "sluice/graph/view/diagram.h"

namespace sluice::view {

// A vertex, or a box with something in it.
struct Item {
  std::string label;
  Box::Kind kind = Box::kScope;
  // For a box, the last vertex in it.
  int vertex = -1;
  // Equal for items with the same ops and types, in the same order.
  std::size_t signature = 0;
  std::vector<Item> children;
  // Whether the label is of the form "first … last".
  bool is_range = false;
};

// `children` must not be empty.
Item BoxOf(std::string label, Box::Kind kind, std::vector<Item> children);

// Puts runs of neighbours in boxes of their own where they repeat or share a prefix, and wherever
// there are too many to lay out at once. `items` are in the graph's order.
void Fold(std::vector<Item>& items);

}  // namespace sluice::view

#endif  // SLUICE_GRAPH_VIEW_FOLDING_H_
