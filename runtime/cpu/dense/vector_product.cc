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
// Further along a row, the processor fetches ahead by itself.
constexpr std::int64_t kPrefetchedDepth = 128;
// Some processors take twice as long over a whole 512-bit vector as over half of one.
constexpr bool kHasHalves = kLanes == 16;

// Stores the last vector of each row of a tile, when it is not whole.
template <int kRows>
HWY_INLINE void StoreRagged(const Strip& strip, std::int64_t first_row,
                            const Floats (&sums)[kRows]) {
  const std::int64_t count = strip.columns % kLanes;
  const std::int64_t column = strip.columns - count;
  const std::int64_t stride = strip.output_stride;
  const bool resumes = strip.resumes;
  const PartFinisher finisher(strip.finish, column, count);
  float* output = reinterpret_cast<float*>(strip.output);
  SLUICE_UNROLLED for (int i = 0; i < kRows; ++i) {
    const std::int64_t element = (first_row + i) * stride + column;
    Floats sum = sums[i];
    if (resumes) sum = hn::Add(sum, hn::LoadN(kFloats, output + element, count));
    finisher.Store(sum, output, element);
  }
}

// Without masks, that takes too much code to repeat.
template <int kRows>
HWY_NOINLINE void StoreRaggedApart(const Strip& strip, std::int64_t first_row,
                                   const Floats (&sums)[kRows]) {
  StoreRagged(strip, first_row, sums);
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

// If `is_half`, only the lower half of the sum is wanted.
HWY_INLINE void AddProduct(Floats& sum, Floats a, Floats b, [[maybe_unused]] bool is_half) {
#if HWY_NATIVE_FMA
  if (kHasHalves && is_half) {
    asm volatile("vfmadd231ps %t2, %t1, %t0" : "+v"(sum.raw) : "v"(a.raw), "v"(b.raw));
    return;
  }
  // Given MulAdd in an unrolled loop, GCC shuffles and spills the sums, which costs a sixth.
  asm volatile("vfmadd231ps %2, %1, %0" : "+v"(sum.raw) : "v"(a.raw), "v"(b.raw));
#else
  sum = hn::MulAdd(a, b, sum);
#endif
}

// One step along the depth.
template <bool kHalf, int kRows, int kVectors>
HWY_INLINE void Accumulate(Floats (&sums)[kRows][kVectors], const float* const (&rows)[kRows],
                           std::int64_t offset, const float* panel_row) {
  // Loading whole vectors would then take twice as long as the multiplications.
  if constexpr (kHalf && kVectors == 1) {
    const auto weights = hn::LoadU(hn::Half<hn::DFromV<Floats>>(), panel_row);
    SLUICE_UNROLLED for (int i = 0; i < kRows; ++i) {
      asm volatile("vfmadd231ps %2%{1to8%}, %1, %t0"
                   : "+v"(sums[i][0].raw)
                   : "v"(weights.raw), "m"(rows[i][offset]));
    }
    return;
  }
  Floats weights[kVectors];
  SLUICE_UNROLLED for (int j = 0; j < kVectors; ++j) {
    weights[j] = hn::LoadU(kFloats, panel_row + j * kLanes);
  }
  SLUICE_UNROLLED for (int i = 0; i < kRows; ++i) {
    const Floats value = hn::Set(kFloats, rows[i][offset]);
    SLUICE_UNROLLED for (int j = 0; j < kVectors; ++j) {
      AddProduct(sums[i][j], value, weights[j], kHalf && j == kVectors - 1);
    }
  }
}

// Fetches memory into the cache, evenly over a number of rounds.
class Prefetcher {
 public:
  Prefetcher(const Pieces& pieces, unsigned rounds)
      : next_(pieces.first), end_(pieces.first + pieces.bytes), pieces_(&pieces) {
    if (pieces.first == nullptr || rounds == 0) return;
    const auto bytes = static_cast<unsigned>(pieces.bytes * pieces.count) / rounds + 1;
    count_ = CeilDiv(bytes, kCacheLine);
    step_ = (bytes - 1) / count_ + 1;
  }

  HWY_INLINE void Advance() {
    for (unsigned i = 0; i < count_; ++i) {
      __builtin_prefetch(next_, /*rw=*/0, /*locality=*/2);
      next_ += step_;
      if (HWY_LIKELY(next_ < end_)) continue;
      end_ += pieces_->stride;
      next_ = end_ - pieces_->bytes;
    }
  }

 private:
  const std::byte* next_;
  const std::byte* end_;
  const Pieces* pieces_;
  unsigned count_ = 0;
  unsigned step_ = 0;
};

// Fetches what a tile's last steps will add and overwrite, and the start of the next tile's input.
template <int kRows, int kVectors>
HWY_INLINE void PrefetchTile(const Strip& strip, std::int64_t first_row) {
  if (strip.is_first) {
    const Segment segment = strip.segments.back();
    const std::int64_t end = std::min(first_row + 2 * kRows, std::ssize(strip.rows));
    for (std::int64_t i = first_row + kRows; i < end; ++i) {
      const float* row = reinterpret_cast<const float*>(strip.rows[i]) + segment.offset;
      for (std::int64_t k = 0; k < std::min(segment.length, kPrefetchedDepth);
           k += kCacheLine / sizeof(float)) {
        __builtin_prefetch(row + k, /*rw=*/0, /*locality=*/2);
      }
    }
  }
  const float* residual = strip.finish.residual;
  for (std::int64_t i = first_row; i < first_row + kRows; ++i) {
    SLUICE_UNROLLED for (int j = 0; j < kVectors * kLanes; j += kCacheLine / sizeof(float)) {
      const std::int64_t element = i * strip.output_stride + j;
      __builtin_prefetch(reinterpret_cast<const float*>(strip.output) + element, /*rw=*/1);
      if (residual != nullptr) __builtin_prefetch(residual + element);
    }
  }
}

// Most of the work is in regular strips: their rows are dense, and their panel is packed. With
// kHalf, the last vector is at most half full.
template <int kRows, int kVectors, bool kRegular, bool kHalf>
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
        Accumulate<kHalf>(sums[k % kSets], rows, offset, panel);
      }
      if constexpr (kRegular) prefetcher.Advance();
    }
    for (std::int64_t left = segment.length & (kUnroll - 1); left != 0; --left) {
      Accumulate<kHalf>(sums[0], rows, offset, panel);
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
  if (!kHalf && strip.columns == kVectors * kLanes) {
    StoreWhole<kVectors>(strip, first_row, sums[0]);
    return;
  }
  Floats ragged[kRows];
  SLUICE_UNROLLED for (int i = 0; i < kRows; ++i) ragged[i] = sums[0][i][kVectors - 1];
  if constexpr (kVectors > 1) StoreWhole<kVectors - 1>(strip, first_row, sums[0]);
  kHasHalves ? StoreRagged(strip, first_row, ragged) : StoreRaggedApart(strip, first_row, ragged);
}

template <int kRows, int kVectors, bool kRegular = false, bool kHalf = false>
void MultiplyTiles(const Strip& strip, Range rows, Prefetcher& shared) {
  Prefetcher prefetcher = shared;
  for (std::int64_t row = rows.begin; row < rows.end; row += kRows) {
    MultiplyTile<kRows, kVectors, kRegular, kHalf>(strip, row, prefetcher);
  }
  shared = prefetcher;
}

// By the height of the tiles. Only the taller ones are worth special routines.
template <int kVectors, bool kRegular, bool kHalf>
constexpr std::array kTilesOfWidth = {MultiplyTiles<1, kVectors>,
                                      MultiplyTiles<2, kVectors>,
                                      MultiplyTiles<3, kVectors>,
                                      MultiplyTiles<4, kVectors, kRegular>,
                                      MultiplyTiles<5, kVectors, kRegular, kHalf>,
                                      MultiplyTiles<6, kVectors, kRegular, kHalf>};

template <bool kRegular, bool kHalf>
constexpr auto kTilesOfKind = []<int... kIndex>(std::integer_sequence<int, kIndex...>) {
  return std::array{kTilesOfWidth<kIndex + 1, kRegular, kHalf>...};
}(std::make_integer_sequence<int, kTileVectors>());

constexpr std::array kTiles = {kTilesOfKind<false, false>, kTilesOfKind<false, kHasHalves>,
                               kTilesOfKind<true, false>, kTilesOfKind<true, kHasHalves>};

void Multiply(const Strip& strip) {
  const auto vectors = static_cast<unsigned>(CeilDiv(strip.columns, kLanes));
  const bool is_regular = strip.input_step == 1 && strip.panel_stride == vectors * kLanes;
  const bool is_half = vectors * kLanes - strip.columns >= kLanes / 2;
  const auto& by_height = kTiles[2 * is_regular + is_half][vectors - 1];
  const auto rows = static_cast<unsigned>(strip.rows.size());
  const unsigned tiles = (rows + kTileRows - 1) / kTileRows;

  Prefetcher prefetcher(strip.upcoming, tiles > 1 ? tiles * (strip.depth / kRegularUnroll) : 0);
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

ProductRoutines Routines() {
  return {kLanes, kTileVectors * kLanes, VectorPackRoutine(), Multiply, AddRow};
}

}  // namespace
}  // namespace sluice::cpu::dense::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sluice::cpu::dense {

HWY_EXPORT(Routines);

ProductRoutines VectorProductRoutines() { return HWY_DYNAMIC_DISPATCH(Routines)(); }

}  // namespace sluice::cpu::dense
#endif
