#include <algorithm>
#include <cstddef>
#include <ranges>
#include <utility>
#include <vector>

#include "sluice/runtime/compiler/passes.h"

namespace sluice::compiler {
namespace {

bool MustRun(const ir::Instruction& instruction) {
  const auto has_effect = [](const ir::Program* body) {
    return std::ranges::any_of(body->instructions, MustRun);
  };
  return !instruction.defines.empty() || std::ranges::any_of(instruction.bodies(), has_effect) ||
         (instruction.outputs.empty() && instruction.bodies().empty());
}

}  // namespace

void RemoveDeadCode(ir::Program& program) {
  std::vector<bool> live(program.buffers.size());
  const auto is_live = [&](const ir::View& view) -> bool { return live[view.buffer]; };
  for (const ir::View& result : program.results) live[result.buffer] = true;

  auto kept = program.instructions.end();
  for (ir::Instruction& instruction : program.instructions | std::views::reverse) {
    if (std::ranges::none_of(instruction.outputs, is_live) && !MustRun(instruction)) continue;
    for (const ir::View& input : instruction.inputs) live[input.buffer] = true;
    if (&*--kept != &instruction) *kept = std::move(instruction);
  }
  program.instructions.erase(program.instructions.begin(), kept);
  for (std::size_t buffer = 0; buffer < live.size(); ++buffer) {
    if (!live[buffer]) program.buffers[buffer].constant = nullptr;
  }
}

}  // namespace sluice::compiler
