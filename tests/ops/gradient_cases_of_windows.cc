// The cases of convolution and pooling.
#include <string>
#include <vector>

#include "sluice/tests/ops/gradient_cases.h"

namespace sluice::testing {
namespace {

using Ints = std::vector<int>;

const Varying kImages{{2, 4, 5, 2}};
const Varying kVolumes{{1, 3, 4, 3, 2}};
const ConvOptions kStrided{.strides = {2}, .padding = Padding::kSame};
const PoolOptions kOverlapping{.window = {3}, .strides = {2}, .padding = Padding::kSame};

// clang-format off
const GradientCases kWindows({
    {[](Xs x) { return Conv2D(x[0], x[1], kStrided); }, {kImages, {{3, 2, 2, 3}}}},
    {[](Xs x) { return Conv3D(x[0], x[1], kStrided); }, {kVolumes, {{2, 2, 1, 2, 3}}}},
    {[](Xs x) { return DepthwiseConv2D(x[0], x[1], kStrided); }, {kImages, {{3, 2, 2, 2}}}},
    {[](Xs x) { return MaxPool(x[0], kOverlapping); }, {kImages}},
    {[](Xs x) { return MaxPool3D(x[0], kOverlapping); }, {kVolumes}},
    {[](Xs x) { return AvgPool(x[0], kOverlapping); }, {kImages}},
    {[](Xs x) { return AvgPool3D(x[0], kOverlapping); }, {kVolumes}},
    {Op("MaxPoolV2", {Ints{1, 2, 2, 1}, Ints{1, 1, 2, 1}}, {{"padding", std::string("VALID")}}), {kImages}},
});
// clang-format on

}  // namespace
}  // namespace sluice::testing
