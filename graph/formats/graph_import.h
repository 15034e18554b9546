// Adds a loaded graph to another graph. Internal to the library.
#ifndef SLUICE_GRAPH_FORMATS_GRAPH_IMPORT_H_
#define SLUICE_GRAPH_FORMATS_GRAPH_IMPORT_H_

#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "sluice/graph/graph.h"

namespace sluice::internal {

struct ImportOptions {
  // Unless empty, "prefix/" goes before each name.
  std::string prefix;
  // Whether a name that is taken gets a suffix. Otherwise it is an error.
  bool renames = false;
  // For the nodes that ask for none.
  std::string device;
  // From a tensor of the source to the one of the destination that its readers get instead. With
  // kWholeNode, the same for control inputs.
  std::map<Edge, Edge> replacements;
  // Nodes of the destination that the new ones run after.
  std::vector<const Node*> control_inputs;
};

// Copies the nodes and functions of `source`, which came from a GraphDef, and returns the copy of
// each top-level node. Throws, and adds nothing, if a node's name is taken, a function's name is
// that of a different function, or a replacement has another dtype. No other thread may build or
// save `destination` meanwhile.
std::unordered_map<const Node*, Node*> ImportGraph(const Graph& source, const Graph& destination,
                                                   const ImportOptions& options);

}  // namespace sluice::internal

#endif  // SLUICE_GRAPH_FORMATS_GRAPH_IMPORT_H_
