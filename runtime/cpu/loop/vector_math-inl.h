// Functions of blocks of floats. Unlike Highway's, they hold for every float: infinities, NaN and
// zeros of either sign give what <cmath> gives, and the rest are within a few units in the last
// place. Denormals count as zero.
//
// Coefficients that are not a Taylor series are minimax fits, listed from the constant term up.
#if defined(SLUICE_RUNTIME_CPU_LOOP_VECTOR_MATH_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef SLUICE_RUNTIME_CPU_LOOP_VECTOR_MATH_INL_H_
#undef SLUICE_RUNTIME_CPU_LOOP_VECTOR_MATH_INL_H_
#else
#define SLUICE_RUNTIME_CPU_LOOP_VECTOR_MATH_INL_H_
#endif

#include <cstdint>
#include <limits>
#include <numbers>

#include "hwy/highway.h"
#include "sluice/runtime/cpu/loop/vector_block-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sluice::cpu::HWY_NAMESPACE {

inline constexpr float kInfinity = std::numeric_limits<float>::infinity();
inline constexpr float kNaN = std::numeric_limits<float>::quiet_NaN();
inline constexpr int kMantissaBits = 23;
// ln 2 in two parts, the first so short that multiplying it by an exponent is exact.
inline constexpr float kLn2High = 0.693359375F;
inline constexpr float kLn2Low = static_cast<float>(std::numbers::ln2 - kLn2High);

// ---- What is done a vector at a time.

template <typename V>
  requires(!IsPair<V>)
HWY_INLINE V MaxOrNaN(V a, V b) {
  return hn::IfThenElse(hn::IsEitherNaN(a, b), hn::NaN(hn::DFromV<V>()), hn::Max(a, b));
}
SLUICE_FOR_PAIRS(MaxOrNaN)

template <typename V>
  requires(!IsPair<V>)
HWY_INLINE V MinOrNaN(V a, V b) {
  return hn::IfThenElse(hn::IsEitherNaN(a, b), hn::NaN(hn::DFromV<V>()), hn::Min(a, b));
}
SLUICE_FOR_PAIRS(MinOrNaN)

using Floats = Vector<float>;
using FloatTag = hn::ScalableTag<float>;
using IntTag = hn::RebindToSigned<FloatTag>;

// For a whole n in [-127, 128], whose ends give 0 and infinity.
HWY_INLINE Floats PowerOfTwo(Floats n) {
  // The sum's lowest bits are the biased exponent.
  const auto exponent = hn::BitCast(IntTag(), Add(n, All<Floats>(0x1p23F + 127)));
  return hn::BitCast(FloatTag(), hn::ShiftLeft<kMantissaBits>(exponent));
}
SLUICE_FOR_PAIRS(PowerOfTwo)

// The n for which a positive x / 2^n is within a factor of sqrt 2 of 1.
HWY_INLINE Vector<std::int32_t> NearestExponent(Floats x) {
  const auto lowest = hn::BitCast(IntTag(), All<Floats>(std::numbers::sqrt2_v<float> / 2));
  return hn::ShiftRight<kMantissaBits>(Sub(hn::BitCast(IntTag(), x), lowest));
}
SLUICE_FOR_PAIRS(NearestExponent)

// x / 2^n, if that is a normal number.
HWY_INLINE Floats ScaledDown(Floats x, Vector<std::int32_t> n) {
  return hn::BitCast(FloatTag(), Sub(hn::BitCast(IntTag(), x), hn::ShiftLeft<kMantissaBits>(n)));
}
SLUICE_FOR_PAIRS(ScaledDown)

HWY_INLINE Floats ToFloats(Vector<std::int32_t> n) { return hn::ConvertTo(FloatTag(), n); }
SLUICE_FOR_PAIRS(ToFloats)

// ---- What is done a block at a time.

// Keeps NaN, because x86's max and min give their second operand when there is one.
template <typename B>
HWY_INLINE B Clamp(B x, float low, float high) {
  return Min(All<B>(high), Max(All<B>(low), x));
}

template <typename B, typename... Higher>
HWY_INLINE B Polynomial(B x, float constant, Higher... higher) {
  if constexpr (sizeof...(higher) == 0) {
    return All<B>(constant);
  } else {
    const B rest = Polynomial(x, higher...);
    return MulAdd(rest, x, All<B>(constant));
  }
}

// 2^n e^r, with r in [0, ln 2).
template <typename B>
HWY_INLINE B Exp(B x) {
  x = Clamp(x, -88.0F, 89.0F);
  const B n = Floor(Mul(x, All<B>(std::numbers::log2e_v<float>)));
  const B r = NegMulAdd(n, All<B>(kLn2Low), NegMulAdd(n, All<B>(kLn2High), x));
  const B scale = PowerOfTwo(n);
  return Mul(scale, Polynomial(r, 1.0F, 0.999999821F, 0.500005841F, 0.166610122F, 0.0419150069F,
                               0.00779225072F, 0.00194878189F));
}

// A rational function fitted on [-9, 9]. Beyond that it passes 1, which the result is clamped to.
template <typename B>
HWY_INLINE B Tanh(B x) {
  const B z = Min(Mul(x, x), All<B>(100.0F));
  const B p =
      Mul(x, Polynomial(z, 1.0F, 0.133839712F, 0.0034989845F, 2.06610694e-05F, 1.3419549e-08F));
  const B q = Polynomial(z, 1.0F, 0.467172921F, 0.0258901622F, 0.000329101953F, 7.80461903e-07F);
  return Clamp(Div(p, q), -1.0F, 1.0F);
}

// The intermediate values of eight vectors would not fit in the registers.
HWY_INLINE EightVectors<float> Exp(EightVectors<float> x) { return {Exp(x.low), Exp(x.high)}; }
HWY_INLINE EightVectors<float> Tanh(EightVectors<float> x) { return {Tanh(x.low), Tanh(x.high)}; }

template <typename B>
HWY_INLINE B Expm1(B x) {
  const B series = Polynomial(x, 1.0F, 1.0F / 2, 1.0F / 6, 1.0F / 24, 1.0F / 120, 1.0F / 720,
                              1.0F / 5040, 1.0F / 40320);
  return IfThenElse(Lt(Abs(x), All<B>(0.5F)), Mul(x, series), Sub(Exp(x), All<B>(1.0F)));
}

// With x = 2^n (1 + f), log(1 + f) is 2 atanh(s) for s = f / (2 + f). Its series is arranged so
// that the leading term, f, is exact.
template <typename B>
HWY_INLINE B Log(B x) {
  const auto exponent = NearestExponent(x);
  const B f = Sub(ScaledDown(x, exponent), All<B>(1.0F));
  const B s = Div(f, Add(f, All<B>(2.0F)));
  const B z = Mul(s, s);
  const B tail = MulSub(z, Polynomial(z, 2.0F / 3, 2.0F / 5, 2.0F / 7, 2.0F / 9), f);
  const B n = ToFloats(exponent);
  B y = MulAdd(n, All<B>(kLn2High), MulAdd(n, All<B>(kLn2Low), MulAdd(s, tail, f)));
  y = IfThenElse(Lt(x, All<B>(kInfinity)), y, x);
  y = IfThenElse(Eq(x, All<B>(0.0F)), All<B>(-kInfinity), y);
  return IfThenElse(Lt(x, All<B>(0.0F)), All<B>(kNaN), y);
}

// The factor x / (sum - 1) undoes the rounding of the sum.
template <typename B>
HWY_INLINE B Log1p(B x) {
  const B one = All<B>(1.0F);
  const B sum = Add(x, one);
  const B y = Mul(Log(sum), Div(x, Sub(sum, one)));
  return IfThenElse(Or(Eq(sum, one), Eq(x, All<B>(kInfinity))), x, y);
}

template <typename B>
HWY_INLINE B Erf(B x) {
  const B one = All<B>(1.0F);
  const B log_erfc =
      Polynomial(Sub(Clamp(Abs(x), 1.0F, 4.0F), one), -1.84960556F, -2.6389668F, -0.84311831F,
                 -0.041500695F, 0.00989090279F, -0.0018261706F, 0.000185575744F);
  const B far = CopySign(Sub(one, Exp(log_erfc)), x);
  const B near =
      Mul(x, Polynomial(Mul(x, x), 1.12837911F, -0.37612626F, 0.112835854F, -0.026853811F,
                        0.00518832589F, -0.000801017566F, 7.85379816e-05F));
  return IfThenElse(Lt(one, Abs(x)), far, near);
}

// How far Sine() holds.
inline constexpr float kLargestAngle = 0x1p20F;

// sin(x + `shift` pi), for a shift of 0 or 1/2. It takes doubles, in which subtracting a multiple
// of pi leaves enough bits for a float.
HWY_INLINE Vector<double> Sine(Vector<double> x, double shift) {
  using Doubles = Vector<double>;
  const hn::ScalableTag<double> d;
  // The first part of pi is so short that its multiples are exact.
  constexpr double kPiHigh = 0x1.921fb544p1;
  constexpr double kPiLow = 0x1.0b4611a626331p-33;
  const Doubles n = Round(MulAdd(Abs(x), Set(d, std::numbers::inv_pi), Set(d, shift)));
  const Doubles turns = Sub(n, Set(d, shift));
  const Doubles r = NegMulAdd(turns, Set(d, kPiLow), NegMulAdd(turns, Set(d, kPiHigh), Abs(x)));
  const Doubles z = Mul(r, r);
  Doubles series = Set(d, 1.0);
  for (const int k : {12, 10, 8, 6, 4, 2}) {
    series = NegMulAdd(Mul(z, Set(d, 1.0 / (k * (k + 1)))), series, Set(d, 1.0));
  }
  const auto parity = BitCast(hn::RebindToUnsigned<decltype(d)>(), Add(n, Set(d, 0x1p52)));
  const Doubles y = Xor(Mul(r, series), BitCast(d, hn::ShiftLeft<63>(parity)));
  return shift == 0 ? Xor(y, And(x, SignBit(d))) : y;
}

}  // namespace sluice::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // SLUICE_RUNTIME_CPU_LOOP_VECTOR_MATH_INL_H_
