#include "sluice/runtime/cpu/data_movement.h"

#include <immintrin.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/runtime/cpu/loop/loop_kernel.h"
#include "sluice/runtime/cpu/loop/move_bytes.h"
#include "sluice/runtime/cpu/start.h"

namespace sluice::cpu {
namespace {

using internal::BoundInstruction;
using internal::BoundView;
using internal::Kernel;
using internal::Memory;

constexpr std::int64_t kBytesPerTask = 128 << 10;

// The number of elements of a view that has no gaps and is in order, and 0 for any other.
std::int64_t DenseCount(const BoundView& view) {
  std::int64_t count = 1;
  for (auto axis = std::ssize(view.shape) - 1; axis >= 0; count *= view.shape[axis--]) {
    if (view.shape[axis] > 1 && view.strides[axis] != count) return 0;
  }
  return count;
}

// A copy this large would push itself out of the cache, so it is better off not going through it.
constexpr std::int64_t kStreamedBytes = 12 << 20;

// Writes whole cache lines without first reading them.
void Stream(std::byte* to, const std::byte* from, std::int64_t bytes) {
  constexpr std::int64_t kLine = 64;
  const auto head = std::min<std::int64_t>(bytes, -reinterpret_cast<std::uintptr_t>(to) % kLine);
  const std::int64_t tail = head + (bytes - head) / kLine * kLine;
  std::memcpy(to, from, head);
#pragma GCC unroll 4
  for (std::int64_t at = head; at < tail; at += sizeof(__m128i)) {
    _mm_stream_si128(reinterpret_cast<__m128i*>(to + at),
                     _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + at)));
  }
  _mm_sfence();
  std::memcpy(to + tail, from + tail, bytes - tail);
}

// Much quicker to bind than a loop, which counts where sizes change with every run.
class BlockCopyKernel final : public Kernel {
 public:
  BlockCopyKernel(const BoundView& from, const BoundView& to, ThreadPool& pool)
      : pool_(&pool), from_(from), to_(to), bytes_(DenseCount(to) * SizeOf(to.dtype)) {}

  void Run(const Memory& memory) const override {
    CopyBytes(to_.In<std::byte>(memory), from_.In<std::byte>(memory), bytes_, *pool_);
  }

 private:
  ThreadPool* pool_;
  Start from_;
  Start to_;
  std::int64_t bytes_;
};

class AssembleKernel final : public Kernel {
 public:
  AssembleKernel(const BoundInstruction& instruction, ThreadPool& pool) {
    for (std::size_t i = 0; i < instruction.outputs.size(); ++i) {
      const BoundView& from = instruction.inputs[i];
      const BoundView& to = instruction.outputs[i];
      if (std::ranges::count(to.shape, 0) > 0) continue;
      const bool is_block =
          from.dtype == to.dtype && DenseCount(to) > 0 && DenseCount(from) == DenseCount(to);
      copies_.push_back(is_block ? std::make_unique<BlockCopyKernel>(from, to, pool)
                                 : BindCopy(from, to, pool));
      scratch_bytes_ = std::max(scratch_bytes_, copies_.back()->scratch_bytes());
    }
  }

  std::size_t scratch_bytes() const override { return scratch_bytes_; }

  void Run(const Memory& memory) const override {
    for (const auto& copy : copies_) copy->Run(memory);
  }

 private:
  std::vector<std::unique_ptr<Kernel>> copies_;
  std::size_t scratch_bytes_ = 0;
};

template <typename T>
class IotaKernel final : public Kernel {
 public:
  IotaKernel(const BoundView& output, ThreadPool& pool)
      : pool_(&pool), output_(output), count_(output.shape.at(0)) {}

  void Run(const Memory& memory) const override {
    pool_->RunRanges(count_, kBytesPerTask / sizeof(T),
                     [&](std::int64_t begin, std::int64_t end, int /*thread*/) {
                       T* const values = output_.In<T>(memory);
#pragma omp simd
                       for (std::int64_t i = begin; i < end; ++i) values[i] = static_cast<T>(i);
                     });
  }

 private:
  ThreadPool* pool_;
  Start output_;
  std::int64_t count_;
};

// These copy the slices of `bytes` at `indices`. Rows are far apart, so each is fetched while those
// before it are copied.
template <typename Index>
void CopyRows(const std::byte* from, std::span<const Index> indices, std::int64_t bytes,
              std::byte* to) {
  constexpr std::size_t kAhead = 12;
  for (std::size_t i = 0; i < indices.size(); ++i, to += bytes) {
    if (i + kAhead < indices.size()) PrefetchRow(from + indices[i + kAhead] * bytes, bytes);
    std::memcpy(to, from + indices[i] * bytes, bytes);
  }
}

// A slice of less than twice kMove bytes takes one move of that size, or two that overlap.
template <typename Index, std::int64_t kMove>
void CopyShortSlices(const std::byte* from, std::span<const Index> indices, std::int64_t bytes,
                     std::byte* to) {
  const std::int64_t rest = bytes - kMove;
  if (rest == 0) {
    for (std::size_t i = 0; i < indices.size(); ++i)
      std::memcpy(to + i * kMove, from + indices[i] * kMove, kMove);
    return;
  }
  for (const Index index : indices) {
    std::memcpy(to, from + index * bytes, kMove);
    std::memcpy(to + rest, from + index * bytes + rest, kMove);
    to += bytes;
  }
}

template <typename Index>
auto CopierFor(std::uint64_t bytes) {
  constexpr std::array kByWidth = {CopyRows<Index>,           CopyShortSlices<Index, 1>,
                                   CopyShortSlices<Index, 2>, CopyShortSlices<Index, 4>,
                                   CopyShortSlices<Index, 8>, CopyShortSlices<Index, 16>};
  return bytes < 32 ? kByWidth[std::bit_width(bytes)] : CopyRows<Index>;
}

// A slice is the `inner` elements that one index picks.
template <typename Index>
class GatherKernel final : public Kernel {
 public:
  GatherKernel(const BoundInstruction& instruction, ThreadPool& pool)
      : pool_(&pool),
        values_(instruction.inputs[0]),
        indices_(instruction.inputs[1]),
        output_(instruction.outputs[0]),
        batch_(instruction.inputs[0].shape[0]),
        outer_(instruction.inputs[0].shape[1]),
        choices_(instruction.inputs[0].shape[2]),
        picks_(instruction.inputs[1].shape[1]),
        slice_bytes_(instruction.inputs[0].shape[3] *
                     static_cast<std::int64_t>(SizeOf(instruction.inputs[0].dtype))) {}

  void Run(const Memory& memory) const override {
    const std::int64_t slices = batch_ * outer_ * picks_;
    const Index* indices = indices_.In<Index>(memory);
    if (!checks_in_tasks()) Check({indices, indices + batch_ * picks_});
    if (slice_bytes_ == 0 || slices == 0) return;
    const std::int64_t per_task = kBytesPerTask / std::max(slice_bytes_, kSmallestSlice) + 1;
    pool_->RunRanges(slices, per_task, [&](std::int64_t begin, std::int64_t end, int /*thread*/) {
      CopySlices(memory, begin, end);
    });
  }

 private:
  // A smaller slice takes no less time.
  static constexpr std::int64_t kSmallestSlice = 16;

  // Indices that are used once are checked by the task that uses them.
  bool checks_in_tasks() const { return slice_bytes_ > 0 && outer_ == 1; }

  void Check(std::span<const Index> indices) const {
    for (const Index index : indices) {
      if (static_cast<std::uint64_t>(index) < static_cast<std::uint64_t>(choices_)) continue;
      throw internal::InvalidArgument("index ", index, " is not in [0, ", choices_, ")");
    }
  }

  void CopySlices(const Memory& memory, std::int64_t begin, std::int64_t end) const {
    for (std::int64_t table = begin / picks_; begin < end; ++table) {
      const std::int64_t first = begin - table * picks_;
      const std::int64_t count = std::min(picks_ - first, end - begin);
      const std::byte* from = values_.In<std::byte>(memory) + table * choices_ * slice_bytes_;
      const Index* indices = indices_.In<Index>(memory) + table / outer_ * picks_ + first;
      if (checks_in_tasks()) Check({indices, indices + count});
      std::byte* to = output_.In<std::byte>(memory) + begin * slice_bytes_;
      copy_(from, {indices, indices + count}, slice_bytes_, to);
      begin += count;
    }
  }

  ThreadPool* pool_;
  Start values_;
  Start indices_;
  Start output_;
  std::int64_t batch_;
  std::int64_t outer_;
  std::int64_t choices_;
  std::int64_t picks_;
  std::int64_t slice_bytes_;
  decltype(&CopyRows<Index>) copy_ = CopierFor<Index>(slice_bytes_);
};

}  // namespace

void CopyBytes(std::byte* to, const std::byte* from, std::int64_t bytes, ThreadPool& pool) {
  if (to == from) return;
  pool.RunRanges(bytes, kBytesPerTask, [&](std::int64_t begin, std::int64_t end, int /*thread*/) {
    if (bytes < kStreamedBytes) {
      MoveBytes(to + begin, from + begin, end - begin);
    } else {
      Stream(to + begin, from + begin, end - begin);
    }
  });
}

std::unique_ptr<Kernel> BindAssemble(const BoundInstruction& instruction, ThreadPool& pool) {
  return std::make_unique<AssembleKernel>(instruction, pool);
}

std::unique_ptr<Kernel> BindGather(const BoundInstruction& instruction, ThreadPool& pool) {
  if (instruction.inputs[1].dtype == DType::kInt32) {
    return std::make_unique<GatherKernel<std::int32_t>>(instruction, pool);
  }
  return std::make_unique<GatherKernel<std::int64_t>>(instruction, pool);
}

std::unique_ptr<Kernel> BindIota(const BoundInstruction& instruction, ThreadPool& pool) {
  const BoundView& output = instruction.outputs[0];
  if (output.dtype == DType::kInt32)
    return std::make_unique<IotaKernel<std::uint32_t>>(output, pool);
  return std::make_unique<IotaKernel<std::int64_t>>(output, pool);
}

}  // namespace sluice::cpu
