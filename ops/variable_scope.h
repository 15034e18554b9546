// Variables that are found by name, so that a function which builds a layer can be called again to
// share its weights.
#ifndef SLUICE_OPS_VARIABLE_SCOPE_H_
#define SLUICE_OPS_VARIABLE_SCOPE_H_

#include <optional>
#include <source_location>
#include <string>
#include <string_view>
#include <vector>

#include "sluice/graph/graph.h"
#include "sluice/ops/initializers.h"
#include "sluice/ops/variable.h"

namespace sluice {

struct VariableScopeOptions {
  // Whether GetVariable() finds variables and makes none, here and in the scopes within.
  bool reuse = false;
};

// Puts "name/" before the names given to GetVariable(), and opens a name scope for other nodes.
// Unlike a name scope, one that is opened again has the same name.
Scope VariableScope(const Graph& graph, std::string_view name,
                    const VariableScopeOptions& options = {});

struct GetVariableOptions {
  // Needed for a new variable, unless the initializer is a tensor: then it must be left out.
  Shape shape = Shape::Unknown();
  // If left out, that of a tensor initializer, or else float32.
  std::optional<DType> dtype;
  // If left out, GlorotUniform() for floats and zeros for the rest.
  std::optional<Initializer> initializer;
  bool trainable = true;
  std::vector<std::string> collections;
};

// Makes the variable `name` in the current variable scope, or throws if there is one. In a reusing
// scope it finds the variable, or throws if there is none or it has another shape or dtype. It may
// be called inside a branch or a loop body.
Variable GetVariable(const Graph& graph, std::string_view name,
                     const GetVariableOptions& options = {},
                     std::source_location location = std::source_location::current());

}  // namespace sluice

#endif  // SLUICE_OPS_VARIABLE_SCOPE_H_
