#include "sluice/runtime/cpu/sort.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <compare>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <numeric>
#include <span>
#include <type_traits>
#include <utility>

#include "sluice/graph/message.h"
#include "sluice/graph/visit_dtype.h"
#include "sluice/runtime/cpu/start.h"

namespace sluice::cpu {
namespace {

using internal::BoundInstruction;
using internal::Kernel;

// No two entries of a row are equal, so every way of sorting them is stable.
struct Entry {
  std::uint64_t key;
  std::int64_t position;

  friend auto operator<=>(const Entry&, const Entry&) = default;
};

// An unsigned number that has the order of `x`.
template <typename T>
auto KeyOf(T x) {
  using Key = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  constexpr Key kSign = Key{1} << (8 * sizeof(Key) - 1);
  const auto bits = std::bit_cast<Key>(x);
  if constexpr (std::floating_point<T>) {
    if (std::isnan(x)) return ~Key{0};
    // The two zeros get one key.
    return (bits & kSign) != 0 ? Key{0} - bits : bits + kSign;
  } else {
    return std::signed_integral<T> ? bits ^ kSign : bits;
  }
}

// Orders the first `count` entries by their keys, a byte at a time, between `entries` and `spare`.
// Returns the one that holds the result.
Entry* RadixSort(Entry* entries, Entry* spare, std::int64_t count) {
  std::uint64_t varying = 0;
  for (const Entry& entry : std::span(entries, count)) varying |= entry.key ^ entries->key;
  for (unsigned shift = 0; shift < 64; shift += 8) {
    const auto digit = [&](std::uint64_t key) { return (key >> shift) & 0xFFU; };
    if (digit(varying) == 0) continue;
    std::array<std::int64_t, 256> starts{};
    for (const Entry& entry : std::span(entries, count)) ++starts[digit(entry.key)];
    std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), std::int64_t{0});
    for (const Entry& entry : std::span(entries, count)) spare[starts[digit(entry.key)]++] = entry;
    std::swap(entries, spare);
  }
  return entries;
}

class SortKernel final : public Kernel {
 public:
  using RowSorter = const Entry* (*)(const void* row, bool descending, std::int64_t length,
                                     std::int64_t kept, Entry* entries);

  SortKernel(bool descending, RowSorter sort_row, const BoundInstruction& instruction,
             ThreadPool& pool)
      : pool_(&pool),
        sort_row_(sort_row),
        descending_(descending),
        input_(instruction.inputs[0]),
        output_(instruction.outputs[0]),
        rows_(instruction.inputs[0].shape[0]),
        length_(instruction.inputs[0].shape[1]),
        kept_(instruction.outputs[0].shape[1]),
        row_bytes_(length_ * static_cast<std::int64_t>(SizeOf(instruction.inputs[0].dtype))) {}

  std::size_t scratch_bytes() const override {
    return (rows_ > 1 ? pool_->threads() : 1) * length_ * 2 * sizeof(Entry);
  }

  void Run(const internal::Memory& memory) const override {
    const auto sort_rows = [&](std::int64_t begin, std::int64_t end, int thread) {
      Entry* const entries = reinterpret_cast<Entry*>(memory.scratch) + thread * length_ * 2;
      for (std::int64_t row = begin; row < end; ++row) {
        const Entry* sorted = sort_row_(input_.In<std::byte>(memory) + row * row_bytes_,
                                        descending_, length_, kept_, entries);
        std::ranges::transform(std::span(sorted, kept_),
                               output_.In<std::int64_t>(memory) + row * kept_, &Entry::position);
      }
    };
    rows_ > 1 ? pool_->RunRanges(rows_, kElementsPerTask / length_ + 1, sort_rows)
              : sort_rows(0, 1, 0);
  }

 private:
  static constexpr std::int64_t kElementsPerTask = 4096;

  ThreadPool* pool_;
  RowSorter sort_row_;
  bool descending_;
  Start input_;
  Start output_;
  std::int64_t rows_;
  std::int64_t length_;
  std::int64_t kept_;
  std::int64_t row_bytes_;
};

// Leaves the first `kept` entries of a row in order, and returns where.
template <typename T>
const Entry* SortRow(const void* row, bool descending, std::int64_t length, std::int64_t kept,
                     Entry* entries) {
  // Comparing is faster for rows that are shorter, or of which less than this part is kept.
  constexpr std::int64_t kRadixLength = 64;
  constexpr std::int64_t kRadixPart = 32;
  constexpr std::int64_t kChunk = 32;

  const T* values = static_cast<const T*>(row);
  const std::uint64_t flip = descending ? ~std::uint64_t{0} : 0;
  const auto entry = [&](std::int64_t i) { return Entry{KeyOf(values[i]) ^ flip, i}; };
  const bool keeps_most = length >= kRadixLength && kept * kRadixPart >= length;
  for (std::int64_t i = 0; i < (keeps_most ? length : kept); ++i) entries[i] = entry(i);
  if (keeps_most) return RadixSort(entries, entries + length, length);

  // A heap has the best so far. Most chunks hold nothing that could beat the worst of them.
  std::make_heap(entries, entries + kept);
  for (std::int64_t i = kept; i < length;) {
    const std::int64_t end = std::min(i + kChunk, length);
    const T worst = values[entries->position];
    int losers = 0;
#pragma omp simd reduction(+ : losers)
    for (std::int64_t j = i; j < end; ++j) {
      losers += descending ? values[j] <= worst : values[j] >= worst;
    }
    if (losers == end - i) i = end;
    for (; i < end; ++i) {
      if (entry(i).key >= entries->key) continue;
      std::pop_heap(entries, entries + kept);
      entries[kept - 1] = entry(i);
      std::push_heap(entries, entries + kept);
    }
  }
  std::sort(entries, entries + kept);
  return entries;
}

}  // namespace

std::unique_ptr<Kernel> BindSort(const ir::prim::Sort& sort, const BoundInstruction& instruction,
                                 ThreadPool& pool) {
  const DType dtype = instruction.inputs[0].dtype;
  const auto sort_row = internal::VisitDType(dtype, [&]<typename T>() -> SortKernel::RowSorter {
    if constexpr (sizeof(T) >= 4 && std::is_arithmetic_v<T>) return SortRow<T>;
    throw internal::Failure(ErrorCode::kInternal, "cannot sort ", dtype);
  });
  return std::make_unique<SortKernel>(sort.descending, sort_row, instruction, pool);
}

}  // namespace sluice::cpu
