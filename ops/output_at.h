// Internal to the library.
#ifndef SLUICE_OPS_OUTPUT_AT_H_
#define SLUICE_OPS_OUTPUT_AT_H_

#include "sluice/graph/graph.h"
#include "sluice/graph/node.h"

namespace sluice::internal {

// A handle to the tensor at `edge`, which must belong to `graph`.
inline Output OutputAt(const Graph& graph, const Edge& edge) {
  return {Operation(graph, edge.node), edge.index};
}

}  // namespace sluice::internal

#endif  // SLUICE_OPS_OUTPUT_AT_H_
