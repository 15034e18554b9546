// The float32 ProductRoutines. A tile of sums stays in registers from the first step to the store.
#include <algorithm>
#include <array>
#include <utility>

#include "sluice/runtime/cpu/dense/routines.h"
#include "sluice/runtime/cpu/dense/shares.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/cpu/dense/vector_product.cc"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"
#include "sluice/runtime/cpu/dense/vector_finish-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sluice::cpu::dense::HWY_NAMESPACE {
namespace {

constexpr int kTileRows = ProductRoutines::kTileRows;
// A full tile takes three quarters of the registers, and its operands most of the rest.
constexpr int kTileVectors = HWY_REGISTERS / 8;

void Pack(const PanelSource& source, std::byte* panel) {
  const float* from = reinterpret_cast<const float*>(source.first);
  float* to = reinterpret_cast<float*>(panel);
  const std::int64_t width = RoundUp(source.columns, kLanes);
  if (source.column_stride == 1) {
    for (std::int64_t k = 0; k < source.depth; ++k) {
      for (std::int64_t j = 0; j < width; j += kLanes) {
        const float* part = from + k * source.depth_stride + j;
        hn::StoreU(hn::LoadN(kFloats, part, source.columns - j), kFloats, to + k * width + j);
      }
    }
    return;
  }
  if (width > source.columns) std::fill_n(to, source.depth * width, 0.F);
  for (std::int64_t j = 0; j < source.columns; ++j) {
    for (std::int64_t k = 0; k < source.depth; ++k) {
      to[k * width + j] = from[k * source.depth_stride + j * source.column_stride];
    }
  }
}

// Stores a tile whose last vector is not whole.
HWY_NOINLINE void StoreRagged(const Strip& strip, std::int64_t first_row, int rows,
                              const Floats* sums) {
  float* output = reinterpret_cast<float*>(strip.output);
  for (std::int64_t i = first_row; i < first_row + rows; ++i) {
    for (std::int64_t j = 0; j < strip.columns; j += kLanes) {
      const std::int64_t element = i * strip.output_stride + j;
      Floats sum = *sums++;
      if (strip.resumes) sum = hn::Add(sum, hn::LoadN(kFloats, output + element, strip.columns - j));
      StoreFinished(sum, strip.finish, output, element, j, strip.columns - j);
    }
  }
}

// One step along the depth.
template <int kRows, int kVectors>
HWY_INLINE void Accumulate(Floats (&sums)[kRows][kVectors], const float* const (&rows)[kRows],
                           std::int64_t offset, const float* panel_row) {
  Floats weights[kVectors];
  SLUICE_UNROLLED for (int j = 0; j < kVectors; ++j) {
    weights[j] = hn::LoadU(kFloats, panel_row + j * kLanes);
  }
  SLUICE_UNROLLED for (int i = 0; i < kRows; ++i) {
    const Floats value = hn::Set(kFloats, rows[i][offset]);
    SLUICE_UNROLLED for (int j = 0; j < kVectors; ++j) {
      sums[i][j] = hn::MulAdd(value, weights[j], sums[i][j]);
    }
  }
}

// Multiplies kRows of the strip. Meanwhile it prefetches from `upcoming`, and moves
// `upcoming_step` bytes on at each step.
template <int kRows, int kVectors>
void MultiplyTile(const Strip& strip, std::int64_t first_row, const std::byte* upcoming,
                  std::int64_t upcoming_step) {
  // A small tile takes turns among several sets of sums, to hide the latency of an addition.
  constexpr int kSets = std::clamp(8 / (kRows * kVectors), 1, 4);
  Floats sums[kSets][kRows][kVectors];
  const float* rows[kRows];
  SLUICE_UNROLLED for (int i = 0; i < kRows; ++i) {
    rows[i] = reinterpret_cast<const float*>(strip.rows[first_row + i]);
    SLUICE_UNROLLED for (int j = 0; j < kSets * kVectors; ++j) {
      sums[j / kVectors][i][j % kVectors] = hn::Zero(kFloats);
    }
  }

  const float* panel = reinterpret_cast<const float*>(strip.panel);
  const std::int64_t step = strip.input_step;
  const std::int64_t panel_stride = strip.panel_stride;
  for (const Segment& segment : strip.segments) {
    std::int64_t offset = segment.offset;
    std::int64_t left = segment.length;
    for (; left >= kSets; left -= kSets) {
      SLUICE_UNROLLED for (int set = 0; set < kSets; ++set, offset += step, panel += panel_stride) {
        Accumulate(sums[set], rows, offset, panel);
      }
      if constexpr (kSets == 1) {
        __builtin_prefetch(upcoming, /*rw=*/0, /*locality=*/2);
        upcoming += upcoming_step;
      }
    }
    for (; left > 0; --left, offset += step, panel += panel_stride) {
      Accumulate(sums[0], rows, offset, panel);
    }
  }

  SLUICE_UNROLLED for (int set = 1; set < kSets; ++set) {
    SLUICE_UNROLLED for (int i = 0; i < kRows * kVectors; ++i) {
      Floats& total = sums[0][i / kVectors][i % kVectors];
      total = hn::Add(total, sums[set][i / kVectors][i % kVectors]);
    }
  }
  if (strip.columns < kVectors * kLanes) {
    Floats spilled[kRows * kVectors];
    SLUICE_UNROLLED for (int i = 0; i < kRows; ++i) {
      SLUICE_UNROLLED for (int j = 0; j < kVectors; ++j) spilled[i * kVectors + j] = sums[0][i][j];
    }
    StoreRagged(strip, first_row, kRows, spilled);
    return;
  }
  float* output = reinterpret_cast<float*>(strip.output);
  const std::int64_t element = first_row * strip.output_stride;
  if (strip.resumes) AddTo(sums[0], output + element, strip.output_stride);
  StoreFinished(sums[0], strip.finish, output, element, 0, strip.output_stride);
}

template <int... kIndex>
constexpr auto TileTable(std::integer_sequence<int, kIndex...> /*indices*/) {
  return std::array{MultiplyTile<kIndex % kTileRows + 1, kIndex / kTileRows + 1>...};
}

void Multiply(const Strip& strip) {
  static constexpr auto kTiles =
      TileTable(std::make_integer_sequence<int, kTileRows * kTileVectors>());
  const auto* by_rows = &kTiles[(CeilDiv(strip.columns, kLanes) - 1) * kTileRows];
  const std::int64_t rows = std::ssize(strip.rows);
  const std::int64_t tiles = CeilDiv(rows, kTileRows);

  // Each tile fetches its share of the next panel, which is about as large as this one.
  const std::int64_t share = std::ssize(strip.upcoming) / tiles;
  const std::int64_t step = share == 0 ? 0 : CeilDiv(strip.panel_stride * sizeof(float), tiles);
  const std::byte* upcoming = share == 0 ? strip.panel : strip.upcoming.data();
  for (std::int64_t row = 0; row < rows; upcoming += share) {
    // Two middling tiles are quicker than a full one and a tiny one.
    const std::int64_t left = rows - row;
    const std::int64_t count = left <= kTileRows       ? left
                               : left <= kTileRows + 2 ? left / 2
                                                       : kTileRows;
    by_rows[count - 1](strip, row, upcoming, step);
    row += count;
  }
}

ProductRoutines Routines() { return {kLanes, kTileVectors * kLanes, Pack, Multiply}; }

}  // namespace
}  // namespace sluice::cpu::dense::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sluice::cpu::dense {

HWY_EXPORT(Routines);

ProductRoutines VectorProductRoutines() { return HWY_DYNAMIC_DISPATCH(Routines)(); }

}  // namespace sluice::cpu::dense
#endif
