#include "sluice/ops/body.h"

#include <algorithm>
#include <functional>
#include <initializer_list>
#include <map>
#include <source_location>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sluice/graph/graph_state.h"
#include "sluice/graph/op_def.h"
#include "sluice/ops/sources.h"

namespace sluice::internal {
namespace {

Scope Inside(const Graph& graph, Function& body) {
  return Scope(graph.state().Enter([&](Scopes& scopes) {
    scopes.functions.push_back(&body);
    scopes.prefix = body.name + "/";
    scopes.control_inputs.clear();
  }));
}

Output AddParameter(const Graph& graph, Function& body, const TensorType& type,
                    const std::source_location& location) {
  const Scope inside = Inside(graph, body);
  Output parameter = Placeholder(graph, type.dtype, type.shape, "parameter", location);
  body.parameters.push_back(parameter.edge().node);
  return parameter;
}

// Only the thread that is building a body can see its nodes, until it is finished.
Node& Unfinished(const Node* node) { return const_cast<Node&>(*node); }

}  // namespace

Function& BuildBody(const Graph& graph, std::string_view name,
                    const std::vector<TensorType>& parameters,
                    const std::function<std::vector<Output>(const std::vector<Output>&)>& build,
                    const std::source_location& location) {
  Function& body = *graph.state().AddFunction(name);
  std::vector<Output> arguments;
  arguments.reserve(parameters.size());
  for (const TensorType& type : parameters) {
    arguments.push_back(AddParameter(graph, body, type, location));
  }
  const Scope inside = Inside(graph, body);
  for (const Output& result : build(arguments)) {
    const NodeSpec returned{.op = "Identity", .inputs = {result}, .name = "result"};
    body.results.push_back(graph.AddNode(returned, location).output().edge());
  }
  std::ranges::copy_if(body.nodes, std::back_inserter(body.effects),
                       [](const Node* node) { return node->def->has_effect; });
  return body;
}

void CaptureOuterNodes(const Graph& graph, std::initializer_list<Function*> bodies,
                       NodeSpec& caller, const std::source_location& location) {
  // For each captured tensor, how many were captured before it.
  std::map<std::pair<const Node*, int>, std::size_t> captured;
  const std::size_t own_parameters = (*bodies.begin())->parameters.size();
  for (Function* body : bodies) {
    for (const Node* node : std::vector(body->nodes)) {
      for (Edge& input : Unfinished(node).inputs) {
        if (input.node->function == body) continue;
        const auto [entry, is_new] =
            captured.try_emplace({input.node, input.index}, captured.size());
        if (is_new) {
          caller.inputs.emplace_back(Operation(graph, input.node), input.index);
          for (Function* each : bodies) AddParameter(graph, *each, input.type(), location);
        }
        input = {.node = body->parameters[own_parameters + entry->second]};
      }
      std::erase_if(Unfinished(node).control_inputs, [&](const Node* control) {
        const Operation outer(graph, control);
        if (control->function != body && std::ranges::count(caller.control_inputs, outer) == 0) {
          caller.control_inputs.push_back(outer);
        }
        return control->function != body;
      });
    }
  }
}

}  // namespace sluice::internal
