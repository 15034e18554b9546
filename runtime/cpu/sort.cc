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

template <bool kDescending, typename T>
Entry EntryOf(T value, std::int64_t position) {
  return {static_cast<std::uint64_t>(kDescending ? ~KeyOf(value) : KeyOf(value)), position};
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
  using RowSorter = const Entry* (*)(const void* row, std::int64_t length, std::int64_t kept,
                                     Entry* entries);

  SortKernel(RowSorter sort_row, const BoundInstruction& instruction, ThreadPool& pool)
      : pool_(&pool),
        sort_row_(sort_row),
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
        const Entry* sorted =
            sort_row_(input_.In<std::byte>(memory) + row * row_bytes_, length_, kept_, entries);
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
  Start input_;
  Start output_;
  std::int64_t rows_;
  std::int64_t length_;
  std::int64_t kept_;
  std::int64_t row_bytes_;
};

// Lists the entries of a row that may be among the `kept` first, and returns how many there are. It
// deals the row out to groups. Each group has a best value, so none that is worse than `kept` of
// those can count.
template <typename T, bool kDescending>
std::int64_t ListCandidates(std::span<const T> values, std::int64_t kept, Entry* entries,
                            Entry* spare) {
  constexpr std::int64_t kChunk = 16;
  const auto length = std::ssize(values);
  const std::int64_t groups = (kept * 4 + kChunk - 1) / kChunk * kChunk;
  // NaN is never worse, which at most lists too many.
  const auto is_worse = [](T a, T b) { return kDescending ? a < b : a > b; };
  T* const bests = reinterpret_cast<T*>(spare);
  std::copy_n(values.data(), groups, bests);
  for (std::int64_t i = groups; i + groups <= length; i += groups) {
#pragma omp simd
    for (std::int64_t j = 0; j < groups; ++j) {
      bests[j] = is_worse(bests[j], values[i + j]) ? values[i + j] : bests[j];
    }
  }
  std::nth_element(bests, bests + kept - 1, bests + groups, [](T a, T b) {
    return EntryOf<kDescending>(a, 0).key < EntryOf<kDescending>(b, 0).key;
  });
  const T bar = bests[kept - 1];

  std::int64_t count = 0;
  for (std::int64_t i = 0; i < length; i += kChunk) {
    if (i + kChunk <= length) {
      int losers = 0;
#pragma omp simd reduction(+ : losers)
      for (std::int64_t j = 0; j < kChunk; ++j) losers += is_worse(values[i + j], bar) ? 1 : 0;
      if (losers == kChunk) continue;
    }
    for (std::int64_t j = i; j < std::min(i + kChunk, length); ++j) {
      entries[count].position = j;
      count += is_worse(values[j], bar) ? 0 : 1;
    }
  }
  for (Entry& entry : std::span(entries, count)) {
    entry = EntryOf<kDescending>(values[entry.position], entry.position);
  }
  return count;
}

// Leaves the first `kept` entries of a row in order, and returns where. `entries` has room for two
// rows.
template <typename T, bool kDescending>
const Entry* SortRow(const void* row, std::int64_t length, std::int64_t kept, Entry* entries) {
  // Comparing is faster for fewer entries.
  constexpr std::int64_t kRadixLength = 64;
  const std::span values(static_cast<const T*>(row), length);
  std::int64_t count = length;
  if (length >= 32 && kept * 16 <= length) {
    count = ListCandidates<T, kDescending>(values, kept, entries, entries + length);
  } else {
    for (std::int64_t i = 0; i < length; ++i) entries[i] = EntryOf<kDescending>(values[i], i);
  }
  if (count >= kRadixLength) return RadixSort(entries, entries + length, count);
  std::partial_sort(entries, entries + kept, entries + count);
  return entries;
}

}  // namespace

std::unique_ptr<Kernel> BindSort(const ir::prim::Sort& sort, const BoundInstruction& instruction,
                                 ThreadPool& pool) {
  const DType dtype = instruction.inputs[0].dtype;
  const auto sort_row = internal::VisitDType(dtype, [&]<typename T>() -> SortKernel::RowSorter {
    if constexpr (sizeof(T) >= 4 && std::is_arithmetic_v<T>) {
      return sort.descending ? SortRow<T, true> : SortRow<T, false>;
    }
    throw internal::Failure(ErrorCode::kInternal, "cannot sort ", dtype);
  });
  return std::make_unique<SortKernel>(sort_row, instruction, pool);
}

}  // namespace sluice::cpu
