// Folds a tile of floating-point numbers; see Folds.
#if defined(SLUICE_RUNTIME_CPU_LOOP_VECTOR_FOLDS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef SLUICE_RUNTIME_CPU_LOOP_VECTOR_FOLDS_INL_H_
#undef SLUICE_RUNTIME_CPU_LOOP_VECTOR_FOLDS_INL_H_
#else
#define SLUICE_RUNTIME_CPU_LOOP_VECTOR_FOLDS_INL_H_
#endif

#include <cstdint>
#include <limits>

#include "hwy/highway.h"
#include "sluice/runtime/cpu/loop/step.h"
#include "sluice/runtime/cpu/loop/vector_block-inl.h"
#include "sluice/runtime/cpu/loop/vector_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sluice::cpu::HWY_NAMESPACE {

template <typename T>
struct Sum {
  using D = hn::ScalableTag<T>;
  static constexpr T kIdentity = 0;
  static HWY_INLINE Vector<T> Combine(Vector<T> a, Vector<T> b) { return hn::Add(a, b); }
  static HWY_INLINE T OfLanes(Vector<T> x) { return hn::ReduceSum(D(), x); }
};

template <typename T>
struct Largest {
  using D = hn::ScalableTag<T>;
  static constexpr T kIdentity = -std::numeric_limits<T>::infinity();
  static HWY_INLINE Vector<T> Combine(Vector<T> a, Vector<T> b) { return MaxOrNaN(a, b); }
  static HWY_INLINE T OfLanes(Vector<T> x) {
    return hn::AllFalse(D(), hn::IsNaN(x)) ? hn::ReduceMax(D(), x)
                                           : std::numeric_limits<T>::quiet_NaN();
  }
};

template <typename T>
struct Smallest {
  using D = hn::ScalableTag<T>;
  static constexpr T kIdentity = std::numeric_limits<T>::infinity();
  static HWY_INLINE Vector<T> Combine(Vector<T> a, Vector<T> b) { return MinOrNaN(a, b); }
  static HWY_INLINE T OfLanes(Vector<T> x) { return -Largest<T>::OfLanes(hn::Neg(x)); }
};

// Combining as a tree shortens the chain of dependent operations, and with it the rounding error.
template <typename Op, typename Load>
HWY_INLINE hn::Vec<typename Op::D> CombineFour(const Load& load) {
  return Op::Combine(Op::Combine(load(0), load(1)), Op::Combine(load(2), load(3)));
}

template <typename Op>
HWY_FLATTEN void FoldEachLine(const Step& step, Bases bases, Extent extent) {
  const typename Op::D d;
  using T = hn::TFromD<decltype(d)>;
  constexpr std::int64_t kLanes = kWidth<Vector<T>, T>;
  const auto identity = hn::Set(d, Op::kIdentity);
  T* results = step.operands[0].Line<T>(bases, 0);
  for (std::int64_t line = 0; line < extent.lines; ++line) {
    const T* values = step.operands[1].Line<T>(bases, line);
    const T* end = values + extent.lanes;
    const auto load = [&](int i) HWY_ATTR { return hn::LoadU(d, values + i * kLanes); };
    auto total = identity;
    for (; end - values >= 4 * kLanes; values += 4 * kLanes) {
      total = Op::Combine(total, CombineFour<Op>(load));
    }
    for (; end - values >= kLanes; values += kLanes) total = Op::Combine(total, load(0));
    if (values != end) total = Op::Combine(total, hn::LoadNOr(identity, d, values, end - values));
    results[line] = Op::OfLanes(total);
  }
}

template <typename Op>
HWY_FLATTEN void FoldEachLane(const Step& step, Bases bases, Extent extent) {
  using T = hn::TFromD<typename Op::D>;
  const std::int64_t pitch = step.operands[1].line_stride / static_cast<std::int64_t>(sizeof(T));
  T* results = step.operands[0].Line<T>(bases, 0);
  for (std::int64_t line = 0; line < extent.lines;) {
    const T* values = step.operands[1].Line<T>(bases, line);
    const bool four = line + 4 <= extent.lines;
    ForEachBlock<T, Vector<T>>(
        extent.lanes, [&]<typename B>(std::int64_t i, std::int64_t n) HWY_ATTR {
          const auto load = [&](int k) HWY_ATTR { return LoadBlock<B>(values + k * pitch + i, n); };
          const auto more = four ? CombineFour<Op>(load) : load(0);
          const auto total = line == 0 ? more : Op::Combine(LoadBlock<B>(results + i, n), more);
          StoreBlock(total, results + i, n);
        });
    line += four ? 4 : 1;
  }
}

}  // namespace sluice::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // SLUICE_RUNTIME_CPU_LOOP_VECTOR_FOLDS_INL_H_
