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
constexpr int kRegularUnroll = 4;

// Transposes 4 by 4 floats.
HWY_INLINE void Transpose(const float* from, std::int64_t from_stride, float* to,
                          std::int64_t to_stride) {
  const hn::Full128<float> four;
  const auto row = [&](int i) HWY_ATTR { return hn::LoadU(four, from + i * from_stride); };
  const auto low_01 = hn::InterleaveLower(four, row(0), row(1));
  const auto low_23 = hn::InterleaveLower(four, row(2), row(3));
  const auto high_01 = hn::InterleaveUpper(four, row(0), row(1));
  const auto high_23 = hn::InterleaveUpper(four, row(2), row(3));
  hn::StoreU(hn::ConcatLowerLower(four, low_23, low_01), four, to);
  hn::StoreU(hn::ConcatUpperUpper(four, low_23, low_01), four, to + to_stride);
  hn::StoreU(hn::ConcatLowerLower(four, high_23, high_01), four, to + 2 * to_stride);
  hn::StoreU(hn::ConcatUpperUpper(four, high_23, high_01), four, to + 3 * to_stride);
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
  for (std::int64_t j = 0; j < columns; j += 4) {
    const std::int64_t end = std::min(j + 4, columns);
    std::int64_t k = 0;
    for (; end == j + 4 && k + 4 <= depth; k += 4) {
      Transpose(from + j * column_stride + k, column_stride, to + k * width + j, width);
    }
    for (; k < depth; ++k) {
      for (std::int64_t i = j; i < end; ++i) to[k * width + i] = from[i * column_stride + k];
    }
  }
}

// Stores the last vector of each row of a tile, when it is not whole.
HWY_NOINLINE void StoreRagged(const Strip& strip, std::int64_t first_row, int rows,
                              const Floats* sums) {
  const std::int64_t count = strip.columns % kLanes;
  const std::int64_t column = strip.columns - count;
  const std::int64_t stride = strip.output_stride;
  const bool resumes = strip.resumes;
  const PartFinisher finisher(strip.finish, column, count);
  float* output = reinterpret_cast<float*>(strip.output);
  for (int i = 0; i < rows; ++i) {
    const std::int64_t element = (first_row + i) * stride + column;
    Floats sum = sums[i];
    if (resumes) sum = hn::Add(sum, hn::LoadN(kFloats, output + element, count));
    finisher.Store(sum, output, element);
  }
}

// Stores the first kWhole vectors of each row of a tile.
template <int kWhole, int kRows, int kVectors>
HWY_INLINE void StoreWhole(const Strip& strip, std::int64_t first_row,
                           const Floats (&sums)[kRows][kVectors]) {
  Floats tile[kRows][kWhole];
  SLUICE_UNROLLED for (int i = 0; i < kRows; ++i) {
    SLUICE_UNROLLED for (int j = 0; j < kWhole; ++j) tile[i][j] = sums[i][j];
  }
  float* output = reinterpret_cast<float*>(strip.output);
  const std::int64_t element = first_row * strip.output_stride;
  if (strip.resumes) AddTo(tile, output + element, strip.output_stride);
  StoreFinished(tile, strip.finish, output, element, 0, strip.output_stride);
}

HWY_INLINE void AddProduct(Floats& sum, Floats a, Floats b) {
#if HWY_NATIVE_FMA
  // Given MulAdd in an unrolled loop, GCC shuffles and spills the sums, which costs a sixth.
  asm volatile("vfmadd231ps %2, %1, %0" : "+v"(sum.raw) : "v"(a.raw), "v"(b.raw));
#else
  sum = hn::MulAdd(a, b, sum);
#endif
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
    SLUICE_UNROLLED for (int j = 0; j < kVectors; ++j) AddProduct(sums[i][j], value, weights[j]);
  }
}

// Memory to fetch into the cache a little at a time.
struct Prefetcher {
  HWY_INLINE void Advance() {
    __builtin_prefetch(next, /*rw=*/0, /*locality=*/2);
    next += step;
  }

  const std::byte* next;
  std::int64_t step;
};

// Most of the work is in regular strips: their rows are dense, and their panel is packed and has
// only whole vectors.
template <int kRows, int kVectors, bool kRegular>
HWY_INLINE void MultiplyTile(const Strip& strip, std::int64_t first_row, Prefetcher prefetcher) {
  // A small tile takes turns among several sets of sums, to hide the latency of an addition.
  constexpr int kSets = kRows * kVectors <= 3 ? 4 : kRows * kVectors <= 6 ? 2 : 1;
  constexpr int kUnroll = kRegular ? kRegularUnroll : kSets;
  Floats sums[kSets][kRows][kVectors];
  const float* rows[kRows];
  SLUICE_UNROLLED for (int i = 0; i < kRows; ++i) {
    rows[i] = reinterpret_cast<const float*>(strip.rows[first_row + i]);
    SLUICE_UNROLLED for (int j = 0; j < kSets * kVectors; ++j) {
      sums[j / kVectors][i][j % kVectors] = hn::Zero(kFloats);
    }
  }

  const float* panel = reinterpret_cast<const float*>(strip.panel);
  const std::int64_t panel_stride = kRegular ? kVectors * kLanes : strip.panel_stride;
  const std::int64_t step = kRegular ? 1 : strip.input_step;
  for (const Segment& segment : strip.segments) {
    std::int64_t offset = segment.offset;
    for (std::int64_t left = segment.length & -kUnroll; left != 0; left -= kUnroll) {
      SLUICE_UNROLLED for (int k = 0; k < kUnroll; ++k, offset += step, panel += panel_stride) {
        Accumulate(sums[k % kSets], rows, offset, panel);
      }
      if constexpr (kRegular) prefetcher.Advance();
    }
    for (std::int64_t left = segment.length & (kUnroll - 1); left != 0; --left) {
      Accumulate(sums[0], rows, offset, panel);
      offset += step;
      panel += panel_stride;
    }
  }

  SLUICE_UNROLLED for (int set = 1; set < kSets; ++set) {
    SLUICE_UNROLLED for (int i = 0; i < kRows * kVectors; ++i) {
      Floats& total = sums[0][i / kVectors][i % kVectors];
      total = hn::Add(total, sums[set][i / kVectors][i % kVectors]);
    }
  }
  if (kRegular || strip.columns == kVectors * kLanes) {
    StoreWhole<kVectors>(strip, first_row, sums[0]);
    return;
  }
  Floats ragged[kRows];
  SLUICE_UNROLLED for (int i = 0; i < kRows; ++i) ragged[i] = sums[0][i][kVectors - 1];
  if constexpr (kVectors > 1) StoreWhole<kVectors - 1>(strip, first_row, sums[0]);
  StoreRagged(strip, first_row, kRows, ragged);
}

template <int kRows, int kVectors>
void MultiplyTiles(const Strip& strip, Range rows) {
  for (std::int64_t row = rows.begin; row < rows.end; row += kRows) {
    MultiplyTile<kRows, kVectors, false>(strip, row, {});
  }
}

// The tiles fetch the next panel between them, taking it to be as large as this one.
template <int kVectors>
void MultiplyRegularTiles(const Strip& strip, Range rows) {
  constexpr int kRowBytes = kVectors * kLanes * sizeof(float);
  const auto tiles = static_cast<unsigned>(rows.size()) / kTileRows;
  Prefetcher prefetcher{strip.panel, 0};
  if (strip.upcoming) prefetcher = {strip.upcoming, (kRegularUnroll * kRowBytes - 1) / tiles + 1};
  const std::int64_t share = prefetcher.step * (strip.depth / kRegularUnroll);
  for (std::int64_t row = rows.begin; row < rows.end; row += kTileRows, prefetcher.next += share) {
    MultiplyTile<kTileRows, kVectors, true>(strip, row, prefetcher);
  }
}

using TilesRoutine = void (*)(const Strip&, Range);

// The routine for regular strips, and then those for the others by the height of their tiles.
template <int kVectors>
constexpr std::array<TilesRoutine, kTileRows + 1> kTilesOfWidth = {
    MultiplyRegularTiles<kVectors>, MultiplyTiles<1, kVectors>, MultiplyTiles<2, kVectors>,
    MultiplyTiles<3, kVectors>,     MultiplyTiles<4, kVectors>, MultiplyTiles<5, kVectors>,
    MultiplyTiles<6, kVectors>};

constexpr auto kTiles = []<int... kIndex>(std::integer_sequence<int, kIndex...>) {
  return std::array{kTilesOfWidth<kIndex + 1>...};
}(std::make_integer_sequence<int, kTileVectors>());

void Multiply(const Strip& strip) {
  const auto& by_height = kTiles[CeilDiv(strip.columns, kLanes) - 1];
  const std::int64_t rows = std::ssize(strip.rows);
  // Two middling tiles are quicker than a full one and a tiny one.
  std::int64_t rest = rows % kTileRows;
  if (rows > kTileRows && rest > 0 && rest < kTileRows / 2) rest += kTileRows;
  const std::int64_t full = rows - rest;
  const std::int64_t middle = rest > kTileRows ? full + rest / 2 : full;

  const bool regular =
      strip.input_step == 1 && strip.panel_stride == strip.columns && strip.columns % kLanes == 0;
  if (full > 0) by_height[regular ? 0 : kTileRows](strip, {0, full});
  if (middle > full) by_height[middle - full](strip, {full, middle});
  if (rows > middle) by_height[rows - middle](strip, {middle, rows});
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
