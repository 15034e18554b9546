// The passes keep no record of what they fuse, so that compiling pays nothing for it. But they do
// keep the numbers of buffers. So the subgraph is expanded again, and a step is matched with the
// instructions that lead to its outputs there from the buffers that other steps write.
#include "sluice/runtime/plan_description.h"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_set>
#include <utility>
#include <vector>

#include "sluice/ops/primitives/primitive_name.h"
#include "sluice/runtime/compiler/passes.h"
#include "sluice/runtime/executor/instruction_traits.h"

namespace sluice::internal {
namespace {

using Fate = Profile::Fate;
using ir::Instruction;

// Where plans disagree on a node, the fate that is later in the list stands.
void Raise(Profile& profile, const Node* node, Fate fate) {
  if (node != nullptr) profile.fates[node] = std::max(profile.fates[node], fate);
}

bool IsElementwise(const Instruction& instruction) {
  return instruction.is<ir::prim::Map>() || instruction.is<ir::prim::Reduce>();
}

// One program as it was before fusion.
class Origins {
 public:
  // Notes which nodes of `expanded` did not make it into `compiled`.
  Origins(ir::Program expanded, const ir::Program& compiled, Profile& profile)
      : program_(std::move(expanded)) {
    for (const Instruction& instruction : program_.instructions) {
      if (!instruction.is<ir::prim::Require>()) Raise(profile, instruction.node, Fate::kDropped);
    }
    compiler::MergeDuplicates(program_);
    compiler::RemoveDeadCode(program_);
    for (const Instruction& step : compiled.instructions) {
      for (const ir::View& output : step.outputs) stored_.insert(output.buffer);
    }
    std::vector<bool> fixed;
    for (const ir::Buffer& buffer : program_.buffers) fixed.push_back(buffer.constant != nullptr);
    for (const Instruction& instruction : program_.instructions) {
      const bool follows_from_constants =
          executor::RunsOnDevice(instruction) && !stored_.contains(instruction.outputs[0].buffer) &&
          std::ranges::all_of(instruction.inputs,
                              [&](const ir::View& view) -> bool { return fixed[view.buffer]; });
      if (follows_from_constants) Raise(profile, instruction.node, Fate::kFolded);
      for (const ir::View& output : instruction.outputs) {
        fixed[output.buffer] = follows_from_constants;
        if (!follows_from_constants) writers_[output.buffer] = &instruction;
      }
    }
  }

  // The instructions whose work `step` does, in order.
  std::set<const Instruction*> Of(const Instruction& step) const {
    std::set<const Instruction*> found;
    std::vector<int> pending;
    for (const ir::View& output : step.outputs) pending.push_back(output.buffer);
    while (!pending.empty()) {
      const auto writer = writers_.find(pending.back());
      pending.pop_back();
      if (writer == writers_.end() || !found.insert(writer->second).second) continue;
      for (const ir::View& input : writer->second->inputs) {
        if (!stored_.contains(input.buffer)) pending.push_back(input.buffer);
      }
    }
    return found;
  }

  // What body `index` of `step` was, or an empty program.
  ir::Program BodyOf(const Instruction& step, std::size_t index) const {
    for (const Instruction* origin : Of(step)) {
      const std::vector<ir::Program*> bodies = origin->bodies();
      if (origin->node == step.node && index < bodies.size()) return *bodies[index];
    }
    return {};
  }

 private:
  ir::Program program_;
  // The buffers that steps write.
  std::unordered_set<int> stored_;
  std::unordered_map<int, const Instruction*> writers_;
};

// Element-wise work is shared out by its number of operations. Beside a matmul or a convolution it
// counts as free.
std::vector<Profile::Share> Shares(const Instruction& step,
                                   const std::set<const Instruction*>& origins) {
  const bool all_count = std::ranges::all_of(
      origins, [](const Instruction* origin) { return IsElementwise(*origin); });
  std::vector<Profile::Share> shares;
  if (step.node != nullptr) shares.push_back({step.node});
  double total = 0;
  for (const Instruction* origin : origins) {
    if (origin->node == nullptr) continue;
    auto share = std::ranges::find(shares, origin->node, &Profile::Share::node);
    if (share == shares.end()) share = shares.insert(share, {origin->node});
    if (all_count || !IsElementwise(*origin)) {
      ++share->fraction;
      ++total;
    }
  }
  if (total == 0 && !shares.empty()) total = shares[0].fraction = 1;
  for (Profile::Share& share : shares) share.fraction /= total;
  return shares;
}

class Describer {
 public:
  Describer(const compiler::Placement& placement, Profile& profile)
      : placement_(&placement), profile_(&profile) {}

  void Add(ir::Program expanded, const ir::Program& compiled, int parent) {
    const Origins origins(std::move(expanded), compiled, *profile_);
    std::unordered_map<int, int> writers;
    for (const Instruction& instruction : compiled.instructions) {
      if (instruction.is<ir::prim::Require>()) continue;
      const int number = static_cast<int>(profile_->steps.size());
      numbers_[&instruction] = number;
      std::set<int> inputs;
      for (const ir::View& input : instruction.inputs) {
        if (writers.contains(input.buffer)) inputs.insert(writers[input.buffer]);
      }
      for (const ir::View& output : instruction.outputs) writers[output.buffer] = number;
      Profile::Step step{
          .kernel = ir::NameOf(instruction.primitive),
          .device = executor::RunsOnDevice(instruction) || instruction.device != ir::kHost
                        ? placement_->devices()[instruction.device].name()
                        : "host",
          .nodes = Shares(instruction, origins.Of(instruction)),
          .parent = parent,
          .inputs = {inputs.begin(), inputs.end()}};
      for (const Profile::Share& share : step.nodes) {
        Raise(*profile_, share.node, step.nodes.size() == 1 ? Fate::kAlone : Fate::kFused);
      }
      profile_->steps.push_back(std::move(step));
      const std::vector<ir::Program*> bodies = instruction.bodies();
      for (std::size_t i = 0; i < bodies.size(); ++i) {
        Add(origins.BodyOf(instruction, i), *bodies[i], number);
      }
    }
  }

  StepNumbers numbers() && { return std::move(numbers_); }

 private:
  const compiler::Placement* placement_;
  Profile* profile_;
  StepNumbers numbers_;
};

}  // namespace

StepNumbers DescribePlan(const PlanCache& plans, const CompiledPlan& compiled, Profile& profile) {
  const compiler::Subgraph& subgraph = plans.subgraph();
  for (const Node* node : subgraph.nodes) Raise(profile, node, Fate::kFree);
  for (const Edge& feed : subgraph.request.feeds) Raise(profile, feed.node, Fate::kFree);
  for (const auto& [name, body] : subgraph.bodies) {
    for (const Node* node : body.nodes) Raise(profile, node, Fate::kFree);
    for (const Node* node : body.function->parameters) Raise(profile, node, Fate::kFree);
  }
  compiler::Module expanded = compiler::Expand(subgraph, *compiled.pattern, compiled.answers);
  Describer describer(plans.placement(), profile);
  describer.Add(std::move(expanded.program), compiled.module.program, -1);
  return std::move(describer).numbers();
}

}  // namespace sluice::internal
