// From nodes that name their inputs, as files have them, to the nodes of a graph.
#ifndef SLUICE_GRAPH_FORMATS_WIRING_H_
#define SLUICE_GRAPH_FORMATS_WIRING_H_

#include <cstddef>
#include <deque>
#include <string>
#include <vector>

#include "sluice/graph/graph_state.h"
#include "sluice/graph/node.h"

namespace sluice::internal {

// A node that has no edges yet.
struct UnwiredNode {
  Node node;
  // "node", "node:1" or "^node". In a function, "node:output_arg:1" or "node:output_arg" too.
  std::vector<std::string> inputs;
};

// A function as a file has it.
struct UnwiredFunction {
  std::string name;
  // The parameters come first.
  std::deque<UnwiredNode> nodes;
  std::size_t num_parameters = 0;
  // Named as inputs are: the results, and the effects as control inputs.
  std::vector<std::string> outputs;
  // Why the body cannot be used, if that is known already.
  std::string problem;
};

// Adds the nodes so that each follows its inputs, and otherwise in the order given. Throws for a
// name used twice, a missing input, or a cycle that is not a TensorFlow 1 loop.
void ImportNodes(std::deque<UnwiredNode> nodes, GraphState& graph);

// Adds the functions so that each follows those it uses. One whose body cannot be wired gets a node
// of an unknown op in its place, so that only a run that calls it fails.
void ImportFunctions(std::vector<UnwiredFunction> functions, GraphState& graph);

}  // namespace sluice::internal

#endif  // SLUICE_GRAPH_FORMATS_WIRING_H_
