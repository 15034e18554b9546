#include "sluice/graph/dependency_order.h"

#include <algorithm>
#include <cstddef>
#include <unordered_set>
#include <utility>

namespace sluice::internal {
namespace {

// The inputs of a node, and then its control inputs.
struct Inputs {
  std::size_t size() const { return node->inputs.size() + node->control_inputs.size(); }
  Edge operator[](std::size_t i) const {
    if (i < node->inputs.size()) return node->inputs[i];
    return {node->control_inputs[i - node->inputs.size()], kWholeNode};
  }

  const Node* node;
};

bool ClosesLoop(const Node& input) { return input.op.ends_with("NextIteration"); }

}  // namespace

std::vector<const Node*> DependencyOrder(const GraphState& graph, const std::vector<Edge>& roots,
                                         const std::function<bool(const Edge&)>& follows) {
  std::vector<const Node*> found;
  std::unordered_set<const Node*> pending;
  const auto reach = [&](const Edge& edge) {
    if (follows(edge) && pending.insert(edge.node).second) found.push_back(edge.node);
  };
  std::ranges::for_each(roots, reach);
  bool ids_suffice = true;
  for (std::size_t i = 0; i < found.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows.
    const Inputs inputs{&graph.Current(*found[i])};
    for (std::size_t j = 0; j < inputs.size(); ++j) {
      ids_suffice &= inputs[j].node->id < inputs.node->id || ClosesLoop(*inputs[j].node);
      reach(inputs[j]);
    }
  }
  std::ranges::sort(found, {}, &Node::id);
  if (ids_suffice) return found;

  std::vector<const Node*> ordered;
  // Each node on the path from a root, with how many of its inputs have been visited.
  std::vector<std::pair<const Node*, std::size_t>> path;
  for (const Node* root : found) {
    if (pending.erase(root) > 0) path.emplace_back(root, 0);
    while (!path.empty()) {
      auto& [node, visited] = path.back();
      const Inputs inputs{&graph.Current(*node)};
      if (visited == inputs.size()) {
        ordered.push_back(node);
        path.pop_back();
      } else if (const Node* input = inputs[visited++].node;
                 !ClosesLoop(*input) && pending.erase(input) > 0) {
        path.emplace_back(input, 0);
      }
    }
  }
  return ordered;
}

}  // namespace sluice::internal
