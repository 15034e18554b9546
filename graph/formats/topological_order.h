#ifndef SLUICE_GRAPH_FORMATS_TOPOLOGICAL_ORDER_H_
#define SLUICE_GRAPH_FORMATS_TOPOLOGICAL_ORDER_H_

#include <vector>

namespace sluice::internal {

struct TopologicalOrder {
  // Every item, after the items it needs, except where that would close a cycle.
  std::vector<int> items;
  // One cycle, in which each item needs the next and the last needs the first. Empty if none.
  std::vector<int> cycle;
};

// Orders the items 0, 1, 2..., of which item i needs the items `needs[i]`. An item moves forward
// only when an earlier one needs it. Takes linear time and constant stack.
TopologicalOrder SortTopologically(const std::vector<std::vector<int>>& needs);

}  // namespace sluice::internal

#endif  // SLUICE_GRAPH_FORMATS_TOPOLOGICAL_ORDER_H_
