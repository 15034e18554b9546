#include "sluice/graph/formats/topological_order.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace sluice::internal {

TopologicalOrder SortTopologically(const std::vector<std::vector<int>>& needs) {
  enum class State : std::uint8_t { kUnseen, kOnPath, kPlaced };
  std::vector<State> states(needs.size(), State::kUnseen);
  std::vector<std::size_t> needs_seen(needs.size());
  std::vector<int> path;
  TopologicalOrder order;
  const auto visit = [&](int item) {
    if (states[item] == State::kUnseen) {
      states[item] = State::kOnPath;
      path.push_back(item);
    } else if (states[item] == State::kOnPath && order.cycle.empty()) {
      order.cycle.assign(std::ranges::find(path, item), path.end());
    }
  };
  for (int root = 0; root < std::ssize(needs); ++root) {
    visit(root);
    while (!path.empty()) {
      const int item = path.back();
      if (needs_seen[item] < needs[item].size()) {
        visit(needs[item][needs_seen[item]++]);
      } else {
        states[item] = State::kPlaced;
        order.items.push_back(item);
        path.pop_back();
      }
    }
  }
  return order;
}

}  // namespace sluice::internal
