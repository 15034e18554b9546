#include "sluice/ops/convolution.h"

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sluice/ops/arguments.h"
#include "sluice/ops/primitives/contractions.h"
#include "sluice/ops/primitives/layout.h"
#include "sluice/ops/registration.h"
#include "sluice/ops/windows.h"

namespace sluice::ir {
namespace {

// Input 0 with its channels last.
Value Images(const Expansion& op) {
  const Value& x = op.input(0);
  return MoveAxis(x, ChannelAxis(op, x.rank()), x.rank() - 1);
}

Values Correlate(const Expansion& op, const Value& images, const Value& filters) {
  for (const Size size : filters.shape()) {
    op.builder().Require(Less(0, size), "the filters must not be empty, but have shape {}",
                         {op.input(1).shape()});
  }
  const int last = images.rank() - 1;
  const Windows windows =
      PlaceWindows(op, SizesBetween(filters, 0, last - 1), SpatialAttr(op, "dilations"));
  const Value result = Convolve(images, filters, windows.slides, windows.positions);
  return {MoveAxis(result, last, ChannelAxis(op, images.rank()))};
}

Values ExpandConvolution(Expansion& op) {
  const Value images = Images(op);
  const Value& filters = op.input(1);
  const Size channels = images.size(-1);
  const Size groups = FloorDiv(channels, filters.size(-2));
  op.builder().Require(And(Less(0, groups), Equal(groups * filters.size(-2), channels)),
                       "the input, of shape {}, has {} channels, but filters of shape {} need {} "
                       "or a multiple of that",
                       {op.input(0).shape(), channels, filters.shape(), filters.size(-2)});
  op.builder().Require(Equal(FloorMod(filters.size(-1), groups), 0),
                       "the outputs of filters of shape {} cannot be shared among {} groups",
                       {filters.shape(), groups});
  return Correlate(op, images, filters);
}

// A convolution with a group for each channel.
Values ExpandDepthwise(Expansion& op) {
  const Value images = Images(op);
  const Value& filters = op.input(1);
  const Size channels = op.builder().RequireEqual(
      images.size(3), filters.size(2),
      "the input, of shape {}, has {} channels, but filters of shape {} need {}",
      {op.input(0).shape(), images.size(3), filters.shape(), filters.size(2)});
  const Sizes grouped = {filters.size(0), filters.size(1), 1, channels * filters.size(3)};
  return Correlate(op, WithSize(images, 3, channels), Reshape(filters, grouped));
}

OpDef ImageConvolution(std::string name, DTypeSet dtypes, Values (*expand)(Expansion&)) {
  return {.name = std::move(name),
          .inputs = {"input: T rank 4", "filter: T rank 4"},
          .outputs = {"output: T"},
          .attrs = {{"T", dtypes},
                    {"explicit_paddings", std::vector<std::int64_t>()},
                    {"data_format", std::string("NHWC")},
                    {"dilations", std::vector<std::int64_t>(4, 1)}},
          .expand = expand};
}

const internal::Registration kOps({
    ImageConvolution("Conv2D", kFloats | DType::kInt32, ExpandConvolution),
    ImageConvolution("DepthwiseConv2dNative", kFloats, ExpandDepthwise),
    {.name = "Conv3D",
     .inputs = {"input: T rank 5", "filter: T rank 5"},
     .outputs = {"output: T"},
     .attrs = {{"T", kFloats},
               {"data_format", std::string("NDHWC")},
               {"dilations", std::vector<std::int64_t>(5, 1)}},
     .expand = ExpandConvolution},
});

}  // namespace
}  // namespace sluice::ir

namespace sluice {
namespace {

Output AddConvolution(std::string_view op, int spatial_axes, const Operand& x,
                      const Operand& filters, const ConvOptions& options) {
  Attrs attrs =
      internal::WindowAttrs(options.strides, options.padding, spatial_axes, options.format);
  attrs.emplace_back("dilations", internal::PerAxisAttr(options.dilations, spatial_axes,
                                                        options.format, "dilations"));
  return AddOp(op, {x, filters}, std::move(attrs), options.name).output();
}

}  // namespace

Output Conv2D(const Operand& x, const Operand& filters, const ConvOptions& options) {
  return AddConvolution("Conv2D", 2, x, filters, options);
}

Output Conv3D(const Operand& x, const Operand& filters, const ConvOptions& options) {
  return AddConvolution("Conv3D", 3, x, filters, options);
}

Output DepthwiseConv2D(const Operand& x, const Operand& filters, const ConvOptions& options) {
  return AddConvolution("DepthwiseConv2dNative", 2, x, filters, options);
}

}  // namespace sluice
