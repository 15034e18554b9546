#include "sluice/ops/pooling.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/ops/arguments.h"
#include "sluice/ops/primitives/arithmetic.h"
#include "sluice/ops/primitives/contractions.h"
#include "sluice/ops/primitives/layout.h"
#include "sluice/ops/primitives/window_gradients.h"
#include "sluice/ops/registration.h"
#include "sluice/ops/shapes.h"
#include "sluice/ops/windows.h"

namespace sluice::ir {
namespace {

using internal::InvalidArgument;
using Integers = std::vector<std::int64_t>;

using internal::AddWithSameWindows;
using prim::Pooling;

// How a tensor of one shape is pooled. MaxPool may take the largest of each run of channels, and
// the runs then count as the one spatial axis of images with a single channel.
class Pooler {
 public:
  Pooler(const Expansion& op, Pooling::Kind kind, const Value& x) : op_(op), kind_(kind) {
    const Sizes shape = input_ = output_ = ToChannelsLast(op, x).shape();
    const Integers window = ChannelsLastAttr(op, "ksize");
    if (kind == Pooling::kMax && x.rank() == 4) run_ = window.back();
    if (run_ == 1) {
      PlaceInSpace(x);
      return;
    }
    if (window != Integers{1, 1, 1, run_} || ChannelsLastAttr(op, "strides") != window ||
        ExplicitPadding(op) != Integers(4)) {
      throw InvalidArgument("pooling across channels needs a window of 1 along the other axes, ",
                            "strides equal to the window, and no padding");
    }
    op.builder().Require(Equal(FloorMod(shape.back(), run_), 0),
                         "a window of {} does not divide the channels of shape {}",
                         {Size(run_), x.shape()});
    output_.back() = FloorDiv(shape.back(), run_);
    windows_ = {{{.extent = run_}}, {1}};
  }

  Value Forward(const Value& x) const {
    return Restored(run_ == 1 ? Pool(kind_, Images(x), windows_.slides, windows_.positions)
                              : Reduce(ScalarOp::kMax, Images(x), {1}),
                    output_);
  }

  Value Backward(const Value& x, const Value& gradient) const {
    const Value result = BroadcastTo(op_.builder().Scalar(gradient.dtype(), 0), output_);
    const Value slopes = Images(GradientFor(ToDataFormat(op_, result), gradient), 1);
    return Restored(PoolGradient(kind_, Images(x), slopes, windows_.slides), input_);
  }

  Value Pick(const Value& x, const Value& values) const {
    return Restored(
        AtLargest(Images(x), Images(GradientFor(x, values)), windows_.slides, windows_.positions),
        output_);
  }

 private:
  void PlaceInSpace(const Value& x) {
    const Integers extents = SpatialAttr(op_, "ksize");
    const Integers pads = ExplicitPadding(op_);
    for (std::size_t i = 0; i < pads.size(); ++i) {
      if (pads[i] < extents[i / 2]) continue;
      throw InvalidArgument("a padding of ", pads[i], " would leave a window of ", extents[i / 2],
                            " with nothing in it");
    }
    windows_ = PlaceWindows(op_, x, {extents.begin(), extents.end()}, Integers(extents.size(), 1));
    std::ranges::copy(windows_.positions, output_.begin() + 1);
  }

  Value Images(const Value& x) const { return Images(x, run_); }
  Value Images(const Value& x, std::int64_t run) const {
    const Value images = ToChannelsLast(op_, x);
    return run_ == 1 ? images : Reshape(images, {Product(output_), run, 1});
  }

  Value Restored(const Value& images, const Sizes& shape) const {
    return ToDataFormat(op_, Reshape(images, shape));
  }

  const Expansion& op_;
  Pooling::Kind kind_;
  std::int64_t run_ = 1;
  Windows windows_;
  // With the channels last.
  Sizes input_, output_;
};

template <Pooling::Kind kKind>
Values ExpandPool(Expansion& op) {
  return {Pooler(op, kKind, op.input(0)).Forward(op.input(0))};
}

Values ExpandMaxPoolGrad(Expansion& op) {
  return {Pooler(op, Pooling::kMax, op.input(0)).Backward(op.input(0), op.input(2))};
}

Values ExpandMaxPoolGradGrad(Expansion& op) {
  return {Pooler(op, Pooling::kMax, op.input(0)).Pick(op.input(0), op.input(2))};
}

Values ExpandAvgPoolGrad(Expansion& op) {
  const Value x = Template(op.input(0), op.input(1).rank(), op.input(1).dtype());
  return {Pooler(op, Pooling::kMean, x).Backward(x, op.input(1))};
}

// Its images have `rank`, and its other inputs are vectors.
OpDef PoolingOp(const char* name, int rank, std::vector<ArgDef> inputs, DTypeSet dtypes,
                Values (*expand)(Expansion&), std::function<void(Backprop&)> gradient) {
  for (ArgDef& input : inputs) input.rank = input.dtype_attr.empty() ? 1 : rank;
  return {.name = name,
          .inputs = std::move(inputs),
          .outputs = {"output: T"},
          .attrs = {{"T", dtypes, DType::kFloat32},
                    {"data_format", std::string(rank == 4 ? "NHWC" : "NDHWC")}},
          .expand = expand,
          .gradient = std::move(gradient)};
}

// The ops that take the largest, that spread a gradient to it, and that pick a value at its place.
// The last two are linear in their third input, and each is the other's gradient.
std::vector<OpDef> MaxOps(const char* pool, const char* spread, const char* pick, int rank,
                          DTypeSet dtypes, const std::vector<ArgDef>& settings = {}) {
  const auto with_settings = [&](std::vector<ArgDef> inputs) {
    inputs.insert(inputs.end(), settings.begin(), settings.end());
    return inputs;
  };
  // The rule for input `linear`, after which come the settings.
  const auto rule = [](const char* name, int linear) {
    return [=](Backprop& op) {
      if (!op.wants(linear)) return;
      std::vector<Operand> operands = {op.input(0), linear == 0 ? op.output() : op.input(1),
                                       op.gradient()};
      for (int i = linear + 1; i < op.input_count(); ++i) operands.emplace_back(op.input(i));
      op.Give(linear, AddWithSameWindows(op, name, operands));
    };
  };
  const auto three = with_settings({"orig_input: T", "orig_output: T", "grad: T"});
  std::vector ops = {PoolingOp(pool, rank, with_settings({"input: T"}), dtypes,
                               ExpandPool<Pooling::kMax>, rule(spread, 0)),
                     PoolingOp(spread, rank, three, kFloats, ExpandMaxPoolGrad, rule(pick, 2)),
                     PoolingOp(pick, rank, three, kFloats, ExpandMaxPoolGradGrad, rule(spread, 2))};
  if (rank == 4 && settings.empty()) {
    for (OpDef& op : ops) op.attrs.emplace_back("explicit_paddings", Integers());
  }
  if (rank == 5) {
    // TensorFlow's signature gives these a dtype attribute of their own.
    ops[1].inputs[0].dtype_attr = ops[1].inputs[1].dtype_attr = "TInput";
    ops[1].attrs.emplace_back("TInput", kFloats, DType::kFloat32);
  }
  return ops;
}

std::vector<OpDef> MeanOps(const char* pool, const char* spread, int rank) {
  return {
      PoolingOp(pool, rank, {"value: T"}, kFloats, ExpandPool<Pooling::kMean>,
                [=](Backprop& op) {
                  op.Give(0, AddWithSameWindows(op, spread, {ShapeOf(op.input(0)), op.gradient()}));
                }),
      PoolingOp(spread, rank, {"orig_input_shape: int32", "grad: T"}, kFloats, ExpandAvgPoolGrad,
                [=](Backprop& op) { op.Give(1, AddWithSameWindows(op, pool, {op.gradient()})); })};
}

const internal::Registration kMax(MaxOps("MaxPool", "MaxPoolGrad", "MaxPoolGradGrad", 4, kReals));
const internal::Registration kMaxV2(MaxOps("MaxPoolV2", "MaxPoolGradV2", "MaxPoolGradGradV2", 4,
                                           kReals, {"ksize: int32", "strides: int32"}));
const internal::Registration kMax3D(MaxOps("MaxPool3D", "MaxPool3DGrad", "MaxPool3DGradGrad", 5,
                                           kFloats));
const internal::Registration kMean(MeanOps("AvgPool", "AvgPoolGrad", 4));
const internal::Registration kMean3D(MeanOps("AvgPool3D", "AvgPool3DGrad", 5));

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
