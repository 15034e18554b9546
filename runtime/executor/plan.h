#ifndef SLUICE_RUNTIME_EXECUTOR_PLAN_H_
#define SLUICE_RUNTIME_EXECUTOR_PLAN_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "sluice/graph/shape.h"
#include "sluice/ops/primitives/program.h"
#include "sluice/runtime/device.h"
#include "sluice/runtime/executor/arena.h"
#include "sluice/runtime/executor/batch.h"

namespace sluice::executor {

// Gives the device that has a number.
using DeviceOf = std::function<internal::Device&(int)>;

// A segment at one set of sizes. It never changes.
struct Binding {
  struct Step {
    // Null unless the CPU runs it.
    std::unique_ptr<internal::Kernel> kernel;
    int instruction;
    // If a GPU runs it, it stands for all of this batch, which it starts.
    std::shared_ptr<const Batch> batch;
  };
  // What it needs of one device's memory.
  struct Area {
    ArenaLayout arena;
    // After the arena comes the kernels' scratch memory.
    std::size_t scratch_bytes = 0;
  };

  // The values of the segment's symbols.
  std::vector<std::int64_t> key;
  std::vector<Step> steps;
  // By device.
  std::vector<Area> areas;
  std::vector<Shape> result_shapes;
};

// A stretch of instructions whose sizes are all known when it starts. Only its last instruction can
// define symbols.
class Segment {
 public:
  // `results` are the numbers of the program's results that these instructions write.
  Segment(const ir::Program& program, const ir::SizeTable& table, const std::vector<int>& last_uses,
          int begin, int end, std::vector<int> results, DeviceOf device_of);

  const std::vector<int>& results() const { return results_; }

  bool Fits(const Binding& binding, const ir::SizeValues& sizes) const {
    for (std::size_t i = 0; i < symbols_.size(); ++i) {
      if (binding.key[i] != sizes.symbol(symbols_[i])) return false;
    }
    return true;
  }

  // A recent binding that fits, or a new one. Throws if the sizes fail a requirement.
  std::shared_ptr<const Binding> Bind(const ir::SizeValues& sizes) const;

 private:
  Binding NewBinding(const ir::SizeValues& sizes) const;
  // Binds the instructions from `index` on that share its GPU, and returns where they end.
  int BindBatch(int index, const ir::SizeValues& sizes, Binding& binding) const;

  const ir::Program* program_;
  int begin_;
  int end_;
  std::vector<int> results_;
  DeviceOf device_of_;
  std::vector<int> symbols_;
  // By device.
  std::vector<ArenaPlan> arenas_;

  mutable std::mutex mutex_;
  // The most recently used comes first.
  mutable std::vector<std::shared_ptr<const Binding>> recent_;
};

// A compiled program, ready to be run by any number of Frames at once.
class Plan {
 public:
  // `program` has been through all the passes. It and `table` must outlive the plan.
  Plan(const ir::Program& program, const ir::SizeTable& table, const DeviceOf& device_of);

  const ir::Program& program() const { return *program_; }
  const std::deque<Segment>& segments() const { return segments_; }
  // The plan for the body of one of the program's instructions.
  const Plan& PlanOf(const ir::Program& body) const { return *bodies_.at(&body); }
  // The memory of a device, which is null for the host's.
  internal::MemorySpace* SpaceOf(int device) const {
    return device == ir::kHost ? nullptr : device_of_(device).space();
  }
  // Where a constant buffer is, on its device.
  const void* AddressOfConstant(int buffer) const;

 private:
  const ir::Program* program_;
  DeviceOf device_of_;
  // By buffer, the constants that are on a GPU.
  std::map<int, Tensor> uploaded_;
  std::deque<Segment> segments_;
  std::map<const ir::Program*, std::unique_ptr<Plan>> bodies_;
};

// `cause`, naming the node that `instruction` came from if there is one.
Error Blame(const ir::Instruction& instruction, const Error& cause);

}  // namespace sluice::executor

#endif  // SLUICE_RUNTIME_EXECUTOR_PLAN_H_
