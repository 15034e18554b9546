#include "sluice/ops/pooling.h"

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/ops/arguments.h"
#include "sluice/ops/primitives/arithmetic.h"
#include "sluice/ops/primitives/contractions.h"
#include "sluice/ops/primitives/layout.h"
#include "sluice/ops/registration.h"
#include "sluice/ops/windows.h"

namespace sluice::ir {
namespace {

using internal::InvalidArgument;
using Integers = std::vector<std::int64_t>;

Values PoolSpace(const Expansion& op, prim::Pooling::Kind kind) {
  const Integers extents = SpatialAttr(op, "ksize");
  const Integers pads = ExplicitPadding(op);
  for (std::size_t i = 0; i < pads.size(); ++i) {
    if (pads[i] < extents[i / 2]) continue;
    throw InvalidArgument("a padding of ", pads[i], " would leave a window of ", extents[i / 2],
                          " with nothing in it");
  }
  const Windows windows =
      PlaceWindows(op, {extents.begin(), extents.end()}, Integers(extents.size(), 1));
  const Value& x = op.input(0);
  const int channels = ChannelAxis(op, x.rank());
  const int last = x.rank() - 1;
  const Value pooled = Pool(kind, MoveAxis(x, channels, last), windows.slides, windows.positions);
  return {MoveAxis(pooled, last, channels)};
}

// MaxPool may instead take the largest of each run of channels.
Values ExpandMaxPool(Expansion& op) {
  const Integers window = ChannelsLastAttr(op, "ksize");
  const std::int64_t run = window.back();
  if (run == 1) return PoolSpace(op, prim::Pooling::kMax);
  if (window != Integers{1, 1, 1, run} || ChannelsLastAttr(op, "strides") != window ||
      ExplicitPadding(op) != Integers(4)) {
    throw InvalidArgument("pooling across channels needs a window of 1 along the other axes, ",
                          "strides equal to the window, and no padding");
  }
  const Value& x = op.input(0);
  const int axis = ChannelAxis(op, x.rank());
  op.builder().Require(Equal(FloorMod(x.size(axis), run), 0),
                       "a window of {} does not divide the channels of shape {}",
                       {Size(run), x.shape()});
  Sizes runs = x.shape();
  runs[axis] = run;
  runs.insert(runs.begin() + axis, FloorDiv(x.size(axis), run));
  return {RemoveAxis(Reduce(ScalarOp::kMax, Reshape(x, runs), {axis + 1}), axis + 1)};
}

const internal::Registration kOps({
    {.name = "MaxPool",
     .inputs = {"input: T rank 4"},
     .outputs = {"output: T"},
     .attrs = {{"T", kReals},
               {"explicit_paddings", Integers()},
               {"data_format", std::string("NHWC")}},
     .expand = ExpandMaxPool},
    {.name = "MaxPool3D",
     .inputs = {"input: T rank 5"},
     .outputs = {"output: T"},
     .attrs = {{"T", kFloats}, {"data_format", std::string("NDHWC")}},
     .expand = [](Expansion& op) { return PoolSpace(op, prim::Pooling::kMax); }},
    {.name = "AvgPool",
     .inputs = {"value: T rank 4"},
     .outputs = {"output: T"},
     .attrs = {{"T", kFloats}, {"data_format", std::string("NHWC")}},
     .expand = [](Expansion& op) { return PoolSpace(op, prim::Pooling::kMean); }},
    {.name = "AvgPool3D",
     .inputs = {"input: T rank 5"},
     .outputs = {"output: T"},
     .attrs = {{"T", kFloats}, {"data_format", std::string("NDHWC")}},
     .expand = [](Expansion& op) { return PoolSpace(op, prim::Pooling::kMean); }},
});

}  // namespace
}  // namespace sluice::ir

namespace sluice {
namespace {

Output AddPooling(std::string_view op, int spatial_axes, const Operand& x,
                  const PoolOptions& options) {
  auto window = internal::PerAxisAttr(options.window, spatial_axes, options.format, "window");
  Attrs attrs = internal::WindowAttrs(options.strides.empty() ? options.window : options.strides,
                                      options.padding, spatial_axes, options.format);
  attrs.emplace_back("ksize", std::move(window));
  return AddOp(op, {x}, std::move(attrs), options.name).output();
}

}  // namespace

Output MaxPool(const Operand& x, const PoolOptions& options) {
  return AddPooling("MaxPool", 2, x, options);
}

Output MaxPool3D(const Operand& x, const PoolOptions& options) {
  return AddPooling("MaxPool3D", 3, x, options);
}

Output AvgPool(const Operand& x, const PoolOptions& options) {
  return AddPooling("AvgPool", 2, x, options);
}

Output AvgPool3D(const Operand& x, const PoolOptions& options) {
  return AddPooling("AvgPool3D", 3, x, options);
}

}  // namespace sluice
