// The line functions that are written with vector instructions.
#include <cmath>
#include <complex>
#include <cstdint>
#include <numbers>

#include "sluice/runtime/cpu/loop/vector_steps.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/cpu/loop/vector_functions.cc"
#include "hwy/foreach_target.h"  // Must come before highway.h.
#include "hwy/highway.h"
// Each of these is compiled once for each instruction set.
#include "hwy/contrib/math/math-inl.h"
#include "sluice/runtime/cpu/loop/vector_folds-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sluice::cpu::HWY_NAMESPACE {
namespace {

using ir::ScalarOp;

// How far Sine() holds.
constexpr float kLargestAngle = 0x1p20F;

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

template <ScalarOp kOp>
HWY_FLATTEN void WaveLine(void* result, const void* a, const void* /*b*/, const void* /*c*/,
                          std::int64_t count) {
  const hn::ScalableTag<double> wide;
  const hn::Rebind<float, decltype(wide)> d;
  ForEachVector<double>(count, [&](std::int64_t i, std::int64_t n) HWY_ATTR {
    float* const y = static_cast<float*>(result) + i;
    const auto x = hn::LoadN(d, static_cast<const float*>(a) + i, n);
    hn::StoreN(DemoteTo(d, Sine(PromoteTo(wide, x), kOp == ScalarOp::kSin ? 0 : 0.5)), d, y, n);
    if (HWY_LIKELY(AllFalse(d, Gt(Abs(x), Set(d, kLargestAngle))))) return;
    for (std::int64_t lane = 0; lane < n; ++lane) {
      const float angle = ExtractLane(x, lane);
      if (std::abs(angle) > kLargestAngle) {
        y[lane] = kOp == ScalarOp::kSin ? std::sin(angle) : std::cos(angle);
      }
    }
  });
}

// Doubles hold enough of y log x for a float. The library gets the cases beyond that formula.
HWY_FLATTEN void PowerLine(void* result, const void* a, const void* b, const void* /*c*/,
                           std::int64_t count) {
  const hn::ScalableTag<double> wide;
  const hn::Rebind<float, decltype(wide)> d;
  ForEachVector<double>(count, [&](std::int64_t i, std::int64_t n) HWY_ATTR {
    float* const powers = static_cast<float*>(result) + i;
    const auto x = hn::LoadNOr(Set(d, 1), d, static_cast<const float*>(a) + i, n);
    const auto y = hn::LoadN(d, static_cast<const float*>(b) + i, n);
    const auto exponent = Mul(PromoteTo(wide, y), hn::Log(wide, PromoteTo(wide, x)));
    if (HWY_LIKELY(AllTrue(d, And(Gt(x, Zero(d)), IsFinite(x))) &&
                   AllTrue(wide, Lt(Abs(exponent), Set(wide, 87))))) {
      hn::StoreN(DemoteTo(d, hn::Exp(wide, exponent)), d, powers, n);
      return;
    }
    for (std::int64_t lane = 0; lane < n; ++lane) {
      powers[lane] = std::pow(ExtractLane(x, lane), ExtractLane(y, lane));
    }
  });
}

// A quotient of doubles is never so close to a whole number that it rounds to it.
template <ScalarOp kOp>
HWY_FLATTEN void DivisionLine(void* result, const void* a, const void* b, const void* /*c*/,
                              std::int64_t count) {
  const hn::ScalableTag<double> wide;
  const hn::Rebind<std::int32_t, decltype(wide)> d;
  ForEachVector<double>(count, [&](std::int64_t i, std::int64_t n) HWY_ATTR {
    const auto x = hn::LoadN(d, static_cast<const std::int32_t*>(a) + i, n);
    const auto y = hn::LoadN(d, static_cast<const std::int32_t*>(b) + i, n);
    const auto quotient = IfThenElse(Eq(y, Set(d, -1)), Neg(x),
                                     DemoteTo(d, Div(PromoteTo(wide, x), PromoteTo(wide, y))));
    const auto wanted = kOp == ScalarOp::kDiv ? quotient : Sub(x, Mul(quotient, y));
    hn::StoreN(IfThenZeroElse(Eq(y, Zero(d)), wanted), d, static_cast<std::int32_t*>(result) + i,
               n);
  });
}

// The library's product recovers infinities from NaN, so it redoes those.
template <typename T>
HWY_FLATTEN void ComplexProductLine(void* result, const void* a, const void* b, const void* /*c*/,
                                    std::int64_t count) {
  const hn::ScalableTag<T> d;
  ForEachVector<T>(2 * count, [&](std::int64_t i, std::int64_t n) HWY_ATTR {
    const auto x = hn::LoadN(d, static_cast<const T*>(a) + i, n);
    const auto y = hn::LoadN(d, static_cast<const T*>(b) + i, n);
    const auto product = hn::MulComplex(x, y);
    if (HWY_LIKELY(AllTrue(d, IsFinite(product)))) {
      hn::StoreN(product, d, static_cast<T*>(result) + i, n);
      return;
    }
    using Complex = std::complex<T>;
    for (std::int64_t k = i / 2; k < (i + n) / 2; ++k) {
      static_cast<Complex*>(result)[k] =
          static_cast<const Complex*>(a)[k] * static_cast<const Complex*>(b)[k];
    }
  });
}

template <typename From, typename To>
HWY_FLATTEN void CastLine(void* result, const void* a, const void* /*b*/, const void* /*c*/,
                          std::int64_t count) {
  const hn::ScalableTag<std::int32_t> words;
  const hn::Rebind<From, decltype(words)> from;
  const hn::Rebind<To, decltype(words)> to;
  ForEachVector<float>(count, [&](std::int64_t i, std::int64_t n) HWY_ATTR {
    const auto x = hn::LoadN(from, static_cast<const From*>(a) + i, n);
    const auto cast = [&]() HWY_ATTR {
      if constexpr (std::same_as<From, std::uint8_t> && std::same_as<To, float>) {
        return ConvertTo(to, PromoteTo(words, x));
      } else if constexpr (sizeof(From) < sizeof(To)) {
        return PromoteTo(to, x);
      } else if constexpr (std::same_as<To, std::int32_t>) {
        return ConvertTo(to, IfThenZeroElse(IsNaN(x), x));
      } else if constexpr (std::same_as<From, float>) {
        return DemoteTo(to, x);
      } else {
        return TruncateTo(to, x);
      }
    };
    hn::StoreN(cast(), to, static_cast<To*>(result) + i, n);
  });
}

LineFunction FunctionFor(ScalarOp op, DType operand, DType result) {
  using enum DType;
  struct Row {
    ScalarOp op;
    DType operand, result;
    LineFunction function;
  };
  static constexpr Row kRows[] = {
      {ScalarOp::kSin, kFloat32, kFloat32, WaveLine<ScalarOp::kSin>},
      {ScalarOp::kCos, kFloat32, kFloat32, WaveLine<ScalarOp::kCos>},
      {ScalarOp::kPow, kFloat32, kFloat32, PowerLine},
      {ScalarOp::kDiv, kInt32, kInt32, DivisionLine<ScalarOp::kDiv>},
      {ScalarOp::kRem, kInt32, kInt32, DivisionLine<ScalarOp::kRem>},
      {ScalarOp::kMul, kComplex64, kComplex64, ComplexProductLine<float>},
      {ScalarOp::kMul, kComplex128, kComplex128, ComplexProductLine<double>},
      {ScalarOp::kCast, kUint8, kFloat32, CastLine<std::uint8_t, float>},
      {ScalarOp::kCast, kUint8, kInt32, CastLine<std::uint8_t, std::int32_t>},
      {ScalarOp::kCast, kInt32, kUint8, CastLine<std::uint32_t, std::uint8_t>},
      {ScalarOp::kCast, kFloat32, kInt32, CastLine<float, std::int32_t>},
// Only with the instructions for them are these exact for every value.
#if HWY_TARGET <= HWY_AVX2
      {ScalarOp::kCast, kFloat16, kFloat32, CastLine<hwy::float16_t, float>},
      {ScalarOp::kCast, kFloat32, kFloat16, CastLine<float, hwy::float16_t>},
#endif
  };
  for (const Row& row : kRows) {
    if (row.op == op && row.operand == operand && row.result == result) return row.function;
  }
  return nullptr;
}

}  // namespace
}  // namespace sluice::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sluice::cpu {

HWY_EXPORT(FunctionFor);

LineFunction FindVectorFunction(ir::ScalarOp op, DType operand, DType result) {
  return HWY_DYNAMIC_DISPATCH(FunctionFor)(op, operand, result);
}

}  // namespace sluice::cpu
#endif
