#include "sluice/ops/activations.h"

#include <string>
#include <string_view>
#include <utility>

#include "sluice/ops/arguments.h"
#include "sluice/ops/elementwise.h"
#include "sluice/ops/registration.h"

namespace sluice::ir {
namespace {

OpDef Activation(std::string name, DTypeSet dtypes, UnaryFormula formula) {
  return UnaryOp(std::move(name), dtypes, std::move(formula), "features: T", "activations: T");
}

Values ExpandLeakyRelu(Expansion& op) {
  const Value x = Widen(op.input(0));
  return {Cast(Select(x > 0, x, x * op.attr<float>("alpha")), op.input(0).dtype())};
}

Value ExponentialUnit(const Value& x) { return Select(x < 0, Apply(ScalarOp::kExpm1, {x}), x); }

Value ScaledExponentialUnit(const Value& x) {
  constexpr double kScale = 1.0507009873554804934;
  constexpr double kScaleTimesAlpha = 1.7580993408473768599;
  return Select(x < 0, kScaleTimesAlpha * Apply(ScalarOp::kExpm1, {x}), kScale * x);
}

Value SmoothRamp(const Value& x) { return Max(x, 0) + Apply(ScalarOp::kLog1p, {Exp(-Abs(x))}); }

Value RowSums(const Value& x) { return Reduce(ScalarOp::kAdd, x, {x.rank() - 1}); }

// Shifts each row so that its largest element is 0, and no power of e overflows.
Value Shifted(const Value& logits) {
  RequireRankAtLeast(logits, 1, "the logits");
  return logits - Reduce(ScalarOp::kMax, logits, {logits.rank() - 1});
}

Value Probabilities(const Value& logits) {
  const Value powers = Exp(Shifted(logits));
  return powers * (1 / RowSums(powers));
}

Value LogProbabilities(const Value& logits) {
  const Value shifted = Shifted(logits);
  return shifted - Log(RowSums(Exp(shifted)));
}

const internal::Registration kOps({
    // The compiler fuses these forms into the matmul or convolution before them.
    Activation("Relu", kReals, [](const Value& x) { return Max(x, 0); }),
    Activation("Relu6", kReals, [](const Value& x) { return Min(Max(x, 0), 6); }),
    {.name = "LeakyRelu",
     .inputs = {"features: T"},
     .outputs = {"activations: T"},
     .attrs = {{"T", kFloats}, {"alpha", 0.2F}},
     .expand = ExpandLeakyRelu},
    Activation("Elu", kFloats, ExponentialUnit),
    Activation("Selu", kFloats, ScaledExponentialUnit),
    Activation("Softplus", kFloats, SmoothRamp),
    Activation("Softsign", kFloats, [](const Value& x) { return x / (1 + Abs(x)); }),
    UnaryOp("Softmax", kFloats, Probabilities, "logits: T", "softmax: T"),
    UnaryOp("LogSoftmax", kFloats, LogProbabilities, "logits: T", "logsoftmax: T"),
});

}  // namespace
}  // namespace sluice::ir

namespace sluice {

Output Relu(const Operand& x, std::string_view name) {
  return AddOp("Relu", {x}, {}, name).output();
}

Output Relu6(const Operand& x, std::string_view name) {
  return AddOp("Relu6", {x}, {}, name).output();
}

Output LeakyRelu(const Operand& x, const LeakyReluOptions& options) {
  return AddOp("LeakyRelu", {x}, {{"alpha", options.alpha}}, options.name).output();
}

Output Elu(const Operand& x, std::string_view name) { return AddOp("Elu", {x}, {}, name).output(); }

Output Selu(const Operand& x, std::string_view name) {
  return AddOp("Selu", {x}, {}, name).output();
}

Output Softplus(const Operand& x, std::string_view name) {
  return AddOp("Softplus", {x}, {}, name).output();
}

Output Softsign(const Operand& x, std::string_view name) {
  return AddOp("Softsign", {x}, {}, name).output();
}

Output Softmax(const Operand& x, std::string_view name) {
  return AddOp("Softmax", {x}, {}, name).output();
}

Output LogSoftmax(const Operand& x, std::string_view name) {
  return AddOp("LogSoftmax", {x}, {}, name).output();
}

}  // namespace sluice
