// Functions of vectors. Unlike Highway's, they hold for every float: infinities, NaN and zeros of
// either sign give what <cmath> gives, and the rest are within a few units in the last place.
// Denormals count as zero.
//
// Coefficients that are not a Taylor series are minimax fits, listed from the constant term up.
#if defined(SLUICE_RUNTIME_CPU_LOOP_VECTOR_MATH_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef SLUICE_RUNTIME_CPU_LOOP_VECTOR_MATH_INL_H_
#undef SLUICE_RUNTIME_CPU_LOOP_VECTOR_MATH_INL_H_
#else
#define SLUICE_RUNTIME_CPU_LOOP_VECTOR_MATH_INL_H_
#endif

#include <limits>
#include <numbers>

#include "hwy/highway.h"
#include "sluice/runtime/cpu/loop/vector_lines-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sluice::cpu::HWY_NAMESPACE {

template <typename V>
HWY_INLINE V MaxOrNaN(V a, V b) {
  return hn::IfThenElse(hn::IsEitherNaN(a, b), hn::NaN(hn::DFromV<V>()), hn::Max(a, b));
}

template <typename V>
HWY_INLINE V MinOrNaN(V a, V b) {
  return hn::IfThenElse(hn::IsEitherNaN(a, b), hn::NaN(hn::DFromV<V>()), hn::Min(a, b));
}

template <typename T>
HWY_INLINE Vector<T> Floor(Vector<T> x) {
  return hn::CopySign(hn::Floor(x), x);
}

template <typename T>
HWY_INLINE Vector<T> Ceil(Vector<T> x) {
  return hn::CopySign(hn::Ceil(x), x);
}

template <typename T>
HWY_INLINE Vector<T> Round(Vector<T> x) {
  return hn::CopySign(hn::Round(x), x);
}

using Floats = Vector<float>;
using FloatTag = hn::ScalableTag<float>;
using IntTag = hn::RebindToSigned<FloatTag>;

inline constexpr float kInfinity = std::numeric_limits<float>::infinity();
inline constexpr int kMantissaBits = 23;
// ln 2 in two parts, the first so short that multiplying it by an exponent is exact.
inline constexpr float kLn2High = 0.693359375F;
inline constexpr float kLn2Low = static_cast<float>(std::numbers::ln2 - kLn2High);

HWY_INLINE Floats All(float value) { return hn::Set(FloatTag(), value); }

// Keeps NaN, because x86's max and min give their second operand when there is one.
HWY_INLINE Floats Clamp(Floats x, float low, float high) {
  return hn::Min(All(high), hn::Max(All(low), x));
}

template <typename... Higher>
HWY_INLINE Floats Polynomial(Floats x, float constant, Higher... higher) {
  if constexpr (sizeof...(higher) == 0) {
    return All(constant);
  } else {
    return hn::MulAdd(Polynomial(x, higher...), x, All(constant));
  }
}

// 2^n e^r, with r in [0, ln 2). At the ends of n's range the bits of 2^n are those of 0 and of
// infinity, so underflow and overflow need no test.
HWY_INLINE Floats Exp(Floats x) {
  x = Clamp(x, -88.0F, 89.0F);
  const Floats n = hn::Floor(hn::Mul(x, All(std::numbers::log2e_v<float>)));
  const Floats r = hn::NegMulAdd(n, All(kLn2Low), hn::NegMulAdd(n, All(kLn2High), x));
  // The sum's lowest bits are the biased exponent.
  const auto exponent = hn::BitCast(IntTag(), hn::Add(n, All(0x1p23F + 127)));
  return hn::Mul(hn::BitCast(FloatTag(), hn::ShiftLeft<kMantissaBits>(exponent)),
                 Polynomial(r, 1.0F, 0.999999821F, 0.500005841F, 0.166610122F, 0.0419150069F, 0.00779225072F, 0.00194878189F));
}

HWY_INLINE Floats Expm1(Floats x) {
  const Floats series = Polynomial(x, 1.0F, 1.0F / 2, 1.0F / 6, 1.0F / 24, 1.0F / 120, 1.0F / 720,
                                   1.0F / 5040, 1.0F / 40320);
  return hn::IfThenElse(hn::Lt(hn::Abs(x), All(0.5F)), hn::Mul(x, series), hn::Sub(Exp(x), All(1)));
}

// With x = 2^n (1 + f) and 1 + f within a factor of sqrt 2 of 1, log(1 + f) is 2 atanh(s) for
// s = f / (2 + f). Its series is arranged so that the leading term, f, is exact.
HWY_INLINE Floats Log(Floats x) {
  const auto bits = hn::BitCast(IntTag(), x);
  const auto lowest = hn::BitCast(IntTag(), All(std::numbers::sqrt2_v<float> / 2));
  const auto exponent = hn::ShiftRight<kMantissaBits>(hn::Sub(bits, lowest));
  const auto reduced = hn::Sub(bits, hn::ShiftLeft<kMantissaBits>(exponent));
  const Floats n = hn::ConvertTo(FloatTag(), exponent);
  const Floats f = hn::Sub(hn::BitCast(FloatTag(), reduced), All(1));
  const Floats s = hn::Div(f, hn::Add(f, All(2)));
  const Floats z = hn::Mul(s, s);
  const Floats tail = hn::MulSub(z, Polynomial(z, 2.0F / 3, 2.0F / 5, 2.0F / 7, 2.0F / 9), f);
  Floats y = hn::MulAdd(n, All(kLn2High), hn::MulAdd(n, All(kLn2Low), hn::MulAdd(s, tail, f)));
  y = hn::IfThenElse(hn::Lt(x, All(kInfinity)), y, x);
  y = hn::IfThenElse(hn::Eq(x, All(0)), All(-kInfinity), y);
  return hn::IfThenElse(hn::Lt(x, All(0)), hn::NaN(FloatTag()), y);
}

// The factor x / (sum - 1) undoes the rounding of the sum.
HWY_INLINE Floats Log1p(Floats x) {
  const Floats sum = hn::Add(x, All(1));
  const Floats y = hn::Mul(Log(sum), hn::Div(x, hn::Sub(sum, All(1))));
  return hn::IfThenElse(hn::Or(hn::Eq(sum, All(1)), hn::Eq(x, All(kInfinity))), x, y);
}

// A rational function fitted on [-9, 9]. Beyond that it passes 1, which the result is clamped to.
HWY_INLINE Floats Tanh(Floats x) {
  x = Clamp(x, -10.0F, 10.0F);
  const Floats z = hn::Mul(x, x);
  const Floats p = Polynomial(z, 1.0F, 0.133839712F, 0.0034989845F, 2.06610694e-05F, 1.3419549e-08F);
  const Floats q = Polynomial(z, 1.0F, 0.467172921F, 0.0258901622F, 0.000329101953F, 7.80461903e-07F);
  return Clamp(hn::Div(hn::Mul(x, p), q), -1.0F, 1.0F);
}

HWY_INLINE Floats Erf(Floats x) {
  const Floats near = hn::Mul(x, Polynomial(hn::Mul(x, x), 1.12837911F, -0.37612626F, 0.112835854F, -0.026853811F, 0.00518832589F, -0.000801017566F, 7.85379816e-05F));
  const Floats beyond = hn::Sub(Clamp(hn::Abs(x), 1.0F, 4.0F), All(1));
  const Floats log_erfc = Polynomial(beyond, -1.84960556F, -2.6389668F, -0.84311831F, -0.041500695F, 0.00989090279F, -0.0018261706F, 0.000185575744F);
  const Floats far = hn::CopySign(hn::Sub(All(1), Exp(log_erfc)), x);
  return hn::IfThenElse(hn::Ge(hn::Abs(x), All(1)), far, near);
}

}  // namespace sluice::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // SLUICE_RUNTIME_CPU_LOOP_VECTOR_MATH_INL_H_
