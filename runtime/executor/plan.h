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

namespace sluice::executor {

using DeviceOf = std::function<internal::Device&(const Node*)>;

// A segment at one set of sizes. It never changes.
struct Binding {
  struct Step {
    // Null for an instruction that the plan runs itself.
    std::unique_ptr<internal::Kernel> kernel;
    int instruction;
  };

  // The values of the segment's symbols.
  std::vector<std::int64_t> key;
  std::vector<Step> steps;
  ArenaLayout arena;
  // After the arena comes the kernels' scratch memory.
  std::size_t scratch_bytes = 0;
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

  const ir::Program* program_;
  int begin_;
  int end_;
  std::vector<int> results_;
  DeviceOf device_of_;
  std::vector<int> symbols_;
  ArenaPlan arena_;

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

 private:
  const ir::Program* program_;
  std::deque<Segment> segments_;
  std::map<const ir::Program*, std::unique_ptr<Plan>> bodies_;
};

// `cause`, naming the node that `instruction` came from if there is one.
Error Blame(const ir::Instruction& instruction, const Error& cause);

}  // namespace sluice::executor

#endif  // SLUICE_RUNTIME_EXECUTOR_PLAN_H_
