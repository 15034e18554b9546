// Recognises the nodes that declare and initialize variables. Internal to the library.
#ifndef SLUICE_OPS_VARIABLE_OPS_H_
#define SLUICE_OPS_VARIABLE_OPS_H_

#include <optional>
#include <string>

#include "sluice/graph/graph.h"
#include "sluice/graph/node.h"

namespace sluice::internal {

// If `node` declares a variable, the name that a Session keeps it under.
std::optional<std::string> VariableName(const Node& node);

// Whether `node` gives a variable its initial value. As in TensorFlow, it is the assignment called
// "<variable>/Assign".
bool IsInitializer(const Node& node);

// `x` itself, or if it is a variable's handle, a read of that variable.
Output ValueOf(const Output& x);

}  // namespace sluice::internal

#endif  // SLUICE_OPS_VARIABLE_OPS_H_
