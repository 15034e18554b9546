// Copies nodes, so that gradients can reach the values inside a function. Internal to the library.
#ifndef SLUICE_OPS_FUNCTION_COPY_H_
#define SLUICE_OPS_FUNCTION_COPY_H_

#include <vector>

#include "sluice/graph/graph.h"
#include "sluice/graph/node.h"

namespace sluice::internal {

// The graph's function of that name. Throws if there is none.
const Function& FunctionCalled(const Graph& graph, const FunctionName& name);

// Adds a node like `node`, in the calling thread's scopes, on other inputs.
Operation CopyNode(const Graph& graph, const Node& node, std::vector<Output> inputs,
                   std::vector<Operation> control_inputs = {});

struct FunctionCopy {
  // Each is a node of its own.
  std::vector<Output> results;
  std::vector<const Node*> effects;
};

// Adds the nodes of `function` in the calling thread's scopes, with `arguments` for its parameters.
FunctionCopy CopyFunction(const Graph& graph, const Function& function,
                          const std::vector<Output>& arguments);

}  // namespace sluice::internal

#endif  // SLUICE_OPS_FUNCTION_COPY_H_
