#include "sluice/graph/view/draw.h"

#include <algorithm>
#include <vector>

#include "absl/strings/ascii.h"
#include "sluice/graph/formats/file.h"
#include "sluice/graph/message.h"
#include "sluice/graph/view/diagram.h"
#include "sluice/graph/view/dot.h"
#include "sluice/graph/view/graphviz.h"
#include "sluice/graph/view/html.h"

namespace sluice {
namespace {

using internal::InvalidArgument;

DrawingFormat FormatOf(const std::filesystem::path& path) {
  const std::string ending = absl::AsciiStrToLower(path.extension().string());
  if (ending == ".html" || ending == ".htm") return DrawingFormat::kHtml;
  if (ending == ".dot" || ending == ".gv") return DrawingFormat::kDot;
  if (ending == ".svg") return DrawingFormat::kSvg;
  throw InvalidArgument("cannot draw to '", path.string(),
                        "': its name must end in .html, .dot or .svg");
}

int FindFocus(const Graph& graph, const view::Diagram& diagram, const DrawOptions& options) {
  if (options.focus.empty()) return -1;
  const auto find = [&](const std::string& name) {
    return std::ranges::find(diagram.vertices, name, &view::Vertex::name);
  };
  auto found = find(options.focus);
  if (found == diagram.vertices.end()) {
    if (options.plan) throw InvalidArgument("the plan has no step '", options.focus, "'");
    found = find(graph[options.focus].operation().name());
  }
  return static_cast<int>(found - diagram.vertices.begin());
}

}  // namespace

void Draw(const Graph& graph, const std::filesystem::path& path, const DrawOptions& options) {
  const std::string drawing = Drawing(graph, FormatOf(path), options);
  internal::WriteFile(path, [&](const internal::Sink& sink) { sink(drawing); });
}

std::string Drawing(const Graph& graph, DrawingFormat format, const DrawOptions& options) {
  if (options.depth < 0 || options.radius < 0) {
    throw InvalidArgument("a drawing's depth and radius cannot be negative");
  }
  if (options.profile == nullptr && options.plan) {
    throw InvalidArgument("drawing a plan takes a profile, which ProfileRuns() gives");
  }
  if (options.profile != nullptr && options.profile->graph != graph) {
    throw InvalidArgument("the profile is of another graph");
  }
  std::vector<view::Diagram> diagrams;
  diagrams.push_back(view::GraphDiagram(graph));
  if (options.profile != nullptr) {
    diagrams.push_back(view::PlanDiagram(*options.profile, diagrams.front()));
  }
  const view::Diagram& shown = options.plan ? diagrams.back() : diagrams.front();
  const int focus = FindFocus(graph, shown, options);
  if (format == DrawingFormat::kHtml) return view::Html(diagrams, options, focus);
  const view::Dot dot = view::ToDot(shown, options, focus);
  return format == DrawingFormat::kDot ? dot.text : view::RenderSvg(dot);
}

}  // namespace sluice
