#ifndef SLUICE_GRAPH_VIEW_PARTS_H_
#define SLUICE_GRAPH_VIEW_PARTS_H_

#include <cstdint>
#include <span>
#include <vector>

#include "sluice/graph/node.h"

namespace sluice::view {

// What a node is there for. Drawings put all but the model aside.
enum class Part : std::uint8_t { kModel, kGradients, kUpdates, kInitializers, kSavers };

// The part of each of a graph's top-level `nodes`, which are in the order they were added. A
// GraphDef does not record this, so it is told from ops, names and edges.
std::vector<Part> FindParts(std::span<const Node* const> nodes);

}  // namespace sluice::view

#endif  // SLUICE_GRAPH_VIEW_PARTS_H_
