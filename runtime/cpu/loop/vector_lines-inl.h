// Goes along a line one vector at a time, and touches nothing beyond its end.
#if defined(SLUICE_RUNTIME_CPU_LOOP_VECTOR_LINES_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef SLUICE_RUNTIME_CPU_LOOP_VECTOR_LINES_INL_H_
#undef SLUICE_RUNTIME_CPU_LOOP_VECTOR_LINES_INL_H_
#else
#define SLUICE_RUNTIME_CPU_LOOP_VECTOR_LINES_INL_H_
#endif

#include <cstdint>

#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace sluice::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <typename T>
using Vector = hn::Vec<hn::ScalableTag<T>>;

template <typename D>
HWY_INLINE std::int64_t Width(D d) {
  return static_cast<std::int64_t>(hn::Lanes(d));
}

// These move `count` elements, at most a vector's worth.
template <typename D>
HWY_INLINE hn::Vec<D> LoadFirst(D d, const hn::TFromD<D>* from, std::int64_t count) {
  return count == Width(d) ? hn::LoadU(d, from) : hn::LoadN(d, from, count);
}
template <typename D>
HWY_INLINE void StoreFirst(hn::Vec<D> x, D d, hn::TFromD<D>* to, std::int64_t count) {
  count == Width(d) ? hn::StoreU(x, d, to) : hn::StoreN(x, d, to, count);
}

// Calls `visit(i, n)` for each vector of a line: the n elements from i on.
template <typename D, typename Visit>
HWY_INLINE void ForEachVector(D d, std::int64_t count, const Visit& visit) {
  std::int64_t i = 0;
  for (; i + Width(d) <= count; i += Width(d)) visit(i, Width(d));
  if (i < count) visit(i, count - i);
}

}  // namespace sluice::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // SLUICE_RUNTIME_CPU_LOOP_VECTOR_LINES_INL_H_
