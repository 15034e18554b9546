#include "sluice/graph/graph.h"

#include <memory>
#include <ostream>
#include <source_location>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "sluice/graph/graph_state.h"
#include "sluice/graph/message.h"
#include "sluice/graph/nearest_name.h"

namespace sluice {
namespace {

using internal::InvalidArgument;
using internal::Scopes;

const Node* NodeIn(const Graph& graph, const Operation& operation) {
  if (operation.graph() != graph) {
    throw InvalidArgument(operation.node(), " belongs to another graph");
  }
  return &operation.node();
}

// Keeps the graph alive until the scope has ended.
Scope Enter(const Graph& graph, const std::function<void(Scopes&)>& change) {
  return Scope([graph, undo = graph.state().Enter(change)] { undo(); });
}

}  // namespace

Scope::Scope(std::function<void()> leave) : leave_(std::move(leave)) {}

Scope::~Scope() { leave_(); }

Graph::Graph() : state_(std::make_shared<internal::GraphState>()) {}

Operation Graph::AddNode(NodeSpec spec, std::source_location location) const {
  Node node{.name = spec.name.empty() ? spec.op : std::move(spec.name),
            .op = std::move(spec.op),
            .attrs = std::move(spec.attrs),
            .location = location};
  try {
    for (const Output& input : spec.inputs) {
      node.inputs.push_back({NodeIn(*this, input), input.edge().index});
      if (input.ragged_rank() > 0) {
        throw InvalidArgument("it does not take ragged tensors, and '", input.name(),
                              "' is one; pad it with ToDense, or work on its FlatValues");
      }
    }
    for (const Operation& control : spec.control_inputs) {
      node.control_inputs.push_back(NodeIn(*this, control));
    }
  } catch (const Error& error) {
    throw node.Blame(error);
  }
  // A constant outlives the call, so it cannot go on borrowing the caller's memory.
  for (auto& [key, attr] : node.attrs) {
    auto* tensor = std::get_if<Tensor>(&attr);
    if (tensor == nullptr) continue;
    if (tensor->ragged_rank() > 0) throw node.Blame(InvalidArgument("'", key, "' must be dense"));
    *tensor = tensor->Owned();
  }
  return {*this, state_->Add(std::move(node))};
}

Output Graph::operator[](std::string_view name) const {
  const auto colon = name.rfind(':');
  int index = 0;
  if (colon == std::string_view::npos || !absl::SimpleAtoi(name.substr(colon + 1), &index)) {
    return operation(name).output();
  }
  return operation(name.substr(0, colon)).output(index);
}

Operation Graph::operation(std::string_view name) const {
  if (const Node* node = state_->FindNode(name)) return {*this, node};
  std::vector<std::string_view> names;
  for (const Node* node : state_->nodes()) names.push_back(node->name);
  const auto nearest = internal::NearestName(name, names);
  throw internal::Failure(ErrorCode::kNotFound, "the graph has no node called '", name, "'",
                          nearest ? internal::Message("; did you mean '", *nearest, "'?") : "");
}

std::vector<Operation> Graph::operations() const {
  std::vector<Operation> operations;
  for (const Node* node : state_->nodes()) operations.emplace_back(*this, node);
  return operations;
}

Scope Graph::NameScope(std::string_view name) const {
  if (name.empty()) throw InvalidArgument("a name scope needs a name");
  const std::string prefix = state_->ClaimName(name) + "/";
  return Enter(*this, [&](Scopes& scopes) { scopes.prefix = prefix; });
}

Scope Graph::OnDevice(std::string_view device) const {
  // TensorFlow reads a device only in this spelling, or one that starts with a slash.
  const bool is_short = !device.empty() && !device.starts_with('/');
  return Enter(*this, [&](Scopes& scopes) {
    scopes.device = internal::Message(is_short ? "/device:" : "", device);
  });
}

Scope Graph::ControlDependencies(const std::vector<Operation>& operations) const {
  std::vector<const Node*> nodes;
  nodes.reserve(operations.size());
  for (const Operation& operation : operations) nodes.push_back(NodeIn(*this, operation));
  return Enter(*this, [&](Scopes& scopes) {
    scopes.control_inputs.insert(scopes.control_inputs.end(), nodes.begin(), nodes.end());
  });
}

void Graph::AddToCollection(std::string_view name, const Output& tensor) const {
  state_->Collect(name, {NodeIn(*this, tensor), tensor.edge().index});
}

void Graph::AddToCollection(std::string_view name, const Operation& operation) const {
  state_->Collect(name, {NodeIn(*this, operation), internal::kWholeNode});
}

std::vector<Output> Graph::CollectedOutputs(std::string_view name) const {
  std::vector<Output> outputs;
  for (const auto& [node, index] : state_->Collection(name)) {
    if (index != internal::kWholeNode) outputs.emplace_back(Operation(*this, node), index);
  }
  return outputs;
}

std::vector<Operation> Graph::CollectedOperations(std::string_view name) const {
  std::vector<Operation> operations;
  for (const Edge& item : state_->Collection(name)) operations.emplace_back(*this, item.node);
  return operations;
}

void Graph::Finalize() const { state_->Finalize(); }

Operation::Operation(const Output& output) : Operation(output.operation()) {}

const Graph& Operation::graph() const {
  node();
  return graph_;
}

const Node& Operation::node() const {
  if (node_ == nullptr) throw InvalidArgument("a handle that refers to no node was used");
  return *node_;
}

Output Operation::output(int index) const { return {*this, index}; }

std::vector<Output> Operation::outputs() const {
  std::vector<Output> outputs;
  outputs.reserve(node().outputs.size());
  for (int i = 0; i < std::ssize(node_->outputs); ++i) outputs.push_back(output(i));
  return outputs;
}

Output::Output(Operation operation, int index) : operation_(std::move(operation)), index_(index) {
  const Node& node = operation_.node();
  if (index < 0 || (node.def != nullptr && index >= std::ssize(node.outputs))) {
    throw internal::Failure(ErrorCode::kNotFound, node, " has no output ", index, ": it has ",
                            node.outputs.size());
  }
}

std::ostream& operator<<(std::ostream& out, const Output& output) {
  out << "Output(\"" << output.name() << "\", shape=" << output.shape()
      << ", dtype=" << output.dtype();
  if (output.ragged_rank() > 0) out << ", ragged_rank=" << output.ragged_rank();
  return out << ')';
}

std::ostream& operator<<(std::ostream& out, const Operation& operation) {
  std::vector<std::string> inputs;
  for (const Edge& input : operation.node().inputs) inputs.push_back(input.name());
  for (const Node* control : operation.node().control_inputs) inputs.push_back("^" + control->name);
  return out << "Operation(\"" << operation.name() << "\", op=" << operation.op() << ", inputs=["
             << internal::Join(inputs) << "])";
}

}  // namespace sluice
