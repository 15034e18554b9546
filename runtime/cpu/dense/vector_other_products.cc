// The inner loop of a product of any dtype but float32.
#include <algorithm>

#include "sluice/runtime/cpu/dense/routines.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/cpu/dense/vector_other_products.cc"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"
#include "sluice/runtime/cpu/dense/vector_finish-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sluice::cpu::dense::HWY_NAMESPACE {
namespace {

// Two vectors of kRows rows, from lane `lane` of the panel on. A number takes kParts lanes, which
// is 2 if it is complex. Like BLAS, a complex product does not recover infinities.
template <typename T, int kParts, int kRows>
HWY_INLINE void MultiplyTile(const Strip& strip, std::int64_t row, std::int64_t lane) {
  const hn::ScalableTag<T> d;
  constexpr std::int64_t kWidth = hn::MaxLanes(d);
  hn::Vec<decltype(d)> sums[kRows][2];
  SLUICE_UNROLLED for (int i = 0; i < 2 * kRows; ++i) sums[i / 2][i % 2] = hn::Zero(d);
  const T* panel = reinterpret_cast<const T*>(strip.panel) + lane;
  for (const Segment& segment : strip.segments) {
    for (std::int64_t k = 0; k < segment.length; ++k, panel += kParts * strip.panel_stride) {
      const std::int64_t offset = kParts * (segment.offset + k * strip.input_step);
      SLUICE_UNROLLED for (int i = 0; i < 2 * kRows; ++i) {
        const T* value = reinterpret_cast<const T*>(strip.rows[row + i / 2]) + offset;
        const auto weights = hn::LoadU(d, panel + i % 2 * kWidth);
        auto& sum = sums[i / 2][i % 2];
        sum = hn::MulAdd(hn::Set(d, value[0]), weights, sum);
        if constexpr (kParts == 2) sum = hn::MulAdd(hn::Set(d, value[1]), TimesI(d, weights), sum);
      }
    }
  }
  SLUICE_UNROLLED for (int i = 0; i < 2 * kRows; ++i) {
    const std::int64_t first = lane + i % 2 * kWidth;
    const std::int64_t left = kParts * strip.columns - first;
    if (left <= 0) continue;
    T* to =
        reinterpret_cast<T*>(strip.output) + kParts * (row + i / 2) * strip.output_stride + first;
    auto sum = sums[i / 2][i % 2];
    if (strip.resumes) sum = hn::Add(sum, hn::LoadN(d, to, left));
    hn::StoreN(sum, d, to, left);
  }
}

template <typename T, int kParts = 1>
void MultiplyStrip(const Strip& strip) {
  constexpr int kRows = ProductRoutines::kTileRows;
  for (std::int64_t lane = 0; lane < kParts * strip.columns;
       lane += 2 * hn::MaxLanes(hn::ScalableTag<T>())) {
    std::int64_t row = 0;
    for (; row + kRows <= std::ssize(strip.rows); row += kRows)
      MultiplyTile<T, kParts, kRows>(strip, row, lane);
    for (; row < std::ssize(strip.rows); ++row) MultiplyTile<T, kParts, 1>(strip, row, lane);
  }
}

MultiplyRoutine Routine(DType dtype) {
  if (dtype == DType::kFloat64) return MultiplyStrip<double>;
  if (dtype == DType::kComplex64) return MultiplyStrip<float, 2>;
  if (dtype == DType::kComplex128) return MultiplyStrip<double, 2>;
  return SizeOf(dtype) == 4 ? MultiplyStrip<std::uint32_t> : MultiplyStrip<std::uint64_t>;
}

}  // namespace
}  // namespace sluice::cpu::dense::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sluice::cpu::dense {

HWY_EXPORT(Routine);

MultiplyRoutine OtherMultiplyRoutine(DType dtype) { return HWY_DYNAMIC_DISPATCH(Routine)(dtype); }

}  // namespace sluice::cpu::dense
#endif
