#ifndef SLUICE_RUNTIME_EXECUTOR_OBSERVER_H_
#define SLUICE_RUNTIME_EXECUTOR_OBSERVER_H_

#include <span>

#include "sluice/ops/primitives/program.h"
#include "sluice/runtime/executor/plan.h"

namespace sluice::executor {

// Is told of what a Frame runs. The steps of a branch or a loop body come between the start and the
// end of the step that holds them. A step that throws has no end.
class Observer {
 public:
  virtual ~Observer() = default;

  virtual void StartSegment(const Segment& segment, const Binding& binding) = 0;
  virtual void StartStep() = 0;
  // A step is one instruction, or a GPU's batch of them.
  virtual void EndStep(std::span<const ir::Instruction> instructions,
                       const ir::SizeValues& sizes) = 0;
};

}  // namespace sluice::executor

#endif  // SLUICE_RUNTIME_EXECUTOR_OBSERVER_H_
