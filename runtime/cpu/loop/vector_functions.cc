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
constexpr float kLargestAngle = 0x1p16F;

// sin(x + `shift` pi), for a shift of 0 or 1/2. It needs fused multiplications, with which
// subtracting a multiple of pi in three parts loses nothing.
[[maybe_unused]] HWY_INLINE Vector<float> Sine(Vector<float> x, float shift) {
  const hn::ScalableTag<float> d;
  // Adding this rounds to a whole number, whose parity is then the lowest bit.
  const Vector<float> rounder = Set(d, 0x1p23F);
  const Vector<float> n =
      Add(MulAdd(Abs(x), Set(d, std::numbers::inv_pi_v<float>), Set(d, shift)), rounder);
  const Vector<float> turns = Sub(Sub(n, rounder), Set(d, shift));
  Vector<float> r = Abs(x);
#pragma GCC unroll 8
  for (const float part : {0x1.921fb6p1F, -0x1.777a5cp-24F, -0x1.ee59dap-49F}) {
    r = NegMulAdd(turns, Set(d, part), r);
  }
  const Vector<float> z = Mul(r, r);
  Vector<float> series = Set(d, 1.F / 6227020800.F);
#pragma GCC unroll 8
  for (const float factorial : {-39916800.F, 362880.F, -5040.F, 120.F, -6.F}) {
    series = MulAdd(series, z, Set(d, 1 / factorial));
  }
  const auto parity = hn::ShiftLeft<31>(BitCast(hn::RebindToUnsigned<decltype(d)>(), n));
  const Vector<float> y = Xor(MulAdd(Mul(r, z), series, r), BitCast(d, parity));
  return shift == 0 ? Xor(y, And(x, SignBit(d))) : y;
}

template <ScalarOp kOp>
HWY_FLATTEN void WaveLine(void* result, const void* a, const void* /*b*/, const void* /*c*/,
                          std::int64_t count) {
  const hn::ScalableTag<float> d;
  ForEachVector<float>(count, [&](std::int64_t i, std::int64_t n) HWY_ATTR {
    float* const y = static_cast<float*>(result) + i;
    const auto x = hn::LoadN(d, static_cast<const float*>(a) + i, n);
    hn::StoreN(Sine(x, kOp == ScalarOp::kSin ? 0 : 0.5F), d, y, n);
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
      {ScalarOp::kSin, kFloat32, kFloat32, WaveLine<ScalarOp::kSin>},
      {ScalarOp::kCos, kFloat32, kFloat32, WaveLine<ScalarOp::kCos>},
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
