#include "sluice/runtime/compiler/prune.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "sluice/graph/dependency_order.h"
#include "sluice/graph/message.h"
#include "sluice/ops/variable_ops.h"

namespace sluice::compiler {
namespace {

using internal::Message;

std::vector<const Node*> Needed(const internal::GraphState& graph, const Request& request) {
  std::set<Edge> fed;
  for (const Edge& feed : request.feeds) {
    if (!fed.insert(feed).second)
      throw internal::InvalidArgument("'", feed.name(), "' is fed twice");
    // Feeding a node's only output replaces the node, also for what waits on it.
    if (feed.node->outputs.size() <= 1) fed.insert({feed.node, internal::kWholeNode});
  }
  std::vector<Edge> roots = request.fetches;
  for (const Node* target : request.targets) roots.push_back({target, internal::kWholeNode});
  return DependencyOrder(graph, roots, [&](const Edge& edge) { return !fed.contains(edge); });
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
  return {function, Needed(graph, request)};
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
  subgraph.nodes = Needed(graph, subgraph.request);

  std::vector<const Node*> all = subgraph.nodes;
  std::map<std::string, const Node*> variables;
  for (std::size_t i = 0; i < all.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows.
    const Node& node = graph.Current(*all[i]);
    if (&node != all[i]) subgraph.replacements.emplace(all[i], &node);
    if (auto name = internal::VariableName(node)) variables.emplace(*std::move(name), &node);
    for (const auto& [key, attr] : node.attrs) {
      const auto* function = std::get_if<FunctionName>(&attr);
      // An attribute that starts with an underscore is a note, and plays no part in a run.
      if (!function || !node.def || key.starts_with('_') ||
          subgraph.bodies.contains(function->name))
        continue;
      const auto& body = subgraph.bodies[function->name] = BodyOf(graph, node, function->name);
      all.insert(all.end(), body.nodes.begin(), body.nodes.end());
    }
  }
  RequireRunnable(all);
  for (const auto& [name, declaration] : variables)
    subgraph.variables.push_back({name, declaration});
  return subgraph;
}

}  // namespace sluice::compiler
