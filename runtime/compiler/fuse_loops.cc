// Walks backwards, and offers each Map or Reduce to the group of its first user. A group runs where
// its last member stood, so all other users come after it, and no cycle can form.
#include <algorithm>
#include <cstddef>
#include <limits>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "sluice/runtime/compiler/loop_group.h"
#include "sluice/runtime/compiler/passes.h"

namespace sluice::compiler {
namespace {

using ir::Instruction;

// Bounds the registers and code of one kernel.
constexpr int kLargestGroup = 2048;
constexpr int kLargestGpuGroup = 256;

bool IsFusable(const Instruction& instruction) {
  return instruction.is<ir::prim::Map>() || instruction.is<ir::prim::Reduce>();
}

// By buffer, whether it is the result of a Reduce, or of Maps on one that keep its size.
std::vector<bool> ReducedBuffers(const ir::Program& program) {
  std::vector<bool> reduced(program.buffers.size());
  for (const Instruction& instruction : program.instructions) {
    if (!IsFusable(instruction)) continue;
    const int output = instruction.outputs[0].buffer;
    reduced[output] = instruction.is<ir::prim::Reduce>() ||
                      std::ranges::any_of(instruction.inputs, [&](const ir::View& input) {
                        return reduced[input.buffer] &&
                               program.buffers[input.buffer].count == program.buffers[output].count;
                      });
  }
  return reduced;
}

struct Use {
  // Where the user will run.
  std::size_t position = std::numeric_limits<std::size_t>::max();
  // If the user is in a group, which member and which of its inputs.
  int member = 0;
  int input = 0;
};

// How `group`, which runs at `position`, sees a buffer, if that is in only one way.
std::optional<ir::View> OnlyUse(const LoopGroup& group, std::size_t position,
                                const std::vector<Use>& uses) {
  const ir::View* only = nullptr;
  for (const Use& use : uses) {
    if (use.position != position) continue;
    const ir::View& view = group.InputOf(use.member, use.input);
    if (only != nullptr && !SameLayout(*only, view)) return std::nullopt;
    only = &view;
  }
  return only != nullptr ? std::optional(*only) : std::nullopt;
}

}  // namespace

void FuseLoops(ir::Program& program) {
  std::vector<Instruction>& instructions = program.instructions;
  const std::vector<bool> reduced = ReducedBuffers(program);
  std::vector<std::vector<Use>> uses(program.buffers.size());
  for (const ir::View& result : program.results) uses[result.buffer].emplace_back();

  std::unordered_map<std::size_t, LoopGroup> groups;
  // Returns where the instruction at `index` runs, and which member of its group it is.
  const auto join = [&](std::size_t index) -> Use {
    const Instruction& instruction = instructions[index];
    const int output = instruction.outputs[0].buffer;
    std::size_t first = Use().position;
    for (const Use& use : uses[output]) first = std::min(first, use.position);
    const auto found = groups.find(first);
    const int largest = instruction.device == ir::kHost ? kLargestGroup : kLargestGpuGroup;
    if (found != groups.end() && found->second.size() < largest) {
      LoopGroup& group = found->second;
      const auto use = OnlyUse(group, first, uses[output]);
      const bool is_stored =
          std::ranges::count(uses[output], first, &Use::position) != std::ssize(uses[output]);
      if (use && group.TryAdd({instruction, *use, is_stored, reduced[output]})) {
        return {first, group.size() - 1};
      }
    }
    groups.emplace(index, instruction);
    return {index};
  };
  for (std::size_t index = instructions.size(); index-- > 0;) {
    Use use = IsFusable(instructions[index]) ? join(index) : Use{index};
    for (const ir::View& input : instructions[index].inputs) {
      uses[input.buffer].push_back(use);
      ++use.input;
    }
  }

  std::vector<Instruction> fused;
  for (std::size_t index = 0; index < instructions.size(); ++index) {
    if (const auto group = groups.find(index); group != groups.end()) {
      fused.push_back(group->second.Emit());
    } else if (!IsFusable(instructions[index])) {
      fused.push_back(std::move(instructions[index]));
    }
  }
  instructions = std::move(fused);
}

}  // namespace sluice::compiler
