// The circular and hyperbolic functions of math.h, and their inverses.

#include <numbers>
#include <string_view>

#include "sluice/ops/elementwise.h"
#include "sluice/ops/gradient_rules.h"
#include "sluice/ops/math.h"
#include "sluice/ops/registration.h"

namespace sluice::ir {
namespace {

bool IsComplex(const Value& x) { return kComplexes.contains(x.dtype()); }
Value Re(const Value& z) { return Apply(ScalarOp::kReal, {z}); }
Value Im(const Value& z) { return Apply(ScalarOp::kImag, {z}); }
Value Pair(const Value& real, const Value& imag) { return Apply(ScalarOp::kComplex, {real, imag}); }
Value TimesI(const Value& z) { return Pair(-Im(z), Re(z)); }
Value OverI(const Value& z) { return Pair(Im(z), -Re(z)); }
Value Log1p(const Value& x) { return Apply(ScalarOp::kLog1p, {x}); }
Value Atan2(const Arg& y, const Arg& x) { return Apply(ScalarOp::kAtan2, {y, x}); }

// `magnitude` with the sign of `x`, whose zeros and NaNs stay as they are.
Value Odd(const Value& x, const Value& magnitude) {
  return Select(x > 0, magnitude, Select(x < 0, -magnitude, x));
}

constexpr double kQuarterTurn = std::numbers::pi / 2;

// For float32: asin(x) where |x| <= 1/2, and otherwise half of acos(|x|). A minimax series is
// quicker than atan2.
Value ShortArc(const Value& x, const Value& is_far) {
  const Value sine = Select(is_far, Sqrt(0.5 - (0.5 * Abs(x))), x);
  const Value square = sine * sine;
  Value series = 0.0421663334 * square;
  for (const double next : {0.0241795009, 0.0454703786, 0.0749529762, 0.166667525})
    series = square * (next + series);
  return sine + (sine * series);
}

Value RealArcsine(const Value& x) {
  if (x.dtype() != DType::kFloat32) return Atan2(x, Sqrt((1 - x) * (1 + x)));
  const Value is_far = Abs(x) > 0.5;
  const Value arc = ShortArc(x, is_far);
  const Value far = kQuarterTurn - (arc + arc);
  return Select(is_far, Select(x < 0, -far, far), arc);
}

Value RealArccosine(const Value& x) {
  if (x.dtype() != DType::kFloat32) return Atan2(Sqrt((1 - x) * (1 + x)), x);
  const Value is_far = Abs(x) > 0.5;
  const Value arc = ShortArc(x, is_far);
  const Value far = arc + arc;
  return Select(is_far, Select(x < 0, std::numbers::pi - far, far), kQuarterTurn - arc);
}

// e^|x| / 2, which is finite for a little longer than e^|x|.
Value HalfPower(const Value& x) {
  const Value root = Exp(0.5 * Abs(x));
  return 0.5 * root * root;
}

Value HyperbolicSine(const Value& x) {
  if (IsComplex(x)) return OverI(Apply(ScalarOp::kSin, {TimesI(x)}));
  const Value rise = Apply(ScalarOp::kExpm1, {Abs(x)});
  return Odd(x, Select(Abs(x) < 40, 0.5 * (rise + (rise / (rise + 1))), HalfPower(x)));
}

Value HyperbolicCosine(const Value& x) {
  if (IsComplex(x)) return Apply(ScalarOp::kCos, {TimesI(x)});
  const Value half = HalfPower(x);
  return half + (0.25 / half);
}

Value Tangent(const Value& x) {
  if (IsComplex(x)) return OverI(Apply(ScalarOp::kTanh, {TimesI(x)}));
  return Apply(ScalarOp::kSin, {x}) / Apply(ScalarOp::kCos, {x});
}

// Beyond this, x^2 +- 1 is x^2, which might overflow.
constexpr double kLarge = 1e9;

Value RealAsinh(const Value& x) {
  const Value a = Abs(x);
  const Value near = Log1p(a + (a * a / (1 + Sqrt(1 + (a * a)))));
  return Odd(x, Select(a < kLarge, near, Log(a) + std::numbers::ln2));
}

// sqrt(1 - z) and sqrt(1 + z), with the signs of zero that put a point on its side of a branch cut.
// The complex inverses are built from these as in Kahan's "Branch Cuts for Complex Elementary
// Functions".
Value RootBelow(const Value& z) { return Sqrt(Pair(1 - Re(z), -Im(z))); }
Value RootAbove(const Value& z) { return Sqrt(Pair(1 + Re(z), Im(z))); }

Value Arcsine(const Value& x) {
  if (!IsComplex(x)) return RealArcsine(x);
  const Value below = RootBelow(x);
  const Value above = RootAbove(x);
  return Pair(Atan2(Re(x), Re(below * above)), RealAsinh(Im(Conjugate(below) * above)));
}

Value Arccosine(const Value& x) {
  if (!IsComplex(x)) return RealArccosine(x);
  const Value below = RootBelow(x);
  const Value above = RootAbove(x);
  return Pair(2 * Atan2(Re(below), Re(above)), RealAsinh(Im(Conjugate(above) * below)));
}

Value InverseSinh(const Value& x) {
  return IsComplex(x) ? OverI(Arcsine(TimesI(x))) : RealAsinh(x);
}

Value InverseCosh(const Value& x) {
  if (!IsComplex(x)) {
    const Value past = x - 1;
    return Select(x < kLarge, Log1p(past + (Sqrt(past) * Sqrt(x + 1))), Log(x) + std::numbers::ln2);
  }
  const Value below = Sqrt(Pair(Re(x) - 1, Im(x)));
  const Value above = RootAbove(x);
  return Pair(RealAsinh(Re(Conjugate(below) * above)), 2 * Atan2(Im(below), Re(above)));
}

Value InverseTanh(const Value& x) {
  if (!IsComplex(x)) return Odd(x, 0.5 * Log1p(2 * Abs(x) / (1 - Abs(x))));
  const Value a = Re(x);
  const Value b = Im(x);
  const Value gap = 1 - Abs(a);
  return Pair(Odd(a, 0.25 * Log1p(4 * Abs(a) / ((gap * gap) + (b * b)))),
              0.5 * Atan2(2 * b, ((1 - a) * (1 + a)) - (b * b)));
}

Value Arctangent(const Value& x) {
  return IsComplex(x) ? OverI(InverseTanh(TimesI(x))) : Atan2(x, 1);
}

Output OverRadiusSquared(const Point& p) { return p.g / (Square(p.x) + Square(p.y)); }

const internal::Registration kOps({
    UnaryOp("Sin", kInexact, Unary(ScalarOp::kSin),
            Chain([](const Point& p) { return p.g * Cos(p.x); })),
    UnaryOp("Cos", kInexact, Unary(ScalarOp::kCos),
            Chain([](const Point& p) { return -p.g * Sin(p.x); })),
    UnaryOp("Tan", kInexact, Tangent,
            Chain([](const Point& p) { return p.g * (1 + Square(p.result)); })),
    UnaryOp("Asin", kInexact, Arcsine,
            Chain([](const Point& p) { return p.g * Rsqrt(1 - Square(p.x)); })),
    UnaryOp("Acos", kInexact, Arccosine,
            Chain([](const Point& p) { return -p.g * Rsqrt(1 - Square(p.x)); })),
    UnaryOp("Atan", kInexact, Arctangent,
            Chain([](const Point& p) { return p.g / (1 + Square(p.x)); })),
    BinaryOp("Atan2", kFloats, Binary(ScalarOp::kAtan2),
             Chain([](const Point& p) { return p.y * OverRadiusSquared(p); },
                   [](const Point& p) { return -p.x * OverRadiusSquared(p); })),
    UnaryOp("Sinh", kInexact, HyperbolicSine,
            Chain([](const Point& p) { return p.g * Cosh(p.x); })),
    UnaryOp("Cosh", kInexact, HyperbolicCosine,
            Chain([](const Point& p) { return p.g * Sinh(p.x); })),
    UnaryOp("Asinh", kInexact, InverseSinh,
            Chain([](const Point& p) { return p.g / Cosh(p.result); })),
    UnaryOp("Acosh", kInexact, InverseCosh,
            Chain([](const Point& p) { return p.g / Sinh(p.result); })),
    UnaryOp("Atanh", kInexact, InverseTanh,
            Chain([](const Point& p) { return p.g / (1 - Square(p.x)); })),
});

}  // namespace
}  // namespace sluice::ir

namespace sluice {

Output Sin(const Operand& x, std::string_view name) { return AddOp("Sin", {x}, {}, name).output(); }

Output Cos(const Operand& x, std::string_view name) { return AddOp("Cos", {x}, {}, name).output(); }

Output Tan(const Operand& x, std::string_view name) { return AddOp("Tan", {x}, {}, name).output(); }

Output Asin(const Operand& x, std::string_view name) {
  return AddOp("Asin", {x}, {}, name).output();
}

Output Acos(const Operand& x, std::string_view name) {
  return AddOp("Acos", {x}, {}, name).output();
}

Output Atan(const Operand& x, std::string_view name) {
  return AddOp("Atan", {x}, {}, name).output();
}

Output Atan2(const Operand& y, const Operand& x, std::string_view name) {
  return AddOp("Atan2", {y, x}, {}, name).output();
}

Output Sinh(const Operand& x, std::string_view name) {
  return AddOp("Sinh", {x}, {}, name).output();
}

Output Cosh(const Operand& x, std::string_view name) {
  return AddOp("Cosh", {x}, {}, name).output();
}

Output Asinh(const Operand& x, std::string_view name) {
  return AddOp("Asinh", {x}, {}, name).output();
}

Output Acosh(const Operand& x, std::string_view name) {
  return AddOp("Acosh", {x}, {}, name).output();
}

Output Atanh(const Operand& x, std::string_view name) {
  return AddOp("Atanh", {x}, {}, name).output();
}

}  // namespace sluice
