#include "sluice/graph/view/dot.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "sluice/graph/view/text.h"

namespace sluice::view {
namespace {

constexpr int kReadableShapes = 300;
constexpr std::size_t kLongestLine = 120;
constexpr std::size_t kMostNotes = 5;

// Graphviz reads entities such as &lt; in any label.
std::string Label(const std::vector<std::string>& lines) {
  return absl::StrCat("label=\"",
                      absl::StrJoin(lines, "\\n",
                                    [](std::string* out, const std::string& line) {
                                      *out += absl::StrReplaceAll(
                                          Shortened(line, kLongestLine),
                                          {{"\\", "\\\\"}, {"\"", "\\\""}, {"&", "&amp;"}});
                                    }),
                      "\"");
}

// By vertex, whether it leads to `focus`, or follows from it, within `radius` edges.
std::vector<bool> Neighbourhood(const Diagram& diagram, int focus, int radius) {
  const std::size_t count = diagram.vertices.size();
  std::vector<std::vector<int>> before(count);
  std::vector<std::vector<int>> after(count);
  for (int i = 0; i < std::ssize(before); ++i) {
    for (const Input& input : diagram.vertices[i].inputs) {
      if (input.kind == Input::kPassed) continue;
      before[i].push_back(input.from);
      after[input.from].push_back(i);
    }
  }
  std::vector<bool> near(count);
  for (const auto* neighbours : {&before, &after}) {
    std::vector<bool> seen(count);
    seen[focus] = true;
    std::vector<std::pair<int, int>> queue = {{focus, 0}};
    for (std::size_t next = 0; next < queue.size(); ++next) {
      const auto [vertex, distance] = queue[next];
      near[vertex] = true;
      for (const int neighbour : (*neighbours)[vertex]) {
        if (distance == radius || seen[neighbour]) continue;
        seen[neighbour] = true;
        queue.emplace_back(neighbour, distance + 1);
      }
    }
  }
  return near;
}

class Writer {
 public:
  Writer(const Diagram& diagram, const DrawOptions& options, int focus)
      : diagram_(&diagram),
        focus_(focus),
        by_time_(options.profile != nullptr),
        opens_asides_(options.depth > 0 || focus >= 0),
        boxes_(diagram.boxes.size()) {
    if (focus >= 0) {
      shown_ = Neighbourhood(diagram, focus, options.radius);
    } else {
      for (const Vertex& vertex : diagram.vertices) shown_.push_back(vertex.host < 0);
    }
    Count();
    Close(options.depth > 0 ? options.depth
          : focus >= 0      ? std::numeric_limits<int>::max()
                            : ReadableDepth());
  }

  Dot Write() && {
    dot_.text = R"(digraph G {
graph [fontname="Helvetica", fontsize=11, ranksep=0.3, nodesep=0.25, nslimit=8, labeljust=l]
node [fontname="Helvetica", fontsize=10, shape=box, style="rounded,filled", height=0.3]
edge [fontname="Helvetica", fontsize=8, color="#77808d", fontcolor="#5b6472", arrowsize=0.6]
)";
    WriteContents(0);
    WriteEdges();
    dot_.text += "}\n";
    return std::move(dot_);
  }

 private:
  struct BoxFacts {
    int depth = 0;
    // The box that it stands aside in, and the outermost closed one that holds it, or 0.
    int aside = 0;
    int closed = 0;
    int nodes = 0;
    double seconds = 0;
    std::vector<int> vertices;
    // Only those with something to show.
    std::vector<int> boxes;
  };

  void Count() {
    for (int i = 0; i < std::ssize(shown_); ++i) {
      const Vertex& vertex = diagram_->vertices[i];
      BoxFacts& box = boxes_[vertex.box];
      if (shown_[i]) box.vertices.push_back(i);
      ++box.nodes;
      box.seconds += vertex.seconds;
      longest_ = std::max(longest_, vertex.seconds);
    }
    for (int i = static_cast<int>(boxes_.size()); --i > 0;) {
      BoxFacts& parent = boxes_[diagram_->boxes[i].parent];
      if (!boxes_[i].vertices.empty() || !boxes_[i].boxes.empty()) parent.boxes.push_back(i);
      parent.nodes += boxes_[i].nodes;
      parent.seconds += boxes_[i].seconds;
    }
    for (int i = 1; i < std::ssize(boxes_); ++i) {
      const BoxFacts& parent = boxes_[diagram_->boxes[i].parent];
      boxes_[i].depth = parent.depth + 1;
      boxes_[i].aside = diagram_->boxes[i].kind == Box::kAside ? i : parent.aside;
    }
  }

  int ReadableDepth() const {
    std::map<int, std::ptrdiff_t> added;
    for (const BoxFacts& box : boxes_) {
      if (box.aside == 0) added[box.depth] += std::ssize(box.vertices) + std::ssize(box.boxes) - 1;
    }
    int depth = 0;
    for (std::ptrdiff_t shapes = 1; added.contains(depth); ++depth) {
      shapes += added[depth];
      if (shapes > kReadableShapes) break;
    }
    return std::max(depth, 1);
  }

  void Close(int depth) {
    for (int i = 1; i < std::ssize(boxes_); ++i) {
      BoxFacts& box = boxes_[i];
      box.closed = boxes_[diagram_->boxes[i].parent].closed;
      if (box.closed == 0 && (box.depth >= depth || (box.aside != 0 && !opens_asides_))) {
        box.closed = i;
      }
    }
  }

  std::string Fill(std::string_view colour, double seconds) const {
    if (!by_time_) return absl::StrFormat(R"(color="%1$s", fillcolor="%1$s30")", colour);
    const double heat = longest_ > 0 ? std::sqrt(std::min(seconds / longest_, 1.0)) : 0;
    return absl::StrFormat(R"(color="#8a94a3", fillcolor="#f0502d%02x")", std::lround(heat * 200));
  }

  void WriteShape(std::string_view id, std::vector<std::string> lines, std::string_view colour,
                  double seconds, std::string_view more) {
    if (seconds > 0) lines.push_back(Duration(seconds));
    absl::StrAppend(&dot_.text, id, " [", Label(lines), ", ", Fill(colour, seconds), more, "]\n");
    ++dot_.shapes;
  }

  void WriteVertex(int number) {
    const Vertex& vertex = diagram_->vertices[number];
    std::vector<std::string> lines = {vertex.label};
    if (vertex.op != vertex.label) lines.push_back(vertex.op);
    if (!vertex.device.empty()) lines.push_back(vertex.device);
    std::size_t notes = 0;
    for (const Input& input : vertex.inputs) {
      const Vertex& source = diagram_->vertices[input.from];
      if (input.kind != Input::kData || source.host < 0 || shown_[input.from]) continue;
      if (++notes <= kMostNotes + 1) lines.push_back(notes <= kMostNotes ? source.note : "…");
    }
    if (notes == 0 && !vertex.note.empty()) lines.push_back(vertex.note);
    const bool is_lacking = vertex.node != nullptr && vertex.node->def == nullptr;
    WriteShape(absl::StrCat("n", number), std::move(lines), vertex.kind.colour, vertex.seconds,
               absl::StrCat(number == focus_ ? ", penwidth=3" : "",
                            is_lacking ? R"(, style="rounded,filled,dashed")" : ""));
  }

  void WriteContents(int number) {
    for (const int vertex : boxes_[number].vertices) WriteVertex(vertex);
    for (const int child : boxes_[number].boxes) {
      const Box& box = diagram_->boxes[child];
      const bool is_control = box.kind == Box::kLoop || box.kind == Box::kBranch;
      const std::string_view colour = is_control ? "#c95a9e" : "#8a94a3";
      if (boxes_[child].closed != 0) {
        WriteShape(absl::StrCat("b", child),
                   {box.label, absl::StrCat(boxes_[child].nodes, " nodes")}, colour,
                   boxes_[child].seconds, ", shape=box3d, style=filled");
        continue;
      }
      absl::StrAppendFormat(
          &dot_.text, "subgraph cluster_%d {\ngraph [%s, color=\"%s\", style=\"%s\"]\n", child,
          Label({box.label}), colour, box.kind == Box::kLoop ? "rounded,bold" : "rounded");
      WriteContents(child);
      dot_.text += "}\n";
    }
  }

  std::string ShapeOf(int vertex) const {
    const int closed = boxes_[diagram_->vertices[vertex].box].closed;
    return closed != 0 ? absl::StrCat("b", closed) : absl::StrCat("n", vertex);
  }

  void WriteEdges() {
    // By their two shapes, the tensors that pass between them. None leaves a control edge.
    std::map<std::pair<std::string, std::string>, std::map<std::pair<int, int>, std::string>> edges;
    for (int i = 0; i < std::ssize(shown_); ++i) {
      const Vertex& vertex = diagram_->vertices[i];
      for (const auto& [from, output, kind] : vertex.inputs) {
        const Vertex& source = diagram_->vertices[from];
        if (!shown_[i] || !shown_[from] || kind == Input::kPassed || ShapeOf(from) == ShapeOf(i) ||
            (!opens_asides_ && boxes_[source.box].aside != boxes_[vertex.box].aside)) {
          continue;
        }
        auto& tensors = edges[{ShapeOf(from), ShapeOf(i)}];
        if (kind == Input::kControl) continue;
        tensors[{from, output}] = output < std::ssize(source.outputs) ? source.outputs[output] : "";
      }
    }
    for (const auto& [ends, tensors] : edges) {
      absl::StrAppend(&dot_.text, ends.first, " -> ", ends.second, " [",
                      tensors.empty() ? "style=dashed"
                      : tensors.size() == 1
                          ? Label({" " + tensors.begin()->second})
                          : Label({absl::StrCat(" ", tensors.size(), " tensors")}),
                      "]\n");
    }
    dot_.edges = edges.size();
  }

  const Diagram* diagram_;
  int focus_;
  bool by_time_;
  bool opens_asides_;
  std::vector<BoxFacts> boxes_;
  // By vertex.
  std::vector<bool> shown_;
  double longest_ = 0;
  Dot dot_;
};

}  // namespace

Dot ToDot(const Diagram& diagram, const DrawOptions& options, int focus) {
  return Writer(diagram, options, focus).Write();
}

}  // namespace sluice::view
