// Walks a graph backwards without recursion. Internal to the library.
#ifndef SLUICE_GRAPH_DEPENDENCY_ORDER_H_
#define SLUICE_GRAPH_DEPENDENCY_ORDER_H_

#include <functional>
#include <vector>

#include "sluice/graph/graph_state.h"
#include "sluice/graph/node.h"

namespace sluice::internal {

// The nodes of `roots`, and all that they depend on, as far as edges that `follows` accepts lead. A
// control input is an edge to kWholeNode, and a replaced node has the inputs of what replaces it.
// Each node comes after its inputs, except a NextIteration, and otherwise they are in the order
// they were added.
std::vector<const Node*> DependencyOrder(const GraphState& graph, const std::vector<Edge>& roots,
                                         const std::function<bool(const Edge&)>& follows);

}  // namespace sluice::internal

#endif  // SLUICE_GRAPH_DEPENDENCY_ORDER_H_
