#include "sluice/ops/function_copy.h"

#include <cstddef>
#include <unordered_map>
#include <utility>
#include <vector>

#include "sluice/graph/dependency_order.h"
#include "sluice/graph/graph_state.h"
#include "sluice/graph/message.h"
#include "sluice/ops/identity.h"

namespace sluice::internal {

const Function& FunctionCalled(const Graph& graph, const FunctionName& name) {
  if (const Function* function = graph.state().FindFunction(name.name)) return *function;
  throw Failure(ErrorCode::kNotFound, "the graph has no function called '", name.name, "'");
}

Operation CopyNode(const Graph& graph, const Node& node, std::vector<Output> inputs,
                   std::vector<Operation> control_inputs) {
  // The line tells a loaded node from a built one, which may do more, such as read any file.
  const Scope alike(graph.state().Enter([&](Scopes& scopes) {
    scopes.location = node.location;
    if (!node.device.empty()) scopes.device = node.device;
  }));
  return graph.AddNode(
      {node.op, std::move(inputs), node.attrs, node.name, std::move(control_inputs)});
}

FunctionCopy CopyFunction(const Graph& graph, const Function& function,
                          const std::vector<Output>& arguments) {
  if (arguments.size() != function.parameters.size()) {
    throw InvalidArgument("function '", function.name, "' takes ", function.parameters.size(),
                          " arguments, but gets ", arguments.size());
  }
  std::unordered_map<const Node*, Output> given;
  for (std::size_t i = 0; i < arguments.size(); ++i)
    given.emplace(function.parameters[i], arguments[i]);
  std::unordered_map<const Node*, Operation> copies;
  const auto node_for = [&](const Node* node) {
    return given.contains(node) ? Operation(given.at(node)) : copies.at(node);
  };
  const auto tensor_for = [&](const Edge& edge) {
    return given.contains(edge.node) ? given.at(edge.node)
                                     : copies.at(edge.node).output(edge.index);
  };

  std::vector<Edge> roots = function.results;
  for (const Node* effect : function.effects) roots.push_back({effect, kWholeNode});
  const auto is_inner = [&](const Edge& edge) { return !given.contains(edge.node); };
  for (const Node* original : DependencyOrder(graph.state(), roots, is_inner)) {
    const Node& node = graph.state().Current(*original);
    if (node.op == "Merge")
      throw Failure(ErrorCode::kUnimplemented, "function '", function.name,
                    "' holds TensorFlow 1's control flow");
    std::vector<Output> inputs;
    inputs.reserve(node.inputs.size());
    for (const Edge& input : node.inputs) inputs.push_back(tensor_for(input));
    std::vector<Operation> controls;
    controls.reserve(node.control_inputs.size());
    for (const Node* control : node.control_inputs) controls.push_back(node_for(control));
    copies.emplace(original, CopyNode(graph, node, std::move(inputs), std::move(controls)));
  }

  FunctionCopy copy;
  for (const Edge& result : function.results) copy.results.push_back(Identity(tensor_for(result)));
  for (const Node* effect : function.effects) copy.effects.push_back(&node_for(effect).node());
  return copy;
}

}  // namespace sluice::internal
