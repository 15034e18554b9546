// Internal to the library.
#ifndef SLUICE_OPS_RAGGED_ROW_COPIER_H_
#define SLUICE_OPS_RAGGED_ROW_COPIER_H_

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <span>
#include <utility>

#include "sluice/graph/tensor.h"

namespace sluice::ir {

// Fills a tensor from its start with runs of bytes. Rows are short and their lengths cannot be
// predicted, so a run is copied as a block of one size, whose excess the next run overwrites.
class RowCopier {
 public:
  static constexpr std::size_t kBlock = 32;

  explicit RowCopier(Tensor& out)
      : next_(static_cast<std::byte*>(out.mutable_data())), end_(next_ + out.num_bytes()) {}

  // Appends the first `count` bytes of `source`.
  void Append(std::span<const std::byte> source, std::size_t count) {
    if (count <= kBlock && source.size() >= kBlock && std::cmp_less_equal(kBlock, end_ - next_)) {
      std::memcpy(next_, source.data(), kBlock);
    } else {
      std::copy_n(source.data(), count, next_);
    }
    next_ += count;
  }

 private:
  std::byte* next_;
  std::byte* end_;
};

inline std::span<const std::byte> BytesOf(const Tensor& tensor) {
  return {static_cast<const std::byte*>(tensor.data()), tensor.num_bytes()};
}

}  // namespace sluice::ir

#endif  // SLUICE_OPS_RAGGED_ROW_COPIER_H_
