#include "sluice/runtime/cpu/loop/vector_steps.h"

#include <cmath>
#include <cstdint>
#include <numbers>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/cpu/loop/vector_steps.cc"
#include "hwy/foreach_target.h"  // Must come before highway.h.
// Each of these is compiled once for each instruction set.
#include "hwy/highway.h"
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

LineFunction FunctionFor(ScalarOp op, DType operand) {
  if (operand != DType::kFloat32) return nullptr;
  if (op == ScalarOp::kSin) return WaveLine<ScalarOp::kSin>;
  return op == ScalarOp::kCos ? WaveLine<ScalarOp::kCos> : nullptr;
}

int RegisterBytes() { return HWY_MAX_BYTES; }

template <typename T>
Folds FindFolds(ScalarOp op) {
  if (op == ScalarOp::kAdd) return {FoldEachLine<Sum<T>>, FoldEachLane<Sum<T>>};
  if (op == ScalarOp::kMax) return {FoldEachLine<Largest<T>>, FoldEachLane<Largest<T>>};
  if (op == ScalarOp::kMin) return {FoldEachLine<Smallest<T>>, FoldEachLane<Smallest<T>>};
  return {};
}

Folds FoldsFor(ScalarOp op, DType dtype) {
  if (dtype == DType::kFloat32) return FindFolds<float>(op);
  if (dtype == DType::kFloat64) return FindFolds<double>(op);
  return {};
}

}  // namespace
}  // namespace sluice::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sluice::cpu {

HWY_EXPORT(RegisterBytes);
HWY_EXPORT(FunctionFor);
HWY_EXPORT(FoldsFor);

int VectorBytes() { return HWY_DYNAMIC_DISPATCH(RegisterBytes)(); }

LineFunction FindVectorFunction(ir::ScalarOp op, DType operand) {
  return HWY_DYNAMIC_DISPATCH(FunctionFor)(op, operand);
}

Folds FindVectorFolds(ir::ScalarOp op, DType dtype) {
  return HWY_DYNAMIC_DISPATCH(FoldsFor)(op, dtype);
}

}  // namespace sluice::cpu
#endif
