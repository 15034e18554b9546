#ifndef SLUICE_GRAPH_VIEW_DOT_H_
#define SLUICE_GRAPH_VIEW_DOT_H_

#include <cstddef>
#include <string>

#include "sluice/graph/view/diagram.h"
#include "sluice/graph/view/draw.h"

namespace sluice::view {

// A drawing in Graphviz's language.
struct Dot {
  std::string text;
  std::size_t shapes = 0;
  std::size_t edges = 0;
};

// Open boxes become clusters, and closed ones single shapes. `focus` is a vertex or -1.
Dot ToDot(const Diagram& diagram, const DrawOptions& options, int focus);

}  // namespace sluice::view

#endif  // SLUICE_GRAPH_VIEW_DOT_H_
