// The cases of convolution and pooling.
#include <functional>
#include <string>
#include <vector>

#include "sluice/tests/ops/gradient_cases.h"

namespace sluice::testing {
namespace {

using Ints = std::vector<int>;

const Varying kImages{{2, 4, 5, 2}};
const Varying kVolumes{{1, 3, 4, 3, 2}};
// TensorFlow pools volumes only in single precision.
const Varying kSingleVolumes{kVolumes.shape, -2, 2, DType::kFloat32};
const ConvOptions kStrided{.strides = {2}, .padding = Padding::kSame};
const PoolOptions kOverlapping{.window = {3}, .strides = {2}, .padding = Padding::kSame};

// The gradient for its seed of the gradient of `pool`, which is a node of the op ...GradGrad.
std::function<Output(Xs)> TwiceBack(const std::function<Output(const Output&)>& pool) {
  return [pool](Xs x) {
    const Output pooled = pool(x[0]);
    const Output seed = ZerosLike(pooled);
    const Output back = Gradients(pooled, {x[0]}, {.seed = seed})[0].value_or(Output());
    return Gradients(back, {seed}, {.seed = x[1]})[0].value_or(Output());
  };
}

Output PoolByInputs(const Output& x) {
  return Op("MaxPoolV2", {Ints{1, 2, 2, 1}, Ints{1, 1, 2, 1}},
            {{"padding", std::string("VALID")}})({x});
}

// clang-format off
const GradientCases kWindows({
    {[](Xs x) { return Conv2D(x[0], x[1], kStrided); }, {kImages, {{3, 2, 2, 3}}}},
    {[](Xs x) { return Conv3D(x[0], x[1], kStrided); }, {kVolumes, {{2, 2, 1, 2, 3}}}},
    {[](Xs x) { return DepthwiseConv2D(x[0], x[1], kStrided); }, {kImages, {{3, 2, 2, 2}}}},
    {[](Xs x) { return MaxPool(x[0], kOverlapping); }, {kImages}},
    {[](Xs x) { return MaxPool3D(x[0], kOverlapping); }, {kSingleVolumes}},
    {[](Xs x) { return AvgPool(x[0], kOverlapping); }, {kImages}},
    {[](Xs x) { return AvgPool3D(x[0], kOverlapping); }, {kSingleVolumes}},
    {[](Xs x) { return PoolByInputs(x[0]); }, {kImages}},
    {TwiceBack([](const Output& x) { return MaxPool(x, kOverlapping); }), {kImages, kImages}, false},
    {TwiceBack([](const Output& x) { return MaxPool3D(x, kOverlapping); }), {kSingleVolumes, kSingleVolumes}, false},
    {TwiceBack(PoolByInputs), {kImages, kImages}, false},
});
// clang-format on

}  // namespace
}  // namespace sluice::testing
