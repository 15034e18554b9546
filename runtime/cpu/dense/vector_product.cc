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
    for (unsigned i = 0; i < count; ++i, next += step) {
      __builtin_prefetch(next, /*rw=*/0, /*locality=*/2);
    }
  }

  const std::byte* next;
  unsigned count;
  unsigned step;
};

// Fetches what a tile's last steps will add and overwrite.
template <int kRows, int kVectors>
HWY_INLINE void PrefetchTile(const Strip& strip, std::int64_t first_row) {
  const float* residual = strip.finish.residual;
  for (std::int64_t i = first_row; i < first_row + kRows; ++i) {
    SLUICE_UNROLLED for (int j = 0; j < kVectors * kLanes; j += kCacheLine / sizeof(float)) {
      const std::int64_t element = i * strip.output_stride + j;
      __builtin_prefetch(reinterpret_cast<const float*>(strip.output) + element, /*rw=*/1);
      if (residual != nullptr) __builtin_prefetch(residual + element);
    }
  }
}

// Most of the work is in regular strips: their rows are dense, and their panel is packed.
template <int kRows, int kVectors, bool kRegular>
HWY_INLINE void MultiplyTile(const Strip& strip, std::int64_t first_row, Prefetcher& prefetcher) {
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

  if constexpr (kRegular) PrefetchTile<kRows, kVectors>(strip, first_row);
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
  if (strip.columns == kVectors * kLanes) {
    StoreWhole<kVectors>(strip, first_row, sums[0]);
    return;
  }
  Floats ragged[kRows];
  SLUICE_UNROLLED for (int i = 0; i < kRows; ++i) ragged[i] = sums[0][i][kVectors - 1];
  if constexpr (kVectors > 1) StoreWhole<kVectors - 1>(strip, first_row, sums[0]);
  StoreRagged(strip, first_row, kRows, ragged);
}

template <int kRows, int kVectors, bool kRegular>
void MultiplyTiles(const Strip& strip, Range rows, Prefetcher& shared) {
  Prefetcher prefetcher = shared;
  for (std::int64_t row = rows.begin; row < rows.end; row += kRows) {
    MultiplyTile<kRows, kVectors, kRegular>(strip, row, prefetcher);
  }
  shared = prefetcher;
}

// By the height of the tiles. Only the taller ones are worth a routine for regular strips.
template <int kVectors, bool kRegular>
constexpr std::array kTilesOfWidth = {
    MultiplyTiles<1, kVectors, false>,    MultiplyTiles<2, kVectors, false>,
    MultiplyTiles<3, kVectors, false>,    MultiplyTiles<4, kVectors, kRegular>,
    MultiplyTiles<5, kVectors, kRegular>, MultiplyTiles<6, kVectors, kRegular>};

template <bool kRegular>
constexpr auto kTiles = []<int... kIndex>(std::integer_sequence<int, kIndex...>) {
  return std::array{kTilesOfWidth<kIndex + 1, kRegular>...};
}(std::make_integer_sequence<int, kTileVectors>());

void Multiply(const Strip& strip) {
  const auto vectors = static_cast<unsigned>(CeilDiv(strip.columns, kLanes));
  const bool regular = strip.input_step == 1 && strip.panel_stride == vectors * kLanes;
  const auto& by_height = (regular ? kTiles<true> : kTiles<false>)[vectors - 1];
  const auto rows = static_cast<unsigned>(strip.rows.size());
  const unsigned tiles = (rows + kTileRows - 1) / kTileRows;

  // The tiles fetch the next panel between them, taking it to be as large as this one.
  Prefetcher prefetcher{strip.upcoming, 0, 0};
  if (strip.upcoming != nullptr && tiles > 1) {
    const unsigned bytes = (kRegularUnroll * vectors * kLanes * sizeof(float) - 1) / tiles + 1;
    prefetcher.count = CeilDiv(bytes, kCacheLine);
    prefetcher.step = (bytes - 1) / prefetcher.count + 1;
  }
  // Their heights differ by at most 1, since a tiny tile is slow.
  const unsigned height = rows / tiles;
  const unsigned in_taller = rows % tiles * (height + 1);
  if (in_taller > 0) by_height[height](strip, {0, in_taller}, prefetcher);
  by_height[height - 1](strip, {in_taller, rows}, prefetcher);
}

void AddRow(std::byte* sums, const std::byte* more, std::int64_t count, const Finish& finish) {
  float* const to = reinterpret_cast<float*>(sums);
  const float* const from = reinterpret_cast<const float*>(more);
  std::int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    Floats sum[1][1] = {{hn::Add(hn::LoadU(kFloats, to + i), hn::LoadU(kFloats, from + i))}};
    StoreFinished(sum, finish, to, i, i, 0);
  }
  if (const std::int64_t rest = count - i; rest > 0) {
    const Floats sum =
        hn::Add(hn::LoadN(kFloats, to + i, rest), hn::LoadN(kFloats, from + i, rest));
    PartFinisher(finish, i, rest).Store(sum, to, i);
  }
}

ProductRoutines Routines() { return {kLanes, kTileVectors * kLanes, Pack, Multiply, AddRow}; }

}  // namespace
}  // namespace sluice::cpu::dense::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sluice::cpu::dense {

HWY_EXPORT(Routines);

ProductRoutines VectorProductRoutines() { return HWY_DYNAMIC_DISPATCH(Routines)(); }

}  // namespace sluice::cpu::dense
#endif
