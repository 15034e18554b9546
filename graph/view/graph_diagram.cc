#include <algorithm>
#include <array>
#include <ranges>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "sluice/graph/graph_state.h"
#include "sluice/graph/view/diagram.h"
#include "sluice/graph/view/node_summary.h"
#include "sluice/graph/view/outline.h"
#include "sluice/graph/view/parts.h"

namespace sluice::view {
namespace {

// A function that is nested more deeply is drawn among those that nothing calls.
constexpr int kDeepestCall = 24;

// In the order of Part, after the model.
constexpr auto kAsideNames =
    std::to_array<std::string_view>({"gradients", "updates", "initializers", "savers"});

// Whether the node only hands on its one input.
bool HandsOn(const Node& node) {
  return node.op == "Identity" || node.op == "ReadVariableOp" || node.op.ends_with("Enter");
}

Box::Kind KindOfCall(const Node& node) {
  if (node.op.ends_with("While")) return Box::kLoop;
  return node.op.ends_with("If") || node.op.ends_with("Case") ? Box::kBranch : Box::kCall;
}

// The name of each function in the node's attributes, after what it is to the node.
std::vector<std::pair<std::string, std::string_view>> Callees(const Node& node) {
  std::vector<std::pair<std::string, std::string_view>> callees;
  for (const auto& [name, attr] : node.attrs) {
    if (const auto* callee = std::get_if<FunctionName>(&attr))
      callees.emplace_back(name, callee->name);
    const auto* list = std::get_if<std::vector<FunctionName>>(&attr);
    for (std::size_t i = 0; list != nullptr && i < list->size(); ++i) {
      callees.emplace_back(absl::StrCat(name, " ", i), (*list)[i].name);
    }
  }
  return callees;
}

class Builder {
 public:
  explicit Builder(const internal::GraphState& graph) : graph_(&graph) {}

  Diagram Build() && {
    const std::vector<const Node*> nodes = graph_->nodes();
    const std::vector<Part> parts = FindParts(nodes);
    std::vector<int> roots = {Outline::kRoot};
    for (const std::string_view name : kAsideNames) {
      roots.push_back(outline_.Add(Outline::kRoot, name, Box::kAside));
    }
    diagram_.vertices.reserve(nodes.size());
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      std::string_view path = nodes[i]->name;
      const int root = roots[static_cast<int>(parts[i])];
      // The box of gradients takes the place of the scope of that name.
      const bool is_renamed =
          parts[i] == Part::kGradients && absl::ConsumePrefix(&path, "gradients/");
      AddNode(*nodes[i], outline_.At(is_renamed ? UnnamedIn(root) : root, path), root, 0);
    }
    const int uncalled = outline_.Add(Outline::kRoot, "other functions", Box::kAside);
    const std::vector<const Function*> functions = graph_->functions();
    // A caller tends to come after what it calls.
    for (const Function* function : functions | std::views::reverse) {
      if (!drawn_.insert(function).second) continue;
      AddBody(*function, outline_.Add(uncalled, function->name, Box::kCall), uncalled, 0);
    }
    Connect();
    Attach();
    outline_.Finish(diagram_);
    for (Vertex& vertex : diagram_.vertices) {
      if (vertex.host >= 0) vertex.box = diagram_.vertices[vertex.host].box;
    }
    return std::move(diagram_);
  }

 private:
  struct Place {
    int entry;
    // The entry of the model, or of the box that it stands aside in.
    int root;
  };
  struct Call {
    const Node* node;
    const Function* function;
  };

  int UnnamedIn(int entry) {
    const auto [found, is_new] = unnamed_.try_emplace(entry);
    if (is_new) found->second = outline_.Add(entry, "", Box::kScope);
    return found->second;
  }

  void AddNode(const Node& node, int entry, int root, int depth) {
    const Box::Kind kind = KindOfCall(node);
    for (const auto& [role, callee] : Callees(node)) {
      const Function* function = graph_->FindFunction(callee);
      if (function == nullptr || depth == kDeepestCall || !drawn_.insert(function).second) continue;
      outline_.SetKind(entry, kind);
      const int body = role == "f" ? UnnamedIn(entry) : outline_.Add(entry, role, kind);
      AddBody(*function, body, root, depth + 1);
      calls_.push_back({&node, function});
    }
    if (node.op == "LoopCond" && outline_.parent(entry) != root) {
      outline_.SetKind(outline_.parent(entry), Box::kLoop);
    }
    numbers_[&node] = static_cast<int>(places_.size());
    places_.push_back({entry, root});
    Vertex& vertex = diagram_.vertices.emplace_back(Summarize(node));
    const auto [known, is_new] = kinds_.try_emplace(node.op);
    if (is_new) known->second = KindOf(node.op);
    vertex.kind = known->second;
  }

  void AddBody(const Function& function, int entry, int root, int depth) {
    const absl::flat_hash_set<const Node*> parameters(function.parameters.begin(),
                                                      function.parameters.end());
    for (const Node* node : function.parameters) {
      AddNode(*node, outline_.At(entry, node->name), root, depth);
      diagram_.vertices.back().op = "Parameter";
    }
    for (const Node* node : function.nodes) {
      if (!parameters.contains(node)) AddNode(*node, outline_.At(entry, node->name), root, depth);
    }
  }

  // A graph that another thread is adding to may have edges to nodes that were not there yet.
  void AddInput(Vertex& vertex, const Edge& edge, Input::Kind kind) const {
    const auto from = numbers_.find(edge.node);
    if (from != numbers_.end()) vertex.inputs.push_back({from->second, edge.index, kind});
  }

  void Connect() {
    for (Vertex& vertex : diagram_.vertices) {
      for (const Edge& input : vertex.node->inputs) AddInput(vertex, input, Input::kData);
      for (const Node* input : vertex.node->control_inputs) {
        AddInput(vertex, {input}, Input::kControl);
      }
    }
    for (const auto& [node, function] : calls_) {
      Vertex& caller = diagram_.vertices[numbers_.at(node)];
      // A function's parameters take the last inputs: an If's first is its condition.
      const std::size_t count = function->parameters.size();
      for (std::size_t i = 0; count <= node->inputs.size() && i < count; ++i) {
        const std::size_t argument = node->inputs.size() - count + i;
        const int number = numbers_.at(function->parameters[i]);
        AddInput(diagram_.vertices[number], node->inputs[argument], Input::kData);
        caller.inputs.at(argument).kind = Input::kPassed;
        if (KindOfCall(*node) != Box::kLoop ||
            node->inputs[argument].type().dtype == DType::kResource) {
          unchanging_.insert(number);
        }
      }
      for (const Edge& result : function->results) AddInput(caller, result, Input::kData);
      for (const Node* effect : function->effects) AddInput(caller, {effect}, Input::kControl);
    }
  }

  // Gives hosts to constants, variables and their aliases, and puts the rest in the outline.
  void Attach() {
    std::vector<Vertex>& vertices = diagram_.vertices;
    const int count = static_cast<int>(vertices.size());
    for (int i = 0; i < count; ++i) {
      Vertex& vertex = vertices[i];
      if (vertex.inputs.size() != 1 || (!HandsOn(*vertex.node) && !unchanging_.contains(i)))
        continue;
      const Vertex& source = vertices[vertex.inputs[0].from];
      if (const int output = vertex.inputs[0].output;
          unchanging_.contains(i) && output < std::ssize(source.outputs)) {
        vertex.outputs = {source.outputs[output]};
      }
      if (source.note.empty()) continue;
      vertex.note = source.note;
      vertex.kind = source.kind;
    }
    for (int i = count; i-- > 0;) {
      if (vertices[i].host < 0) outline_.Put(places_[i].entry, i);
      for (const Input& input : vertices[i].inputs) {
        Vertex& source = vertices[input.from];
        if (input.kind != Input::kData || input.from >= i || source.note.empty() ||
            places_[input.from].root != places_[i].root) {
          continue;
        }
        source.host = vertices[i].host < 0 ? i : vertices[i].host;
        source.label = source.node->name;
      }
    }
  }

  const internal::GraphState* graph_;
  Diagram diagram_;
  Outline outline_;
  // By vertex.
  std::vector<Place> places_;
  absl::flat_hash_map<const Node*, int> numbers_;
  absl::flat_hash_map<std::string_view, OpKind> kinds_;
  absl::flat_hash_map<int, int> unnamed_;
  absl::flat_hash_set<const Function*> drawn_;
  std::vector<Call> calls_;
  // The parameters that always have the value of their argument.
  absl::flat_hash_set<int> unchanging_;
};

}  // namespace

Diagram GraphDiagram(const Graph& graph) { return Builder(graph.state()).Build(); }

}  // namespace sluice::view
