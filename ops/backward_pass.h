// Applies the ops' gradient rules along a graph. Internal to the library.
#ifndef SLUICE_OPS_BACKWARD_PASS_H_
#define SLUICE_OPS_BACKWARD_PASS_H_

#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "sluice/graph/graph.h"
#include "sluice/ops/backprop.h"

namespace sluice::internal {

// Whether the op's rule is ZeroGradient, so that no gradient passes through it.
bool IsFlat(const OpDef& op);

// The tensors that vary smoothly with one of `xs`, and that one of `ys` varies smoothly with.
std::set<Edge> TensorsBetween(const Graph& graph, const std::vector<Edge>& xs,
                              const std::vector<Edge>& ys);

// The gradient for each of `xs`, given those of some tensors that follow from them.
std::vector<std::optional<Gradient>> Backpropagate(
    const Graph& graph, const std::vector<std::pair<Edge, Gradient>>& seeds,
    const std::vector<Edge>& xs);

}  // namespace sluice::internal

#endif  // SLUICE_OPS_BACKWARD_PASS_H_
