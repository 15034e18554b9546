#include "sluice/ops/quantization.h"

#include <cstdint>
#include <string>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/ops/arguments.h"
#include "sluice/ops/gradient_rules.h"
#include "sluice/ops/primitives/arithmetic.h"
#include "sluice/ops/primitives/expansion.h"
#include "sluice/ops/primitives/layout.h"
#include "sluice/ops/registration.h"

namespace sluice::ir {
namespace {

// Where the range of an op comes from.
enum class Bounds : std::uint8_t { kAttributes, kScalars, kVectors };

// The levels for `x`. Its bounds are the last two inputs, or attributes.
struct Levels {
  Levels(const Expansion& op, Bounds bounds, const Value& x) {
    const std::int64_t bits = op.attr<std::int64_t>("num_bits");
    if (bits < 2 || bits > 16)
      throw internal::InvalidArgument("num_bits must be from 2 to 16, not ", bits);
    const int first = op.attr<bool>("narrow_range") ? 1 : 0;
    const int last = (1 << bits) - 1;
    const Value min = Given(op, bounds, x, "min", 2);
    const Value max = Given(op, bounds, x, "max", 1);
    if (bounds == Bounds::kAttributes && op.attr<float>("min") >= op.attr<float>("max"))
      throw internal::InvalidArgument("min must be less than max");
    is_unset = Equal(min, 0) & Equal(max, 0);
    step = (max - min) / (last - first);
    per_unit = (last - first) / (max - min);
    const Value zero = Floor(Min(Max(first - (min / step), first), last) + 0.5);
    low = (first - zero) * step;
    high = (last - zero) * step;
  }

  static Value Given(const Expansion& op, Bounds bounds, const Value& x, const char* name,
                     int from_end) {
    if (bounds == Bounds::kAttributes) return op.builder().Constant(op.attr<float>(name));
    const Value& bound = op.inputs().end()[-from_end];
    if (bounds == Bounds::kScalars) return bound;
    RequireRankAtLeast(x, 1, "the input");
    op.builder().Require(Equal(bound.size(0), x.size(-1)),
                         "a bound of shape {} needs an entry for each channel of shape {}",
                         {bound.shape(), x.shape()});
    return WithSize(bound, 0, x.size(-1));
  }

  // Both bounds are 0 until training has seen some data.
  Value is_unset;
  Value step;
  Value per_unit;
  Value low;
  Value high;
};

Values ExpandQuantize(Expansion& op, Bounds bounds) {
  const Value& x = op.input(0);
  const Levels levels(op, bounds, x);
  const Value above_low = Max(Min(x, levels.high), levels.low) - levels.low;
  const Value zero = Floor(0.5 - (levels.low * levels.per_unit));
  return {
      Select(levels.is_unset, 0, Floor((above_low * levels.per_unit) - zero + 0.5) * levels.step)};
}

Values ExpandQuantizeGradient(Expansion& op, Bounds bounds) {
  const Values in = WithSameShape({op.input(0), op.input(1)}, "the input and its gradient");
  const Value& x = in[1];
  const Levels levels(op, bounds, x);
  Values gradients = {Select(levels.is_unset | ((x >= levels.low) & (x <= levels.high)), in[0], 0)};
  if (bounds == Bounds::kAttributes) return gradients;
  for (const Value& is_clamped : {x<levels.low, x> levels.high}) {
    const Value sums =
        Reduce(ScalarOp::kAdd, Select(is_clamped, in[0], 0), AllAxes(x.rank() - levels.low.rank()));
    gradients.push_back(Reshape(sums, levels.low.shape()));
  }
  return gradients;
}

std::vector<OpDef> QuantizeOps(const std::string& name, Bounds bounds) {
  std::vector<AttrDef> attrs = {{"num_bits", 8}, {"narrow_range", false}};
  std::vector<ArgDef> inputs = {"inputs: float32"};
  std::vector<ArgDef> gradients = {"backprops_wrt_input: float32", "backprop_wrt_min: float32",
                                   "backprop_wrt_max: float32"};
  if (bounds == Bounds::kAttributes) {
    attrs.insert(attrs.end(), {{"min", -6.F}, {"max", 6.F}});
    gradients = {"backprops: float32"};
  } else {
    inputs.emplace_back(bounds == Bounds::kScalars ? "min: float32 rank 0" : "min: float32 rank 1");
    inputs.emplace_back(bounds == Bounds::kScalars ? "max: float32 rank 0" : "max: float32 rank 1");
  }
  const auto rule = [attrs](Backprop& op) {
    std::vector<Operand> operands = {op.gradient()};
    for (int i = 0; i < op.input_count(); ++i) operands.emplace_back(op.input(i));
    Attrs given;
    for (const AttrDef& attr : attrs)
      given.emplace_back(attr.name, *op.operation().node().FindAttr(attr.name));
    for (int i = 0; const Output& gradient :
                    AddOp(op.operation().op() + "Gradient", operands, given).outputs())
      op.Give(i++, gradient);
  };
  const OpDef forward{.name = name,
                      .inputs = inputs,
                      .outputs = {"outputs: float32"},
                      .attrs = attrs,
                      .expand = [bounds](Expansion& op) { return ExpandQuantize(op, bounds); },
                      .gradient = rule};
  inputs.insert(inputs.begin(), "gradients: float32");
  return {forward,
          {.name = name + "Gradient",
           .inputs = inputs,
           .outputs = gradients,
           .attrs = attrs,
           .expand = [bounds](Expansion& op) { return ExpandQuantizeGradient(op, bounds); },
           .no_gradient = "it is an estimate that leaves the rounding out, not a derivative"}};
}

const internal::Registration kFixed(QuantizeOps("FakeQuantWithMinMaxArgs", Bounds::kAttributes));
const internal::Registration kLearned(QuantizeOps("FakeQuantWithMinMaxVars", Bounds::kScalars));
const internal::Registration kPerChannel(QuantizeOps("FakeQuantWithMinMaxVarsPerChannel",
                                                     Bounds::kVectors));

}  // namespace
}  // namespace sluice::ir

namespace sluice {

Output FakeQuantize(const Operand& x, const Operand& low, const Operand& high,
                    const QuantizeOptions& options) {
  const bool per_channel = internal::KnownShape(low).rank() == 1;
  const Attrs attrs = {{"num_bits", options.bits}, {"narrow_range", options.narrow_range}};
  return AddOp(per_channel ? "FakeQuantWithMinMaxVarsPerChannel" : "FakeQuantWithMinMaxVars",
               {x, low, high}, attrs, options.name)
      .output();
}

}  // namespace sluice
