#include "sluice/graph/formats/wiring.h"

#include <algorithm>
#include <cstddef>
#include <deque>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "sluice/graph/formats/topological_order.h"
#include "sluice/graph/message.h"
#include "sluice/graph/op_def.h"

namespace sluice::internal {
namespace {

constexpr int kControl = -1;

// An edge from the node at some position in the file.
struct Link {
  int node = 0;
  int output = 0;  // Or kControl.
  bool closes_loop = false;
};

// The text before the first colon, which is removed from `text` with it.
std::string_view TakePart(std::string_view& text) {
  const std::string_view part = text.substr(0, text.find(':'));
  text.remove_prefix(std::min(part.size() + 1, text.size()));
  return part;
}

int ParseIndex(std::string_view text) {
  int index = 0;
  if (!absl::SimpleAtoi(text, &index) || index < 0) {
    throw InvalidArgument("'", text, "' is not the number of an output");
  }
  return index;
}

// The outputs of `node` that "output_arg:1" or "output_arg" stands for, as a first and a count.
std::pair<int, int> OutputsNamed(std::string_view text, const Node& node) {
  const std::string_view name = TakePart(text);
  const int index = text.empty() ? 0 : ParseIndex(text);
  // No run gets past a node of an unknown op, so it does not matter which output is meant.
  if (node.def == nullptr) return {index, 1};
  int first = 0;
  for (const ArgDef& arg : node.def->outputs) {
    const int count = arg.Count(node);
    if (arg.name == name && index < count) return {first + index, text.empty() ? count : 1};
    first += count;
  }
  throw InvalidArgument(node, " has no output '", name, ":", index, "'");
}

// Works out the edges and the order of some nodes, and throws before any of them is added.
class Wiring {
 public:
  Wiring(std::deque<UnwiredNode>& nodes, std::span<const std::string> outputs, Function* function)
      : nodes_(nodes), function_(function) {
    positions_.reserve(nodes.size());
    for (int position = 0; UnwiredNode& unwired : nodes) {
      unwired.node.def = FindOp(unwired.node.op);
      if (!positions_.emplace(unwired.node.name, position++).second) {
        throw InvalidArgument("two nodes are called '", unwired.node.name, "'");
      }
    }
    std::vector<std::vector<int>> needs;
    for (const auto& [node, inputs] : nodes) {
      try {
        links_.push_back(Resolve(inputs));
      } catch (const Error& error) {
        throw node.Blame(error);
      }
      if (node.op == "Merge" || node.op == "RefMerge") MarkLoopEdges(links_.back());
      needs.emplace_back();
      for (const Link& link : links_.back()) {
        if (!link.closes_loop) needs.back().push_back(link.node);
      }
    }
    outputs_ = Resolve(outputs);
    TopologicalOrder order = SortTopologically(needs);
    if (!order.cycle.empty()) throw CycleError(order.cycle);
    order_ = std::move(order.items);
  }

  // Moves the nodes into `graph`, and returns them by position.
  std::vector<Node*> Import(GraphState& graph) && {
    std::vector<Node*> added(nodes_.size());
    for (const int position : order_) {
      Node& node = nodes_[position].node;
      for (const Link& link : links_[position]) {
        // Until the loop is closed, the edge that enters it stands in.
        const Link& source =
            link.closes_loop ? *std::ranges::find_if(links_[position], EntersLoop) : link;
        Attach(source, added, node.inputs, node.control_inputs);
      }
      added[position] = graph.Import(std::move(node), function_);
    }
    for (const int position : order_) CloseLoops(*added[position], links_[position], added);
    for (const Link& link : outputs_) Attach(link, added, function_->results, function_->effects);
    return added;
  }

 private:
  static bool EntersLoop(const Link& link) { return link.output != kControl && !link.closes_loop; }

  static void Attach(const Link& link, std::span<Node* const> added, std::vector<Edge>& data,
                     std::vector<const Node*>& control) {
    if (link.output == kControl) {
      control.push_back(added[link.node]);
    } else {
      data.push_back({added[link.node], link.output});
    }
  }

  static void CloseLoops(Node& node, std::span<const Link> links, std::span<Node* const> added) {
    auto input = node.inputs.begin();
    for (const Link& link : links) {
      if (link.closes_loop) {
        *input = {added[link.node], link.output};
        // What holds for the first iteration need not hold for the others.
        for (TensorType& output : node.outputs) output = {.dtype = output.dtype};
      }
      if (link.output != kControl) ++input;
    }
  }

  std::vector<Link> Resolve(std::span<const std::string> inputs) const {
    std::vector<Link> links;
    for (const std::string& input : inputs) {
      std::string_view rest = input;
      const bool is_control = absl::ConsumePrefix(&rest, "^");
      const std::string_view name = TakePart(rest);
      const auto found = positions_.find(name);
      if (found == positions_.end()) {
        throw InvalidArgument("its input '", input, "' names a node that the graph lacks");
      }
      const int source = found->second;
      if (is_control || rest.empty()) {
        links.push_back({source, is_control ? kControl : 0});
      } else if (function_ == nullptr) {
        links.push_back({source, ParseIndex(rest)});
      } else {
        const auto [first, count] = OutputsNamed(rest, nodes_[source].node);
        for (int i = 0; i < count; ++i) links.push_back({source, first + i});
      }
    }
    return links;
  }

  void MarkLoopEdges(std::vector<Link>& links) const {
    for (Link& link : links) {
      const std::string& op = nodes_[link.node].node.op;
      link.closes_loop =
          link.output != kControl && (op == "NextIteration" || op == "RefNextIteration");
    }
    if (std::ranges::none_of(links, EntersLoop)) {
      for (Link& link : links) link.closes_loop = false;
    }
  }

  Error CycleError(std::span<const int> cycle) const {
    constexpr std::ptrdiff_t kMostShown = 10;
    const std::string& first = nodes_[cycle.front()].node.name;
    std::string path;
    for (const int position : cycle | std::views::reverse | std::views::take(kMostShown)) {
      path += " -> '" + nodes_[position].node.name + "'";
    }
    if (std::ssize(cycle) > kMostShown) path += Message(" -> ... (", cycle.size(), " nodes)");
    return InvalidArgument("the graph has a cycle: '", first, "'", path);
  }

  std::deque<UnwiredNode>& nodes_;
  Function* function_;
  absl::flat_hash_map<std::string_view, int> positions_;
  std::vector<std::vector<Link>> links_;
  std::vector<Link> outputs_;
  std::vector<int> order_;
};

void ImportBody(UnwiredFunction& unwired, Function* function, GraphState& graph) {
  const std::vector<Node*> added = Wiring(unwired.nodes, unwired.outputs, function).Import(graph);
  const auto parameters = std::span(added).first(unwired.num_parameters);
  function->parameters.assign(parameters.begin(), parameters.end());
}

// Gives the function its parameters, and one node that fails for everything else.
void ImportStandIn(UnwiredFunction& unwired, Function* function, GraphState& graph) {
  for (UnwiredNode& parameter : unwired.nodes | std::views::take(unwired.num_parameters)) {
    function->parameters.push_back(graph.Import(std::move(parameter.node), function));
  }
  const Node* failure = graph.Import(
      {.name = unwired.name + ": " + unwired.problem, .op = "UnresolvedFunction"}, function);
  for (const std::string& output : unwired.outputs) {
    if (!output.starts_with('^')) function->results.push_back({failure, 0});
  }
  function->effects = {failure};
}

// For each function, those that its nodes call or name.
std::vector<std::vector<int>> Callees(std::span<const UnwiredFunction> functions) {
  absl::flat_hash_map<std::string_view, int> positions;
  for (int position = 0; const UnwiredFunction& function : functions) {
    positions.emplace(function.name, position++);
  }
  std::vector<std::vector<int>> callees;
  const auto note = [&](std::string_view name) {
    if (const auto found = positions.find(name); found != positions.end()) {
      callees.back().push_back(found->second);
    }
  };
  for (const UnwiredFunction& function : functions) {
    callees.emplace_back();
    for (const UnwiredNode& unwired : function.nodes) {
      note(unwired.node.op);
      for (const auto& [key, attr] : unwired.node.attrs) {
        for (const FunctionName& named : FunctionsIn(attr)) note(named.name);
      }
    }
  }
  return callees;
}

}  // namespace

void ImportNodes(std::deque<UnwiredNode> nodes, GraphState& graph) {
  Wiring(nodes, {}, nullptr).Import(graph);
}

void ImportFunctions(std::vector<UnwiredFunction> functions, GraphState& graph) {
  // A cycle here is recursion, which only a run that reaches it has to refuse.
  const TopologicalOrder order = SortTopologically(Callees(functions));
  for (const int position : order.items) {
    UnwiredFunction& unwired = functions[position];
    if (graph.FindFunction(unwired.name) != nullptr) continue;  // Merged graphs repeat functions.
    Function* function = graph.AddFunction(unwired.name);
    try {
      if (unwired.problem.empty()) ImportBody(unwired, function, graph);
    } catch (const Error& error) {
      unwired.problem = error.what();
    }
    if (!unwired.problem.empty()) ImportStandIn(unwired, function, graph);
  }
}

}  // namespace sluice::internal
