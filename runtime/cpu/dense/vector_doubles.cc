// The inner loop of a float64 product.
#include <algorithm>

#include "sluice/runtime/cpu/dense/routines.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/cpu/dense/vector_doubles.cc"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"
#include "sluice/runtime/cpu/dense/vector_finish-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sluice::cpu::dense::HWY_NAMESPACE {
namespace {

constexpr hn::ScalableTag<double> kDoubles;
constexpr std::int64_t kWidth = hn::MaxLanes(kDoubles);

// Two vectors of columns, from `column` on, of kRows rows.
template <int kRows>
HWY_INLINE void MultiplyTile(const Strip& strip, std::int64_t row, std::int64_t column) {
  hn::Vec<decltype(kDoubles)> sums[kRows][2];
  SLUICE_UNROLLED for (int i = 0; i < 2 * kRows; ++i) sums[i / 2][i % 2] = hn::Zero(kDoubles);
  const double* panel = reinterpret_cast<const double*>(strip.panel) + column;
  for (const Segment& segment : strip.segments) {
    for (std::int64_t k = 0; k < segment.length; ++k, panel += strip.panel_stride) {
      const std::int64_t offset = segment.offset + k * strip.input_step;
      SLUICE_UNROLLED for (int i = 0; i < 2 * kRows; ++i) {
        const double value = reinterpret_cast<const double*>(strip.rows[row + i / 2])[offset];
        auto& sum = sums[i / 2][i % 2];
        sum =
            hn::MulAdd(hn::Set(kDoubles, value), hn::LoadU(kDoubles, panel + i % 2 * kWidth), sum);
      }
    }
  }
  SLUICE_UNROLLED for (int i = 0; i < 2 * kRows; ++i) {
    const std::int64_t first = column + i % 2 * kWidth;
    if (first >= strip.columns) continue;
    double* to =
        reinterpret_cast<double*>(strip.output) + (row + i / 2) * strip.output_stride + first;
    auto sum = sums[i / 2][i % 2];
    if (strip.resumes) sum = hn::Add(sum, hn::LoadN(kDoubles, to, strip.columns - first));
    hn::StoreN(sum, kDoubles, to, strip.columns - first);
  }
}

void MultiplyStrip(const Strip& strip) {
  constexpr int kRows = ProductRoutines::kTileRows;
  for (std::int64_t column = 0; column < strip.columns; column += 2 * kWidth) {
    std::int64_t row = 0;
    for (; row + kRows <= std::ssize(strip.rows); row += kRows)
      MultiplyTile<kRows>(strip, row, column);
    for (; row < std::ssize(strip.rows); ++row) MultiplyTile<1>(strip, row, column);
  }
}

}  // namespace
}  // namespace sluice::cpu::dense::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sluice::cpu::dense {

HWY_EXPORT(MultiplyStrip);

void MultiplyDoubles(const Strip& strip) { HWY_DYNAMIC_DISPATCH(MultiplyStrip)(strip); }

}  // namespace sluice::cpu::dense
#endif
