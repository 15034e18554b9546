#include "sluice/runtime/cpu/loop/vector_steps.h"

#include <cmath>
#include <cstdint>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/cpu/loop/vector_steps.cc"
#include "hwy/foreach_target.h"  // Must come before highway.h.
// Each of these is compiled once for each instruction set.
#include "hwy/highway.h"
#include "sluice/runtime/cpu/loop/vector_block-inl.h"
#include "sluice/runtime/cpu/loop/vector_chain-inl.h"
#include "sluice/runtime/cpu/loop/vector_folds-inl.h"
#include "sluice/runtime/cpu/loop/vector_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sluice::cpu::HWY_NAMESPACE {
namespace {

using ir::ScalarOp;

template <ScalarOp kOp, typename B>
HWY_INLINE B Apply(B x) {
  // Where Highway emulates rounding, it loses the sign of a zero.
  if constexpr (kOp == ScalarOp::kFloor) return CopySign(Floor(x), x);
  if constexpr (kOp == ScalarOp::kCeil) return CopySign(Ceil(x), x);
  if constexpr (kOp == ScalarOp::kRound) return CopySign(Round(x), x);
  if constexpr (kOp == ScalarOp::kExpm1) return Expm1(x);
  if constexpr (kOp == ScalarOp::kLog) return Log(x);
  if constexpr (kOp == ScalarOp::kLog1p) return Log1p(x);
  if constexpr (kOp == ScalarOp::kErf) return Erf(x);
}

template <typename T, ScalarOp kOp>
HWY_FLATTEN void MapLine(void* result, const void* a, const void* /*b*/, const void* /*c*/,
                         std::int64_t count) {
  ForEachBlock<T, FourVectors<T>>(count, [&]<typename B>(std::int64_t i, std::int64_t n) HWY_ATTR {
    const B x = LoadBlock<B>(static_cast<const T*>(a) + i, n);
    StoreBlock(Apply<kOp>(x), static_cast<T*>(result) + i, n);
  });
}

template <ScalarOp kOp>
HWY_FLATTEN void WaveLine(void* result, const void* a, const void* /*b*/, const void* /*c*/,
                          std::int64_t count) {
  const hn::ScalableTag<double> wide;
  const hn::Rebind<float, decltype(wide)> d;
  ForEachBlock<double, Vector<double>>(
      count, [&]<typename>(std::int64_t i, std::int64_t n) HWY_ATTR {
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

template <typename T, ScalarOp... kOps>
LineFunction Pick(ScalarOp op) {
  LineFunction found = nullptr;
  ((found = op == kOps ? &MapLine<T, kOps> : found), ...);
  return found;
}

LineFunction FunctionFor(ScalarOp op, DType operand) {
  using enum ScalarOp;
  if (operand == DType::kFloat64) return Pick<double, kFloor, kCeil, kRound>(op);
  if (operand != DType::kFloat32) return nullptr;
  if (op == kSin) return WaveLine<kSin>;
  if (op == kCos) return WaveLine<kCos>;
  return Pick<float, kFloor, kCeil, kRound, kExpm1, kLog, kLog1p, kErf>(op);
}

StepFunction ChainRunnerFor(DType dtype) {
  if (dtype == DType::kFloat32) return RunChain<float>;
  if (dtype == DType::kFloat64) return RunChain<double>;
  return nullptr;
}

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

HWY_EXPORT(ChainRunnerFor);
HWY_EXPORT(FunctionFor);
HWY_EXPORT(FoldsFor);

StepFunction FindChainRunner(DType dtype) { return HWY_DYNAMIC_DISPATCH(ChainRunnerFor)(dtype); }

LineFunction FindVectorFunction(ir::ScalarOp op, DType operand) {
  return HWY_DYNAMIC_DISPATCH(FunctionFor)(op, operand);
}

Folds FindVectorFolds(ir::ScalarOp op, DType dtype) {
  return HWY_DYNAMIC_DISPATCH(FoldsFor)(op, dtype);
}

}  // namespace sluice::cpu
#endif
