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
  using KeyWriter = void (*)(const void* row, std::uint64_t flip, std::span<Entry> entries);

  SortKernel(bool descending, KeyWriter write_keys, const BoundInstruction& instruction,
             ThreadPool& pool)
      : pool_(&pool),
        write_keys_(write_keys),
        flip_(descending ? ~std::uint64_t{0} : 0),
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
        write_keys_(input_.In<std::byte>(memory) + row * row_bytes_, flip_,
                    std::span(entries, length_));
        std::ranges::transform(std::span(Sorted(entries), kept_),
                               output_.In<std::int64_t>(memory) + row * kept_, &Entry::position);
      }
    };
    rows_ > 1 ? pool_->RunRanges(rows_, kElementsPerTask / length_ + 1, sort_rows)
              : sort_rows(0, 1, 0);
  }

 private:
  static constexpr std::int64_t kElementsPerTask = 4096;
  // Comparing is faster for rows that are shorter, or of which less than this part is kept.
  static constexpr std::int64_t kRadixLength = 64;
  static constexpr std::int64_t kRadixPart = 32;

  const Entry* Sorted(Entry* entries) const {
    if (length_ >= kRadixLength && kept_ * kRadixPart >= length_) {
      return RadixSort(entries, entries + length_, length_);
    }
    std::partial_sort(entries, entries + kept_, entries + length_);
    return entries;
  }

  ThreadPool* pool_;
  KeyWriter write_keys_;
  std::uint64_t flip_;
  Start input_;
  Start output_;
  std::int64_t rows_;
  std::int64_t length_;
  std::int64_t kept_;
  std::int64_t row_bytes_;
};

template <typename T>
void WriteKeys(const void* row, std::uint64_t flip, std::span<Entry> entries) {
  for (std::int64_t i = 0; i < std::ssize(entries); ++i) {
    entries[i] = {KeyOf(static_cast<const T*>(row)[i]) ^ flip, i};
  }
}

}  // namespace

std::unique_ptr<Kernel> BindSort(const ir::prim::Sort& sort, const BoundInstruction& instruction,
                                 ThreadPool& pool) {
  const DType dtype = instruction.inputs[0].dtype;
  const auto write_keys = internal::VisitDType(dtype, [&]<typename T>() -> SortKernel::KeyWriter {
    if constexpr (sizeof(T) >= 4 && std::is_arithmetic_v<T>) return WriteKeys<T>;
    throw internal::Failure(ErrorCode::kInternal, "cannot sort ", dtype);
  });
  return std::make_unique<SortKernel>(sort.descending, write_keys, instruction, pool);
}

}  // namespace sluice::cpu
