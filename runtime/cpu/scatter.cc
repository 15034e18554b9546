#include "sluice/runtime/cpu/scatter.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <type_traits>

#include "sluice/graph/message.h"
#include "sluice/graph/visit_dtype.h"
#include "sluice/runtime/cpu/data_movement.h"
#include "sluice/runtime/cpu/loop/line_functions.h"
#include "sluice/runtime/cpu/start.h"
#include "sluice/runtime/scalar/formulas.h"

namespace sluice::cpu {
namespace {

using internal::BoundInstruction;
using internal::Memory;
using ir::ScalarOp;

// The updates whose indices are in [begin, end).
struct Job {
  void* values;
  const void* indices;
  const void* updates;
  std::int64_t count;
  // How many indices each row of the updates serves.
  std::int64_t repeats;
  std::int64_t row_bytes;
  std::int64_t begin;
  std::int64_t end;
  // Null if rows are replaced.
  LineFunction combine_rows;
};

using Routine = void (*)(Job job);

constexpr auto kReplace = [](auto /*old*/, auto update) { return update; };

template <typename Index, typename T, const auto& kCombine>
void Combine(Job job) {
  auto* const values = static_cast<T*>(job.values);
  const auto* const indices = static_cast<const Index*>(job.indices);
  const auto* const updates = static_cast<const T*>(job.updates);
  const std::int64_t width = job.row_bytes / static_cast<std::int64_t>(sizeof(T));
  const auto is_mine = [&](std::int64_t index) { return index >= job.begin && index < job.end; };
  if (width == 1 && job.repeats == 1) {
    for (std::int64_t i = 0; i < job.count; ++i) {
      if (is_mine(indices[i])) values[indices[i]] = kCombine(values[indices[i]], updates[i]);
    }
    return;
  }
  // Listing a few updates at a time avoids a branch on each index, and lets their rows be fetched.
  const auto update_for = [&](std::int64_t i) {
    return updates + (job.repeats == 1 ? i : i / job.repeats) * width;
  };
  std::array<std::int64_t, 32> mine;
  for (std::int64_t next = 0; next < job.count;) {
    std::size_t listed = 0;
    for (; next < job.count && listed < mine.size(); ++next) {
      mine[listed] = next;
      listed += (indices[next] >= job.begin) & (indices[next] < job.end);
    }
    for (const std::int64_t i : std::span(mine).first(listed)) {
      PrefetchRow(values + indices[i] * width, job.row_bytes);
      PrefetchRow(update_for(i), job.row_bytes);
    }
    for (const std::int64_t i : std::span(mine).first(listed)) {
      T* const row = values + indices[i] * width;
      const T* const update = update_for(i);
      if constexpr (std::is_same_v<decltype(kCombine), const decltype(kReplace)&>) {
        std::copy_n(update, width, row);
      } else {
        job.combine_rows(row, row, update, nullptr, width);
      }
    }
  }
}

template <typename Index>
Routine FindRoutine(ScalarOp op, DType dtype) {
  if (op == ScalarOp::kCast && SizeOf(dtype) < 4) return Combine<Index, std::byte, kReplace>;
  return internal::VisitDType(dtype, [&]<typename T>() -> Routine {
    if constexpr (sizeof(T) >= 4) {
      if (op == ScalarOp::kCast) return Combine<Index, T, kReplace>;
      if constexpr (internal::Is<T>(kNumbers)) {
        if (op == ScalarOp::kAdd) return Combine<Index, T, formulas::kAdd>;
        if (op == ScalarOp::kMul) return Combine<Index, T, formulas::kMul>;
        if (op == ScalarOp::kDiv) return Combine<Index, T, formulas::kDiv>;
        if constexpr (!internal::Is<T>(kComplexes)) {
          if (op == ScalarOp::kMax) return Combine<Index, T, formulas::kMax>;
          if (op == ScalarOp::kMin) return Combine<Index, T, formulas::kMin>;
        }
      }
    }
    throw internal::Failure(ErrorCode::kInternal, "cannot scatter ", dtype, " with ",
                            Info(op).name);
  });
}

// Each thread owns a range of rows and goes through all the indices, so the updates of a row keep
// their order.
class ScatterKernel final : public internal::Kernel {
 public:
  ScatterKernel(ScalarOp op, const BoundInstruction& instruction, ThreadPool& pool)
      : pool_(&pool),
        values_(instruction.inputs[0]),
        indices_(instruction.inputs[1]),
        updates_(instruction.inputs[2]),
        output_(instruction.outputs[0]),
        rows_(instruction.inputs[0].shape[0]),
        count_(instruction.inputs[1].shape[0]),
        repeats_(count_ / std::max<std::int64_t>(instruction.inputs[2].shape[0], 1)) {
    const DType dtype = instruction.outputs[0].dtype;
    row_bytes_ = instruction.inputs[0].shape[1] * static_cast<std::int64_t>(SizeOf(dtype));
    routine_ = instruction.inputs[1].dtype == DType::kInt32 ? FindRoutine<std::int32_t>(op, dtype)
                                                            : FindRoutine<std::int64_t>(op, dtype);
    if (op != ScalarOp::kCast) combine_rows_ = FindLineFunction(op, dtype, dtype);
    const std::int64_t worth =
        row_bytes_ < kShortestSharedRow ? 1 : count_ * row_bytes_ / kBytesPerTask;
    const std::int64_t tasks = std::clamp<std::int64_t>(worth, 1, pool.threads());
    rows_per_task_ = (rows_ + tasks - 1) / tasks;
  }

  void Run(const Memory& memory) const override {
    const auto* const values = values_.In<std::byte>(memory);
    auto* const output = output_.In<std::byte>(memory);
    CopyBytes(output, values, rows_ * row_bytes_, *pool_);
    pool_->RunRanges(rows_, rows_per_task_,
                     [&](std::int64_t begin, std::int64_t end, int /*thread*/) {
                       routine_({output, indices_.In<void>(memory), updates_.In<void>(memory),
                                 count_, repeats_, row_bytes_, begin, end, combine_rows_});
                     });
  }

 private:
  static constexpr std::int64_t kBytesPerTask = 128 << 10;
  // Updating a shorter row takes less time than a wrong guess at whose it is.
  static constexpr std::int64_t kShortestSharedRow = 128;

  ThreadPool* pool_;
  Start values_;
  Start indices_;
  Start updates_;
  Start output_;
  std::int64_t rows_;
  std::int64_t count_;
  std::int64_t repeats_;
  std::int64_t row_bytes_;
  std::int64_t rows_per_task_;
  Routine routine_;
  LineFunction combine_rows_ = nullptr;
};

}  // namespace

std::unique_ptr<internal::Kernel> BindScatter(const ir::prim::Scatter& scatter,
                                              const BoundInstruction& instruction,
                                              ThreadPool& pool) {
  return std::make_unique<ScatterKernel>(scatter.op, instruction, pool);
}

}  // namespace sluice::cpu
