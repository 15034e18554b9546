#include "sluice/ops/variable.h"

#include <ostream>
#include <source_location>
#include <string>
#include <string_view>
#include <vector>

#include "sluice/graph/graph_state.h"
#include "sluice/graph/message.h"
#include "sluice/ops/control_flow.h"
#include "sluice/ops/filling.h"
#include "sluice/ops/gathering.h"
#include "sluice/ops/identity.h"
#include "sluice/ops/joining.h"
#include "sluice/ops/logic.h"
#include "sluice/ops/output_at.h"
#include "sluice/ops/shapes.h"
#include "sluice/ops/sources.h"
#include "sluice/ops/variable_ops.h"

namespace sluice {

using internal::InvalidArgument;
using internal::Message;

Variable::Variable(const Output& initial, const VariableOptions& options,
                   std::source_location location)
    : Variable(initial.graph(), Operand(initial, location), options) {}

Variable::Variable(const Graph& graph, const Operand& initial, const VariableOptions& options) {
  Declare(graph, initial, options, "VarHandleOp");
}

void Variable::Declare(const Graph& graph, const Operand& initial, const VariableOptions& options,
                       std::string_view op) {
  internal::GraphState& state = graph.state();
  // As for a node, a name that ends in a slash has been claimed.
  const std::string name = options.name.ends_with('/')
                               ? options.name.substr(0, options.name.size() - 1)
                               : state.ClaimName(options.name.empty() ? "Variable" : options.name);
  const Output* computed = initial.output();
  const DType dtype =
      options.dtype.value_or(computed ? computed->dtype() : initial.value()->dtype());
  Operand value = initial;
  try {
    if (!state.scopes().functions.empty()) {
      throw InvalidArgument("inside a branch or loop body, only GetVariable can make a variable");
    }
    if (computed == nullptr) value = {initial.value()->ConvertedTo(dtype), initial.location()};
  } catch (const Error& error) {
    throw Node{.name = name, .op = std::string(op), .location = initial.location()}.Blame(error);
  }

  // Initializing must not run whatever the caller's nodes wait for.
  const Scope own(state.Enter([&](internal::Scopes& scopes) {
    scopes.prefix = name + "/";
    scopes.control_inputs.clear();
  }));
  const Attrs attrs = {{"dtype", dtype},
                       {"shape", computed ? computed->shape() : initial.value()->shape()},
                       {"shared_name", name}};
  handle_ =
      graph.AddNode({.op = std::string(op), .attrs = attrs, .name = name + "/"}, value.location())
          .output();
  Write("Assign", value, name + "/Assign/");
  graph.AddToCollection(internal::kGlobalVariables, handle_);
  if (options.trainable) graph.AddToCollection(internal::kTrainableVariables, handle_);
  for (const std::string& collection : options.collections) {
    graph.AddToCollection(collection, handle_);
  }
}

Variable Variable::DeclaredBy(const Operation& declaration) {
  if (!internal::VariableName(declaration.node()) || declaration.node().def->initial_state) {
    throw InvalidArgument(declaration.node(), " is not a variable");
  }
  Variable variable;
  variable.handle_ = declaration.output();
  return variable;
}

Variable Variable::NewSlot(std::string_view suffix, double value) const {
  const Node& node = handle_.operation().node();
  const Graph& graph = handle_.graph();
  const Scope beside(graph.state().Enter([&](internal::Scopes& scopes) {
    scopes = {.prefix = name() + "/", .device = node.device, .location = scopes.location};
  }));
  const Output sizes =
      shape().is_fully_known()
          ? Constant(graph, std::vector(shape().dims().begin(), shape().dims().end()))
          : ShapeOf(InitializedValue());
  Variable slot;
  slot.Declare(graph, Fill(sizes, Tensor(value).ConvertedTo(dtype())),
               {.name = std::string(suffix), .trainable = false}, node.op);
  return slot;
}

bool Variable::trainable() const {
  return handle_.graph().state().IsCollected(internal::kTrainableVariables, handle_.edge());
}

DType Variable::dtype() const { return handle_.operation().node().attr<DType>("dtype"); }

Operation Variable::initializer() const {
  const Node* node = handle_.graph().state().FindNode(name() + "/Assign");
  if (node != nullptr && internal::IsInitializer(*node)) return {handle_.graph(), node};
  throw internal::Failure(ErrorCode::kNotFound, "variable '", name(),
                          "' has no initializer; restore it from a checkpoint");
}

Output Variable::Read(std::source_location location) const {
  if (is_reference()) return Identity({handle_, location});
  return AddOp("ReadVariableOp", {{handle_, location}}, {{"dtype", dtype()}}).output();
}

Output Variable::IsInitialized(std::source_location location) const {
  const char* op = is_reference() ? "IsVariableInitialized" : "VarIsInitializedOp";
  return AddOp(op, {{handle_, location}}).output();
}

Output Variable::InitializedValue(std::source_location location) const {
  const Edge initial = initializer().node().inputs.at(1);
  return If(
      {IsInitialized(location), location}, [&]() -> Outputs { return {Read(location)}; },
      [&]() -> Outputs { return {internal::OutputAt(handle_.graph(), initial)}; })[0];
}

Output Variable::Assign(const Operand& value) const { return ReadAfter(Write("Assign", value)); }
Output Variable::AssignAdd(const Operand& value) const {
  return ReadAfter(Write("AssignAdd", value));
}
Output Variable::AssignSub(const Operand& value) const {
  return ReadAfter(Write("AssignSub", value));
}

Output Variable::ScatterUpdate(const Operand& indices, const Operand& updates) const {
  return Scatter("Update", indices, updates);
}
Output Variable::ScatterAdd(const Operand& indices, const Operand& updates) const {
  return Scatter("Add", indices, updates);
}
Output Variable::ScatterSub(const Operand& indices, const Operand& updates) const {
  return Scatter("Sub", indices, updates);
}
Output Variable::ScatterMul(const Operand& indices, const Operand& updates) const {
  return Scatter("Mul", indices, updates);
}
Output Variable::ScatterMin(const Operand& indices, const Operand& updates) const {
  return Scatter("Min", indices, updates);
}
Output Variable::ScatterMax(const Operand& indices, const Operand& updates) const {
  return Scatter("Max", indices, updates);
}

Operation Variable::Write(std::string_view kind, const Operand& value,
                          std::string_view name) const {
  return AddOp(Message(kind, is_reference() ? "" : "VariableOp"),
               {{handle_, value.location()}, value}, {{is_reference() ? "T" : "dtype", dtype()}},
               name);
}

Output Variable::Scatter(std::string_view kind, const Operand& indices,
                         const Operand& updates) const {
  return ReadAfter(AddOp(Message(is_reference() ? "" : "Resource", "Scatter", kind),
                         {{handle_, indices.location()}, indices, updates},
                         {{is_reference() ? "T" : "dtype", dtype()}}));
}

Output Variable::ReadAfter(const Operation& write) const {
  const Scope after = handle_.graph().ControlDependencies({write});
  return Read(write.node().location);
}

Operand::Operand(const Variable& variable, Location location)
    : Operand(variable.Read(location), location) {}

std::ostream& operator<<(std::ostream& out, const Variable& variable) {
  return out << "Variable(\"" << variable.name() << "\", shape=" << variable.shape()
             << ", dtype=" << variable.dtype()
             << ", trainable=" << (variable.trainable() ? "true" : "false") << ')';
}

std::vector<Variable> CollectedVariables(const Graph& graph, std::string_view collection) {
  std::vector<Variable> variables;
  for (const Operation& item : graph.CollectedOperations(collection)) {
    variables.push_back(Variable::DeclaredBy(item));
  }
  return variables;
}

std::vector<Variable> GlobalVariables(const Graph& graph) {
  return CollectedVariables(graph, internal::kGlobalVariables);
}

std::vector<Variable> TrainableVariables(const Graph& graph) {
  return CollectedVariables(graph, internal::kTrainableVariables);
}

Output ReportUninitializedVariables(const Graph& graph, std::source_location location) {
  const Scope scope = graph.NameScope("report_uninitialized_variables");
  std::vector<std::string> names;
  std::vector<Operand> flags;
  for (const Variable& variable : GlobalVariables(graph)) {
    names.push_back(variable.name());
    flags.emplace_back(variable.IsInitialized(location), location);
  }
  Output all = Constant(graph, names, {}, location);
  if (names.empty()) return all;
  return Gather({all, location}, Reshape(Where(!Stack(flags)), {-1}));
}

Operation VariablesInitializer(const Graph& graph, const std::vector<Variable>& variables,
                               std::source_location location) {
  std::vector<Operation> initializers;
  initializers.reserve(variables.size());
  for (const Variable& variable : variables) initializers.push_back(variable.initializer());
  return Group(graph, initializers, "init", location);
}

Operation GlobalVariablesInitializer(const Graph& graph, std::source_location location) {
  std::vector<Operation> initializers = graph.operations();
  std::erase_if(initializers, [](const Operation& operation) {
    return !internal::IsInitializer(operation.node());
  });
  return Group(graph, initializers, "init", location);
}

}  // namespace sluice
