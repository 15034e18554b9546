#include "sluice/ops/normalization.h"

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/ops/arguments.h"
#include "sluice/ops/primitives/arithmetic.h"
#include "sluice/ops/primitives/layout.h"
#include "sluice/ops/registration.h"

namespace sluice::ir {
namespace {

// The channels of a batch, which vectors are checked against and laid along.
class Channels {
 public:
  // Takes the number of channels from `vector` where that says more than the batch does.
  Channels(const Value& batch, int axis, const Value& vector, std::string_view what)
      : batch_(batch), axis_(axis) {
    batch_ = WithSize(batch, axis, Matched(vector, what));
  }

  const Value& batch() const { return batch_; }

  Value Checked(const Value& vector, std::string_view what) const {
    Matched(vector, what);
    return WithSize(vector, 0, batch_.size(axis_));
  }

  // The vector in a shape that broadcasts against the batch.
  Value Spread(const Value& vector) const {
    Sizes shape(batch_.rank() - axis_, 1);
    shape[0] = batch_.size(axis_);
    return Reshape(vector, shape);
  }

  // The number of elements in each channel.
  Size Population() const {
    Sizes others = batch_.shape();
    others[axis_] = 1;
    return Product(others);
  }

  // The mean of each channel of `x`, which has the batch's shape.
  Value Means(const Value& x) const {
    std::vector<int> others;
    for (int axis = 0; axis < x.rank(); ++axis) {
      if (axis != axis_) others.push_back(axis);
    }
    const Value sums = Reshape(Reduce(ScalarOp::kAdd, x, others), {x.size(axis_)});
    return sums / x.builder->FromSizes(x.dtype(), {}, {Population()});
  }

 private:
  Size Matched(const Value& vector, std::string_view what) const {
    return batch_.builder->RequireEqual(
        batch_.size(axis_), vector.size(0),
        internal::Message(what, " has shape {}, but needs one entry for each channel (axis ", axis_,
                          ") of the input, of shape {}"),
        {vector.shape(), batch_.shape()});
  }

  Value batch_;
  int axis_;
};

Values ExpandBiasAdd(Expansion& op) {
  const Value& x = op.input(0);
  RequireRankAtLeast(x, 2, "the input");
  // The formats have the names for rank 4, whatever the rank.
  const Channels channels(x, ChannelAxis(op, 4) == 1 ? 1 : x.rank() - 1, op.input(1), "the bias");
  return {channels.batch() + channels.Spread(op.input(1))};
}

struct Statistics {
  Value mean;
  Value variance;
};

Statistics GivenStatistics(const Expansion& op, const Channels& channels) {
  return {channels.Checked(op.input(3), "the mean"), channels.Checked(op.input(4), "the variance")};
}

// What a training step returns for later inference.
Statistics RunningStatistics(const Expansion& op, const Channels& channels,
                             const Statistics& batch) {
  const auto number = [&](Size size) {
    return op.builder().FromSizes(DType::kFloat32, {}, {size});
  };
  const Size population = channels.Population();
  const Value unbiased = batch.variance * (number(population) / number(Max(population - 1, 1)));
  const float factor = op.attr<float>("exponential_avg_factor");
  if (factor == 1) return {batch.mean, unbiased};
  const Statistics old = GivenStatistics(op, channels);
  return {((1 - factor) * old.mean) + (factor * batch.mean),
          ((1 - factor) * old.variance) + (factor * unbiased)};
}

Values ExpandBatchNorm(Expansion& op) {
  const Value& input = op.input(0);
  if (input.rank() != 4 && input.rank() != 5) {
    throw internal::InvalidArgument("the input must have rank 4 or 5, not ", input.rank());
  }
  const Channels channels(Widen(input), ChannelAxis(op, input.rank()), op.input(1), "the scale");
  const Value offset = channels.Checked(op.input(2), "the offset");
  const auto scale_for = [&](const Value& variance) {
    return channels.Checked(op.input(1), "the scale") / Sqrt(variance + op.attr<float>("epsilon"));
  };

  Value y;
  Statistics used;
  Statistics kept;
  if (op.attr<bool>("is_training")) {
    used.mean = channels.Means(channels.batch());
    const Value centered = channels.batch() - channels.Spread(used.mean);
    used.variance = channels.Means(centered * centered);
    kept = RunningStatistics(op, channels, used);
    y = (centered * channels.Spread(scale_for(used.variance))) + channels.Spread(offset);
  } else {
    used = kept = GivenStatistics(op, channels);
    // The compiler folds this form into the convolution before it.
    const Value scale = scale_for(used.variance);
    const Value shift = offset - (used.mean * scale);
    y = (channels.batch() * channels.Spread(scale)) + channels.Spread(shift);
  }
  Values outputs = {Cast(y, input.dtype()), kept.mean, kept.variance, used.mean, used.variance};
  // The last output of version 3 is cuDNN's workspace in TensorFlow, and holds nothing.
  if (op.node().outputs.size() > outputs.size()) outputs.push_back(op.builder().Constant(0.F));
  return outputs;
}

OpDef BatchNorm(std::string name, int version) {
  OpDef def{.name = std::move(name),
            .inputs = {version < 3 ? "x: T rank 4" : "x: T"},
            .outputs = {"y: T"},
            .attrs = {{"T", version == 1 ? DType::kFloat32 : kHalves | DType::kFloat32},
                      {"epsilon", 1e-4F},
                      {"exponential_avg_factor", 1.F},
                      {"data_format", std::string("NHWC")},
                      {"is_training", true}},
            .expand = ExpandBatchNorm};
  const std::string dtype = version == 1 ? ": T" : ": U";
  if (version > 1) def.attrs.emplace_back("U", DTypeSet(DType::kFloat32));
  for (const char* input : {"scale", "offset", "mean", "variance"}) {
    def.inputs.emplace_back((input + dtype + " rank 1").c_str());
  }
  for (const char* output :
       {"batch_mean", "batch_variance", "reserve_space_1", "reserve_space_2"}) {
    def.outputs.emplace_back((output + dtype).c_str());
  }
  if (version == 3) def.outputs.emplace_back("reserve_space_3: U");
  return def;
}

const internal::Registration kOps({
    {.name = "BiasAdd",
     .inputs = {"value: T", "bias: T rank 1"},
     .outputs = {"output: T"},
     .attrs = {{"T", kNumbers}, {"data_format", std::string("NHWC")}},
     .expand = ExpandBiasAdd},
    BatchNorm("FusedBatchNorm", 1),
    BatchNorm("FusedBatchNormV2", 2),
    BatchNorm("FusedBatchNormV3", 3),
});

}  // namespace
}  // namespace sluice::ir

namespace sluice {

Output BiasAdd(const Operand& x, const Operand& bias, const BiasAddOptions& options) {
  const Attrs attrs = {{"data_format", internal::DataFormatAttr(options.format)}};
  return AddOp("BiasAdd", {x, bias}, attrs, options.name).output();
}

BatchNormResult FusedBatchNorm(const Operand& x, const Operand& scale, const Operand& offset,
                               const Operand& mean, const Operand& variance,
                               const BatchNormOptions& options) {
  const int spatial_axes = internal::KnownShape(x).rank() == 5 ? 3 : 2;
  const Operation norm =
      AddOp("FusedBatchNormV3", {x, scale, offset, mean, variance},
            {{"U", DType::kFloat32},
             {"epsilon", options.epsilon},
             {"is_training", options.training},
             {"exponential_avg_factor", options.average_factor},
             {"data_format", internal::DataFormatAttr(options.format, spatial_axes)}},
            options.name);
  return {.y = norm.output(0), .mean = norm.output(1), .variance = norm.output(2)};
}

}  // namespace sluice
