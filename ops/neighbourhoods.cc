// The ops of images.h that look at the pixels, or the channels, around each one.

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/ops/arguments.h"
#include "sluice/ops/gradient_rules.h"
#include "sluice/ops/images.h"
#include "sluice/ops/margins.h"
#include "sluice/ops/primitives/arithmetic.h"
#include "sluice/ops/primitives/expansion.h"
#include "sluice/ops/primitives/layout.h"
#include "sluice/ops/registration.h"
#include "sluice/ops/segments.h"
#include "sluice/ops/windows.h"

namespace sluice::ir {
namespace {

using internal::InvalidArgument;
using internal::ShapeVector;

// The spatial entries of an attribute with one for each axis of the input. Ones if the op lacks it.
std::vector<std::int64_t> SpatialEntries(const Expansion& op, const char* name) {
  const int rank = op.input(0).rank();
  if (rank == 5 && std::string_view(name) == "rates") return {1, 1, 1};
  const auto& all = op.attr<std::vector<std::int64_t>>(name);
  if (std::ssize(all) != rank || all.front() != 1 || all.back() != 1 || std::ranges::min(all) < 1) {
    throw InvalidArgument(name, " must be ", rank, " positive numbers, with 1 first and last");
  }
  return {all.begin() + 1, all.end() - 1};
}

Values ExpandPatches(Expansion& op) {
  const Value& x = op.input(0);
  const std::vector<std::int64_t> extents = SpatialEntries(op, "ksizes");
  const std::vector<std::int64_t> strides = SpatialEntries(op, "strides");
  const std::vector<std::int64_t> rates = SpatialEntries(op, "rates");
  const auto& padding = op.attr<std::string>("padding");
  if (padding != "SAME" && padding != "VALID")
    throw InvalidArgument("the padding must be SAME or VALID, not '", padding, "'");
  std::vector<Margin> margins;
  Sizes shape = {x.size(0)};
  for (int i = 0; i < std::ssize(extents); ++i) {
    const Size size = x.size(i + 1);
    const Size reach = (Size(extents[i] - 1) * rates[i]) + 1;
    const Size count = CeilDiv(padding == "SAME" ? size : size - reach + 1, strides[i]);
    op.builder().Require(LessEqual(0, count), "a window of {} does not fit in shape {}",
                         {reach, x.shape()});
    const Size extra = padding == "SAME" ? Max(((count - 1) * strides[i]) + reach - size, 0) : 0;
    margins.push_back({.before = FloorDiv(extra, 2), .after = extra - FloorDiv(extra, 2)});
    shape.push_back(Max(count, 0));
  }
  // The windows are a view with two axes for each spatial one: between windows, and within one.
  Value windows = Padded(x, 1, margins, ZerosOf(x));
  View& view = windows.view;
  for (int i = 0; i < std::ssize(extents); ++i) {
    const Size stride = view.strides[i + 1];
    view.shape[i + 1] = shape[i + 1];
    view.strides[i + 1] = stride * strides[i];
    view.shape.insert(view.shape.end() - 1, extents[i]);
    view.strides.insert(view.strides.end() - 1, stride * rates[i]);
  }
  return {Reshape(windows,
                  Joined(shape, {Product(SizesBetween(windows, x.rank() - 1, windows.rank()))}))};
}

// The patches of an image of its pixels' numbers tell where each element came from, or 0 for
// padding.
void PatchesGradient(Backprop& op) {
  const Output shape = ShapeVector(op.input(0));
  const Output spatial = shape[Slice{1, -1}];
  const Output pixels = ReduceProd(spatial);
  const Output numbers =
      Reshape(Range(1, pixels + 1), Concat({std::vector{1}, spatial, std::vector{1}}, 0));
  Attrs attrs;
  for (const char* name : {"ksizes", "strides", "rates", "padding"}) {
    if (const Attr* attr = op.operation().node().FindAttr(name)) attrs.emplace_back(name, *attr);
  }
  const Output sources = Reshape(AddOp(op.operation().op(), {numbers}, attrs).output(), {-1}) - 1;
  const Output parts = Reshape(op.gradient(), Stack({shape[0], NumElements(sources), shape[-1]}));
  const Output sums = UnsortedSegmentSum(Transpose(parts, {1, 0, 2}), sources, pixels);
  op.Give(0, Reshape(Transpose(sums, {1, 0, 2}), shape));
}

// For each channel, the sum of those within the radius. A few terms fuse with what follows them,
// and more are one reduction over overlapping windows.
Value NearbySums(const Expansion& op, const Value& x) {
  constexpr std::int64_t kShortRadius = 32;
  const std::int64_t radius = op.attr<std::int64_t>("depth_radius");
  if (radius < 0) throw InvalidArgument("the radius must not be negative");
  const Size reach = radius > kShortRadius ? Min(radius, x.size(3)) : Size(radius);
  const Value padded = Padded(x, 3, {{reach, reach}}, ZerosOf(x));
  Value sums = Narrow(padded, 3, 0, x.size(3));
  if (radius > kShortRadius) {
    Value windows = sums;
    windows.view.shape.push_back((2 * reach) + 1);
    windows.view.strides.push_back(padded.view.strides.back());
    return RemoveAxis(Reduce(ScalarOp::kAdd, windows, {4}), 4);
  }
  for (std::int64_t i = 1; i <= 2 * radius; ++i) sums = sums + Narrow(padded, 3, i, x.size(3));
  return sums;
}

Value Response(const Expansion& op, const Value& x) {
  return op.attr<float>("bias") + (op.attr<float>("alpha") * NearbySums(op, x * x));
}

// x / response^beta. The usual powers are roots, which cost far less.
Value Damped(const Expansion& op, const Value& x, const Value& response) {
  const float beta = op.attr<float>("beta");
  if (beta == 0.5F) return x * Rsqrt(response);
  if (beta == 0.75F) return x / (Sqrt(response) * Sqrt(Sqrt(response)));
  return x * Exp(-beta * Log(response));
}

Values ExpandLocalResponse(Expansion& op) {
  const Value x = Widen(op.input(0));
  return {Cast(Damped(op, x, Response(op, x)), op.input(0).dtype())};
}

Values ExpandLocalResponseGrad(Expansion& op) {
  const Values in = WithSameShape(op.inputs(), "the inputs");
  const Value g = Widen(in[0]);
  const Value x = Widen(in[1]);
  const Value response = Response(op, x);
  const Value indirect = 2 * op.attr<float>("alpha") * op.attr<float>("beta") * x *
                         NearbySums(op, g * Widen(in[2]) / response);
  return {Cast(Damped(op, g, response) - indirect, in[0].dtype())};
}

const std::vector<AttrDef> kResponseAttrs = {{"T", kFloats, DType::kFloat32},
                                             {"depth_radius", 5},
                                             {"bias", 1.F},
                                             {"alpha", 1.F},
                                             {"beta", 0.5F}};

void LocalResponseGradient(Backprop& op) {
  Attrs attrs;
  for (const AttrDef& attr : kResponseAttrs)
    attrs.emplace_back(attr.name, *op.operation().node().FindAttr(attr.name));
  op.Give(0, AddOp("LRNGrad", {op.gradient(), op.input(0), op.output()}, attrs).output());
}

const internal::Registration kOps({
    {.name = "ExtractImagePatches",
     .inputs = {"images: T rank 4"},
     .outputs = {"patches: T"},
     .attrs = {{"T", kNumbers | DType::kBool}},
     .expand = ExpandPatches,
     .gradient = PatchesGradient},
    {.name = "ExtractVolumePatches",
     .inputs = {"input: T rank 5"},
     .outputs = {"patches: T"},
     .attrs = {{"T", kReals}},
     .expand = ExpandPatches,
     .gradient = PatchesGradient},
    {.name = "LRN",
     .inputs = {"input: T rank 4"},
     .outputs = {"output: T"},
     .attrs = kResponseAttrs,
     .expand = ExpandLocalResponse,
     .gradient = LocalResponseGradient},
    {.name = "LRNGrad",
     .inputs = {"input_grads: T rank 4", "input_image: T rank 4", "output_image: T rank 4"},
     .outputs = {"output: T"},
     .attrs = kResponseAttrs,
     .expand = ExpandLocalResponseGrad,
     .no_gradient = "TensorFlow has no op for the second derivatives of LRN"},
});

}  // namespace
}  // namespace sluice::ir

namespace sluice {

Output ExtractPatches(const Operand& images, const PatchOptions& options) {
  const auto per_axis = [](const std::vector<std::int64_t>& spatial, std::string_view what) {
    return internal::PerAxisAttr(spatial, 2, DataFormat::kChannelsLast, what);
  };
  const Attrs attrs = {
      {"ksizes", per_axis(options.window, "window")},
      {"strides", per_axis(options.strides.empty() ? options.window : options.strides, "strides")},
      {"rates", per_axis(options.dilations, "dilations")},
      {"padding", std::string(options.padding == Padding::kSame ? "SAME" : "VALID")}};
  return AddOp("ExtractImagePatches", {images}, attrs, options.name).output();
}

Output LocalResponseNorm(const Operand& images, const LocalResponseOptions& options) {
  const Attrs attrs = {{"depth_radius", options.radius},
                       {"bias", options.bias},
                       {"alpha", options.alpha},
                       {"beta", options.beta}};
  return AddOp("LRN", {images}, attrs, options.name).output();
}

}  // namespace sluice
