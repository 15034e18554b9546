#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <cmath>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "hwy/targets.h"
#include "sluice/tests/runtime/cpu/dense/bound_case.h"

namespace sluice::cpu::testing {
namespace {

using ir::prim::Pooling;

struct Geometry {
  // Windows may hang over either end or stop short of it. Unless `padding_only` is set, each one
  // has a tap on the input.
  Geometry(Random& random, bool padding_only) : batch(random.Between(1, 2)) {
    const std::int64_t axes = random.Pick({1, 2, 2, 3});
    for (int i = 0; i < axes; ++i) {
      const std::int64_t size = random.Between(padding_only ? 0 : 1, Dims{300, 14, 5}[axes - 1]);
      const std::int64_t extent = random.Between(1, axes == 3 ? 3 : 4);
      const std::int64_t stride = random.Pick({1, 1, 2, 3});
      const std::int64_t dilation = padding_only ? random.Pick({1, 1, 2}) : 1;
      const std::int64_t most_pad = padding_only ? extent + 1 : extent - 1;
      const std::int64_t pad = random.OneIn(2) ? 0 : random.Between(0, most_pad);
      const std::int64_t after = random.OneIn(2) ? 0 : random.Between(-2, most_pad);
      const std::int64_t room = size + pad + after - (extent - 1) * dilation - 1;
      slides.push_back({extent, stride, dilation, pad});
      input.push_back(size);
      extents.push_back(extent);
      pads.push_back(pad);
      output.push_back(std::max<std::int64_t>(room, 0) / stride + 1);
    }
  }

  // Windows of 3 by 3 at every position.
  static Geometry Plain(Random& random, std::int64_t extent) {
    Geometry geometry(random, /*padding_only=*/false);
    geometry.batch = random.Pick({1, 1, 5});
    geometry.input = {random.Between(extent, 23), random.Between(extent, 18)};
    geometry.extents = {extent, extent};
    geometry.pads = {random.Between(0, 2), random.Between(0, 1)};
    geometry.slides = {{extent, 1, 1, geometry.pads[0]}, {extent, 1, 1, geometry.pads[1]}};
    geometry.output = {geometry.input[0] - random.Between(0, 2),
                       geometry.input[1] + geometry.pads[1] - extent + 1};
    return geometry;
  }

  Dims Shape(const Dims& spatial, std::int64_t channels) const {
    Dims shape = spatial;
    shape.insert(shape.begin(), batch);
    shape.push_back(channels);
    return shape;
  }

  struct Tap {
    std::int64_t pixel;
    std::int64_t number;
  };

  // For each output pixel, its taps on the input.
  std::vector<std::vector<Tap>> Windows() const {
    const std::vector<Dims> taps = Indices(extents);
    std::vector<std::vector<Tap>> windows;
    for (const Dims& position : Indices(Shape(output, 1))) {
      std::vector<Tap>& window = windows.emplace_back();
      for (std::int64_t number = 0; number < std::ssize(taps); ++number) {
        std::int64_t pixel = position[0];
        bool inside = true;
        for (std::size_t i = 0; i < slides.size(); ++i) {
          const std::int64_t at =
              position[i + 1] * slides[i].stride - pads[i] + taps[number][i] * slides[i].dilation;
          inside = inside && at >= 0 && at < input[i];
          pixel = pixel * input[i] + at;
        }
        if (inside) window.push_back({pixel, number});
      }
    }
    return windows;
  }

  std::int64_t batch;
  std::vector<ir::prim::Slide> slides;
  Dims input, extents, pads, output;
};

DType RandomDType(Random& random) {
  if (!random.OneIn(4)) return DType::kFloat32;
  return random.Pick(
      {DType::kFloat64, DType::kInt32, DType::kInt64, DType::kUint32, DType::kUint64});
}

void MaybeAddNan(BoundCase& bound, int input, Random& random) {
  const std::int64_t size = Volume(bound.inputs[input].shape);
  if (bound.inputs[input].dtype == DType::kFloat32 && size > 0 && random.OneIn(2)) {
    bound.SetFloat(input, random.Between(0, size - 1), NAN);
  }
}

std::vector<Number> Convolved(const BoundCase& bound, const Geometry& geometry,
                              std::int64_t groups) {
  const std::vector<Number> x = bound.Values(0);
  const std::vector<Number> weights = bound.Values(1);
  const std::int64_t channels = bound.inputs[0].shape.back() / groups;
  const std::int64_t filters = bound.inputs[1].shape.back();
  std::vector<Number> sums;
  for (const auto& window : geometry.Windows()) {
    for (std::int64_t filter = 0; filter < filters; ++filter) {
      const std::int64_t group = filter / (filters / groups);
      double sum = 0;
      for (const auto& tap : window) {
        for (std::int64_t c = 0; c < channels; ++c) {
          sum += x[(tap.pixel * groups + group) * channels + c].real() *
                 weights[(tap.number * channels + c) * filters + filter].real();
        }
      }
      sums.emplace_back(sum);
    }
  }
  return bound.Finished(sums);
}

std::vector<Number> Pooled(const BoundCase& bound, const Geometry& geometry, Pooling::Kind kind) {
  const std::vector<Number> x = bound.Values(0);
  const DType dtype = bound.inputs[0].dtype;
  const std::int64_t channels = bound.inputs[0].shape.back();
  std::vector<Number> results;
  for (const auto& window : geometry.Windows()) {
    for (std::int64_t c = 0; c < channels; ++c) {
      double sum = 0;
      double largest = -HUGE_VAL;
      for (const auto& tap : window) {
        sum += x[tap.pixel * channels + c].real();
        largest = std::max(largest, x[tap.pixel * channels + c].real());
      }
      double mean = sum / static_cast<double>(window.size());
      if (dtype == DType::kFloat32) mean = static_cast<float>(mean);
      if (kIntegers.contains(dtype)) mean = std::trunc(mean);
      results.emplace_back(kind == Pooling::kMean || std::isnan(sum) ? mean : largest);
    }
  }
  return results;
}

TEST_CASE("Convolution equals a plain reference") {
  ThreadPool pool(GENERATE(1, 3));
  const auto choice = GENERATE(Choice::kHighway, Choice::kOnednn);
  DenseKernels kernels(pool, choice);
  for (int seed = 0; seed < 500; ++seed) {
    Random random(seed);
    const DType dtype = RandomDType(random);
    const Geometry geometry(random, /*padding_only=*/true);
    const bool depthwise = random.OneIn(3);
    const std::int64_t groups = depthwise ? random.Between(1, 70) : random.Pick({1, 1, 1, 2, 3});
    const std::int64_t channels =
        depthwise ? 1 : random.Between(groups == 1 ? 0 : 1, random.Pick({3, 20, 70}));
    const std::int64_t filters =
        groups * (depthwise ? random.Pick({1, 1, 2}) : random.Between(1, random.Pick({8, 70})));

    BoundCase bound(dtype, random);
    const Dims x_shape = geometry.Shape(geometry.input, groups * channels);
    Dims weights_shape = geometry.extents;
    weights_shape.insert(weights_shape.end(), {channels, filters});
    bound.AddInput(x_shape, DenseStrides(x_shape));
    bound.AddInput(weights_shape, DenseStrides(weights_shape), random.OneIn(2));
    const ir::prim::Convolution convolution{geometry.slides, bound.RandomEpilogue()};
    bound.SetOutput(geometry.Shape(geometry.output, filters), convolution.epilogue);
    MaybeAddNan(bound, random.OneIn(2) && bound.inputs.size() > 2 ? 2 : 0, random);

    CAPTURE(pool.threads(), choice, seed, dtype, x_shape, weights_shape, geometry.output,
            geometry.pads);
    REQUIRE(FirstDifference(bound.Run(*bound.Bind(kernels, convolution)),
                            Convolved(bound, geometry, groups)) == -1);
  }
}

// The gradient of the filters, from the case's two inputs.
std::vector<Number> FilterSlopes(const BoundCase& bound, const Geometry& geometry,
                                 std::int64_t groups) {
  const std::vector<Number> x = bound.Values(0);
  const std::vector<Number> slopes = bound.Values(1);
  const std::int64_t channels = bound.inputs[0].shape.back() / groups;
  const std::int64_t filters = bound.inputs[1].shape.back();
  std::vector<Number> sums(Volume(geometry.extents) * channels * filters);
  auto slope = slopes.begin();
  for (const auto& window : geometry.Windows()) {
    for (std::int64_t filter = 0; filter < filters; ++filter, ++slope) {
      const std::int64_t group = filter / (filters / groups);
      for (const auto& tap : window) {
        for (std::int64_t c = 0; c < channels; ++c) {
          sums[(tap.number * channels + c) * filters + filter] +=
              x[(tap.pixel * groups + group) * channels + c].real() * slope->real();
        }
      }
    }
  }
  return sums;
}

void AddImages(BoundCase& bound, const Dims& shape) { bound.AddInput(shape, DenseStrides(shape)); }

TEST_CASE("The gradient of filters equals a plain reference") {
  ThreadPool pool(GENERATE(1, 3));
  DenseKernels kernels(pool, Choice::kHighway);
  for (int seed = 0; seed < 200; ++seed) {
    Random random(seed);
    const Geometry geometry(random, /*padding_only=*/true);
    const bool is_depthwise = random.OneIn(3);
    const std::int64_t groups = is_depthwise ? random.Between(2, 50) : random.Pick({1, 1, 3});
    const std::int64_t channels = is_depthwise ? 1 : random.Between(1, random.Pick({3, 20}));
    const std::int64_t filters =
        is_depthwise ? groups : groups * random.Between(1, random.Pick({8, 70}));
    BoundCase bound(random.OneIn(4) ? DType::kFloat64 : DType::kFloat32, random);
    AddImages(bound, geometry.Shape(geometry.input, groups * channels));
    AddImages(bound, geometry.Shape(geometry.output, filters));
    Dims shape = geometry.extents;
    shape.insert(shape.end(), {channels, filters});
    bound.SetOutput(shape);
    CAPTURE(pool.threads(), seed, geometry.input, shape, geometry.output, geometry.pads);
    REQUIRE(
        FirstDifference(bound.Run(*bound.Bind(kernels, ir::prim::FilterGradient{geometry.slides})),
                        FilterSlopes(bound, geometry, groups)) == -1);
  }
}

TEST_CASE("Winograd's method comes close to a plain reference") {
  ThreadPool pool(GENERATE(1, 3));
  const auto choice = GENERATE(Choice::kWinograd2, Choice::kWinograd4);
  // Both the best instruction set and, with three threads, the one below AVX-512.
  const absl::Cleanup restore = [] { hwy::DisableTargets(0); };
  hwy::DisableTargets(pool.threads() == 1 ? 0 : HWY_AVX2 - 1);
  DenseKernels kernels(pool, choice);
  for (int seed = 0; seed < 40; ++seed) {
    Random random(seed);
    const std::int64_t extent = choice == Choice::kWinograd2 && seed % 2 == 0 ? 5 : 3;
    // The sums are whole numbers in the hundreds, and the smallest transforms only halve them.
    const double tolerance = choice == Choice::kWinograd2 && extent == 3 ? 0 : 0.01;
    const Geometry geometry = Geometry::Plain(random, extent);
    const Dims weights = {extent, extent, random.Between(1, random.Pick({8, 40, 100})),
                          random.Between(1, random.Pick({8, 70}))};
    CAPTURE(pool.threads(), choice, seed, geometry.input, weights, geometry.output, geometry.pads);

    BoundCase forward(DType::kFloat32, random);
    AddImages(forward, geometry.Shape(geometry.input, weights[2]));
    BoundCase backward = forward;
    forward.AddInput(weights, DenseStrides(weights), random.OneIn(2));
    const ir::prim::Convolution convolution{geometry.slides, forward.RandomEpilogue()};
    forward.SetOutput(geometry.Shape(geometry.output, weights[3]), convolution.epilogue);
    REQUIRE(FirstDifference(forward.Run(*forward.Bind(kernels, convolution)),
                            Convolved(forward, geometry, 1), tolerance) == -1);

    AddImages(backward, geometry.Shape(geometry.output, weights[3]));
    backward.SetOutput(weights);
    const auto kernel = backward.Bind(kernels, ir::prim::FilterGradient{geometry.slides});
    REQUIRE(FirstDifference(backward.Run(*kernel), FilterSlopes(backward, geometry, 1),
                            tolerance) == -1);
  }
}

TEST_CASE("The gradient of a pooling equals a plain reference") {
  ThreadPool pool(GENERATE(1, 3));
  DenseKernels kernels(pool);
  for (int seed = 0; seed < 200; ++seed) {
    Random random(seed);
    const Geometry geometry(random, /*padding_only=*/false);
    const ir::prim::PoolingGradient gradient{random.Pick({Pooling::kMax, Pooling::kMean}),
                                             geometry.slides};
    const std::int64_t channels = random.Between(1, random.Pick({4, 40}));
    BoundCase bound(random.OneIn(4) ? DType::kFloat64 : DType::kFloat32, random);
    const Dims shape = geometry.Shape(geometry.input, channels);
    AddImages(bound, geometry.Shape(geometry.output, channels));
    AddImages(bound, shape);
    bound.SetOutput(shape);
    MaybeAddNan(bound, 1, random);

    const std::vector<Number> slopes = bound.Values(0);
    const std::vector<Number> x = bound.Values(1);
    std::vector<Number> expected(Volume(shape));
    auto slope = slopes.begin();
    for (const auto& window : geometry.Windows()) {
      for (std::int64_t c = 0; c < channels; ++c, ++slope) {
        const auto rank = [&](const Geometry::Tap& tap) {
          const double value = x[tap.pixel * channels + c].real();
          return std::isnan(value) ? HUGE_VAL : value;
        };
        if (gradient.kind == Pooling::kMax) {
          expected[std::ranges::max_element(window, {}, rank)->pixel * channels + c] += *slope;
          continue;
        }
        for (const auto& tap : window) {
          expected[tap.pixel * channels + c] += *slope / static_cast<double>(window.size());
        }
      }
    }
    CAPTURE(pool.threads(), seed, shape, geometry.extents, geometry.output, geometry.pads);
    REQUIRE(FirstDifference(bound.Run(*bound.Bind(kernels, gradient)), expected, 1e-5) == -1);
  }
}

TEST_CASE("Pooling equals a plain reference") {
  ThreadPool pool(GENERATE(1, 3));
  DenseKernels kernels(pool);
  for (int seed = 0; seed < 400; ++seed) {
    Random random(seed);
    const DType dtype = RandomDType(random);
    const Geometry geometry(random, /*padding_only=*/false);
    const Pooling pooling{random.Pick({Pooling::kMax, Pooling::kMean}), geometry.slides};
    const std::int64_t channels = random.Between(1, random.Pick({4, 20, 110}));

    BoundCase bound(dtype, random);
    const Dims shape = geometry.Shape(geometry.input, channels);
    bound.AddInput(shape, DenseStrides(shape));
    bound.SetOutput(geometry.Shape(geometry.output, channels));
    MaybeAddNan(bound, 0, random);

    CAPTURE(pool.threads(), seed, dtype, shape, geometry.extents, geometry.output, geometry.pads);
    REQUIRE(FirstDifference(bound.Run(*bound.Bind(kernels, pooling)),
                            Pooled(bound, geometry, pooling.kind)) == -1);
  }
}

}  // namespace
}  // namespace sluice::cpu::testing
