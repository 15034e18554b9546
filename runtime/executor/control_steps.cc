// Runs If and While. Each body has a Frame of its own, which shares the run's symbols.
#include <array>
#include <cstddef>
#include <cstring>
#include <memory>
#include <span>
#include <vector>

#include "sluice/graph/memory_space.h"
#include "sluice/runtime/executor/host_step.h"

namespace sluice::executor {
namespace {

class IfStep final : public HostStep {
 public:
  IfStep(const ir::Instruction& instruction, Frame& frame)
      : HostStep(instruction, frame), values_(instruction.outputs.size()) {
    for (std::size_t i = 0; i < branches_.size(); ++i) {
      branches_[i] =
          std::make_unique<Frame>(frame.plan().PlanOf(*instruction.bodies()[i]), frame.sizes());
      for (std::size_t j = 0; j < values_.size(); ++j) branches_[i]->SetResult(j, values_[j]);
    }
  }

  void Run() override {
    const bool first = Condition();
    Frame& branch = *branches_[first ? 0 : 1];
    const std::size_t count = branch.plan().program().parameters.size();
    const std::span inputs(instruction().inputs);
    const auto own = first ? inputs.subspan(1, count) : inputs.last(count);
    for (std::size_t i = 0; i < count; ++i) branch.SetParameter(i, frame().Address(own[i]));
    branch.Run(frame().observer());
    Publish(values_);
  }

 private:
  std::array<std::unique_ptr<Frame>, 2> branches_;
  std::vector<Tensor> values_;
};

// Iterations alternate between two sets of tensors, so they allocate nothing while sizes stay.
class WhileStep final : public HostStep {
 public:
  WhileStep(const ir::Instruction& instruction, Frame& frame)
      : HostStep(instruction, frame),
        body_(frame.plan().PlanOf(*instruction.bodies()[0]), frame.sizes()),
        current_(instruction.outputs.size()),
        next_(instruction.outputs.size()) {
    body_.SetResult(0, again_);
  }

  void Run() override {
    const std::vector<ir::View>& inputs = instruction().inputs;
    for (std::size_t i = 0; i < current_.size(); ++i) {
      const Tensor initial = Input(i + 1);
      const Plan& plan = frame().plan();
      auto* const space = plan.SpaceOf(plan.program().buffers[inputs[i + 1].buffer].device);
      void* copy = Reserve(current_[i], initial.dtype(), initial.shape(), space);
      if (space != nullptr) {
        space->CopyWithin(copy, initial.address(), initial.num_bytes());
      } else if (initial.num_elements() > 0) {
        std::memcpy(copy, initial.data(), initial.num_bytes());
      }
    }
    for (std::size_t i = current_.size(); i + 1 < inputs.size(); ++i) {
      body_.SetParameter(i, frame().Address(inputs[i + 1]));
    }
    Publish(current_);
    for (bool again = Condition(); again; again = *static_cast<const bool*>(again_.data())) {
      for (std::size_t i = 0; i < current_.size(); ++i) {
        body_.SetParameter(i, current_[i].address());
        body_.SetResult(i + 1, next_[i]);
      }
      body_.Run(frame().observer());
      current_.swap(next_);
      Publish(current_);
    }
  }

 private:
  Frame body_;
  Tensor again_;
  std::vector<Tensor> current_;
  std::vector<Tensor> next_;
};

}  // namespace

std::unique_ptr<HostStep> MakeIfStep(const ir::Instruction& instruction, Frame& frame) {
  return std::make_unique<IfStep>(instruction, frame);
}

std::unique_ptr<HostStep> MakeWhileStep(const ir::Instruction& instruction, Frame& frame) {
  return std::make_unique<WhileStep>(instruction, frame);
}

}  // namespace sluice::executor
