#include "sluice/runtime/compiler/prune.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <unordered_set>
#include <utility>
#include <variant>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/ops/variable_ops.h"

namespace sluice::compiler {
namespace {

using internal::Message;

// The nodes that `request` needs, in the order they were added.
std::vector<const Node*> Needed(const Request& request) {
  std::set<std::pair<const Node*, int>> fed;
  for (const Edge& feed : request.feeds) {
    if (!fed.emplace(feed.node, feed.index).second) {
      throw internal::InvalidArgument("'", feed.name(), "' is fed twice");
    }
  }
  std::vector<const Node*> needed;
  std::unordered_set<const Node*> seen;
  const auto need_output = [&](const Edge& edge) {
    if (!fed.contains({edge.node, edge.index}) && seen.insert(edge.node).second) {
      needed.push_back(edge.node);
    }
  };
  // Feeding a node's only output replaces the node, also for what waits on it.
  const auto need_node = [&](const Node* node) {
    need_output({node, node->outputs.size() > 1 ? -1 : 0});
  };
  std::ranges::for_each(request.fetches, need_output);
  std::ranges::for_each(request.targets, need_node);
  for (std::size_t i = 0; i < needed.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows.
    const Node& node = *needed[i];
    std::ranges::for_each(node.inputs, need_output);
    std::ranges::for_each(node.control_inputs, need_node);
  }
  std::ranges::sort(needed, {}, &Node::id);
  return needed;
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
  return {function, Needed(request)};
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
    throw internal::Failure(ErrorCode::kUnimplemented, "this run needs ops that Sluice lacks: ",
                            internal::Join(entries), "; feeding their outputs would avoid them");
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
  subgraph.nodes = Needed(subgraph.request);

  std::vector<const Node*> all = subgraph.nodes;
  std::map<std::string, const Node*> variables;
  for (std::size_t i = 0; i < all.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows.
    const Node& node = *all[i];
    if (auto name = internal::VariableName(node)) variables.emplace(*std::move(name), &node);
    for (const auto& [key, attr] : node.attrs) {
      const auto* function = std::get_if<FunctionName>(&attr);
      if (!function || !node.def || subgraph.bodies.contains(function->name)) continue;
      const auto& body = subgraph.bodies[function->name] = BodyOf(graph, node, function->name);
      all.insert(all.end(), body.nodes.begin(), body.nodes.end());
    }
  }
  RequireRunnable(all);
  for (const auto& [name, declaration] : variables) subgraph.variables.push_back({name, declaration});
  return subgraph;
}

}  // namespace sluice::compiler
