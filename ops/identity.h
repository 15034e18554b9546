// Ops that compute nothing: they name, group and order other nodes.
#ifndef SLUICE_OPS_IDENTITY_H_
#define SLUICE_OPS_IDENTITY_H_

#include <source_location>
#include <string_view>
#include <vector>

#include "sluice/graph/graph.h"
#include "sluice/ops/operand.h"

namespace sluice {

// `x` under a name of your choice, as in `Identity(a + b, "sum")`. It costs nothing at run time.
Output Identity(const Operand& x, std::string_view name = {});

// A node that does nothing itself, so that running it runs all of `operations`.
Operation Group(const Graph& graph, const std::vector<Operation>& operations,
                std::string_view name = {},
                std::source_location location = std::source_location::current());

}  // namespace sluice

#endif  // SLUICE_OPS_IDENTITY_H_
