#include "sluice/runtime/compiler/prune.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "sluice/graph/dependency_order.h"
#include "sluice/graph/formats/topological_order.h"
#include "sluice/graph/message.h"
#include "sluice/ops/variable_ops.h"
#include "sluice/runtime/compiler/frames.h"

namespace sluice::compiler {
namespace {

using internal::Message;

std::vector<Edge> RootsOf(const Request& request) {
  std::vector<Edge> roots = request.fetches;
  for (const Node* target : request.targets) roots.push_back({target, internal::kWholeNode});
  return roots;
}

// Moves each node that has the attribute "_urgent", such as one that starts a message, to just
// after the last of its inputs.
void Hasten(std::vector<const Node*>& nodes) {
  const auto is_urgent = [](const Node* node) {
    return node->def != nullptr && node->def->has_effect && node->FindAttr("_urgent") != nullptr;
  };
  if (std::ranges::none_of(nodes, is_urgent)) return;
  std::map<const Node*, std::size_t> places;
  for (const Node* node : nodes) {
    std::size_t place = is_urgent(node) ? 0 : places.size();
    for (const Edge& input : EdgesInto(*node)) {
      if (places.contains(input.node)) place = std::max(place, places.at(input.node));
    }
    places.emplace(node, place);
  }
  std::ranges::stable_sort(nodes, {}, [&](const Node* node) { return places.at(node); });
}

Subgraph::Body Needed(const internal::GraphState& graph, const Request& request) {
  std::set<Edge> fed;
  for (const Edge& feed : request.feeds) {
    if (!fed.insert(feed).second)
      throw internal::InvalidArgument("'", feed.name(), "' is fed twice");
    // Feeding a node's only output replaces the node, also for what waits on it.
    if (feed.node->outputs.size() <= 1) fed.insert({feed.node, internal::kWholeNode});
  }
  const std::vector<Edge> roots = RootsOf(request);
  Subgraph::Body body;
  body.nodes = DependencyOrder(graph, roots, [&](const Edge& edge) { return !fed.contains(edge); });
  Hasten(body.nodes);
  body.schedule = Arrange(graph, body.nodes, roots);
  return body;
}

Subgraph::Body BodyOf(const internal::GraphState& graph, const Node& caller,
                      const std::string& name) {
  const Function* function = graph.FindFunction(name);
  if (function == nullptr) {
    throw caller.Blame(
        internal::Failure(ErrorCode::kNotFound, "the graph has no function called '", name, "'"));
  }
  Request request{.fetches = function->results, .targets = function->effects};
  for (const Node* parameter : function->parameters) request.feeds.push_back({.node = parameter});
  Subgraph::Body body = Needed(graph, request);
  body.function = function;
  return body;
}

std::vector<const FunctionName*> Callees(const Node& node) {
  std::vector<const FunctionName*> callees;
  for (const auto& [key, attr] : node.attrs) {
    // An attribute that starts with an underscore is a note, and plays no part in a run.
    if (node.def == nullptr || key.starts_with('_')) continue;
    for (const FunctionName& function : FunctionsIn(attr)) callees.push_back(&function);
  }
  return callees;
}

// Counts without inlining, so that a small file whose functions each call the next twice is refused
// at once.
std::int64_t InlinedSize(const Subgraph& subgraph, std::int64_t distinct_nodes) {
  constexpr std::int64_t kMostAdded = 4'000'000;
  std::map<std::string_view, int> numbers;
  std::vector<const std::vector<const Node*>*> lists = {&subgraph.nodes};
  for (const auto& [name, body] : subgraph.bodies) {
    numbers.emplace(name, lists.size());
    lists.push_back(&body.nodes);
  }
  std::vector<std::vector<int>> callees(lists.size());
  for (std::size_t i = 0; i < lists.size(); ++i) {
    for (const Node* node : *lists[i]) {
      for (const FunctionName* callee : Callees(
               subgraph.replacements.contains(node) ? *subgraph.replacements.at(node) : *node)) {
        callees[i].push_back(numbers.at(callee->name));
      }
    }
  }
  std::vector<std::int64_t> sizes(lists.size());
  for (const int i : internal::SortTopologically(callees).items) {
    std::int64_t size = std::ssize(*lists[i]);
    for (const int callee : callees[i]) size += sizes[callee];
    if (size > distinct_nodes + kMostAdded) {
      throw internal::Failure(ErrorCode::kResourceExhausted,
                              "inlining the graph's functions would add more than ", kMostAdded,
                              " nodes");
    }
    sizes[i] = size;
  }
  return sizes[0];
}

void RequireRunnable(const std::vector<const Node*>& nodes) {
  std::map<std::string, std::string> missing;
  for (const Node* node : nodes) {
    if (node->def == nullptr) missing.emplace(node->op, node->name);
  }
  if (!missing.empty()) {
    std::vector<std::string> entries;
    entries.reserve(missing.size());
    for (const auto& [op, name] : missing) entries.push_back(Message(op, " (node '", name, "')"));
    throw internal::Failure(ErrorCode::kUnimplemented,
                            "this run needs ops that Sluice lacks: ", internal::Join(entries),
                            "; feeding their outputs would avoid them");
  }
  for (const Node* node : nodes) {
    if (node->op != "Placeholder") continue;
    const TensorType& type = Edge{.node = node}.type();
    throw node->Blame(internal::InvalidArgument("it must be fed, with a tensor of dtype ",
                                                type.dtype, " and shape ", type.shape));
  }
}

}  // namespace

Subgraph Prune(const internal::GraphState& graph, Request request) {
  Subgraph subgraph{.request = std::move(request)};
  Subgraph::Body top = Needed(graph, subgraph.request);
  subgraph.nodes = std::move(top.nodes);
  subgraph.schedule = std::move(top.schedule);

  std::vector<const Node*> all = subgraph.nodes;
  std::map<std::string, const Node*> variables;
  for (std::size_t i = 0; i < all.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows.
    const Node& node = graph.Current(*all[i]);
    if (&node != all[i]) subgraph.replacements.emplace(all[i], &node);
    if (auto name = internal::VariableName(node)) variables.emplace(*std::move(name), &node);
    for (const FunctionName* callee : Callees(node)) {
      if (subgraph.bodies.contains(callee->name)) continue;
      const auto& body = subgraph.bodies[callee->name] = BodyOf(graph, node, callee->name);
      all.insert(all.end(), body.nodes.begin(), body.nodes.end());
    }
  }
  RequireRunnable(all);
  subgraph.inlined_size = InlinedSize(subgraph, std::ssize(all));
  for (const auto& [name, declaration] : variables)
    subgraph.variables.push_back({name, declaration});
  return subgraph;
}

}  // namespace sluice::compiler
