#include "sluice/ops/normalization.h"

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/ops/arguments.h"
#include "sluice/ops/channels.h"
#include "sluice/ops/gradient_rules.h"
#include "sluice/ops/primitives/arithmetic.h"
#include "sluice/ops/primitives/expansion.h"
#include "sluice/ops/primitives/layout.h"
#include "sluice/ops/registration.h"

namespace sluice::ir {
namespace {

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

int BatchNormAxis(const Expansion& op) {
  const int rank = op.input(0).rank();
  if (rank == 4 || rank == 5) return ChannelAxis(op, rank);
  throw internal::InvalidArgument("the input must have rank 4 or 5, not ", rank);
}

Values ExpandBatchNorm(Expansion& op) {
  const Value& input = op.input(0);
  const Channels channels(Widen(input), BatchNormAxis(op), op.input(1), "the scale");
  const Value offset = channels.Checked(op.input(2), "the offset");
  const auto scale_for = [&](const Value& variance) {
    return channels.Checked(op.input(1), "the scale") * Rsqrt(variance + op.attr<float>("epsilon"));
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

Values ExpandBatchNormGrad(Expansion& op) {
  const int axis = BatchNormAxis(op);
  const Values batches = WithSameShape({op.input(0), op.input(1)}, "the input and its gradient");
  const Channels channels(Widen(batches[1]), axis, op.input(2), "the scale");
  const Statistics used = GivenStatistics(op, channels);
  const Value centered = channels.batch() - channels.Spread(used.mean);
  const Value inverse = Rsqrt(used.variance + op.attr<float>("epsilon"));
  Value g = Reshape(Widen(batches[0]), centered.shape());
  const Value for_offset = ChannelSums(g, axis);
  const Value for_scale = ChannelSums(g * centered, axis) * inverse;
  if (op.attr<bool>("is_training")) {
    const Value count = SizeValue(op.builder(), DType::kFloat32, channels.Population());
    g = g - channels.Spread(for_offset / count) -
        (centered * channels.Spread(for_scale * inverse / count));
  }
  const Value for_x = g * channels.Spread(channels.Checked(op.input(2), "the scale") * inverse);
  const Value unused = ZerosOf(for_scale, {0});
  return {Cast(for_x, batches[0].dtype()), for_scale, for_offset, unused, unused};
}

// Channels, for the formulas that are differentiated where TensorFlow has no op for the gradient.
class ChannelOps {
 public:
  explicit ChannelOps(const Backprop& op) : epsilon_(op.attr<float>("epsilon")) {
    const auto& format = op.attr<std::string>("data_format");
    for (int axis = 0; axis < std::ssize(format); ++axis) {
      shape_.push_back(format[axis] == 'C' ? -1 : 1);
      if (format[axis] != 'C') others_.push_back(axis);
    }
  }

  Output Spread(const Output& vector) const { return Reshape(vector, shape_); }
  Output Sums(const Output& x) const { return ReduceSum(x, {.axes = others_}); }
  Output Means(const Output& x) const { return ReduceMean(x, {.axes = others_}); }
  Output InverseDeviation(const Output& variance) const { return Rsqrt(variance + epsilon_); }

 private:
  float epsilon_;
  std::vector<int> shape_;
  std::vector<int> others_;
};

std::vector<Output> BatchNormFormula(const Backprop& op, const std::vector<Output>& in) {
  const ChannelOps channels(op);
  const Output x = Cast(in[0], DType::kFloat32);
  const bool training = op.attr<bool>("is_training");
  const Output mean = training ? channels.Means(x) : in[3];
  const Output centered = x - channels.Spread(mean);
  const Output variance = training ? channels.Means(Square(centered)) : in[4];
  const Output y = (centered * channels.Spread(in[1] * channels.InverseDeviation(variance))) +
                   channels.Spread(in[2]);
  std::vector<Output> out = {Cast(y, in[0].dtype()), mean, variance, mean, variance};
  if (!training) return out;
  const Output count = Cast(FloorDiv(NumElements(x), NumElements(mean)), DType::kFloat32);
  out[2] = variance * count / Maximum(count - 1, 1);
  if (const float factor = op.attr<float>("exponential_avg_factor"); factor != 1) {
    for (const int i : {1, 2}) out[i] = ((1 - factor) * in[i + 2]) + (factor * out[i]);
  }
  return out;
}

void BatchNormGradient(Backprop& op) {
  const bool training = op.attr<bool>("is_training");
  // TensorFlow's op leaves the statistics out, and in inference its CPU takes only channels last.
  bool op_serves = training || (!op.wants(3) && !op.wants(4) &&
                                op.attr<std::string>("data_format").ends_with('C'));
  for (int i = 1; i < 5; ++i) op_serves &= !op.arriving(i);
  if (!op_serves) {
    internal::DifferentiateFormula(op, [&](const auto& in) { return BatchNormFormula(op, in); });
    return;
  }
  const Operation gradients =
      AddOp("FusedBatchNormGradV3",
            {op.gradient(), op.input(0), op.input(1), training ? op.output(3) : op.input(3),
             training ? op.output(4) : op.input(4), op.output(op.output_count() - 1)},
            {{"epsilon", op.attr<float>("epsilon")},
             {"data_format", op.attr<std::string>("data_format")},
             {"is_training", training}});
  for (int i = 0; i < 3; ++i) op.Give(i, gradients.output(i));
}

void BatchNormGradGradient(Backprop& op) {
  internal::DifferentiateFormula(op, [&](const std::vector<Output>& in) -> std::vector<Output> {
    const ChannelOps channels(op);
    const Output g = Cast(in[0], DType::kFloat32);
    const Output inverse = channels.Spread(channels.InverseDeviation(in[4]));
    const Output normal = (Cast(in[1], DType::kFloat32) - channels.Spread(in[3])) * inverse;
    Output direct = g;
    if (op.attr<bool>("is_training")) {
      direct = g - channels.Spread(channels.Means(g)) -
               (normal * channels.Spread(channels.Means(g * normal)));
    }
    return {Cast(direct * inverse * channels.Spread(in[2]), in[0].dtype()),
            channels.Sums(g * normal), channels.Sums(g)};
  });
}

std::vector<AttrDef> BatchNormAttrs(int version) {
  std::vector<AttrDef> attrs = {{"T", version == 1 ? DType::kFloat32 : kHalves | DType::kFloat32},
                                {"epsilon", 1e-4F},
                                {"data_format", std::string("NHWC")},
                                {"is_training", true}};
  if (version > 1) attrs.emplace_back("U", DTypeSet(DType::kFloat32));
  return attrs;
}

OpDef BatchNormGrad(std::string name, int version) {
  const std::string dtype = version == 1 ? ": T" : ": U";
  const auto arg = [&](const std::string& called, const char* rank = "") {
    return ArgDef((called + dtype + rank).c_str());
  };
  OpDef def{.name = std::move(name),
            .inputs = {"y_backprop: T", "x: T", "scale: float32 rank 1",
                       arg("reserve_space_1", " rank 1"), arg("reserve_space_2", " rank 1")},
            .outputs = {"x_backprop: T", arg("scale_backprop"), arg("offset_backprop"),
                        arg(version < 3 ? "reserve_space_3" : "reserve_space_4"),
                        arg(version < 3 ? "reserve_space_4" : "reserve_space_5")},
            .attrs = BatchNormAttrs(version),
            .expand = ExpandBatchNormGrad,
            .gradient = BatchNormGradGradient};
  if (version == 3) def.inputs.push_back(arg("reserve_space_3"));
  return def;
}

OpDef BatchNorm(std::string name, int version) {
  OpDef def{.name = std::move(name),
            .inputs = {version < 3 ? "x: T rank 4" : "x: T"},
            .outputs = {"y: T"},
            .attrs = BatchNormAttrs(version),
            .expand = ExpandBatchNorm,
            .gradient = BatchNormGradient};
  def.attrs.emplace_back("exponential_avg_factor", 1.F);
  const std::string dtype = version == 1 ? ": T" : ": U";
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
    BatchNorm("FusedBatchNorm", 1),
    BatchNorm("FusedBatchNormV2", 2),
    BatchNorm("FusedBatchNormV3", 3),
    BatchNormGrad("FusedBatchNormGrad", 1),
    BatchNormGrad("FusedBatchNormGradV2", 2),
    BatchNormGrad("FusedBatchNormGradV3", 3),
});

}  // namespace
}  // namespace sluice::ir

namespace sluice {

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
