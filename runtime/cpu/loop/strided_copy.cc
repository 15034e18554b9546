#include "sluice/runtime/cpu/loop/strided_copy.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

#include "hwy/highway.h"
#include "sluice/runtime/cpu/loop/move_bytes.h"

namespace sluice::cpu {
namespace {

// Copies are bound by memory, so the baseline instruction set serves them.
namespace hn = hwy::HWY_NAMESPACE;

constexpr std::int64_t kVectorBytes = 16;
// Below this many lanes, a loop along each line costs more to start than to run.
constexpr std::int64_t kFewLanes = 8;

// The addresses of a tile's elements.
struct Grid {
  std::byte* start;
  std::int64_t line_stride;
  std::int64_t lane_stride;

  std::byte* At(std::int64_t line, std::int64_t lane) const {
    return start + line * line_stride + lane * lane_stride;
  }
  Grid From(std::int64_t line, std::int64_t lane) const {
    return {At(line, lane), line_stride, lane_stride};
  }
  Grid Transposed() const { return {start, lane_stride, line_stride}; }
};

template <std::int64_t kSize>
void CopyElements(Grid to, Grid from, Extent extent) {
  if (extent.lanes < std::min(kFewLanes, extent.lines)) {
    to = to.Transposed();
    from = from.Transposed();
    std::swap(extent.lines, extent.lanes);
  }
  for (std::int64_t line = 0; line < extent.lines; ++line) {
#pragma GCC unroll 4
    for (std::int64_t lane = 0; lane < extent.lanes; ++lane) {
      std::memmove(to.At(line, lane), from.At(line, lane), kSize);
    }
  }
}

// For dense lines of at least a vector.
void CopyLines(Grid to, Grid from, std::int64_t lines, std::int64_t bytes) {
  for (std::int64_t line = 0; line < lines; ++line) {
    MoveBytes(to.At(line, 0), from.At(line, 0), bytes);
  }
}

// Repeats one line, densely. Each round doubles what is there.
template <std::int64_t kSize>
void RepeatLine(Grid to, Grid from, Extent extent) {
  CopyElements<kSize>(to, from, {1, extent.lanes});
  for (std::int64_t done = 1; done < extent.lines; done *= 2) {
    std::memcpy(to.At(done, 0), to.start, std::min(done, extent.lines - done) * to.line_stride);
  }
}

// Repeats one element along each dense line of at least a vector.
template <std::int64_t kSize>
void FillLines(Grid to, Grid from, std::int64_t lines, std::int64_t bytes) {
  using Element = hwy::UnsignedFromSize<kSize>;
  const hn::Full128<Element> elements;
  const hn::Full128<std::uint8_t> d;
  for (std::int64_t line = 0; line < lines; ++line) {
    Element element = 0;
    std::memcpy(&element, from.At(line, 0), kSize);
    const auto repeated = hn::BitCast(d, hn::Set(elements, element));
    auto* start = reinterpret_cast<std::uint8_t*>(to.At(line, 0));
    for (std::int64_t i = 0; i < bytes - kVectorBytes; i += kVectorBytes) {
      hn::StoreU(repeated, d, start + i);
    }
    hn::StoreU(repeated, d, start + bytes - kVectorBytes);
  }
}

// For 4-byte elements that are adjacent along the lines of `to` and down the lanes of `from`.
void TransposeWords(Grid to, Grid from, Extent extent) {
  const hn::Full128<std::uint8_t> bytes;
  const hn::Full128<std::uint32_t> d;
  const std::int64_t lines = extent.lines / 4 * 4;
  const std::int64_t lanes = extent.lanes / 4 * 4;
  // A strip is one cache line of `to` wide, so that each is written whole before it is evicted.
  constexpr std::int64_t kStrip = 16;
  for (std::int64_t strip = 0; strip < lanes; strip += kStrip) {
    for (std::int64_t line = 0; line < lines; line += 4) {
      for (std::int64_t lane = strip; lane < std::min(lanes, strip + kStrip); lane += 4) {
        const auto load = [&](int i) {
          const auto* source = reinterpret_cast<const std::uint8_t*>(from.At(line, lane + i));
          return hn::BitCast(d, hn::LoadU(bytes, source));
        };
        const auto store = [&](int i, auto words) {
          auto* target = reinterpret_cast<std::uint8_t*>(to.At(line + i, lane));
          hn::StoreU(hn::BitCast(bytes, words), bytes, target);
        };
        const auto even_low = hn::InterleaveLower(d, load(0), load(2));
        const auto even_high = hn::InterleaveUpper(d, load(0), load(2));
        const auto odd_low = hn::InterleaveLower(d, load(1), load(3));
        const auto odd_high = hn::InterleaveUpper(d, load(1), load(3));
        store(0, hn::InterleaveLower(d, even_low, odd_low));
        store(1, hn::InterleaveUpper(d, even_low, odd_low));
        store(2, hn::InterleaveLower(d, even_high, odd_high));
        store(3, hn::InterleaveUpper(d, even_high, odd_high));
      }
    }
  }
  if (lanes < extent.lanes) {
    CopyElements<4>(to.From(0, lanes), from.From(0, lanes), {lines, extent.lanes - lanes});
  }
  if (lines < extent.lines) {
    CopyElements<4>(to.From(lines, 0), from.From(lines, 0), {extent.lines - lines, extent.lanes});
  }
}

// Likewise for wider elements, where so many would fall in one set of the cache that they must be
// read a few at a time.
template <std::int64_t kSize>
void TransposeInStrips(Grid to, Grid from, Extent extent) {
  for (std::int64_t lane = 0; lane < extent.lanes; lane += kFewLanes) {
    CopyElements<kSize>(to.From(0, lane), from.From(0, lane),
                        {extent.lines, std::min(kFewLanes, extent.lanes - lane)});
  }
}

template <std::int64_t kSize>
void Copy(const Step& step, Bases bases, Extent extent) {
  const auto grid = [&](const Operand& operand) {
    return Grid{operand.Line(bases, 0), operand.line_stride, operand.lane_stride};
  };
  Grid to = grid(step.operands[0]);
  Grid from = grid(step.operands[1]);
  if (extent.lanes == 1 || (to.lane_stride != kSize && to.line_stride == kSize)) {
    to = to.Transposed();
    from = from.Transposed();
    std::swap(extent.lines, extent.lanes);
  }

  const std::int64_t bytes = extent.lanes * kSize;
  if (to.lane_stride == kSize && to.line_stride == bytes && from.line_stride == 0 &&
      extent.lines > extent.lanes) {
    return RepeatLine<kSize>(to, from, extent);
  }
  if (to.lane_stride == kSize && bytes >= kVectorBytes) {
    if (from.lane_stride == kSize) return CopyLines(to, from, extent.lines, bytes);
    if constexpr (kSize < kVectorBytes) {
      if (from.lane_stride == 0) return FillLines<kSize>(to, from, extent.lines, bytes);
    }
    if (kSize == 4 && from.line_stride == kSize) return TransposeWords(to, from, extent);
    if (kSize > 4 && from.line_stride == kSize && from.lane_stride % 1024 == 0)
      return TransposeInStrips<kSize>(to, from, extent);
  }
  CopyElements<kSize>(to, from, extent);
}

}  // namespace

Step CopyStep(const Operand& to, const Operand& from, Spread spread, std::int64_t size) {
  static constexpr std::array kBySize = {Copy<1>, Copy<2>, Copy<4>, Copy<8>, Copy<16>};
  return {.run = kBySize.at(std::countr_zero(static_cast<std::uint64_t>(size))),
          .spread = spread,
          .operands = {to, from}};
}

}  // namespace sluice::cpu
