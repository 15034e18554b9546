#include "sluice/ops/convolution.h"

#include <cstdint>
#include <numeric>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sluice/ops/arguments.h"
#include "sluice/ops/primitives/contractions.h"
#include "sluice/ops/primitives/layout.h"
#include "sluice/ops/primitives/window_gradients.h"
#include "sluice/ops/registration.h"
#include "sluice/ops/shapes.h"
#include "sluice/ops/windows.h"

namespace sluice::ir {
namespace {

using internal::AddWithSameWindows;

// A convolution's operands, checked, with the channels last and the filters in groups.
struct Operands {
  Value images;
  Value filters;
  Windows windows;
};

// The ops for one kind of convolution and for its two gradients.
struct Family {
  const char* forward;
  const char* for_input;
  const char* for_filters;
  int rank;
  DTypeSet dtypes;
  // Whether there is a group for each channel.
  bool is_depthwise = false;
};

Operands Arrange(const Expansion& op, const Family& family, const Value& x, const Value& filters) {
  Builder& builder = op.builder();
  Operands operands{ToChannelsLast(op, x), filters};
  const Size channels = operands.images.size(-1);
  if (family.is_depthwise) {
    const Size groups = builder.RequireEqual(
        channels, filters.size(2),
        "the input, of shape {}, has {} channels, but filters of shape {} need {}",
        {x.shape(), channels, filters.shape(), filters.size(2)});
    operands.images = WithSize(operands.images, 3, groups);
    operands.filters =
        Reshape(filters, {filters.size(0), filters.size(1), 1, filters.size(2) * filters.size(3)});
  } else {
    const Size groups = FloorDiv(channels, filters.size(-2));
    builder.Require(And(Less(0, groups), Equal(groups * filters.size(-2), channels)),
                    "the input, of shape {}, has {} channels, but filters of shape {} need {} "
                    "or a multiple of that",
                    {x.shape(), channels, filters.shape(), filters.size(-2)});
    builder.Require(Equal(FloorMod(filters.size(-1), groups), 0),
                    "the outputs of filters of shape {} cannot be shared among {} groups",
                    {filters.shape(), groups});
  }
  for (const Size size : filters.shape()) {
    builder.Require(Less(0, size), "the filters must not be empty, but have shape {}",
                    {filters.shape()});
  }
  operands.windows =
      PlaceWindows(op, x, SizesBetween(filters, 0, x.rank() - 2), SpatialAttr(op, "dilations"));
  return operands;
}

// The gradient of the result, which is input 2, checked and with its channels last.
Value Slopes(const Expansion& op, const Operands& operands) {
  Sizes shape = operands.windows.positions;
  shape.insert(shape.begin(), operands.images.size(0));
  shape.push_back(operands.filters.size(-1));
  const Value result = BroadcastTo(op.builder().Scalar(op.input(2).dtype(), 0), shape);
  return ToChannelsLast(op, GradientFor(ToDataFormat(op, result), op.input(2)));
}

Values ExpandForward(const Expansion& op, const Family& family) {
  const auto [images, filters, windows] = Arrange(op, family, op.input(0), op.input(1));
  return {ToDataFormat(op, Convolve(images, filters, windows.slides, windows.positions))};
}

// Something of the input's shape. For images, the sizes may be only the height and the width.
Value InputTemplate(const Expansion& op, int rank) {
  const Value& sizes = op.input(0);
  const Value& gradient = op.input(2);
  if (rank != 4 || op.builder().Known(sizes.size(0)) != 2) {
    return Template(sizes, rank, gradient.dtype());
  }
  const Value plane = InsertAxis(Template(sizes, 2, gradient.dtype()), 2);
  return ToDataFormat(op, BroadcastTo(plane, {gradient.size(0), plane.size(0), plane.size(1),
                                              op.input(1).size(2)}));
}

// InputGradient emits a convolution for each phase of the strides that meets a tap.
void RequireFewPhases(Builder& builder, const std::vector<prim::Slide>& slides) {
  constexpr std::int64_t kMostPhases = 4096;
  Size phases = 1;
  for (const prim::Slide& slide : slides) {
    const std::int64_t period = slide.stride / std::gcd(slide.stride, slide.dilation);
    if (period > 1) phases = phases * Min(period, builder.Known(slide.extent));
  }
  builder.Require(LessEqual(phases, kMostPhases),
                  "one stride spans {} taps of the filters, but the limit is {}",
                  {phases, Size(kMostPhases)});
}

Values ExpandForInput(const Expansion& op, const Family& family) {
  const Value x = InputTemplate(op, family.rank);
  const Operands operands = Arrange(op, family, x, op.input(1));
  RequireFewPhases(op.builder(), operands.windows.slides);
  const Value slopes = InputGradient(operands.images.shape(), operands.filters,
                                     Slopes(op, operands), operands.windows.slides);
  return {ToDataFormat(op, slopes)};
}

Values ExpandForFilters(const Expansion& op, const Family& family) {
  const Value filters = Template(op.input(1), family.rank, op.input(0).dtype());
  const Operands operands = Arrange(op, family, op.input(0), filters);
  return {Reshape(FilterGradient(operands.images, operands.filters.shape(), Slopes(op, operands),
                                 operands.windows.slides),
                  filters.shape())};
}

// Convolution is bilinear, so the gradients of each of the three ops are the other two.
struct Rules {
  Output Forward(const Output& x, const Output& filters) const {
    return AddWithSameWindows(op, family.forward, {x, filters});
  }
  Output ForInput(const Output& filters, const Output& slopes) const {
    return AddWithSameWindows(op, family.for_input, {ShapeOf(op.input(0)), filters, slopes});
  }
  Output ForFilters(const Output& x, const Output& slopes) const {
    return AddWithSameWindows(op, family.for_filters, {x, ShapeOf(op.input(1)), slopes});
  }

  void OfForward() const {
    if (op.wants(0)) op.Give(0, ForInput(op.input(1), op.gradient()));
    if (op.wants(1)) op.Give(1, ForFilters(op.input(0), op.gradient()));
  }
  void OfForInput() const {
    if (op.wants(1)) op.Give(1, ForFilters(op.gradient(), op.input(2)));
    if (op.wants(2)) op.Give(2, Forward(op.gradient(), op.input(1)));
  }
  void OfForFilters() const {
    if (op.wants(0)) op.Give(0, ForInput(op.gradient(), op.input(2)));
    if (op.wants(2)) op.Give(2, Forward(op.input(0), op.gradient()));
  }

  Backprop& op;
  const Family& family;
};

std::vector<OpDef> OpsOf(const Family& family) {
  const bool is_flat = family.rank == 4;
  const auto images = [&](const char* text) {
    ArgDef arg(text);
    arg.rank = family.rank;
    return arg;
  };
  const auto define = [&](const char* name, std::vector<ArgDef> inputs, DTypeSet dtypes,
                          Values (*expand)(const Expansion&, const Family&),
                          void (Rules::*rule)() const) {
    OpDef def{.name = name,
              .inputs = std::move(inputs),
              .outputs = {"output: T"},
              .attrs = {{"T", dtypes},
                        {"data_format", std::string(is_flat ? "NHWC" : "NDHWC")},
                        {"dilations", std::vector<std::int64_t>(family.rank, 1)}},
              .expand = [=](Expansion& op) { return expand(op, family); },
              .gradient = [=](Backprop& op) { (Rules{op, family}.*rule)(); }};
    if (is_flat) def.attrs.emplace_back("explicit_paddings", std::vector<std::int64_t>());
    return def;
  };
  const ArgDef input = images("input: T");
  const ArgDef filter = images("filter: T");
  const ArgDef slopes = images("out_backprop: T");
  const ArgDef input_sizes = is_flat ? "input_sizes: int32 rank 1" : "input_sizes: Tshape rank 1";
  std::vector ops = {
      define(family.forward, {input, filter}, family.dtypes, ExpandForward, &Rules::OfForward),
      define(family.for_input, {input_sizes, filter, slopes}, family.dtypes, ExpandForInput,
             &Rules::OfForInput),
      define(family.for_filters, {input, "filter_sizes: int32 rank 1", slopes}, kFloats,
             ExpandForFilters, &Rules::OfForFilters)};
  if (!is_flat) ops[1].attrs.emplace_back("Tshape", kIndices, DType::kInt32);
  return ops;
}

const internal::Registration kImageOps(OpsOf({"Conv2D", "Conv2DBackpropInput",
                                              "Conv2DBackpropFilter", 4, kFloats | DType::kInt32}));
const internal::Registration kVolumeOps(OpsOf({"Conv3D", "Conv3DBackpropInputV2",
                                               "Conv3DBackpropFilterV2", 5, kFloats}));
const internal::Registration kDepthwiseOps(
    OpsOf({"DepthwiseConv2dNative", "DepthwiseConv2dNativeBackpropInput",
           "DepthwiseConv2dNativeBackpropFilter", 4, kFloats, /*is_depthwise=*/true}));

}  // namespace
}  // namespace sluice::ir

namespace sluice {
namespace {

Output AddConvolution(std::string_view op, int spatial_axes, const std::vector<Operand>& operands,
                      const ConvOptions& options) {
  Attrs attrs =
      internal::WindowAttrs(options.strides, options.padding, spatial_axes, options.format);
  attrs.emplace_back("dilations", internal::PerAxisAttr(options.dilations, spatial_axes,
                                                        options.format, "dilations"));
  return AddOp(op, operands, std::move(attrs), options.name).output();
}

}  // namespace

Padding Padding::Explicit(std::int64_t top, std::int64_t bottom, std::int64_t left,
                          std::int64_t right) {
  Padding padding;
  padding.amounts_ = {top, bottom, left, right};
  return padding;
}

Output Conv2D(const Operand& x, const Operand& filters, const ConvOptions& options) {
  return AddConvolution("Conv2D", 2, {x, filters}, options);
}

Output Conv3D(const Operand& x, const Operand& filters, const ConvOptions& options) {
  return AddConvolution("Conv3D", 3, {x, filters}, options);
}

Output DepthwiseConv2D(const Operand& x, const Operand& filters, const ConvOptions& options) {
  return AddConvolution("DepthwiseConv2dNative", 2, {x, filters}, options);
}

Output Conv2DTranspose(const Operand& x, const Operand& filters, const Operand& shape,
                       const ConvOptions& options) {
  return AddConvolution("Conv2DBackpropInput", 2, {shape, filters, x}, options);
}

Output Conv3DTranspose(const Operand& x, const Operand& filters, const Operand& shape,
                       const ConvOptions& options) {
  return AddConvolution("Conv3DBackpropInputV2", 3, {shape, filters, x}, options);
}

}  // namespace sluice
