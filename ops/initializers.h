// Recipes for the initial values of variables.
#ifndef SLUICE_OPS_INITIALIZERS_H_
#define SLUICE_OPS_INITIALIZERS_H_

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <optional>

#include "sluice/graph/graph.h"
#include "sluice/ops/operand.h"
#include "sluice/ops/random.h"

namespace sluice {

// Gives a variable its initial value: a tensor, or a recipe that makes one of any shape.
class Initializer {
 public:
  using Recipe = std::function<Output(const Graph&, DType, const Shape&)>;

  // Keeps `recipe`, and calls it for each new value, with a fully known shape.
  explicit Initializer(Recipe recipe);
  // A fixed value, which gives the variable its shape too.
  Initializer(Output value);
  Initializer(Tensor value);
  Initializer(std::initializer_list<Literal> value);

  // The tensor, or null for a recipe.
  const Operand* value() const;

  // Follows the recipe, as in `Variable(HeNormal()(graph, DType::kFloat32, {3, 3, 8, 16}))`. Throws
  // if this is a tensor, or the shape is not fully known.
  Output operator()(const Graph& graph, DType dtype, const Shape& shape) const;

 private:
  // Exactly one of these is set.
  Recipe recipe_;
  std::optional<Operand> value_;
};

// Every element is 0, 1, or the scalar `value`.
Initializer ZerosInitializer();
Initializer OnesInitializer();
Initializer ConstantInitializer(const Tensor& value);

// The distributions of ops/random.h. The variable's dtype takes the place of that in the options.
Initializer UniformInitializer(const UniformOptions& options = {});
Initializer NormalInitializer(const NormalOptions& options = {});
Initializer TruncatedNormalInitializer(const NormalOptions& options = {});

// Weights of shape (..., in, out), with mean 0 and a variance that keeps signals level from layer
// to layer. Glorot's is 2 / (fan in + fan out), and He's, for ReLU, is 2 / fan in. A fan is `in` or
// `out` times the sizes before them. The normal forms are truncated.
Initializer GlorotUniform(std::optional<std::int64_t> seed = std::nullopt);
Initializer GlorotNormal(std::optional<std::int64_t> seed = std::nullopt);
Initializer HeUniform(std::optional<std::int64_t> seed = std::nullopt);
Initializer HeNormal(std::optional<std::int64_t> seed = std::nullopt);

}  // namespace sluice

#endif  // SLUICE_OPS_INITIALIZERS_H_
