// Differentiation. A gradient is more nodes in the same graph, so it can be run on any device,
// saved, and differentiated again.
#ifndef SLUICE_OPS_GRADIENTS_H_
#define SLUICE_OPS_GRADIENTS_H_

#include <functional>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "sluice/graph/graph.h"
#include "sluice/ops/backprop.h"
#include "sluice/ops/operand.h"
#include "sluice/ops/variable.h"

namespace sluice {

// What a gradient is for: a tensor, or a variable, whose gradient is the sum over all its reads.
class Wrt {
 public:
  // Neither adds a node: a variable is held by its handle, and is not read.
  Wrt(Output tensor) : tensor_(std::move(tensor)) {}
  Wrt(const Variable& variable) : tensor_(variable.handle()), is_frozen_(!variable.trainable()) {}

  // For a variable, its handle.
  const Output& tensor() const { return tensor_; }
  // Whether this was made from a Variable that is not trainable, and so gets no gradient.
  bool is_frozen() const { return is_frozen_; }

 private:
  Output tensor_;
  bool is_frozen_ = false;
};

struct GradientOptions {
  // Weights for the elements of y, of its dtype and shape. Ones if left out.
  std::optional<Output> seed;
};

// The gradient of the sum of `y` for each of `xs`. There is none for what `y` does not depend on,
// for integers, and for a variable that is not trainable. Throws, naming the node, if an op on the
// way has no gradient.
std::vector<std::optional<Output>> Gradients(const Operand& y, const std::vector<Wrt>& xs,
                                             const GradientOptions& options = {});

// The same, except that the gradient of something that is only gathered from stays sparse.
std::vector<std::optional<Gradient>> SparseGradients(const Operand& y, const std::vector<Wrt>& xs,
                                                     const GradientOptions& options = {});

// `x`, as a constant to differentiation.
Output StopGradient(const Operand& x, std::string_view name = {});

// `y`, with the gradients that `backward` gives for `inputs` in place of its own. `backward` is
// called once, at once, with the gradient of `y`, and gives one tensor for each input.
Output CustomGradient(const Operand& y, const std::vector<Output>& inputs,
                      const std::function<std::vector<Output>(const Output&)>& backward);

}  // namespace sluice

#endif  // SLUICE_OPS_GRADIENTS_H_
