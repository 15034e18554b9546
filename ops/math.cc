#include "sluice/ops/math.h"

#include <limits>
#include <string>
#include <string_view>
#include <utility>

#include "sluice/ops/arguments.h"
#include "sluice/ops/elementwise.h"
#include "sluice/ops/gradient_rules.h"
#include "sluice/ops/registration.h"

namespace sluice::ir {
namespace {

using internal::Conjugated;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

Value Signum(const Value& x) {
  if (!kComplexes.contains(x.dtype())) return Select(x > 0, 1, Select(x < 0, -1, x));
  const Value magnitude = Abs(x);
  const Value unit = Apply(ScalarOp::kComplex, {Apply(ScalarOp::kReal, {x}) / magnitude,
                                                Apply(ScalarOp::kImag, {x}) / magnitude});
  return Select(Equal(magnitude, 0), 0, unit);
}

Value Rounded(const Value& x) {
  return kIntegers.contains(x.dtype()) ? x : Apply(ScalarOp::kRound, {x});
}

// That of a real number is flat. That of a complex one turns with it.
void SignGradient(Backprop& op) {
  const Output x = op.input(0);
  if (!kComplexes.contains(x.dtype())) return;
  const Output across = op.gradient() - (Conj(op.gradient()) * Square(op.output()));
  op.Give(0, DivNoNan(across, Complex(2 * Abs(x), 0)));
}

// Whether TensorFlow's gradient op takes the conjugate of a complex result, or leaves it to its
// user.
bool Conjugates(std::string_view gradient_op) {
  return gradient_op != "TanhGrad" && gradient_op != "SigmoidGrad";
}

// The rule of a function whose gradient TensorFlow has an op for, which takes the result.
internal::Rule FromResult(const char* gradient_op) {
  return [gradient_op](Backprop& op) {
    const Output y = Conjugates(gradient_op) ? op.output() : Conjugated(op.output());
    op.Give(0, AddOp(gradient_op, {y, op.gradient()}).output());
  };
}

// Such an op. `formula` gives the gradient `g` times the slope at the result `y`, and `curvature`
// the derivative of that slope by `y`.
OpDef GradientOp(const char* name, Value (*formula)(const Value& y, const Value& g),
                 Output (*curvature)(const Output& y)) {
  return {.name = name,
          .inputs = {"y: T", "dy: T"},
          .outputs = {"z: T"},
          .attrs = {{"T", kInexact}},
          .expand = [name, formula](Expansion& op) -> Values {
            const Values inputs = WithSameShape(op.inputs(), "the inputs");
            const Value y = Widen(Conjugates(name) ? Conjugate(inputs[0]) : inputs[0]);
            return {Cast(formula(y, Widen(inputs[1])), inputs[0].dtype())};
          },
          .gradient =
              [name, curvature](Backprop& op) {
                const Output y = Conjugated(op.input(0));
                if (op.wants(0)) {
                  const Output product = Conjugated(op.gradient()) * op.input(1);
                  op.Give(0, (Conjugates(name) ? product : Conjugated(product)) * curvature(y));
                }
                if (op.wants(1)) op.Give(1, AddOp(name, {y, op.gradient()}).output());
              }};
}

OpDef ReciprocalGradientOp(const char* name) {
  return GradientOp(
      name, [](const Value& y, const Value& g) { return -g * y * y; },
      [](const Output& y) { return -2 * y; });
}

Value UnlessZero(const Value& x, const Value& product) { return Select(Equal(x, 0), 0, product); }

OpDef Classification(std::string name, UnaryFormula formula) {
  return UnaryOp(std::move(name), kFloats, std::move(formula), ZeroGradient, "x: T", "y: bool");
}

const internal::Registration kOps({
    UnaryOp("Abs", kFloats | kSigned, Unary(ScalarOp::kAbs),
            Chain([](const Point& p) { return p.g * Sign(p.x); })),
    UnaryOp("Sign", kInexact | kSigned, Signum, SignGradient),
    UnaryOp(
        "Square", kNumbers, [](const Value& x) { return x * x; },
        Chain([](const Point& p) { return p.g * (2 * p.x); })),
    UnaryOp("Sqrt", kInexact, Unary(ScalarOp::kSqrt), FromResult("SqrtGrad")),
    GradientOp(
        "SqrtGrad", [](const Value& y, const Value& g) { return 0.5 * g / y; },
        [](const Output& y) { return -0.5 / Square(y); }),
    UnaryOp("Rsqrt", kInexact, Unary(ScalarOp::kRsqrt), FromResult("RsqrtGrad")),
    GradientOp(
        "RsqrtGrad", [](const Value& y, const Value& g) { return -0.5 * (g * y) * (y * y); },
        [](const Output& y) { return -1.5 * Square(y); }),
    UnaryOp(
        "Reciprocal", kInexact, [](const Value& x) { return 1 / x; }, FromResult("ReciprocalGrad")),
    UnaryOp(
        "Inv", kInexact, [](const Value& x) { return 1 / x; }, FromResult("ReciprocalGrad")),
    ReciprocalGradientOp("ReciprocalGrad"),
    ReciprocalGradientOp("InvGrad"),
    UnaryOp("Exp", kInexact, Unary(ScalarOp::kExp),
            Chain([](const Point& p) { return p.g * p.result; })),
    UnaryOp("Expm1", kInexact, Unary(ScalarOp::kExpm1),
            Chain([](const Point& p) { return p.g * Exp(p.x); })),
    UnaryOp("Log", kInexact, Unary(ScalarOp::kLog),
            Chain([](const Point& p) { return p.g / p.x; })),
    UnaryOp("Log1p", kInexact, Unary(ScalarOp::kLog1p),
            Chain([](const Point& p) { return p.g / (1 + p.x); })),
    BinaryOp(
        "Xlogy", kInexact, [](const Value& x, const Value& y) { return UnlessZero(x, x * Log(y)); },
        Chain([](const Point& p) { return Select(Equal(p.x, 0), 0, p.g * Log(p.y)); },
              [](const Point& p) { return p.g * Xdivy(p.x, p.y); })),
    BinaryOp(
        "Xlog1py", kInexact,
        [](const Value& x, const Value& y) {
          return UnlessZero(x, x * Apply(ScalarOp::kLog1p, {y}));
        },
        Chain([](const Point& p) { return Select(Equal(p.x, 0), 0, p.g * Log1p(p.y)); },
              [](const Point& p) { return p.g * Xdivy(p.x, 1 + p.y); })),
    BinaryOp(
        "Xdivy", kInexact, [](const Value& x, const Value& y) { return UnlessZero(x, x / y); },
        Chain([](const Point& p) { return Select(Equal(p.x, 0), 0, p.g / p.y); },
              [](const Point& p) { return -p.g * Xdivy(p.result, p.y); })),
    UnaryOp("Tanh", kInexact, Unary(ScalarOp::kTanh), FromResult("TanhGrad")),
    GradientOp(
        "TanhGrad", [](const Value& y, const Value& g) { return g * (1 - (y * y)); },
        [](const Output& y) { return -2 * y; }),
    UnaryOp(
        "Sigmoid", kInexact, [](const Value& x) { return 1 / (1 + Exp(-x)); },
        FromResult("SigmoidGrad")),
    GradientOp(
        "SigmoidGrad", [](const Value& y, const Value& g) { return g * y * (1 - y); },
        [](const Output& y) { return 1 - (2 * y); }),
    UnaryOp("Floor", kFloats, Unary(ScalarOp::kFloor), ZeroGradient),
    UnaryOp("Ceil", kFloats, Unary(ScalarOp::kCeil), ZeroGradient),
    UnaryOp("Rint", kFloats, Rounded, ZeroGradient),
    UnaryOp("Round", kFloats | kSigned, Rounded, ZeroGradient),
    Classification("IsNan", [](const Value& x) { return !Equal(x, x); }),
    Classification("IsInf", [](const Value& x) { return Equal(Abs(x), kInfinity); }),
    Classification("IsFinite", [](const Value& x) { return Abs(x) < kInfinity; }),
});

}  // namespace
}  // namespace sluice::ir

namespace sluice {

Output Sign(const Operand& x, std::string_view name) {
  return AddOp("Sign", {x}, {}, name).output();
}

Output Square(const Operand& x, std::string_view name) {
  return AddOp("Square", {x}, {}, name).output();
}

Output Sqrt(const Operand& x, std::string_view name) {
  return AddOp("Sqrt", {x}, {}, name).output();
}

Output Rsqrt(const Operand& x, std::string_view name) {
  return AddOp("Rsqrt", {x}, {}, name).output();
}

Output Reciprocal(const Operand& x, std::string_view name) {
  return AddOp("Reciprocal", {x}, {}, name).output();
}

Output Exp(const Operand& x, std::string_view name) { return AddOp("Exp", {x}, {}, name).output(); }

Output Log(const Operand& x, std::string_view name) { return AddOp("Log", {x}, {}, name).output(); }

Output Expm1(const Operand& x, std::string_view name) {
  return AddOp("Expm1", {x}, {}, name).output();
}

Output Log1p(const Operand& x, std::string_view name) {
  return AddOp("Log1p", {x}, {}, name).output();
}

Output Xlogy(const Operand& x, const Operand& y, std::string_view name) {
  return AddOp("Xlogy", {x, y}, {}, name).output();
}

Output Xlog1py(const Operand& x, const Operand& y, std::string_view name) {
  return AddOp("Xlog1py", {x, y}, {}, name).output();
}

Output Xdivy(const Operand& x, const Operand& y, std::string_view name) {
  return AddOp("Xdivy", {x, y}, {}, name).output();
}

Output Tanh(const Operand& x, std::string_view name) {
  return AddOp("Tanh", {x}, {}, name).output();
}

Output Sigmoid(const Operand& x, std::string_view name) {
  return AddOp("Sigmoid", {x}, {}, name).output();
}

Output Floor(const Operand& x, std::string_view name) {
  return AddOp("Floor", {x}, {}, name).output();
}

Output Ceil(const Operand& x, std::string_view name) {
  return AddOp("Ceil", {x}, {}, name).output();
}

Output Rint(const Operand& x, std::string_view name) {
  return AddOp("Rint", {x}, {}, name).output();
}

Output Round(const Operand& x, std::string_view name) {
  return AddOp("Round", {x}, {}, name).output();
}

Output IsNan(const Operand& x, std::string_view name) {
  return AddOp("IsNan", {x}, {}, name).output();
}

Output IsInf(const Operand& x, std::string_view name) {
  return AddOp("IsInf", {x}, {}, name).output();
}

Output IsFinite(const Operand& x, std::string_view name) {
  return AddOp("IsFinite", {x}, {}, name).output();
}

}  // namespace sluice
