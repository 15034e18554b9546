// Drawings of a graph, and of the plan that it compiles to. See docs/drawing.md.
#ifndef SLUICE_GRAPH_VIEW_DRAW_H_
#define SLUICE_GRAPH_VIEW_DRAW_H_

#include <cstdint>
#include <filesystem>
#include <string>

#include "sluice/graph/graph.h"
#include "sluice/graph/view/profile.h"

namespace sluice {

// What Drawing() returns. Draw() tells it from the path's ending.
enum class DrawingFormat : std::uint8_t {
  kHtml,  // An interactive page, which needs no other file and no network.
  kDot,   // Graphviz's language.
  kSvg,   // Needs Graphviz's `dot` on the PATH.
};

struct DrawOptions {
  // The page's heading.
  std::string title = "Graph";
  // How many levels of boxes are shown, the top level being 1. With 0 it is as many as stay
  // readable, and gradients, initializers and savers stay closed.
  int depth = 0;
  // A node's name, after "function/" if it is in one. DOT and SVG then show only the nodes that it
  // depends on or feeds within `radius` edges, and the page starts with it selected.
  std::string focus;
  int radius = 2;
  // If set, a profile of this graph. Nodes are coloured by time, and the page has the plan too.
  const Profile* profile = nullptr;
  // Whether to show the profile's plan in place of the graph. Its steps are named "#0", "#1"...
  bool plan = false;
};

// Writes a drawing in the format that the path's ending names: ".html", ".dot" or ".svg". Ops that
// Sluice lacks are drawn too, and large constants are summarised. If this throws, a file that was
// at `path` is still whole.
void Draw(const Graph& graph, const std::filesystem::path& path, const DrawOptions& options = {});

// The same, in memory.
std::string Drawing(const Graph& graph, DrawingFormat format, const DrawOptions& options = {});

}  // namespace sluice

#endif  // SLUICE_GRAPH_VIEW_DRAW_H_
