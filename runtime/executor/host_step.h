#ifndef SLUICE_RUNTIME_EXECUTOR_HOST_STEP_H_
#define SLUICE_RUNTIME_EXECUTOR_HOST_STEP_H_

#include <memory>
#include <span>

#include "sluice/graph/tensor.h"
#include "sluice/ops/primitives/program.h"
#include "sluice/runtime/executor/frame.h"

namespace sluice::executor {

// An instruction that the plan runs itself, with what it keeps for one Frame.
class HostStep {
 public:
  HostStep(const ir::Instruction& instruction, Frame& frame)
      : instruction_(&instruction), frame_(&frame) {}
  virtual ~HostStep() = default;

  virtual void Run() = 0;

 protected:
  const ir::Instruction& instruction() const { return *instruction_; }
  Frame& frame() const { return *frame_; }

  // The dense input `index`, borrowed.
  Tensor Input(std::size_t index) const;
  // The bool scalar that is input 0.
  bool Condition() const;
  // Makes `values` the instruction's outputs, and gives the symbols that it defines their sizes.
  void Publish(std::span<const Tensor> values) const;

 private:
  const ir::Instruction* instruction_;
  Frame* frame_;
};

// Null for an instruction that needs none.
std::unique_ptr<HostStep> MakeHostStep(const ir::Instruction& instruction, Frame& frame);

// Used by MakeHostStep; they are in control_steps.cc.
std::unique_ptr<HostStep> MakeIfStep(const ir::Instruction& instruction, Frame& frame);
std::unique_ptr<HostStep> MakeWhileStep(const ir::Instruction& instruction, Frame& frame);

}  // namespace sluice::executor

#endif  // SLUICE_RUNTIME_EXECUTOR_HOST_STEP_H_
