#include "sluice/ops/activations.h"

#include <array>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sluice/ops/arguments.h"
#include "sluice/ops/gradient_rules.h"
#include "sluice/ops/primitives/arithmetic.h"
#include "sluice/ops/primitives/expansion.h"
#include "sluice/ops/registration.h"

namespace sluice::ir {
namespace {

constexpr double kSeluScale = 1.0507009873554804934;
constexpr double kSeluScaleTimesAlpha = 1.7580993408473768599;

// An activation, and the op named after it with "Grad" that gives its gradient.
struct Activation {
  const char* name;
  DTypeSet dtypes;
  // `alpha` is the attribute of LeakyRelu.
  Value (*formula)(const Value& x, float alpha);
  // The gradient op's second argument: "outputs" for the result, or "features" for the input.
  const char* at;
  // The gradient op's formula: `g` times the slope.
  Value (*backward)(const Value& g, const Value& at, float alpha);
  // The derivative of the slope by `at`, unless that is zero.
  Output (*curvature)(const Output& at) = nullptr;
  // Whether the result, which later nodes keep anyway, serves as the input.
  bool result_serves = false;
};

constexpr std::array<Activation, 7> kActivations = {{
    // The compiler fuses the first two forms into the matmul or convolution before them.
    {.name = "Relu",
     .dtypes = kReals,
     .formula = [](const Value& x, float /*alpha*/) { return Max(x, 0); },
     .at = "features: T",
     .backward = [](const Value& g, const Value& x,
                    float /*alpha*/) { return Select(x > 0, g, 0); },
     .result_serves = true},
    {.name = "Relu6",
     .dtypes = kReals,
     .formula = [](const Value& x, float /*alpha*/) { return Min(Max(x, 0), 6); },
     .at = "features: T",
     .backward = [](const Value& g, const Value& x,
                    float /*alpha*/) { return Select((x > 0) & (x < 6), g, 0); },
     .result_serves = true},
    {.name = "LeakyRelu",
     .dtypes = kFloats,
     .formula = [](const Value& x, float alpha) { return Select(x > 0, x, x * alpha); },
     .at = "features: T",
     .backward = [](const Value& g, const Value& x,
                    float alpha) { return Select(x > 0, g, g * alpha); }},
    {.name = "Elu",
     .dtypes = kFloats,
     .formula = [](const Value& x,
                   float /*alpha*/) { return Select(x < 0, Apply(ScalarOp::kExpm1, {x}), x); },
     .at = "outputs: T",
     .backward = [](const Value& g, const Value& y,
                    float /*alpha*/) { return Select(y < 0, g * (y + 1), g); },
     .curvature = [](const Output& y) { return Cast(y < 0, y.dtype()); },
     .result_serves = true},
    {.name = "Selu",
     .dtypes = kFloats,
     .formula =
         [](const Value& x, float /*alpha*/) {
           return Select(x < 0, kSeluScaleTimesAlpha * Apply(ScalarOp::kExpm1, {x}),
                         kSeluScale * x);
         },
     .at = "outputs: T",
     .backward =
         [](const Value& g, const Value& y, float /*alpha*/) {
           return g * Select(y < 0, y + kSeluScaleTimesAlpha, kSeluScale);
         },
     .curvature = [](const Output& y) { return Cast(y < 0, y.dtype()); },
     .result_serves = true},
    {.name = "Softplus",
     .dtypes = kFloats,
     .formula = [](const Value& x,
                   float /*alpha*/) { return Max(x, 0) + Apply(ScalarOp::kLog1p, {Exp(-Abs(x))}); },
     .at = "features: T",
     .backward = [](const Value& g, const Value& x, float /*alpha*/) { return g / (1 + Exp(-x)); },
     .curvature = [](const Output& x) { return Sigmoid(x) * Sigmoid(-x); }},
    {.name = "Softsign",
     .dtypes = kFloats,
     .formula = [](const Value& x, float /*alpha*/) { return x / (1 + Abs(x)); },
     .at = "features: T",
     .backward = [](const Value& g, const Value& x,
                    float /*alpha*/) { return g / ((1 + Abs(x)) * (1 + Abs(x))); },
     .curvature = [](const Output& x) { return -2 * Sign(x) / Pow(1 + Abs(x), 3); }},
}};

bool HasAlpha(const Activation& activation) {
  return std::string_view(activation.name) == "LeakyRelu";
}

float Alpha(const Activation& activation, const Node& node) {
  return HasAlpha(activation) ? node.attr<float>("alpha") : 0;
}

Output AddBackward(const Activation& activation, Backprop& op, const Output& at) {
  Attrs attrs;
  if (HasAlpha(activation)) attrs = {{"alpha", op.attr<float>("alpha")}};
  return AddOp(std::string(activation.name) + "Grad", {op.gradient(), at}, attrs).output();
}

OpDef Forward(const Activation& activation) {
  return {.name = activation.name,
          .inputs = {"features: T"},
          .outputs = {"activations: T"},
          .expand = [&](Expansion& op) -> Values {
            const Value y = activation.formula(Widen(op.input(0)), Alpha(activation, op.node()));
            return {Cast(y, op.input(0).dtype())};
          },
          .gradient =
              [&](Backprop& op) {
                op.Give(0, AddBackward(activation, op,
                                       activation.result_serves ? op.output() : op.input(0)));
              },
          .is_elementwise = true};
}

OpDef Backward(const Activation& activation) {
  return {.name = std::string(activation.name) + "Grad",
          .inputs = {"gradients: T", activation.at},
          .outputs = {"backprops: T"},
          .expand = [&](Expansion& op) -> Values {
            const Values inputs = WithSameShape(op.inputs(), "the inputs");
            const Value g = Widen(inputs[0]);
            const Value result =
                activation.backward(g, Widen(inputs[1]), Alpha(activation, op.node()));
            return {Cast(result, inputs[0].dtype())};
          },
          .gradient =
              [&](Backprop& op) {
                if (op.wants(0)) op.Give(0, AddBackward(activation, op, op.input(1)));
                if (op.wants(1) && activation.curvature != nullptr) {
                  op.Give(1, op.gradient() * op.input(0) * activation.curvature(op.input(1)));
                }
              }};
}

std::vector<OpDef> AllOps() {
  std::vector<OpDef> ops;
  for (const Activation& activation : kActivations) {
    for (OpDef def : {Forward(activation), Backward(activation)}) {
      def.attrs = {{"T", activation.dtypes}};
      if (HasAlpha(activation))
        def.attrs = {{"T", activation.dtypes, DType::kFloat32}, {"alpha", 0.2F}};
      ops.push_back(std::move(def));
    }
  }
  return ops;
}

const internal::Registration kOps(AllOps());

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

}  // namespace sluice
