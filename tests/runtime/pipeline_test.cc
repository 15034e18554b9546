// Chains of layers on large images, which run band by band, against the same layers run one by one.
#include <catch2/catch_test_macros.hpp>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "sluice/sluice.h"
#include "sluice/tests/support/expectations.h"

namespace sluice {
namespace {

class RandomLayers {
 public:
  explicit RandomLayers(unsigned seed) : random_(seed) {}

  int Below(int limit) { return static_cast<int>(random_() % limit); }

  Tensor Noise(const Shape& shape) {
    Tensor tensor = Tensor::Zeros(DType::kFloat32, shape);
    for (float& value : tensor.mutable_values<float>())
      value = static_cast<float>(Below(9) - 4) / 16;
    return tensor;
  }

  Output Layer(const Output& x, bool may_shrink) {
    const std::int64_t channels = x.shape()[3];
    const std::int64_t stride = may_shrink ? 1 + Below(3) : 1;
    const int kind = Below(4);
    const std::int64_t size = 1 + Below(4);
    if (kind == 0) {
      const PoolOptions options = {
          .window = {size, 2}, .strides = {stride}, .padding = Padding::kSame};
      return Below(2) == 0 ? MaxPool(x, options) : AvgPool(x, options);
    }
    const ConvOptions options = {
        .strides = {stride},
        .padding = Below(2) == 0 ? Padding::kSame : Padding::Explicit(Below(9), Below(9), 1, 1),
        .dilations = {1 + Below(2), 1}};
    const Output y = kind == 1 ? DepthwiseConv2D(x, Noise({size, 3, channels, 1}), options)
                               : Conv2D(x, Noise({size, kind == 2 ? 1 : 3, channels, 24}), options);
    const Output biased = y + Noise({y.shape()[3]});
    return Relu(Below(2) == 0 ? biased : biased + Noise(y.shape()));
  }

 private:
  std::mt19937 random_;
};

TEST_CASE("Layers that run band by band give what they give apart") {
  int pipelines = 0;
  for (unsigned seed = 0; seed < 16; ++seed) {
    RandomLayers random(seed);
    const Graph graph;
    const Tensor images = random.Noise({1 + random.Below(2), 150 + random.Below(20), 100, 20});
    const Output x = Placeholder(graph, DType::kFloat32, images.shape());
    const Output first = random.Layer(x, /*may_shrink=*/false);
    const Output second = random.Layer(first, /*may_shrink=*/random.Below(4) == 0);
    const Output last = random.Layer(second, /*may_shrink=*/true);

    const Session session(graph, {.threads = 1 + random.Below(3)});
    Tensor banded;
    const Profile profile = ProfileRuns(graph, [&] { banded = session.Run(last, {{x, images}}); });
    for (const Profile::Step& step : profile.steps)
      pipelines += step.kernel.starts_with("pipeline");
    CAPTURE(seed);
    testing::CheckClose(banded, session.Run({last, second, first}, {{x, images}})[0], 1e-4);
  }
  CHECK(pipelines == 16);
}

}  // namespace
}  // namespace sluice
