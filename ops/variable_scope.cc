#include "sluice/ops/variable_scope.h"

#include <source_location>
#include <string>
#include <string_view>

#include "sluice/graph/graph_state.h"
#include "sluice/graph/message.h"

namespace sluice {
namespace {

using internal::Failure;
using internal::InvalidArgument;
using internal::Scopes;

Variable Reused(const Graph& graph, const Node* node, const GetVariableOptions& options) {
  if (node == nullptr) {
    throw Failure(ErrorCode::kNotFound,
                  "there is no such variable, and a reusing scope makes none");
  }
  Variable variable = Variable::DeclaredBy({graph, node});
  if (!variable.shape().IsCompatibleWith(options.shape) ||
      variable.dtype() != options.dtype.value_or(variable.dtype())) {
    throw InvalidArgument("it is asked for as ", options.dtype.value_or(variable.dtype()),
                          " of shape ", options.shape, ", but ", *node, " is ", variable.dtype(),
                          " of shape ", variable.shape());
  }
  return variable;
}

Operand InitialValue(const Graph& graph, const GetVariableOptions& options) {
  const DType dtype = options.dtype.value_or(DType::kFloat32);
  const Initializer initializer =
      options.initializer.value_or(kFloats.contains(dtype) ? GlorotUniform() : ZerosInitializer());
  if (initializer.value() != nullptr && !options.shape.has_rank()) return *initializer.value();
  return initializer(graph, dtype, options.shape);
}

}  // namespace

Scope VariableScope(const Graph& graph, std::string_view name,
                    const VariableScopeOptions& options) {
  if (name.empty()) throw InvalidArgument("a variable scope needs a name");
  const std::string prefix = graph.state().ClaimName(name) + "/";
  const auto undo = graph.state().Enter([&](Scopes& scopes) {
    scopes.prefix = prefix;
    scopes.variable_prefix.append(name).push_back('/');
    scopes.reuses_variables |= options.reuse;
  });
  return Scope([graph, undo] { undo(); });
}

Variable GetVariable(const Graph& graph, std::string_view name, const GetVariableOptions& options,
                     std::source_location location) {
  internal::GraphState& state = graph.state();
  const Scopes open = state.scopes();
  const std::string full = internal::Message(open.variable_prefix, name);
  const Node* existing = state.FindNode(full);
  const Scope top_level(state.Enter([&](Scopes& scopes) {
    scopes = {.prefix = full + "/Initializer/", .device = open.device, .location = location};
  }));
  try {
    if (name.empty()) throw InvalidArgument("GetVariable needs a name");
    if (open.reuses_variables) return Reused(graph, existing, options);
    if (existing != nullptr) {
      throw Failure(ErrorCode::kAlreadyExists, "the name is taken by ", *existing,
                    "; to share a variable, open its VariableScope with reuse");
    }
    return Variable(graph, InitialValue(graph, options),
                    {full + "/", options.dtype, options.trainable, options.collections});
  } catch (const Error& error) {
    throw Node{.name = full, .op = "VarHandleOp", .location = location}.Blame(error);
  }
}

}  // namespace sluice
