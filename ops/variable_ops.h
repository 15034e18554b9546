// What the ops on variables share, and how to recognise them. Internal to the library.
#ifndef SLUICE_OPS_VARIABLE_OPS_H_
#define SLUICE_OPS_VARIABLE_OPS_H_

#include <optional>
#include <string>
#include <string_view>

#include "sluice/graph/graph.h"
#include "sluice/graph/node.h"
#include "sluice/graph/op_def.h"
#include "sluice/ops/primitives/expansion.h"

namespace sluice::internal {

// If `node` declares a variable, or has a hidden one (OpDef::initial_state), the name that a
// Session keeps it under.
std::optional<std::string> VariableName(const Node& node);

// Whether `node` gives a variable its initial value. As in TensorFlow, it is the assignment called
// "<variable>/Assign".
bool IsInitializer(const Node& node);

// `x` itself, or if it is a variable's handle, a read of that variable.
Output ValueOf(const Output& x);

// Makes `value` the new value of the variable that is input 0, and gives the op's outputs: for a
// TensorFlow 1 op the variable itself, and for a resource op none.
ir::Values Written(ir::Expansion& op, const ir::Value& value);

// The shape rule of an op whose outputs are those.
void InferWritten(Node& node);

// The variable `input` after all writes so far. Throws unless it holds `dtype`.
ir::Value Updated(ir::Expansion& op, int input, DType dtype);

}  // namespace sluice::internal

#endif  // SLUICE_OPS_VARIABLE_OPS_H_
