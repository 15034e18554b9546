#include "sluice/runtime/cpu/loop/chain_math.h"

#include <bit>
#include <cstdint>
#include <limits>
#include <numbers>
#include <ranges>
#include <vector>

namespace sluice::cpu {
namespace {

using ir::ScalarOp;

constexpr DTypeSet kFloating = {DType::kFloat32, DType::kFloat64};
constexpr DTypeSet kWhole = kIndices | DTypeSet{DType::kUint32, DType::kUint64};
// What casts in lanes of 32 bits can convert among.
constexpr DTypeSet kShort =
    kHalves | DTypeSet{DType::kFloat32, DType::kInt32, DType::kInt16, DType::kInt8,
                       DType::kUint16,  DType::kUint8, DType::kBool};
constexpr double kInfinity = std::numeric_limits<double>::infinity();

// The immediates of x86's vcmpps and vroundps.
enum Comparison : std::uint8_t { kEqual = 0, kLess = 1, kLessEqual = 2, kUnordered = 3 };
enum Rounding : std::uint8_t { kNearest = 8, kDown = 9, kUp = 10 };

// A link, for writing formulas with.
struct Lanes {
  Chain* chain;
  int link;

  bool is_double() const { return chain->width == 8; }
  int mantissa_bits() const { return is_double() ? 52 : 23; }
  std::uint64_t sign_bit() const { return std::uint64_t{1} << ((8 * chain->width) - 1); }

  Lanes With(Link::Code code, int b = -1, int c = -1, std::uint64_t immediate = 0) const {
    return {chain, chain->Add({code, {link, b, c}, immediate})};
  }
  Lanes Bits(std::uint64_t bits) const {
    return {chain, chain->Add({.code = Link::kConstant, .immediate = bits})};
  }
  std::uint64_t BitsOf(double number) const {
    return is_double() ? std::bit_cast<std::uint64_t>(number)
                       : std::bit_cast<std::uint32_t>(static_cast<float>(number));
  }
  Lanes Number(double number) const { return Bits(BitsOf(number)); }
};

// clang-format off
Lanes operator+(Lanes a, Lanes b) { return a.With(Link::kAdd, b.link); }
Lanes operator-(Lanes a, Lanes b) { return a.With(Link::kSub, b.link); }
Lanes operator*(Lanes a, Lanes b) { return a.With(Link::kMul, b.link); }
Lanes operator/(Lanes a, Lanes b) { return a.With(Link::kDiv, b.link); }
Lanes operator&(Lanes a, Lanes b) { return a.With(Link::kAnd, b.link); }
Lanes operator|(Lanes a, Lanes b) { return a.With(Link::kOr, b.link); }
Lanes operator^(Lanes a, Lanes b) { return a.With(Link::kXor, b.link); }
Lanes operator~(Lanes a) { return a ^ a.Bits(~std::uint64_t{0}); }
Lanes operator+(Lanes a, double b) { return a + a.Number(b); }
Lanes Abs(Lanes x) { return x & x.Bits(x.sign_bit() - 1); }
Lanes SignOf(Lanes x) { return x & x.Bits(x.sign_bit()); }
Lanes MulAdd(Lanes a, Lanes b, Lanes c) { return a.With(Link::kMulAdd, b.link, c.link); }
Lanes Round(Lanes x, Rounding mode) { return x.With(Link::kRound, -1, -1, mode); }
Lanes Compare(Lanes a, Comparison how, Lanes b) { return a.With(Link::kCompare, b.link, -1, how); }
Lanes Compare(Lanes a, Comparison how, double b) { return Compare(a, how, a.Number(b)); }
Lanes Select(Lanes mask, Lanes a, Lanes b) { return mask.With(Link::kSelect, a.link, b.link); }
Lanes Greater(Lanes a, Lanes b) { return a.With(Link::kGreaterIntegers, b.link); }
// These keep NaN.
Lanes AtMost(Lanes x, double limit) { return x.Number(limit).With(Link::kMin, x.link); }
Lanes AtLeast(Lanes x, double limit) { return x.Number(limit).With(Link::kMax, x.link); }
// clang-format on

// From the constant term up. Coefficients that are written out are minimax fits.
using Coefficients = std::vector<double>;

Lanes Polynomial(Lanes x, const Coefficients& coefficients) {
  Lanes sum = x.Number(coefficients.back());
  for (const double next : coefficients | std::views::reverse | std::views::drop(1)) {
    sum = MulAdd(sum, x, x.Number(next));
  }
  return sum;
}

// 1 / first!, ... 1 / last!
Coefficients InverseFactorials(int first, int last) {
  Coefficients terms = {1};
  for (int i = 1; i <= last; ++i) terms.push_back(terms.back() / i);
  return {terms.begin() + first, terms.end()};
}

// `sum` + `sign` n ln 2. The first part of ln 2 is so short that its product is exact.
Lanes AddLn2Times(Lanes n, double sign, Lanes sum, bool low_first) {
  const double high = n.is_double() ? 0x1.62e42feep-1 : 0.693359375;
  const double low = n.is_double() ? 0x1.a39ef35793c76p-33 : std::numbers::ln2 - high;
  sum = MulAdd(n, n.Number(sign * (low_first ? low : high)), sum);
  return MulAdd(n, n.Number(sign * (low_first ? high : low)), sum);
}

// Adding this to a whole number leaves its exponent's biased form in the lowest bits.
double ExponentShifter(Lanes x) { return x.is_double() ? 0x1p52 + 1023 : 0x1p23 + 127; }

// 2^n e^r, with r in [0, ln 2). The least and the greatest n give 0 and infinity.
Lanes Exp(Lanes x) {
  x = x.is_double() ? AtMost(AtLeast(x, -709), 710) : AtMost(AtLeast(x, -88), 89);
  const Lanes n = Round(x * x.Number(std::numbers::log2e), kDown);
  const Lanes r = AddLn2Times(n, -1, x, /*low_first=*/false);
  const Lanes scale = (n + ExponentShifter(x)).With(Link::kShiftLeft, -1, -1, x.mantissa_bits());
  return scale * Polynomial(r, x.is_double()
                                   ? InverseFactorials(0, 16)
                                   : Coefficients{1, 0.999999821, 0.500005841, 0.166610122,
                                                  0.0419150069, 0.00779225072, 0.00194878189});
}

// With e = x y^2 - 1 for an estimate y, the root is y (1 - e / 2 + 3 e^2 / 8...). At 0 and at
// infinity, e is NaN and y is exact.
Lanes Rsqrt(Lanes x) {
  if (x.is_double()) {
    const Lanes one = x.Number(1);
    return one / x.With(Link::kSqrt);
  }
  const Lanes y = x.With(Link::kEstimateRsqrt);
  const Lanes root = x * y;
  const Lanes e = MulAdd(root, y, x.Number(-1));
  const Lanes change = e * Polynomial(e, {-0.5, 0.375});
  return MulAdd(y, change.With(Link::kMin, x.Number(1).link), y);
}

Lanes Expm1(Lanes x) {
  const Lanes near = x * Polynomial(x, InverseFactorials(1, x.is_double() ? 15 : 8));
  const Lanes far = Exp(x) + -1;
  return Select(Compare(Abs(x), kLess, 0.5), near, far);
}

// x p(x^2) / q(x^2), for a function that rises from -1 to 1. Where x^2 passes `limit`, the ratio
// passes 1, which the result is clamped to.
Lanes Saturating(Lanes x, double limit, const Coefficients& p, const Coefficients& q) {
  const Lanes z = AtMost(x * x, limit);
  const Lanes above = x * Polynomial(z, p);
  const Lanes below = Polynomial(z, q);
  return AtMost(AtLeast(above / below, -1), 1);
}

Lanes Tanh(Lanes x) {
  if (x.is_double()) {
    const Lanes magnitude = AtMost(Abs(x), 20);
    const Lanes growth = Expm1(magnitude + magnitude);
    const Lanes ratio = growth / (growth + 2);
    return ratio | SignOf(x);
  }
  return Saturating(x, 100, {1, 0.133839712, 0.0034989845, 2.06610694e-05, 1.3419549e-08},
                    {1, 0.467172921, 0.0258901622, 0.000329101953, 7.80461903e-07});
}

// With x = 2^n (1 + f), and 1 + f within a factor of sqrt 2 of 1, log(1 + f) is 2 atanh(s) for
// s = f / (2 + f). Its series is arranged so that the leading term, f, is exact.
Lanes Log(Lanes x) {
  const std::uint64_t lowest = x.BitsOf(std::numbers::sqrt2 / 2);
  const std::uint64_t unit = std::uint64_t{1} << x.mantissa_bits();
  const Lanes bits = x.With(Link::kAddIntegers, x.Bits(x.BitsOf(1) - lowest).link);
  const Lanes f = (bits & x.Bits(unit - 1)).With(Link::kAddIntegers, x.Bits(lowest).link) + -1;
  const Lanes exponent = bits.With(Link::kShiftRight, -1, -1, x.mantissa_bits());
  const Lanes n = (exponent | x.Number(static_cast<double>(unit))) + -ExponentShifter(x);

  const Lanes s = f / (f + 2);
  const Lanes z = s * s;
  Coefficients series;
  for (int k = 3; k <= (x.is_double() ? 21 : 9); k += 2) series.push_back(2.0 / k);
  const Lanes tail = (z * Polynomial(z, series)) - f;
  Lanes y = AddLn2Times(n, 1, MulAdd(s, tail, f), /*low_first=*/true);
  y = Select(Compare(x, kLess, kInfinity), y, x);
  const Lanes is_zero = Compare(x, kEqual, 0);
  y = Select(is_zero, x.Number(-kInfinity), y);
  // A lane of all ones is a NaN.
  return y | Compare(x, kLess, 0);
}

// The factor x / (sum - 1) undoes the rounding of the sum.
Lanes Log1p(Lanes x) {
  const Lanes sum = x + 1;
  const Lanes logarithm = Log(sum);
  const Lanes y = logarithm * (x / (sum + -1));
  const Lanes is_tiny = Compare(sum, kEqual, 1);
  return Select(is_tiny | Compare(x, kEqual, kInfinity), x, y);
}

Lanes Erf(Lanes x) {
  return Saturating(
      x, 16, {1.12837914, 0.193547155, 0.0531020061, 0.00388342989, 0.000284567166, 1.98675718e-06},
      {1, 0.504859255, 0.11535085, 0.0152074227, 0.00118559078, 3.7419981e-05});
}

// Symmetries leave the arctangent of a ratio in [0, 1].
Lanes Atan2(Lanes y, Lanes x) {
  const Lanes rise = Abs(y);
  const Lanes run = Abs(x);
  const Lanes high = rise.With(Link::kMaxIntegers, run.link);
  const Lanes low = rise.With(Link::kMinIntegers, run.link);
  // The least of NaN and 1 is 1, as it should be for two infinities.
  const Lanes ratio =
      (low / AtLeast(high, std::numeric_limits<float>::min())).With(Link::kMin, x.Number(1).link);
  const Lanes octant =
      ratio *
      Polynomial(ratio * ratio, {1, -0.333331527, 0.199937728, -0.142110549, 0.10666003,
                                 -0.0755221056, 0.0432118147, -0.0163678984, 0.00292068453});
  const Lanes steep = x.Number(std::numbers::pi / 2) - octant;
  const Lanes quadrant = Select(Greater(rise, run), steep, octant);
  const Lanes left = x.Number(std::numbers::pi) - quadrant;
  const Lanes angle = Select(Greater(x.Bits(0), x), left, quadrant);
  return angle | SignOf(y) | Compare(x, kUnordered, y);
}

Lanes Extreme(Link::Code code, Lanes a, Lanes b, std::span<const ChainArgument> arguments) {
  if (arguments[0].is_number) return a.With(code, b.link);
  if (arguments[1].is_number) return b.With(code, a.link);
  const Lanes is_nan = Compare(a, kUnordered, a);
  return a.With(code, b.link) | is_nan;
}

// To float32 or int32, from a narrower number.
Lanes Widened(Lanes x, DType dtype) {
  if (dtype == DType::kFloat16) return x.With(Link::kFromHalf);
  const Link::Code extend = kSigned.contains(dtype) ? Link::kSignExtend : Link::kZeroExtend;
  const Lanes bits = x.With(extend, -1, -1, SizeOf(dtype));
  return dtype == DType::kBFloat16 ? bits.With(Link::kShiftLeft, -1, -1, 16) : bits;
}

Lanes Narrowed(Lanes x, DType dtype) {
  if (dtype == DType::kFloat16) return x.With(Link::kToHalf);
  if (dtype == DType::kBFloat16) {
    const Lanes is_odd = x.With(Link::kShiftRight, -1, -1, 16) & x.Bits(1);
    const Lanes rounded =
        x.With(Link::kAddIntegers, is_odd.With(Link::kAddIntegers, x.Bits(0x7FFF).link).link);
    x = (rounded | Compare(x, kUnordered, x)).With(Link::kShiftRight, -1, -1, 16);
  }
  return x.With(Link::kTruncate, -1, -1, SizeOf(dtype));
}

// Saturates, and takes NaN to 0. In the bytes that a narrow integer keeps, -2^31 is 0 too.
Lanes ToInteger(Lanes x, DType dtype) {
  const Lanes number = SizeOf(dtype) < 4 ? x : x & Compare(x, kEqual, x);
  return number.With(Link::kToInteger) ^ Compare(x.Number(0x1p31), kLessEqual, x);
}

Lanes Cast(Lanes x, DType from, DType to) {
  if (kWhole.contains(from) && kWhole.contains(to)) return x.With(Link::kOr, x.link);
  const bool from_float = kFloats.contains(from);
  const bool to_float = kFloats.contains(to);
  if (from == DType::kBool) {
    x = x & x.Bits(to_float ? x.BitsOf(1) : 1);
  } else {
    if (SizeOf(from) < 4) x = Widened(x, from);
    if (to == DType::kBool)
      return ~(from_float ? Compare(x, kEqual, 0) : x.With(Link::kEqualIntegers, x.Bits(0).link));
    if (from_float != to_float) x = to_float ? x.With(Link::kToFloat) : ToInteger(x, to);
  }
  return SizeOf(to) < 4 ? Narrowed(x, to) : x;
}

Lanes OnReals(ScalarOp op, Lanes a, Lanes b, std::span<const ChainArgument> arguments) {
  // clang-format off
  switch (op) {
    case ScalarOp::kNeg: return a ^ a.Bits(a.sign_bit());
    case ScalarOp::kAbs: return Abs(a);
    case ScalarOp::kFloor: return Round(a, kDown);
    case ScalarOp::kCeil: return Round(a, kUp);
    case ScalarOp::kRound: return Round(a, kNearest);
    case ScalarOp::kSqrt: return a.With(Link::kSqrt);
    case ScalarOp::kRsqrt: return Rsqrt(a);
    case ScalarOp::kExp: return Exp(a);
    case ScalarOp::kExpm1: return Expm1(a);
    case ScalarOp::kLog: return Log(a);
    case ScalarOp::kLog1p: return Log1p(a);
    case ScalarOp::kTanh: return Tanh(a);
    case ScalarOp::kErf: return Erf(a);
    case ScalarOp::kAdd: return a + b;
    case ScalarOp::kSub: return a - b;
    case ScalarOp::kMul: return a * b;
    case ScalarOp::kDiv: return a / b;
    case ScalarOp::kAtan2: return Atan2(a, b);
    case ScalarOp::kMax: return Extreme(Link::kMax, a, b, arguments);
    case ScalarOp::kMin: return Extreme(Link::kMin, a, b, arguments);
    case ScalarOp::kEqual: return Compare(a, kEqual, b);
    case ScalarOp::kLess: return Compare(a, kLess, b);
    default: return Compare(a, kLessEqual, b);
  }
  // clang-format on
}

Lanes OnIntegers(ScalarOp op, Lanes a, Lanes b) {
  // clang-format off
  switch (op) {
    case ScalarOp::kNeg: return a.Bits(0).With(Link::kSubIntegers, a.link);
    case ScalarOp::kAbs: return a.Bits(0).With(Link::kSubIntegers, a.link).With(Link::kMaxIntegers, a.link);
    case ScalarOp::kNot: return ~a;
    case ScalarOp::kAdd: return a.With(Link::kAddIntegers, b.link);
    case ScalarOp::kSub: return a.With(Link::kSubIntegers, b.link);
    case ScalarOp::kMul: return a.With(Link::kMulIntegers, b.link);
    case ScalarOp::kMax: return a.is_double() ? Select(Greater(a, b), a, b) : a.With(Link::kMaxIntegers, b.link);
    case ScalarOp::kMin: return a.is_double() ? Select(Greater(a, b), b, a) : a.With(Link::kMinIntegers, b.link);
    case ScalarOp::kAnd: return a & b;
    case ScalarOp::kOr: return a | b;
    case ScalarOp::kXor: return a ^ b;
    case ScalarOp::kEqual: return a.With(Link::kEqualIntegers, b.link);
    case ScalarOp::kLess: return Greater(b, a);
    default: return ~Greater(a, b);
  }
  // clang-format on
}

}  // namespace

bool IsChainable(ScalarOp op, DType operand, DType result) {
  using enum ScalarOp;
  // clang-format off
  switch (op) {
    case kCast:
      return (operand == DType::kBool && (kFloating | kWhole).contains(result)) ||
             (kWhole.contains(operand) && kWhole.contains(result) && SizeOf(operand) == SizeOf(result)) ||
             (operand != result && kShort.contains(operand) && kShort.contains(result));
    case kAbs: return (kFloating | DType::kInt32).contains(operand);
    case kFloor: case kCeil: case kRound: case kSqrt: case kExp: case kExpm1: case kLog:
    case kLog1p: case kTanh: case kDiv: case kRsqrt:
      return kFloating.contains(operand);
    case kErf: case kAtan2: return operand == DType::kFloat32;
    case kNeg: case kAdd: case kSub: return (kFloating | kWhole).contains(operand);
    case kMul: return (kFloating | DType::kInt32 | DType::kUint32).contains(operand);
    case kMax: case kMin: case kLess: case kLessEqual: return (kFloating | kIndices).contains(operand);
    case kNot: case kAnd: case kOr: case kXor: return (kWhole | DType::kBool).contains(operand);
    case kEqual: case kSelect: return (kFloating | kWhole | DType::kBool).contains(operand);
    default: return false;
  }
  // clang-format on
}

void AppendOperation(Chain& chain, ScalarOp op, DType operand, DType result,
                     std::span<const ChainArgument> arguments) {
  const Lanes first{&chain, arguments.front().link};
  const Lanes last{&chain, arguments.back().link};
  if (op == ScalarOp::kSelect) {
    Select(first, {&chain, arguments[1].link}, last);
  } else if (op == ScalarOp::kCast) {
    Cast(first, operand, result);
  } else if (kFloating.contains(operand)) {
    OnReals(op, first, last, arguments);
  } else {
    OnIntegers(op, first, last);
  }
}

}  // namespace sluice::cpu
