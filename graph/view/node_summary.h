// What a drawing says of one node.
#ifndef SLUICE_GRAPH_VIEW_NODE_SUMMARY_H_
#define SLUICE_GRAPH_VIEW_NODE_SUMMARY_H_

#include <string_view>

#include "sluice/graph/node.h"
#include "sluice/graph/view/diagram.h"

namespace sluice::view {

// Judged by the name alone, so that it also serves for kernels and for ops that Sluice lacks.
OpKind KindOf(std::string_view op);

bool IsVariable(const Node& node);

// The node's vertex, without its kind, its inputs or its place. Constants and variables get a note.
Vertex Summarize(const Node& node);

}  // namespace sluice::view

#endif  // SLUICE_GRAPH_VIEW_NODE_SUMMARY_H_
