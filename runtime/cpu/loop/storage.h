// Decides where the values of a Loop lie.
#ifndef SLUICE_RUNTIME_CPU_LOOP_STORAGE_H_
#define SLUICE_RUNTIME_CPU_LOOP_STORAGE_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "sluice/runtime/cpu/loop/step.h"
#include "sluice/runtime/cpu/loop/tiling.h"

namespace sluice::cpu {

inline constexpr std::int64_t kCacheLine = 64;

constexpr std::int64_t RoundUp(std::int64_t value, std::int64_t multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

// An input or output that steps reach through a base of its own.
struct Cursor {
  int view;
  int buffer;
  std::int64_t offset;  // In bytes.
};

class Storage {
 public:
  explicit Storage(Extent tile) : tile_(tile) {}

  // The directions in which a tile has more than one element.
  Spread full() const { return (tile_.lines > 1 ? kByLine : 0) | (tile_.lanes > 1 ? kByLane : 0); }
  // The extent of a value in a whole tile.
  Extent ExtentOf(Spread spread) const {
    return {(spread & kByLine) != 0 ? tile_.lines : 1, (spread & kByLane) != 0 ? tile_.lanes : 1};
  }

  // New dense memory in `base`, for elements of `size` bytes.
  Operand Reserve(Base base, Spread spread, std::int64_t size);
  // Like Reserve(kRegisters, ...), but takes a released register of the same layout if it can.
  Operand Acquire(Spread spread, std::int64_t size);
  // Does nothing unless `operand` is a register.
  void Release(const Operand& operand, std::int64_t size);
  // The tile of an input or output. Constants that are the same in every tile are packed together,
  // where they need no cursor.
  Operand Locate(const BoundLoop& loop, const Tiling& tiling, int view);

  // Whether `operand` is a floating-point constant without a NaN.
  bool HoldsNumbers(const Operand& operand, DType dtype) const;

  // A multiple of kCacheLine.
  std::int64_t bytes(Base base) const { return RoundUp(bytes_[base], kCacheLine); }
  const std::vector<Cursor>& cursors() const { return cursors_; }
  const std::byte* constants() const {
    return reinterpret_cast<const std::byte*>(constants_.data());
  }

 private:
  struct alignas(kCacheLine) CacheLine {
    std::array<std::byte, kCacheLine> bytes;
  };

  Extent tile_;
  std::array<std::int64_t, kFirstCursor> bytes_{};
  // By spread and element size.
  std::map<std::pair<Spread, std::int64_t>, std::vector<Operand>> released_;
  std::vector<Cursor> cursors_;
  std::vector<CacheLine> constants_;
};

}  // namespace sluice::cpu

#endif  // SLUICE_RUNTIME_CPU_LOOP_STORAGE_H_
