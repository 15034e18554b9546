// The line functions that are written with vector instructions.
#include <array>
#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <numbers>
#include <ranges>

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

template <typename T>
constexpr std::array<T, 3> kPartsOfPi = {0x1.921fb54442d18p1, 0x1.1a62633145c07p-53,
                                         -0x1.f1976b7ed8fbcp-109};
template <>
[[maybe_unused]] constexpr std::array<float, 3> kPartsOfPi<float> = {
    0x1.921fb6p1F, -0x1.777a5cp-24F, -0x1.ee59dap-49F};

// The coefficients of Taylor's series for the sine, from the last that counts down to that of x^3.
template <typename T>
constexpr auto kSineSeries = [] {
  std::array<T, sizeof(T) == 4 ? 6 : 10> series{};
  double term = 1;
  for (int power = 3; T& next : series | std::views::reverse) {
    next = static_cast<T>(term /= -power * (power - 1));
    power += 2;
  }
  return series;
}();

// sin(x + `shift` pi), for a shift of 0 or 1/2. It needs fused multiplications, with which
// subtracting a multiple of pi in three parts loses nothing.
template <typename T>
HWY_INLINE Vector<T> Sine(Vector<T> x, T shift) {
  const hn::ScalableTag<T> d;
  // Adding this rounds to a whole number, whose parity is then the lowest bit.
  const Vector<T> rounder = Set(d, 1 / std::numeric_limits<T>::epsilon());
  const Vector<T> n =
      Add(MulAdd(Abs(x), Set(d, std::numbers::inv_pi_v<T>), Set(d, shift)), rounder);
  const Vector<T> turns = Sub(Sub(n, rounder), Set(d, shift));
  Vector<T> r = Abs(x);
#pragma GCC unroll 3
  for (const T part : kPartsOfPi<T>) r = NegMulAdd(turns, Set(d, part), r);
  const Vector<T> z = Mul(r, r);
  Vector<T> series = Set(d, kSineSeries<T>[0]);
#pragma GCC unroll 10
  for (std::size_t i = 1; i < kSineSeries<T>.size(); ++i)
    series = MulAdd(series, z, Set(d, kSineSeries<T>[i]));
  const auto parity =
      hn::ShiftLeft<8 * sizeof(T) - 1>(BitCast(hn::RebindToUnsigned<decltype(d)>(), n));
  const Vector<T> y = Xor(MulAdd(Mul(r, z), series, r), BitCast(d, parity));
  return shift == 0 ? Xor(y, And(x, SignBit(d))) : y;
}

template <typename T, ScalarOp kOp>
HWY_FLATTEN void WaveLine(void* result, const void* a, const void* /*b*/, const void* /*c*/,
                          std::int64_t count) {
  const hn::ScalableTag<T> d;
  ForEachVector<T>(count, [&](std::int64_t i, std::int64_t n) HWY_ATTR {
    T* const y = static_cast<T*>(result) + i;
    const auto x = hn::LoadN(d, static_cast<const T*>(a) + i, n);
    hn::StoreN(Sine<T>(x, kOp == ScalarOp::kSin ? 0 : 0.5), d, y, n);
    if (HWY_LIKELY(AllFalse(d, Gt(Abs(x), Set(d, kLargestAngle))))) return;
    for (std::int64_t lane = 0; lane < n; ++lane) {
      const T angle = ExtractLane(x, lane);
      if (std::abs(angle) > kLargestAngle) {
        y[lane] = kOp == ScalarOp::kSin ? std::sin(angle) : std::cos(angle);
      }
    }
  });
}

// For where no chain runs, as in the rows of a scatter.
HWY_FLATTEN void SumLine(void* result, const void* a, const void* b, const void* /*c*/,
                         std::int64_t count) {
  const hn::ScalableTag<float> d;
  const auto* x = static_cast<const float*>(a);
  const auto* y = static_cast<const float*>(b);
  auto* sums = static_cast<float*>(result);
  std::int64_t i = 0;
  for (constexpr std::int64_t kLanes = hn::MaxLanes(d); i + kLanes <= count; i += kLanes)
    hn::StoreU(Add(hn::LoadU(d, x + i), hn::LoadU(d, y + i)), d, sums + i);
  for (; i < count; ++i) sums[i] = x[i] + y[i];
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

// Doubles hold the squares of any floats. The library gets those with a part that is not finite.
HWY_FLATTEN void MagnitudeLine(void* result, const void* a, const void* /*b*/, const void* /*c*/,
                               std::int64_t count) {
  const hn::ScalableTag<double> wide;
  const hn::ScalableTag<float> pairs;
  const hn::Half<decltype(pairs)> d;
  ForEachVector<double>(count, [&](std::int64_t i, std::int64_t n) HWY_ATTR {
    const auto z = hn::LoadN(pairs, static_cast<const float*>(a) + 2 * i, 2 * n);
    const auto real = PromoteEvenTo(wide, z);
    const auto imag = PromoteOddTo(wide, z);
    float* const magnitudes = static_cast<float*>(result) + i;
    hn::StoreN(DemoteTo(d, Sqrt(MulAdd(real, real, Mul(imag, imag)))), d, magnitudes, n);
    if (HWY_LIKELY(AllTrue(pairs, IsFinite(z)))) return;
    for (std::int64_t k = 0; k < n; ++k)
      magnitudes[k] = std::abs(static_cast<const std::complex<float>*>(a)[i + k]);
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
      {ScalarOp::kAdd, kFloat32, kFloat32, SumLine},
      {ScalarOp::kPow, kFloat32, kFloat32, PowerLine},
      {ScalarOp::kDiv, kInt32, kInt32, DivisionLine<ScalarOp::kDiv>},
      {ScalarOp::kRem, kInt32, kInt32, DivisionLine<ScalarOp::kRem>},
      {ScalarOp::kMul, kComplex64, kComplex64, ComplexProductLine<float>},
      {ScalarOp::kMul, kComplex128, kComplex128, ComplexProductLine<double>},
      {ScalarOp::kAbs, kComplex64, kFloat32, MagnitudeLine},
// Only with the instructions for them are these exact for every value.
#if HWY_TARGET <= HWY_AVX2
      {ScalarOp::kSin, kFloat32, kFloat32, WaveLine<float, ScalarOp::kSin>},
      {ScalarOp::kSin, kFloat64, kFloat64, WaveLine<double, ScalarOp::kSin>},
      {ScalarOp::kCos, kFloat32, kFloat32, WaveLine<float, ScalarOp::kCos>},
      {ScalarOp::kCos, kFloat64, kFloat64, WaveLine<double, ScalarOp::kCos>},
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
