#ifndef SLUICE_GRAPH_VIEW_HTML_H_
#define SLUICE_GRAPH_VIEW_HTML_H_

#include <span>
#include <string>

#include "sluice/graph/view/diagram.h"
#include "sluice/graph/view/draw.h"

namespace sluice::view {

// The page for a graph's diagram and, if there is one, its plan's. `focus` is a vertex or -1.
std::string Html(std::span<const Diagram> diagrams, const DrawOptions& options, int focus);

}  // namespace sluice::view

#endif  // SLUICE_GRAPH_VIEW_HTML_H_
