#include "sluice/ops/variable.h"

#include <ostream>
#include <source_location>
#include <string>
#include <string_view>
#include <vector>

#include "sluice/graph/graph_state.h"
#include "sluice/graph/message.h"
#include "sluice/ops/identity.h"
#include "sluice/ops/variable_ops.h"

namespace sluice {

using internal::InvalidArgument;

Variable::Variable(const Output& initial, const VariableOptions& options,
                   std::source_location location)
    : Variable(initial.graph(), Operand(initial, location), options) {}

Variable::Variable(const Graph& graph, const Operand& initial, const VariableOptions& options) {
  internal::GraphState& state = graph.state();
  const std::string name = state.ClaimName(options.name.empty() ? "Variable" : options.name);
  const Output* computed = initial.output();
  const DType dtype =
      options.dtype.value_or(computed ? computed->dtype() : initial.value()->dtype());
  Operand value = initial;
  try {
    if (!state.scopes().functions.empty()) {
      throw InvalidArgument("a variable cannot be made inside a branch or loop body");
    }
    if (computed == nullptr) value = {initial.value()->ConvertedTo(dtype), initial.location()};
  } catch (const Error& error) {
    throw Node{.name = name, .op = "VarHandleOp", .location = initial.location()}.Blame(error);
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
      graph.AddNode({.op = "VarHandleOp", .attrs = attrs, .name = name + "/"}, value.location())
          .output();
  initializer_ = Write("AssignVariableOp", value, "Assign");
  graph.AddToCollection(internal::kGlobalVariables, handle_);
  if (options.trainable) graph.AddToCollection(internal::kTrainableVariables, handle_);
  for (const std::string& collection : options.collections)
    graph.AddToCollection(collection, handle_);
}

bool Variable::trainable() const {
  return handle_.graph().state().IsCollected(internal::kTrainableVariables, handle_.edge());
}

DType Variable::dtype() const { return handle_.operation().node().attr<DType>("dtype"); }

Output Variable::Read(std::source_location location) const {
  return AddOp("ReadVariableOp", {{handle_, location}}, {{"dtype", dtype()}}).output();
}

Output Variable::Assign(const Operand& value) const {
  return ReadAfter(Write("AssignVariableOp", value));
}

Output Variable::AssignAdd(const Operand& value) const {
  return ReadAfter(Write("AssignAddVariableOp", value));
}

Output Variable::AssignSub(const Operand& value) const {
  return ReadAfter(Write("AssignSubVariableOp", value));
}

Operation Variable::Write(std::string_view op, const Operand& value, std::string_view name) const {
  return AddOp(op, {{handle_, value.location()}, value}, {{"dtype", dtype()}}, name);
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

Operation GlobalVariablesInitializer(const Graph& graph, std::source_location location) {
  std::vector<Operation> initializers = graph.operations();
  std::erase_if(initializers, [](const Operation& operation) {
    return !internal::IsInitializer(operation.node());
  });
  return Group(graph, initializers, "init", location);
}

}  // namespace sluice
