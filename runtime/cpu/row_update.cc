#include "sluice/runtime/cpu/row_update.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>
#include <vector>

#include "sluice/ops/primitives/view.h"
#include "sluice/runtime/cpu/data_movement.h"
#include "sluice/runtime/cpu/dense/shares.h"
#include "sluice/runtime/cpu/loop/loop_kernel.h"
#include "sluice/runtime/cpu/start.h"

namespace sluice::cpu {
namespace {

using dense::CeilDiv;
using internal::BoundInstruction;
using internal::BoundView;
using internal::Kernel;
using internal::Memory;
using ir::prim::RowUpdate;

// Of each table. The next block is fetched meanwhile, and the processor can fetch only so much.
constexpr std::int64_t kBlockBytes = 1 << 10;
constexpr std::int64_t kBlocksPerTask = 32;

std::int64_t Bytes(const BoundView& view, std::int64_t elements) {
  return elements * static_cast<std::int64_t>(SizeOf(view.dtype));
}

std::int64_t WholeLines(std::size_t bytes) {
  return dense::RoundUp(static_cast<std::int64_t>(bytes), dense::kCacheLine);
}

// The loop over `rows` rows. Input i is in buffer i, which for a table is a dense block that the
// output replaces.
std::unique_ptr<Kernel> BindBlock(const RowUpdate& update, const BoundInstruction& whole,
                                  std::int64_t rows, ThreadPool& alone) {
  ir::prim::Loop loop = static_cast<const ir::prim::Loop&>(update);
  loop.shape[0] = rows;
  const ir::View dense = ir::DenseView(0, DType::kUnknown, loop.shape);
  BoundInstruction block{
      whole.primitive, {whole.inputs.begin(), whole.inputs.end() - 1}, {}, whole.sizes};
  for (int i = 0; i < std::ssize(block.inputs); ++i) {
    BoundView& input = block.inputs[i];
    input.buffer = i;
    input.shape = whole.sizes(loop.shape);
    if (input.strides[0] != 0) input.constant = nullptr;
  }
  for (const int table : update.tables) {
    block.inputs[table].strides = whole.sizes(dense.strides);
    block.inputs[table].offset = 0;
    block.outputs.push_back(block.inputs[table]);
  }
  return BindLoop(loop, block, alone);
}

template <typename Index>
class RowUpdateKernel final : public Kernel {
 public:
  RowUpdateKernel(const RowUpdate& update, const BoundInstruction& instruction, ThreadPool& pool,
                  ThreadPool& alone)
      : pool_(&pool),
        indices_(instruction.inputs.back()),
        count_(instruction.sizes(update.shape[0])) {
    const BoundView& first = instruction.outputs[0];
    block_rows_ = CeilDiv(kBlockBytes, Bytes(first, first.shape[1]));
    if (count_ >= block_rows_) block_ = BindBlock(update, instruction, block_rows_, alone);
    if (count_ % block_rows_ > 0)
      rest_ = BindBlock(update, instruction, count_ % block_rows_, alone);

    buffers_at_ = WholeLines(
        std::max(block_ ? block_->scratch_bytes() : 0, rest_ ? rest_->scratch_bytes() : 0));
    for (const BoundView& input : instruction.inputs) {
      inputs_.emplace_back(input.buffer, Bytes(input, input.strides[0]));
    }
    thread_bytes_ = buffers_at_ + WholeLines(inputs_.size() * sizeof(void*));
    for (std::size_t i = 0; i < update.tables.size(); ++i) {
      const BoundView& after = instruction.outputs[i];
      const std::int64_t row_bytes = Bytes(after, after.shape[1]);
      tables_.push_back({update.tables[i], Start(instruction.inputs[update.tables[i]]),
                         Start(after), after.shape[0], row_bytes, thread_bytes_});
      thread_bytes_ += WholeLines(block_rows_ * row_bytes);
    }
  }

  // For each thread: the loop's scratch, the addresses of its buffers, and a block of each table.
  std::size_t scratch_bytes() const override { return thread_bytes_ * pool_->threads(); }

  void Run(const Memory& memory) const override {
    for (const Table& table : tables_) {
      CopyBytes(table.after.template In<std::byte>(memory),
                table.before.template In<std::byte>(memory), table.rows * table.row_bytes, *pool_);
    }
    pool_->RunRanges(count_, block_rows_ * kBlocksPerTask,
                     [&](std::int64_t begin, std::int64_t end, int thread) {
                       for (std::int64_t first = begin; first < end; first += block_rows_) {
                         RunBlock(memory, first, memory.scratch + thread * thread_bytes_);
                       }
                     });
  }

 private:
  struct Table {
    int input;
    Start before, after;
    std::int64_t rows, row_bytes;
    // Where a thread keeps its block.
    std::int64_t block_at;
  };

  void RunBlock(const Memory& memory, std::int64_t first, std::byte* scratch) const {
    const std::int64_t rows = std::min(block_rows_, count_ - first);
    const Index* const indices = indices_.In<Index>(memory) + first;
    auto** const buffers = reinterpret_cast<void**>(scratch + buffers_at_);
    for (void** next = buffers; const auto& [buffer, step] : inputs_) {
      *next++ = static_cast<std::byte*>(memory.buffers[buffer]) + first * step;
    }
    for (const Table& table : tables_) {
      const std::byte* const start = table.after.template In<std::byte>(memory);
      const std::int64_t bytes = table.row_bytes;
      buffers[table.input] = scratch + table.block_at;
      for (std::int64_t i = 0; i < rows; ++i) {
        if (first + rows + i < count_) PrefetchRow(start + indices[rows + i] * bytes, bytes);
        std::memcpy(scratch + table.block_at + i * bytes, start + indices[i] * bytes, bytes);
      }
    }
    (rows == block_rows_ ? block_ : rest_)->Run({buffers, scratch});
    for (const Table& table : tables_) {
      std::byte* const start = table.after.template In<std::byte>(memory);
      const std::int64_t bytes = table.row_bytes;
      for (std::int64_t i = 0; i < rows; ++i) {
        std::memcpy(start + indices[i] * bytes, scratch + table.block_at + i * bytes, bytes);
      }
    }
  }

  ThreadPool* pool_;
  Start indices_;
  std::int64_t count_;
  std::int64_t block_rows_;
  // The loop over a whole block, and over a last one that is shorter.
  std::unique_ptr<Kernel> block_, rest_;
  // The buffer of each input, and its bytes from one row to the next.
  std::vector<std::pair<int, std::int64_t>> inputs_;
  std::vector<Table> tables_;
  std::int64_t buffers_at_;
  std::int64_t thread_bytes_;
};

}  // namespace

std::unique_ptr<Kernel> BindRowUpdate(const RowUpdate& update, const BoundInstruction& instruction,
                                      ThreadPool& pool, ThreadPool& alone) {
  if (instruction.inputs.back().dtype == DType::kInt32) {
    return std::make_unique<RowUpdateKernel<std::int32_t>>(update, instruction, pool, alone);
  }
  return std::make_unique<RowUpdateKernel<std::int64_t>>(update, instruction, pool, alone);
}

}  // namespace sluice::cpu
