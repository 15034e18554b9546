// The error, gamma and Bessel functions of math.h.

#include <array>
#include <cmath>
#include <numbers>
#include <string_view>

#include "sluice/ops/arguments.h"
#include "sluice/ops/elementwise.h"
#include "sluice/ops/gradient_rules.h"
#include "sluice/ops/math.h"
#include "sluice/ops/registration.h"

namespace sluice::ir {
namespace {

// 1 - erf(x) loses all its digits in the tail. There, Laplace's continued fraction converges fast:
// erfc(x) = e^(-x^2) / sqrt(pi) / (x + (1/2) / (x + (2/2) / (x + ...))). Its even part takes two
// of those steps at a time.
Value Complement(const Value& x) {
  const bool is_double = x.dtype() == DType::kFloat64;
  const Value a = Min(x, 30);
  const Value square = a * a;
  const int depth = is_double ? 28 : 12;
  Value fraction = square + ((2 * depth) + 0.5);
  for (int k = depth; k > 0; --k) fraction = square + ((2 * k) - 1.5) - (k * (k - 0.5) / fraction);
  const Value tail = Exp(-square) * (std::numbers::inv_sqrtpi * a / fraction);
  return Select(x > (is_double ? 2 : 1.25), tail, 1 - Apply(ScalarOp::kErf, {x}));
}

Output ErfSlope(const Point& p) { return p.g * (2 * std::numbers::inv_sqrtpi) * Exp(-Square(p.x)); }

// The functions below are worked out in float64, since they subtract numbers that are close.
UnaryFormula InDoubles(Value (*formula)(const Value&)) {
  return [formula](const Value& x) { return formula(Cast(x, DType::kFloat64)); };
}

// The x with erfc(x) = `tail`, which is in [0, 1]; `centre` is 1 - tail, without its rounding.
// Winitzki's estimate is within 0.4%, and each of Newton's steps doubles the digits. In the tail
// they work on the logarithm, which is nearly a parabola there.
Value InverseComplement(const Value& centre, const Value& tail) {
  constexpr double kA = 0.147;
  const Value is_central = centre < 0.5;
  const Value log =
      Select(is_central, Apply(ScalarOp::kLog1p, {-centre * centre}), Log(tail * (2 - tail)));
  const Value b = (2 / (std::numbers::pi * kA)) + (0.5 * log);
  Value x = Sqrt(Sqrt((b * b) - (log / kA)) - b);
  x = Select(centre < 1e-3, centre / (2 * std::numbers::inv_sqrtpi), x);
  for (int step = 0; step < 3; ++step) {
    const Value reached = Complement(x);
    const Value excess =
        Select(is_central, centre - Apply(ScalarOp::kErf, {x}), reached * Log(reached / tail));
    x = x + (excess * Exp(x * x) / (2 * std::numbers::inv_sqrtpi));
  }
  return Select(Equal(tail, 0), HUGE_VAL, x);
}

Value InverseErf(const Value& x) {
  const Value magnitude = InverseComplement(Abs(x), 1 - Abs(x));
  return Select(x < 0, -magnitude, magnitude);
}

Value NormalQuantile(const Value& p) {
  const Value magnitude =
      std::numbers::sqrt2 * InverseComplement(Abs((2 * p) - 1), 2 * Min(p, 1 - p));
  return Select(p < 0.5, -magnitude, magnitude);
}

// Stirling's series holds to the last digit from here on, and a recurrence gets there.
constexpr int kShift = 10;
constexpr std::array kBernoulli = {1. / 6,  -1. / 30,     1. / 42, -1. / 30,
                                   5. / 66, -691. / 2730, 7. / 6};

// The sum over k = 1, 2... of B(2k) / divisor(2k) / z^2k.
Value BernoulliSeries(const Value& z, int (*divisor)(int)) {
  const Value w = 1 / (z * z);
  Value sum = ZerosOf(z);
  for (int k = kBernoulli.size(); k > 0; --k)
    sum = (sum + (kBernoulli[k - 1] / divisor(2 * k))) * w;
  return sum;
}

// Pi times the distance to the nearest whole number, for the formulas that reflect a negative x.
Value Phase(const Value& x) { return std::numbers::pi * (x - Apply(ScalarOp::kRound, {x})); }

Value LogGamma(const Value& x) {
  const Value positive = Select(x < 0, 1 - x, x);
  const Value is_small = positive < kShift;
  Value product = positive;
  for (int i = 1; i < kShift; ++i) product = product * (positive + i);
  const Value z = Select(is_small, positive + kShift, positive);
  const Value series = z * BernoulliSeries(z, [](int n) { return n * (n - 1); });
  const Value direct = ((z - 0.5) * Log(z)) - z + (0.5 * std::log(2 * std::numbers::pi)) + series -
                       Select(is_small, Log(product), 0);
  const Value reflected = Log(std::numbers::pi / Abs(Apply(ScalarOp::kSin, {Phase(x)}))) - direct;
  return Select(Equal(Abs(x), HUGE_VAL), HUGE_VAL, Select(x < 0, reflected, direct));
}

Value Psi(const Value& x) {
  const Value positive = Select(x < 0, 1 - x, x);
  const Value z = positive + kShift;
  Value direct = Log(z) - (0.5 / z) - BernoulliSeries(z, [](int n) { return n; });
  for (int i = 0; i < kShift; ++i) direct = direct - (1 / (positive + i));
  const Value phase = Phase(x);
  const Value reflected =
      direct - (std::numbers::pi * Apply(ScalarOp::kCos, {phase}) / Apply(ScalarOp::kSin, {phase}));
  return Select(x > 0, direct, Select(Equal(phase, 0), NAN, reflected));
}

// The derivative of Psi's formula, term by term.
Output PsiSlope(const Point& p) {
  const Output x = Cast(p.x, DType::kFloat64);
  const Output is_negative = x < 0;
  const Output positive = Select(is_negative, 1 - x, x);
  const Output inverse = 1 / (positive + kShift);
  const Output w = Square(inverse);
  Output series = ZerosLike(w);
  for (int k = kBernoulli.size(); k > 0; --k) series = (series + kBernoulli[k - 1]) * w;
  Output direct = inverse * (1 + (0.5 * inverse) + series);
  for (int i = 0; i < kShift; ++i) direct = direct + (1 / Square(positive + i));
  // A pole on the side that is not taken would make the next derivative NaN.
  const Output sine = Select(is_negative, Sin(std::numbers::pi * (x - Round(x))), 1);
  const Output reflected = Square(std::numbers::pi / sine) - direct;
  return p.g * Cast(Select(is_negative, reflected, direct), p.x.dtype());
}

// The power series has only positive terms. Far out, Hankel's expansion needs fewer.
template <int kOrder>
Value ScaledBessel(const Value& x) {
  constexpr double kFar = 20;
  const Value a = Abs(x);
  const Value quarter_square = 0.25 * a * a;
  Value near = ZerosOf(a) + 1;
  for (int k = 36; k > 0; --k) near = 1 + (near * quarter_square * (1.0 / (k * (k + kOrder))));
  const Value inverse = 1 / a;
  Value far = ZerosOf(a) + 1;
  for (int k = 24; k > 0; --k) {
    far = 1 + (far * inverse * ((((2 * k) - 1) * ((2 * k) - 1) - (4 * kOrder)) / (8.0 * k)));
  }
  far = far * Sqrt(inverse / (2 * std::numbers::pi));
  if (kOrder == 0) return Select(a < kFar, near * Exp(-a), far);
  return Select(a < kFar, 0.5 * x * near * Exp(-a), Select(x < 0, -far, far));
}

Output BesselI1eSlope(const Point& p) {
  const Output is_zero = Equal(p.x, 0);
  const Output slope = BesselI0e(p.x) - (p.result * (Sign(p.x) + (1 / Select(is_zero, 1, p.x))));
  return p.g * Select(is_zero, 0.5, slope);
}

const internal::Registration kOps({
    UnaryOp("BesselI0e", kFloats, InDoubles(ScaledBessel<0>),
            Chain([](const Point& p) { return p.g * (BesselI1e(p.x) - (Sign(p.x) * p.result)); })),
    UnaryOp("BesselI1e", kFloats, InDoubles(ScaledBessel<1>), Chain(BesselI1eSlope)),
    UnaryOp("Erfinv", kFloats, InDoubles(InverseErf), Chain([](const Point& p) {
              return p.g * (0.5 / std::numbers::inv_sqrtpi) * Exp(Square(p.result));
            })),
    UnaryOp("Ndtri", kFloats, InDoubles(NormalQuantile), Chain([](const Point& p) {
              return p.g * (std::numbers::sqrt2 / std::numbers::inv_sqrtpi) *
                     Exp(0.5 * Square(p.result));
            })),
    UnaryOp("Lgamma", kFloats, InDoubles(LogGamma),
            Chain([](const Point& p) { return p.g * Digamma(p.x); })),
    UnaryOp("Digamma", kFloats, InDoubles(Psi), Chain(PsiSlope)),
    UnaryOp("Erf", kFloats, Unary(ScalarOp::kErf), Chain(ErfSlope)),
    UnaryOp("Erfc", kFloats, Complement, Chain([](const Point& p) { return -ErfSlope(p); })),
});

}  // namespace
}  // namespace sluice::ir

namespace sluice {

Output BesselI0e(const Operand& x, std::string_view name) {
  return AddOp("BesselI0e", {x}, {}, name).output();
}

Output BesselI1e(const Operand& x, std::string_view name) {
  return AddOp("BesselI1e", {x}, {}, name).output();
}

Output Erfinv(const Operand& x, std::string_view name) {
  return AddOp("Erfinv", {x}, {}, name).output();
}

Output Ndtri(const Operand& x, std::string_view name) {
  return AddOp("Ndtri", {x}, {}, name).output();
}

Output Lgamma(const Operand& x, std::string_view name) {
  return AddOp("Lgamma", {x}, {}, name).output();
}

Output Digamma(const Operand& x, std::string_view name) {
  return AddOp("Digamma", {x}, {}, name).output();
}

Output Erf(const Operand& x, std::string_view name) { return AddOp("Erf", {x}, {}, name).output(); }

Output Erfc(const Operand& x, std::string_view name) {
  return AddOp("Erfc", {x}, {}, name).output();
}

}  // namespace sluice
