#include "sluice/ops/initializers.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/ops/filling.h"
#include "sluice/ops/sources.h"

namespace sluice {
namespace {

using Seed = std::optional<std::int64_t>;

std::vector<std::int64_t> SizesOf(const Shape& shape) {
  return {shape.dims().begin(), shape.dims().end()};
}

template <typename Options>
Initializer Drawing(Output (*draw)(const Graph&, const Operand&, const Options&), Options options) {
  options.name = {};
  return Initializer([=](const Graph& graph, DType dtype, const Shape& shape) {
    Options typed = options;
    typed.dtype = dtype;
    return draw(graph, SizesOf(shape), typed);
  });
}

// The variance is 2 / (fan in + `out_weight` * fan out).
Initializer Scaled(double out_weight, bool is_normal, Seed seed) {
  // That of a standard normal distribution which is cut at two deviations.
  constexpr double kTruncatedDeviation = 0.87962566103423978;
  return Initializer([=](const Graph& graph, DType dtype, const Shape& shape) {
    if (!kFloats.contains(dtype)) {
      throw internal::InvalidArgument("Glorot's and He's initializers give floats, not ", dtype);
    }
    const auto count = static_cast<double>(std::max<std::int64_t>(shape.num_elements(), 1));
    const auto fan = [&](int other) {
      return shape.rank() < 2
                 ? count
                 : count / static_cast<double>(std::max<std::int64_t>(shape[other], 1));
    };
    const double deviation = std::sqrt(2 / (fan(-1) + out_weight * fan(-2)));
    const double limit = std::sqrt(3) * deviation;
    const Initializer plain =
        is_normal
            ? TruncatedNormalInitializer({.stddev = deviation / kTruncatedDeviation, .seed = seed})
            : UniformInitializer({.min = -limit, .max = limit, .seed = seed});
    return plain(graph, dtype, shape);
  });
}

}  // namespace

Initializer::Initializer(Recipe recipe) : recipe_(std::move(recipe)) {}
Initializer::Initializer(Output value) : value_(Operand(std::move(value))) {}
Initializer::Initializer(Tensor value) : value_(Operand(std::move(value))) {}
Initializer::Initializer(std::initializer_list<Literal> value) : value_(Operand(value)) {}

const Operand* Initializer::value() const { return value_ ? &*value_ : nullptr; }

Output Initializer::operator()(const Graph& graph, DType dtype, const Shape& shape) const {
  if (value() != nullptr) {
    throw internal::InvalidArgument("an initializer that is a tensor has a shape, and takes none");
  }
  if (!shape.is_fully_known()) {
    throw internal::InvalidArgument("an initializer needs a fully known shape, not ", shape);
  }
  return recipe_(graph, dtype, shape);
}

Initializer ZerosInitializer() {
  return Initializer([](const Graph& graph, DType dtype, const Shape& shape) {
    return Zeros(graph, dtype, shape);
  });
}

Initializer OnesInitializer() {
  return Initializer([](const Graph& graph, DType dtype, const Shape& shape) {
    return Ones(graph, dtype, shape);
  });
}

Initializer ConstantInitializer(const Tensor& value) {
  return Initializer([scalar = value.Owned()](const Graph& graph, DType dtype, const Shape& shape) {
    return Fill(SizesOf(shape), Constant(graph, scalar.ConvertedTo(dtype)));
  });
}

Initializer UniformInitializer(const UniformOptions& options) {
  return Drawing(RandomUniform, options);
}
Initializer NormalInitializer(const NormalOptions& options) {
  return Drawing(RandomNormal, options);
}
Initializer TruncatedNormalInitializer(const NormalOptions& options) {
  return Drawing(TruncatedNormal, options);
}

Initializer GlorotUniform(Seed seed) { return Scaled(1, false, seed); }
Initializer GlorotNormal(Seed seed) { return Scaled(1, true, seed); }
Initializer HeUniform(Seed seed) { return Scaled(0, false, seed); }
Initializer HeNormal(Seed seed) { return Scaled(0, true, seed); }

}  // namespace sluice
