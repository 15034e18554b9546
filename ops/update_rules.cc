// The ops that optimizers apply. Each rule is written once, and gives the ops for resource and for
// TensorFlow 1 variables, and for dense and for sparse gradients.
#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/ops/arguments.h"
#include "sluice/ops/backprop.h"
#include "sluice/ops/primitives/arithmetic.h"
#include "sluice/ops/primitives/layout.h"
#include "sluice/ops/registration.h"
#include "sluice/ops/variable_ops.h"

namespace sluice::ir {
namespace {

using internal::Message;

// One application of a rule. Its values, by the names of the op's inputs, have at least 32 bits.
class Step {
 public:
  Step(const Expansion& op, Values values) : op_(&op), values_(std::move(values)) {}

  Value& operator[](std::string_view name) {
    const std::vector<ArgDef>& args = op_->node().def->inputs;
    return values_.at(std::ranges::find(args, name, &ArgDef::name) - args.begin());
  }
  const Value& operator[](int input) const { return values_[input]; }
  bool flag(std::string_view name) const { return op_->attr<bool>(name); }

  // Moves the average `name` toward `sample`, keeping the share `decay` of it.
  const Value& Average(std::string_view name, const Value& sample, std::string_view decay) {
    Value& average = (*this)[name];
    return average = average + (sample - average) * (1 - (*this)[decay]);
  }
  void Descend(const Value& change) { values_[0] = values_[0] - change; }

 private:
  const Expansion* op_;
  Values values_;
};

void GradientDescent(Step& s) { s.Descend(s["alpha"] * s["delta"]); }

void Momentum(Step& s) {
  const Value velocity = s["accum"] = s["accum"] * s["momentum"] + s["grad"];
  s.Descend(s["lr"] * (s.flag("use_nesterov") ? s["grad"] + velocity * s["momentum"] : velocity));
}

void KerasMomentum(Step& s) {
  const Value push = s["grad"] * s["lr"];
  const Value velocity = s["accum"] = s["accum"] * s["momentum"] - push;
  s.Descend(s.flag("use_nesterov") ? push - velocity * s["momentum"] : -velocity);
}

Value AccumulatedSquares(Step& s) {
  if (s.flag("update_slots")) s["accum"] = s["accum"] + s["grad"] * s["grad"];
  return s["accum"];
}

void Adagrad(Step& s) { s.Descend(s["grad"] * s["lr"] * Rsqrt(AccumulatedSquares(s))); }
void AdagradV2(Step& s) {
  s.Descend(s["grad"] * s["lr"] / (Sqrt(AccumulatedSquares(s)) + s["epsilon"]));
}

void Adadelta(Step& s) {
  const Value& square = s.Average("accum", s["grad"] * s["grad"], "rho");
  const Value change =
      Sqrt((s["accum_update"] + s["epsilon"]) / (square + s["epsilon"])) * s["grad"];
  s.Average("accum_update", change * change, "rho");
  s.Descend(change * s["lr"]);
}

void DescendByVariance(Step& s, const Value& variance) {
  s["mom"] = s["mom"] * s["momentum"] + s["grad"] * s["lr"] * Rsqrt(variance + s["epsilon"]);
  s.Descend(s["mom"]);
}

void RmsProp(Step& s) { DescendByVariance(s, s.Average("ms", s["grad"] * s["grad"], "rho")); }

void CenteredRmsProp(Step& s) {
  const Value& mean = s.Average("mg", s["grad"], "rho");
  DescendByVariance(s, s.Average("ms", s["grad"] * s["grad"], "rho") - mean * mean);
}

void Adam(Step& s) {
  const Value rate = s["lr"] * Sqrt(1 - s["beta2_power"]) / (1 - s["beta1_power"]);
  Value mean = s.Average("m", s["grad"], "beta1");
  const Value& square = s.Average("v", s["grad"] * s["grad"], "beta2");
  if (s.flag("use_nesterov")) mean = s["grad"] * (1 - s["beta1"]) + mean * s["beta1"];
  s.Descend(mean * rate / (Sqrt(square) + s["epsilon"]));
}

void AdaMax(Step& s) {
  const Value& mean = s.Average("m", s["grad"], "beta1");
  s["v"] = Max(s["v"] * s["beta2"], Abs(s["grad"]));
  s.Descend(s["lr"] / (1 - s["beta1_power"]) * mean / (s["v"] + s["epsilon"]));
}

// Which of the four ops TensorFlow has for a rule.
enum Forms : std::uint8_t { kAll, kDenseOnly, kResourceOnly };

struct Rule {
  const char* name;
  // The inputs: the variables, and then the gradient and scalars.
  std::vector<const char*> variables;
  std::vector<const char*> others;
  void (*apply)(Step&);
  std::vector<AttrDef> attrs;
  Forms forms = kAll;
};

bool IsGradient(std::string_view input) { return input == "grad" || input == "delta"; }

// Rows are updated all at once, so one that came twice would lose an update.
void CheckDistinct(const Value& indices) {
  Builder& builder = *indices.builder;
  const Sizes row = {1, indices.count()};
  const Value order =
      builder.Emit(prim::Sort{false}, {Dense(Reshape(indices, row))}, {{DType::kInt64, row}})[0];
  const Value sorted = GatherAlong(indices, RemoveAxis(order, 0), 0);
  const Size pairs = Max(indices.count() - 1, 0);
  builder.Check(Narrow(sorted, 0, 0, pairs) < Narrow(sorted, 0, 1, pairs),
                "the indices must be distinct; sum the gradients of repeated ones first");
}

// What is fed in the place of such a result may be anything.
bool ComesFromUnique(const Edge& source, const Value& indices) {
  return source.index == 0 && source.node->op.starts_with("Unique") &&
         std::ranges::count(indices.builder->program().parameters, indices.view.buffer,
                            &View::buffer) == 0;
}

Values Expand(Expansion& op, const Rule& rule, bool is_sparse) {
  const auto dtype = op.attr<DType>("T");
  const auto count = static_cast<int>(rule.variables.size());
  const auto gradient =
      count + static_cast<int>(std::ranges::find_if(rule.others, IsGradient) - rule.others.begin());

  Values whole;
  for (int i = 0; i < count; ++i) whole.push_back(internal::Updated(op, i, dtype));
  whole = WithSameShape(whole, "a variable and its slots");
  Values parts = whole;
  if (is_sparse) {
    const Value& indices = op.input(gradient + 1);
    RequireRankAtLeast(whole[0], 1, "the variable");
    if (!ComesFromUnique(op.node().inputs[gradient + 1], indices)) CheckDistinct(indices);
    for (Value& part : parts) part = GatherAlong(part, indices, 0);
  }
  parts.push_back(op.input(gradient));
  parts = WithSameShape(parts, "what is updated and its gradient");

  Values values = op.inputs();
  std::copy_n(parts.begin(), count, values.begin());
  values[gradient] = parts.back();
  for (Value& value : values) value = Widen(value);
  Step step(op, std::move(values));
  rule.apply(step);

  Values outputs;
  for (int i = 0; i < count; ++i) {
    const Value part = Cast(step[i], dtype);
    const Value next = is_sparse ? Scatter(ScalarOp::kCast, whole[i], op.input(gradient + 1), part,
                                           /*distinct=*/true)
                                 : part;
    if (i == 0) {
      outputs = internal::Written(op, next);
    } else {
      op.environment().Write(op.input(i), next);
    }
  }
  return outputs;
}

OpDef Applying(const Rule& rule, bool is_resource, bool is_sparse) {
  OpDef op{
      .name = Message(is_resource ? "Resource" : "", is_sparse ? "Sparse" : "", "Apply", rule.name),
      .attrs = rule.attrs,
      .expand = [=](Expansion& op) { return Expand(op, rule, is_sparse); },
      .infer = internal::InferWritten,
      .has_effect = true,
      .gradient = ZeroGradient};
  for (const char* name : rule.variables) {
    op.inputs.emplace_back(Message(name, is_resource ? ": resource" : ": ref T").c_str());
  }
  for (const char* name : rule.others) {
    op.inputs.emplace_back(Message(name, IsGradient(name) ? ": T" : ": T rank 0").c_str());
    if (is_sparse && IsGradient(name)) op.inputs.emplace_back("indices: Tindices rank 1");
  }
  if (!is_resource) op.outputs = {"out: ref T"};
  op.attrs.emplace_back("T", kFloats | kComplexes);
  if (is_sparse) op.attrs.emplace_back("Tindices", kIndices);
  return op;
}

std::vector<OpDef> Ops() {
  const AttrDef nesterov("use_nesterov", false);
  const AttrDef update_slots("update_slots", true);
  const std::vector<const char*> rms = {"lr", "rho", "momentum", "epsilon", "grad"};
  // clang-format off
  const std::vector<Rule> rules = {
      {"GradientDescent", {"var"}, {"alpha", "delta"}, GradientDescent, {}, kDenseOnly},
      {"Momentum", {"var", "accum"}, {"lr", "grad", "momentum"}, Momentum, {nesterov}},
      {"KerasMomentum", {"var", "accum"}, {"lr", "grad", "momentum"}, KerasMomentum, {nesterov}, kResourceOnly},
      {"Adagrad", {"var", "accum"}, {"lr", "grad"}, Adagrad, {update_slots}},
      {"AdagradV2", {"var", "accum"}, {"lr", "epsilon", "grad"}, AdagradV2, {update_slots}},
      {"Adadelta", {"var", "accum", "accum_update"}, {"lr", "rho", "epsilon", "grad"}, Adadelta},
      {"RMSProp", {"var", "ms", "mom"}, rms, RmsProp},
      {"CenteredRMSProp", {"var", "mg", "ms", "mom"}, rms, CenteredRmsProp},
      {"Adam", {"var", "m", "v"}, {"beta1_power", "beta2_power", "lr", "beta1", "beta2", "epsilon", "grad"}, Adam, {nesterov}, kDenseOnly},
      {"AdaMax", {"var", "m", "v"}, {"beta1_power", "lr", "beta1", "beta2", "epsilon", "grad"}, AdaMax, {}, kDenseOnly},
  };
  // clang-format on
  std::vector<OpDef> ops;
  for (const Rule& rule : rules) {
    for (const bool is_resource : {false, true}) {
      if (!is_resource && rule.forms == kResourceOnly) continue;
      ops.push_back(Applying(rule, is_resource, false));
      if (rule.forms != kDenseOnly) ops.push_back(Applying(rule, is_resource, true));
    }
  }
  return ops;
}

const internal::Registration kOps(Ops());

}  // namespace
}  // namespace sluice::ir
