// Folds a tile; see Folds.
#if defined(SLUICE_RUNTIME_CPU_LOOP_VECTOR_FOLDS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef SLUICE_RUNTIME_CPU_LOOP_VECTOR_FOLDS_INL_H_
#undef SLUICE_RUNTIME_CPU_LOOP_VECTOR_FOLDS_INL_H_
#else
#define SLUICE_RUNTIME_CPU_LOOP_VECTOR_FOLDS_INL_H_
#endif

#include <array>
#include <cstdint>
#include <limits>

#include "hwy/highway.h"
#include "sluice/runtime/cpu/loop/step.h"

HWY_BEFORE_NAMESPACE();
namespace sluice::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <typename T>
using Vector = hn::Vec<hn::ScalableTag<T>>;

// Covers a line of `count` elements, calling `visit(i, n)` for the n elements from i on.
template <typename T, typename Visit>
HWY_INLINE void ForEachVector(std::int64_t count, const Visit& visit) {
  constexpr std::int64_t kLanes = hn::MaxLanes(hn::ScalableTag<T>());
  std::int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) visit(i, kLanes);
  if (i < count) visit(i, count - i);
}

template <typename T>
struct Sum {
  using D = hn::ScalableTag<T>;
  static constexpr T kIdentity = 0;
  static HWY_INLINE Vector<T> Combine(Vector<T> a, Vector<T> b) { return hn::Add(a, b); }
  static HWY_INLINE T OfLanes(Vector<T> x) { return hn::ReduceSum(D(), x); }
};

template <typename T>
struct Product {
  using D = hn::ScalableTag<T>;
  static constexpr T kIdentity = 1;
  static HWY_INLINE Vector<T> Combine(Vector<T> a, Vector<T> b) { return hn::Mul(a, b); }
  static HWY_INLINE T OfLanes(Vector<T> x) {
#pragma GCC unroll 4
    for (std::size_t half = hn::MaxLanes(D()) / 2; half > 0; half /= 2)
      x = hn::Mul(x, hn::SlideDownLanes(D(), x, half));
    return hn::GetLane(x);
  }
};

template <typename T, bool kIsLargest>
struct Extreme {
  using D = hn::ScalableTag<T>;
  using Limits = std::numeric_limits<T>;
  static constexpr T kHighest = Limits::has_infinity ? Limits::infinity() : Limits::max();
  static constexpr T kLowest = Limits::has_infinity ? -Limits::infinity() : Limits::min();
  static constexpr T kIdentity = kIsLargest ? kLowest : kHighest;

  static HWY_INLINE Vector<T> Combine(Vector<T> a, Vector<T> b) {
    const Vector<T> extreme = kIsLargest ? hn::Max(b, a) : hn::Min(b, a);
    // x86's max and min keep a NaN in their second operand, and a lane of all ones is a NaN too.
    if constexpr (Limits::has_quiet_NaN) return hn::Or(extreme, hn::VecFromMask(D(), hn::IsNaN(b)));
    return extreme;
  }

  static HWY_INLINE T OfLanes(Vector<T> x) {
    if constexpr (Limits::has_quiet_NaN) {
      if (!hn::AllFalse(D(), hn::IsNaN(x))) return Limits::quiet_NaN();
    }
    return kIsLargest ? hn::ReduceMax(D(), x) : hn::ReduceMin(D(), x);
  }
};

template <typename T>
using Largest = Extreme<T, true>;
template <typename T>
using Smallest = Extreme<T, false>;

// Combining as a tree shortens the chain of dependent operations, and with it the rounding error.
template <typename Op, typename Load>
HWY_INLINE hn::Vec<typename Op::D> CombineFour(const Load& load) {
  return Op::Combine(Op::Combine(load(0), load(1)), Op::Combine(load(2), load(3)));
}

// Folds adjacent lines of kLength elements, a vector of them at a time, and returns how many.
template <typename Op, int kLength, typename T>
HWY_INLINE std::int64_t FoldShortLines(const T* values, T* results, std::int64_t lines) {
  const typename Op::D d;
  constexpr std::int64_t kLanes = hn::MaxLanes(d);
  std::int64_t line = 0;
  for (; line + kLanes <= lines; line += kLanes, values += kLength * kLanes) {
    std::array<Vector<T>, 4> x;
    if constexpr (kLength == 2) hn::LoadInterleaved2(d, values, x[0], x[1]);
    if constexpr (kLength == 3) hn::LoadInterleaved3(d, values, x[0], x[1], x[2]);
    if constexpr (kLength == 4) hn::LoadInterleaved4(d, values, x[0], x[1], x[2], x[3]);
    for (int i = 1; i < kLength; ++i) x[0] = Op::Combine(x[0], x[i]);
    hn::StoreU(x[0], d, results + line);
  }
  return line;
}

template <typename Op>
HWY_FLATTEN void FoldEachLine(const Step& step, Bases bases, Extent extent) {
  const typename Op::D d;
  using T = hn::TFromD<decltype(d)>;
  constexpr std::int64_t kLanes = hn::MaxLanes(d);
  const auto identity = hn::Set(d, Op::kIdentity);
  T* results = step.operands[0].Line<T>(bases, 0);
  std::int64_t line = 0;
  if (step.operands[1].line_stride == extent.lanes * std::int64_t{sizeof(T)}) {
    const T* values = step.operands[1].Line<T>(bases, 0);
    if (extent.lanes == 2) line = FoldShortLines<Op, 2>(values, results, extent.lines);
    if (extent.lanes == 3) line = FoldShortLines<Op, 3>(values, results, extent.lines);
    if (extent.lanes == 4) line = FoldShortLines<Op, 4>(values, results, extent.lines);
  }
  for (; line < extent.lines; ++line) {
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
  const typename Op::D d;
  using T = hn::TFromD<decltype(d)>;
  const std::int64_t pitch = step.operands[1].line_stride / static_cast<std::int64_t>(sizeof(T));
  T* const results = step.operands[0].Line<T>(bases, 0);
  const T* const first = step.operands[1].Line<T>(bases, 0);
  ForEachVector<T>(extent.lanes, [&](std::int64_t i, std::int64_t n) HWY_ATTR {
    const bool is_whole = n == hn::MaxLanes(d);
    const T* values = first + i;
    const auto load = [&](int k) HWY_ATTR {
      return is_whole ? hn::LoadU(d, values + k * pitch) : hn::LoadN(d, values + k * pitch, n);
    };
    auto total = load(0);
    std::int64_t left = extent.lines - 1;
    for (values += pitch; left >= 4; left -= 4, values += 4 * pitch) {
      total = Op::Combine(total, CombineFour<Op>(load));
    }
    for (; left > 0; --left, values += pitch) total = Op::Combine(total, load(0));
    is_whole ? hn::StoreU(total, d, results + i) : hn::StoreN(total, d, results + i, n);
  });
}

}  // namespace sluice::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // SLUICE_RUNTIME_CPU_LOOP_VECTOR_FOLDS_INL_H_
