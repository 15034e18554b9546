#include "sluice/ops/gradients.h"

#include <cstddef>

#include "sluice/graph/message.h"
#include "sluice/ops/backward_pass.h"
#include "sluice/ops/body.h"
#include "sluice/ops/composite.h"
#include "sluice/ops/filling.h"
#include "sluice/ops/ragged.h"
#include "sluice/ops/ragged/rows.h"

namespace sluice {

using internal::InvalidArgument;

std::vector<std::optional<Gradient>> SparseGradients(const Operand& y, const std::vector<Wrt>& xs,
                                                     const GradientOptions& options) {
  if (y.output() == nullptr) throw InvalidArgument("only a tensor in a graph has gradients");
  const Graph& graph = y.output()->graph();
  std::vector<Edge> sources;
  for (const Wrt& x : xs) {
    if (x.tensor().graph() != graph) {
      throw InvalidArgument(x.tensor().operation().node(), " belongs to another graph");
    }
    if (!x.is_frozen()) sources.push_back(FlatValues(x.tensor()).edge());
  }
  const Scope scope = graph.NameScope("gradients");
  const Output seed = options.seed ? *options.seed : OnesLike(y);
  if (seed.dtype() != y.output()->dtype() || seed.ragged_rank() != y.output()->ragged_rank() ||
      !seed.shape().IsCompatibleWith(y.output()->shape())) {
    throw InvalidArgument("the seed, ", seed, ", must have the dtype and shape of ", *y.output());
  }
  auto gradients = internal::Backpropagate(
      graph, {{FlatValues(*y.output()).edge(), {FlatValues(seed)}}}, sources);
  for (std::size_t i = 0; i < xs.size(); ++i) {
    if (xs[i].is_frozen()) gradients.emplace(gradients.begin() + i);
    const Output& x = xs[i].tensor();
    if (x.ragged_rank() > 0 && gradients[i]) {
      gradients[i] = {internal::CutLike(x, Densify(*gradients[i], FlatValues(x)))};
    }
  }
  return gradients;
}

std::vector<std::optional<Output>> Gradients(const Operand& y, const std::vector<Wrt>& xs,
                                             const GradientOptions& options) {
  const std::vector<std::optional<Gradient>> sparse = SparseGradients(y, xs, options);
  std::vector<std::optional<Output>> dense(xs.size());
  for (std::size_t i = 0; i < xs.size(); ++i) {
    if (sparse[i]) dense[i] = Densify(*sparse[i], xs[i].tensor());
  }
  return dense;
}

Output CustomGradient(const Operand& y, const std::vector<Output>& inputs,
                      const std::function<std::vector<Output>(const Output&)>& backward) {
  const Graph graph = internal::GraphOf("CustomGradient", {y});
  internal::Body body(graph, "custom_gradient", y.location());
  {
    const Output arriving = body.AddParameter(internal::KeptType(*y.output()));
    const Scope inside = body.Inside();
    for (const Output& gradient : backward(arriving)) body.AddResult(gradient);
  }
  if (body.function().results.size() != inputs.size()) {
    throw InvalidArgument("a custom gradient gives ", body.function().results.size(),
                          " tensors for ", inputs.size(), " inputs");
  }
  NodeSpec spec{"IdentityN",
                {*y.output()},
                {{"_gradient", FunctionName{body.function().name}}},
                "CustomGradient"};
  spec.inputs.insert(spec.inputs.end(), inputs.begin(), inputs.end());
  internal::Body::Finish(std::vector{&body}, spec);
  return graph.AddNode(std::move(spec), y.location()).output();
}

Output StopGradient(const Operand& x, std::string_view name) {
  return AddOp("StopGradient", {x}, {}, name).output();
}

}  // namespace sluice
