#include <algorithm>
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

bool IsGatherOnGpu(const Instruction& instruction) {
  return instruction.is<ir::prim::Gather>() && instruction.device != ir::kHost;
}

// Indices are checked where they are made. Those that come from the host cost no wait.
void CheckGathers(ir::Program& program, ir::SizeTable& sizes) {
  // A gather that nothing needs does not fail on the CPU either.
  RemoveDeadCode(program);
  std::vector<int> devices(program.buffers.size(), ir::kHost);
  std::vector<Instruction> instructions = std::exchange(program.instructions, {});
  ir::Builder builder(sizes, nullptr);
  builder.program() = std::move(program);
  std::vector<Instruction>& checked = builder.program().instructions;
  for (Instruction& instruction : instructions) {
    if (IsGatherOnGpu(instruction)) {
      const std::size_t first = checked.size();
      const ir::View& indices = instruction.inputs[1];
      builder.set_node(instruction.node);
      builder.CheckIndices({&builder, indices}, instruction.inputs[0].shape[2]);
      for (std::size_t i = first; i < checked.size(); ++i) {
        if (CanRunOnGpu(checked[i])) checked[i].device = devices[indices.buffer];
      }
    }
    for (const ir::View& output : instruction.outputs) devices[output.buffer] = instruction.device;
    checked.push_back(std::move(instruction));
  }
  program = std::move(builder.program());
}

}  // namespace

void AssignDevices(ir::Program& program, ir::SizeTable& sizes, const Placement& placement) {
  for (Instruction& instruction : program.instructions) {
    for (ir::Program* body : instruction.bodies()) AssignDevices(*body, sizes, placement);
    const int device = placement.DeviceOf(instruction.node);
    if (device != ir::kHost && CanRunOnGpu(instruction)) instruction.device = device;
  }
  if (std::ranges::any_of(program.instructions, IsGatherOnGpu)) CheckGathers(program, sizes);
}

}  // namespace sluice::compiler
