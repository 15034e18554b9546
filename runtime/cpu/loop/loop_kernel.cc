#include "sluice/runtime/cpu/loop/loop_kernel.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <ranges>
#include <vector>

#include "sluice/runtime/cpu/loop/schedule.h"
#include "sluice/runtime/cpu/loop/step.h"
#include "sluice/runtime/cpu/loop/storage.h"
#include "sluice/runtime/cpu/loop/tiling.h"

namespace sluice::cpu {
namespace {

using internal::Memory;
using ir::ScalarOp;
using ir::prim::Term;

// Work is counted in float32 additions, of which a core does some ten in a nanosecond. This much
// repays handing it to another thread.
constexpr double kWorkPerThread = 50e3;
// Longer jobs are cut finer, so that a thread that falls behind holds up little.
constexpr double kWorkPerTask = 1e6;
constexpr double kMaxTasksPerThread = 16;

double Work(const BoundLoop& loop) {
  double work = 2.0 * static_cast<double>(loop.outputs.size());
  for (const Term& term : loop.terms) {
    const bool function =
        term.kind == Term::kMap && ((term.op >= ScalarOp::kSqrt && term.op <= ScalarOp::kErf) ||
                                    (term.op >= ScalarOp::kDiv && term.op <= ScalarOp::kAtan2));
    work += (function ? 8 : 1) * (term.dtype == DType::kFloat32 ? 1 : 3);
  }
  for (const std::int64_t size : loop.shape) work *= static_cast<double>(size);
  return work;
}

std::int64_t CountTasks(double work, int threads) {
  if (threads == 1 || work < threads * kWorkPerThread) {
    return static_cast<std::int64_t>(std::clamp<double>(work / kWorkPerThread, 1, threads));
  }
  const double each = std::clamp(work / kWorkPerTask / threads, 1.0, kMaxTasksPerThread);
  return threads * static_cast<std::int64_t>(each);
}

class LoopKernel final : public internal::Kernel {
 public:
  LoopKernel(const BoundLoop& loop, ThreadPool& pool)
      : pool_(&pool),
        tiling_(ChooseTiling(loop)),
        storage_(tiling_.tile()),
        stages_(Schedule(loop, tiling_, storage_)),
        groups_(CountTiles(tiling_.group_axes)),
        chunks_(CountTiles(tiling_.chunk_axes)) {
    const double work = Work(loop);
    const bool few_groups = groups_ < 4 * pool.threads() && groups_ % pool.threads() != 0;
    const std::int64_t tasks_in_group =
        few_groups
            ? std::min(chunks_, CountTasks(work / static_cast<double>(groups_), pool.threads()))
            : 1;
    splits_rows_ = tasks_in_group > 1;
    tasks_ = static_cast<int>(splits_rows_ ? tasks_in_group
                                           : std::min(groups_, CountTasks(work, pool.threads())));

    const auto bases = kFirstCursor + std::ssize(storage_.cursors());
    registers_at_ = RoundUp(bases * static_cast<std::int64_t>(sizeof(std::byte*)), kCacheLine);
    row_values_at_ = registers_at_ + storage_.bytes(kRegisters);
    totals_at_ = row_values_at_ + storage_.bytes(kRowValues);
    frame_bytes_ = totals_at_ + storage_.bytes(kTotals);
  }

  // A frame for each thread, and then subtotals for each task.
  std::size_t scratch_bytes() const override { return SubtotalsAt(splits_rows_ ? tasks_ : 0); }

  void Run(const Memory& memory) const override {
    if (tasks_ <= 1 || splits_rows_) {
      RunGroups(memory, 0, 0, groups_);
      return;
    }
    pool_->Run(tasks_, [&](int task, int thread) {
      RunGroups(memory, thread, Share(groups_, task), Share(groups_, task + 1));
    });
  }

 private:
  // One thread's scratch memory, and the tile that it is at.
  struct Frame {
    std::byte** bases;
    Extent extent;
  };

  std::int64_t SubtotalsAt(int task) const {
    return frame_bytes_ * (tasks_ > 1 ? pool_->threads() : 1) + task * storage_.bytes(kTotals);
  }

  // The first of `count` items that falls to `task`.
  std::int64_t Share(std::int64_t count, int task) const {
    return count / tasks_ * task + std::min<std::int64_t>(count % tasks_, task);
  }

  Frame Enter(const Memory& memory, int thread) const {
    std::byte* start = memory.scratch + thread * frame_bytes_;
    auto** bases = reinterpret_cast<std::byte**>(start);
    bases[kRegisters] = start + registers_at_;
    bases[kConstants] = const_cast<std::byte*>(storage_.constants());
    bases[kRowValues] = start + row_values_at_;
    bases[kTotals] = start + totals_at_;
    return {bases};
  }

  void Seek(const Memory& memory, Frame& frame, std::int64_t group, std::int64_t chunk) const {
    std::byte** base = frame.bases + kFirstCursor;
    for (const Cursor& cursor : storage_.cursors()) {
      *base++ = static_cast<std::byte*>(memory.buffers[cursor.buffer]) + cursor.offset;
    }
    frame.extent = tiling_.tile();
    if (group > 0) Advance(frame, tiling_.group_axes, group);
    if (chunk > 0) Advance(frame, tiling_.chunk_axes, chunk);
  }

  void Advance(Frame& frame, const std::vector<Axis>& axes, std::int64_t tiles) const {
    for (const Axis& axis : std::views::reverse(axes)) {
      const bool outermost = &axis == &axes.front();
      const std::int64_t start = (outermost ? tiles : tiles % axis.tiles()) * axis.step;
      if (!outermost) tiles /= axis.tiles();
      std::byte** base = frame.bases + kFirstCursor;
      for (const Cursor& cursor : storage_.cursors()) *base++ += start * axis.strides[cursor.view];
      if (axis.direction == kByLine) frame.extent.lines = std::min(axis.step, axis.size - start);
      if (axis.direction == kByLane) frame.extent.lanes = std::min(axis.step, axis.size - start);
    }
  }

  void RunSteps(const Steps& steps, const Frame& frame) const {
    for (const Step& step : steps) {
      const bool by_lane = (step.spread & kByLane) != 0;
      Extent extent = {(step.spread & kByLine) != 0 ? frame.extent.lines : 1,
                       by_lane ? frame.extent.lanes : 1};
      // A tile that is cut short leaves gaps between its lines.
      if (step.flat && (!by_lane || extent.lanes == tiling_.lanes.step)) {
        extent = {1, extent.lines * extent.lanes};
      }
      step.run(step, frame.bases, extent);
    }
  }

  void RunGroups(const Memory& memory, int thread, std::int64_t begin, std::int64_t end) const {
    Frame frame = Enter(memory, thread);
    for (std::int64_t group = begin; group < end; ++group) {
      Seek(memory, frame, group, 0);
      if (tiling_.staged) {
        RunStages(memory, frame, group);
      } else {
        RunSteps(stages_.front().body, frame);
      }
    }
  }

  void RunStages(const Memory& memory, Frame& frame, std::int64_t group) const {
    for (const Stage& stage : stages_) {
      RunSteps(stage.prologue, frame);
      if (stage.body.empty()) continue;
      if (splits_rows_) {
        SplitChunks(memory, stage, frame, group);
      } else {
        RunChunks(memory, stage, frame, group, 0, chunks_);
      }
      RunSteps(stage.finish, frame);
    }
  }

  void RunChunks(const Memory& memory, const Stage& stage, Frame& frame, std::int64_t group,
                 std::int64_t begin, std::int64_t end) const {
    Seek(memory, frame, group, 0);
    RunSteps(stage.clear, frame);
    for (std::int64_t chunk = begin; chunk < end; ++chunk) {
      Seek(memory, frame, group, chunk);
      RunSteps(stage.body, frame);
    }
  }

  // `frame` is that of thread 0. Subtotals are joined in the order of the tasks, whichever threads
  // ran them.
  void SplitChunks(const Memory& memory, const Stage& stage, Frame& frame,
                   std::int64_t group) const {
    pool_->Run(tasks_, [&](int task, int thread) {
      Frame own = Enter(memory, thread);
      own.bases[kRowValues] = memory.scratch + row_values_at_;
      own.bases[kTotals] = memory.scratch + SubtotalsAt(task);
      RunChunks(memory, stage, own, group, Share(chunks_, task), Share(chunks_, task + 1));
    });
    frame = Enter(memory, 0);
    Seek(memory, frame, group, 0);
    RunSteps(stage.clear, frame);
    for (int task = 0; task < tasks_; ++task) {
      frame.bases[kSubtotals] = memory.scratch + SubtotalsAt(task);
      RunSteps(stage.join, frame);
    }
  }

  ThreadPool* pool_;
  Tiling tiling_;
  Storage storage_;
  std::vector<Stage> stages_;
  std::int64_t groups_;
  std::int64_t chunks_;
  // Tasks share out either the groups, or the chunks of each group in turn.
  int tasks_;
  bool splits_rows_;
  // The layout of a frame, which starts with its bases.
  std::int64_t registers_at_;
  std::int64_t row_values_at_;
  std::int64_t totals_at_;
  std::int64_t frame_bytes_;
};

}  // namespace

std::unique_ptr<internal::Kernel> BindLoop(const ir::prim::Loop& loop,
                                           const internal::BoundInstruction& instruction,
                                           ThreadPool& pool) {
  return std::make_unique<LoopKernel>(
      BoundLoop{instruction.sizes(loop.shape), loop.row_axes, loop.terms, loop.stores,
                instruction.inputs, instruction.outputs},
      pool);
}

std::unique_ptr<internal::Kernel> BindCopy(const internal::BoundView& from,
                                           const internal::BoundView& to, ThreadPool& pool) {
  const Term load = {.kind = Term::kLoad, .dtype = from.dtype};
  const int store = 0;
  return std::make_unique<LoopKernel>(
      BoundLoop{to.shape, 0, {&load, 1}, {&store, 1}, {&from, 1}, {&to, 1}}, pool);
}

}  // namespace sluice::cpu
