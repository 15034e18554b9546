#include "sluice/ops/tape.h"

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "sluice/graph/dependency_order.h"
#include "sluice/graph/graph_state.h"
#include "sluice/graph/op_def.h"
#include "sluice/ops/function_copy.h"
#include "sluice/ops/identity.h"
#include "sluice/ops/operand.h"
#include "sluice/ops/output_at.h"
#include "sluice/ops/tensor_list_ops.h"

namespace sluice::internal {
namespace {

bool CallsFunctions(const Node& node) {
  return std::ranges::any_of(node.attrs,
                             [](const auto& attr) { return !FunctionsIn(attr.second).empty(); });
}

bool TakesHandle(const Node& node) {
  return std::ranges::any_of(
      node.inputs, [](const Edge& input) { return input.type().dtype == DType::kResource; });
}

// Whether a handle is one that its function was given, and so exists outside it too.
bool IsParameter(const Edge& handle) {
  const Node* node = handle.node;
  while (node->op == "Identity") node = node->inputs[0].node;
  return node->op == "Placeholder";
}

bool WritesVariables(const Graph& graph, const Function& function) {
  std::vector<const Function*> pending = {&function};
  std::set<const Function*> seen;
  while (!pending.empty()) {
    const Function& next = *pending.back();
    pending.pop_back();
    for (const Node* node : next.nodes) {
      if (node->def == nullptr ||
          (node->def->has_effect && TakesHandle(*node) && !CallsFunctions(*node)))
        return true;
      for (const auto& [key, attr] : node->attrs) {
        for (const FunctionName& name : FunctionsIn(attr)) {
          const Function* callee = graph.state().FindFunction(name.name);
          if (callee != nullptr && seen.insert(callee).second) pending.push_back(callee);
        }
      }
    }
  }
  return false;
}

}  // namespace

Scope Beside(const Graph& graph, const Node& node) {
  return Scope(graph.state().Enter([&](Scopes& scopes) {
    const auto own = std::ranges::find(scopes.functions, node.function);
    scopes.functions.erase(own == scopes.functions.end() ? scopes.functions.begin() : own + 1,
                           scopes.functions.end());
    scopes.control_inputs.clear();
    scopes.device = node.device;
  }));
}

std::vector<Operation> ControlInputs(const Graph& graph, const Node& node) {
  std::vector<Operation> controls;
  controls.reserve(node.control_inputs.size());
  for (const Node* control : node.control_inputs) controls.emplace_back(graph, control);
  return controls;
}

std::vector<Output> StandIn(const Node& node, const Operation& recording) {
  const std::vector<Output> outputs = recording.outputs();
  std::vector<Edge> results(node.outputs.size());
  for (std::size_t i = 0; i < results.size(); ++i) results[i] = outputs.at(i).edge();
  recording.graph().state().Replace(node, std::move(results));
  return {outputs.begin() + std::ssize(node.outputs), outputs.end()};
}

Tape::Tape(const Node& caller, Body& forward, Body& backward,
           std::map<const Node*, Output> invariants, bool is_loop)
    : caller_(&caller),
      forward_(&forward),
      backward_(&backward),
      invariants_(std::move(invariants)) {
  const Graph& graph = forward.graph();
  const auto is_forward = [&](const Edge& edge) {
    return edge.index != kWholeNode && edge.node->function == &forward.function();
  };
  std::vector<Edge> used;
  for (const Node* node : backward.function().nodes)
    std::ranges::copy_if(node->inputs, std::back_inserter(used), is_forward);

  const bool has_writes = WritesVariables(graph, forward.function());
  for (const Node* node : DependencyOrder(graph.state(), used, is_forward)) {
    if (&graph.state().Current(*node) == node && IsRepeatable(*node, is_loop, has_writes))
      repeatable_.insert(node);
  }
  std::set<Edge> seen;
  repeated_ = DependencyOrder(graph.state(), used, [&](const Edge& edge) {
    if (!is_forward(edge)) return false;
    if (repeatable_.contains(edge.node)) return true;
    if (seen.insert(edge).second) recorded_.push_back(OutputAt(graph, edge));
    return false;
  });
}

bool Tape::IsRepeatable(const Node& node, bool is_loop, bool has_writes) const {
  if (node.op == "Placeholder") return invariants_.contains(&node);
  // The compiler mostly knows a recorded tensor's shape, and then drops the record.
  if (node.op == "Shape" || node.op == "ShapeN" || node.op == "Size" || node.op == "Rank")
    return true;
  if (node.def->has_effect || node.def->initial_state || CallsFunctions(node)) return false;
  if (!std::ranges::all_of(node.inputs,
                           [&](const Edge& input) { return repeatable_.contains(input.node); }))
    return false;
  if (node.op == "Identity" || node.op == "Const") return true;
  if (TakesHandle(node))
    return node.op == "ReadVariableOp" && !has_writes && IsParameter(node.inputs[0]);
  return is_loop || std::ranges::all_of(node.outputs, [](const TensorType& type) {
           return kIndices.contains(type.dtype);
         });
}

// A read where the gradient runs might see later writes than the function did.
Output Tape::ReadBefore(const Node& read, const Output& handle) {
  const Graph& graph = forward_->graph();
  const Scope outside = forward_->Outside();
  if (!start_) {
    std::vector<Operation> before = ControlInputs(graph, *caller_);
    for (const Edge& input : caller_->inputs) before.emplace_back(graph, input.node);
    start_ = Group(graph, before);
  }
  return CopyNode(graph, read, {handle}, {*start_}).output();
}

void Tape::Replay(const std::vector<Output>& lists, const Output& index) {
  const Scope inside = backward_->Inside();
  std::map<Edge, Output> found;
  for (std::size_t i = 0; i < recorded_.size(); ++i) {
    const Output& tensor = recorded_[i];
    const Shape shape = tensor.dtype() == DType::kVariant ? Shape::Unknown() : tensor.shape();
    found[tensor.edge()] = AddOp("TensorListGetItem", {lists[i], index, ItemShapeTensor(shape)},
                                 {{"element_dtype", tensor.dtype()}})
                               .output();
  }
  for (const Node* node : repeated_) {
    std::vector<Output> inputs;
    inputs.reserve(node->inputs.size());
    for (const Edge& input : node->inputs) inputs.push_back(found.at(input));
    const std::vector<Output> outputs =
        invariants_.contains(node)     ? std::vector{invariants_.at(node)}
        : node->op == "Identity"       ? inputs
        : node->op == "ReadVariableOp" ? std::vector{ReadBefore(*node, inputs[0])}
                                       : CopyNode(forward_->graph(), *node, inputs).outputs();
    for (int i = 0; i < std::ssize(outputs); ++i) found[{node, i}] = outputs[i];
  }
  backward_->Rewire(
      [&](const Edge& input) { return found.contains(input) ? found.at(input).edge() : input; });
}

}  // namespace sluice::internal
