#include <algorithm>
#include <cstddef>
#include <optional>
#include <ranges>
#include <utility>
#include <vector>

#include "sluice/ops/primitives/builder.h"
#include "sluice/runtime/compiler/device_passes.h"
#include "sluice/runtime/compiler/passes.h"
#include "sluice/runtime/executor/instruction_traits.h"

namespace sluice::compiler {
namespace {

using ir::Instruction;

bool CanRunOnGpu(const Instruction& instruction) {
  const auto is_plain = [](const ir::View& view) {
    return executor::kGpuTypes.contains(view.dtype);
  };
  return executor::RunsOnDevice(instruction) && std::ranges::all_of(instruction.inputs, is_plain) &&
         std::ranges::all_of(instruction.outputs, is_plain);
}

bool IsOnGpu(const Instruction& instruction) { return instruction.device != ir::kHost; }

bool IsGatherOnGpu(const Instruction& instruction) {
  return instruction.is<ir::prim::Gather>() && IsOnGpu(instruction);
}

void CheckGathers(ir::Program& program, ir::SizeTable& sizes) {
  // A gather that nothing needs does not fail on the CPU either.
  RemoveDeadCode(program);
  std::vector<Instruction> instructions = std::exchange(program.instructions, {});
  ir::Builder builder(sizes, nullptr);
  builder.program() = std::move(program);
  std::vector<Instruction>& checked = builder.program().instructions;
  for (Instruction& instruction : instructions) {
    if (IsGatherOnGpu(instruction)) {
      const std::size_t first = checked.size();
      builder.set_node(instruction.node);
      builder.CheckIndices({&builder, instruction.inputs[1]}, instruction.inputs[0].shape[2]);
      for (std::size_t i = first; i < checked.size(); ++i) {
        if (CanRunOnGpu(checked[i])) checked[i].device = instruction.device;
      }
    }
    checked.push_back(std::move(instruction));
  }
  program = std::move(builder.program());
}

// Moves to the host what a node computes from the host's values only for its own steps there, such
// as the test of fed labels. That saves a wait in the middle of the GPU's work.
void KeepPreparationsOnHost(ir::Program& program) {
  // Integer parameters are mostly feeds and counters. A wrong guess costs a copy.
  std::vector<bool> is_at_hand(program.buffers.size(), true);
  for (const ir::View& parameter : program.parameters) {
    is_at_hand[parameter.buffer] = !(kFloats | kComplexes).contains(parameter.dtype);
  }
  for (const Instruction& instruction : program.instructions) {
    const bool could_move =
        (instruction.is<ir::prim::Map>() || instruction.is<ir::prim::Reduce>()) &&
        std::ranges::all_of(instruction.inputs,
                            [&](const ir::View& view) -> bool { return is_at_hand[view.buffer]; });
    for (const ir::View& output : instruction.outputs) {
      is_at_hand[output.buffer] =
          could_move || (instruction.device == ir::kHost && instruction.bodies().empty());
    }
  }

  // By buffer, the node whose instructions on the host are its only users so far.
  std::vector<std::optional<const Node*>> users(program.buffers.size());
  for (const ir::View& result : program.results) users[result.buffer] = nullptr;
  for (Instruction& instruction : program.instructions | std::views::reverse) {
    if (IsOnGpu(instruction)) {
      const int output = instruction.outputs[0].buffer;
      if (is_at_hand[output] && users[output] == instruction.node) instruction.device = ir::kHost;
    }
    const bool is_on_host = instruction.device == ir::kHost && instruction.bodies().empty();
    for (const ir::View& input : instruction.inputs) {
      std::optional<const Node*>& user = users[input.buffer];
      user = is_on_host && user.value_or(instruction.node) == instruction.node ? instruction.node
                                                                               : nullptr;
    }
  }
}

}  // namespace

void AssignDevices(ir::Program& program, ir::SizeTable& sizes, const Placement& placement) {
  for (Instruction& instruction : program.instructions) {
    for (ir::Program* body : instruction.bodies()) AssignDevices(*body, sizes, placement);
    const int device = placement.DeviceOf(instruction.node);
    if (device != ir::kHost && CanRunOnGpu(instruction)) instruction.device = device;
  }
  if (std::ranges::any_of(program.instructions, IsGatherOnGpu)) CheckGathers(program, sizes);
  if (std::ranges::any_of(program.instructions, IsOnGpu)) KeepPreparationsOnHost(program);
}

}  // namespace sluice::compiler
