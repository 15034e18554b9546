// Sorts instructions into phases: even ones for the host and odd ones for GPUs. Each goes into the
// earliest phase that its inputs allow. A Check of a GPU's values so ends up after the work that
// follows it, which is safe because no kernel trusts values.

#include <algorithm>
#include <utility>
#include <vector>

#include "sluice/runtime/compiler/device_passes.h"
#include "sluice/runtime/executor/instruction_traits.h"

namespace sluice::compiler {

void GroupByDevice(ir::Program& program) {
  std::vector<std::vector<ir::Instruction>> phases;
  std::vector<int> ready(program.buffers.size());
  int last_definition = 0;
  int last_effect = 0;
  for (ir::Instruction& instruction : std::exchange(program.instructions, {})) {
    for (ir::Program* body : instruction.bodies()) GroupByDevice(*body);
    // What can fail, define sizes or call out keeps its order.
    const bool has_effect = instruction.outputs.empty() || executor::OwnsOutputs(instruction);
    int phase = has_effect ? last_effect : last_definition;
    for (const ir::View& input : instruction.inputs) phase = std::max(phase, ready[input.buffer]);
    if ((phase % 2 == 0) != (instruction.device == ir::kHost)) ++phase;

    if (has_effect) last_effect = phase;
    if (!instruction.defines.empty()) last_definition = phase;
    for (const ir::View& output : instruction.outputs) ready[output.buffer] = phase;
    if (phase >= std::ssize(phases)) phases.resize(phase + 1);
    phases[phase].push_back(std::move(instruction));
  }
  for (std::vector<ir::Instruction>& phase : phases) {
    std::ranges::move(phase, std::back_inserter(program.instructions));
  }
}

}  // namespace sluice::compiler
