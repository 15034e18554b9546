#ifndef SLUICE_GRAPH_VIEW_GRAPHVIZ_H_
#define SLUICE_GRAPH_VIEW_GRAPHVIZ_H_

#include <string>

#include "sluice/graph/view/dot.h"

namespace sluice::view {

// Has Graphviz's `dot` program lay out the drawing. Throws if there is no such program, or if the
// drawing is too large for it: more than 2,000 shapes or 4,000 edges, or a minute of work.
std::string RenderSvg(const Dot& dot);

}  // namespace sluice::view

#endif  // SLUICE_GRAPH_VIEW_GRAPHVIZ_H_
