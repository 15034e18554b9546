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

// x86's max and min keep a NaN in their second operand. This adds those of the first, since a lane
// of all ones is a NaN too.
template <typename V>
HWY_INLINE V WithNaNs(V extreme, V first) {
  return hn::Or(extreme, hn::VecFromMask(hn::DFromV<V>(), hn::IsNaN(first)));
}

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
  static HWY_INLINE Vector<T> Combine(Vector<T> a, Vector<T> b) { return WithNaNs(hn::Max(b, a), b); }
  static HWY_INLINE T OfLanes(Vector<T> x) {
    return hn::AllFalse(D(), hn::IsNaN(x)) ? hn::ReduceMax(D(), x)
                                           : std::numeric_limits<T>::quiet_NaN();
  }
};

template <typename T>
struct Smallest {
  using D = hn::ScalableTag<T>;
  static constexpr T kIdentity = std::numeric_limits<T>::infinity();
  static HWY_INLINE Vector<T> Combine(Vector<T> a, Vector<T> b) { return WithNaNs(hn::Min(b, a), b); }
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
  constexpr std::int64_t kLanes = hn::MaxLanes(d);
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
