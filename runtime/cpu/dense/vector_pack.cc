// Copies float32 weights to panels.
#include <algorithm>

#include "sluice/runtime/cpu/dense/routines.h"
#include "sluice/runtime/cpu/dense/shares.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/cpu/dense/vector_pack.cc"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"
#include "sluice/runtime/cpu/dense/vector_finish-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sluice::cpu::dense::HWY_NAMESPACE {
namespace {

// A vector whose blocks of four lanes come from places `stride` apart.
template <typename Tag>
HWY_INLINE hn::Vec<Tag> LoadBlocks(Tag tag, const float* from, std::int64_t stride) {
  if constexpr (constexpr std::int64_t kBlocks = hn::MaxLanes(Tag()) / 4; kBlocks == 1) {
    return hn::LoadU(tag, from);
  } else {
    const hn::Half<Tag> half;
    return hn::Combine(tag, LoadBlocks(half, from + kBlocks / 2 * stride, stride),
                       LoadBlocks(half, from, stride));
  }
}

// Transposes kLanes rows of 4 floats.
HWY_INLINE void Transpose(const float* from, std::int64_t from_stride, float* to,
                          std::int64_t to_stride) {
  Floats rows[4];
  SLUICE_UNROLLED for (int i = 0; i < 4; ++i) {
    rows[i] = LoadBlocks(kFloats, from + i * from_stride, 4 * from_stride);
  }
  const Floats even_low = hn::InterleaveLower(kFloats, rows[0], rows[2]);
  const Floats even_high = hn::InterleaveUpper(kFloats, rows[0], rows[2]);
  const Floats odd_low = hn::InterleaveLower(kFloats, rows[1], rows[3]);
  const Floats odd_high = hn::InterleaveUpper(kFloats, rows[1], rows[3]);
  hn::StoreU(hn::InterleaveLower(kFloats, even_low, odd_low), kFloats, to);
  hn::StoreU(hn::InterleaveUpper(kFloats, even_low, odd_low), kFloats, to + to_stride);
  hn::StoreU(hn::InterleaveLower(kFloats, even_high, odd_high), kFloats, to + 2 * to_stride);
  hn::StoreU(hn::InterleaveUpper(kFloats, even_high, odd_high), kFloats, to + 3 * to_stride);
}

void Pack(const PanelSource& source, std::byte* panel) {
  const auto [first, depth, depth_stride, columns, column_stride] = source;
  const float* from = reinterpret_cast<const float*>(first);
  float* to = reinterpret_cast<float*>(panel);
  const std::int64_t width = RoundUp(columns, kLanes);
  if (column_stride == 1 || columns == 1) {
    for (std::int64_t k = 0; k < depth; ++k) {
      const float* row = from + k * depth_stride;
      std::int64_t j = 0;
      for (; j + kLanes <= columns; j += kLanes, to += kLanes) {
        hn::StoreU(hn::LoadU(kFloats, row + j), kFloats, to);
      }
      if (j == columns) continue;
      hn::StoreU(hn::LoadN(kFloats, row + j, columns - j), kFloats, to);
      to += kLanes;
    }
    return;
  }
  // The columns are dense instead.
  if (width > columns) std::fill_n(to, depth * width, 0.F);
  for (std::int64_t j = 0; j < columns; j += kLanes) {
    const std::int64_t end = std::min(j + kLanes, columns);
    std::int64_t k = 0;
    for (; end == j + kLanes && k + 4 <= depth; k += 4) {
      Transpose(from + j * column_stride + k, column_stride, to + k * width + j, width);
    }
    for (; k < depth; ++k) {
      for (std::int64_t i = j; i < end; ++i) to[k * width + i] = from[i * column_stride + k];
    }
  }
}

PackRoutine Routine() { return Pack; }

}  // namespace
}  // namespace sluice::cpu::dense::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sluice::cpu::dense {

HWY_EXPORT(Routine);

PackRoutine VectorPackRoutine() { return HWY_DYNAMIC_DISPATCH(Routine)(); }

}  // namespace sluice::cpu::dense
#endif
