#include <algorithm>
#include <cstddef>
#include <ranges>
#include <utility>
#include <vector>

#include "sluice/runtime/compiler/passes.h"

namespace sluice::compiler {
namespace {

using Flags = std::vector<bool>;

bool MustRun(const ir::Instruction& instruction) {
  const auto has_effect = [](const ir::Program* body) {
    return std::ranges::any_of(body->instructions, MustRun);
  };
  return !instruction.defines.empty() || std::ranges::any_of(instruction.bodies(), has_effect) ||
         (instruction.outputs.empty() && instruction.bodies().empty());
}

bool IsNeeded(const ir::Instruction& instruction, const Flags& live) {
  const auto is_live = [&](const ir::View& view) -> bool { return live[view.buffer]; };
  return std::ranges::any_of(instruction.outputs, is_live) || MustRun(instruction);
}

// Keeps those of `views`, from `first` on, that `kept` says. It may say nothing of the last ones.
void Filter(std::vector<ir::View>& views, std::size_t first, const Flags& kept) {
  for (std::size_t i = kept.size(); i-- > 0;) {
    if (!kept[i]) views.erase(views.begin() + static_cast<std::ptrdiff_t>(first + i));
  }
}

// Adds to `kept` the values that a loop needs in order to go on and to compute those.
void KeepWhatIsCarried(const ir::Program& body, Flags& kept) {
  for (Flags before; before != kept;) {
    before = kept;
    Flags live(body.buffers.size());
    for (std::size_t i = 0; i < body.results.size(); ++i) {
      if (i == 0 || kept[i - 1]) live[body.results[i].buffer] = true;
    }
    for (const ir::Instruction& instruction : body.instructions | std::views::reverse) {
      if (!IsNeeded(instruction, live)) continue;
      for (const ir::View& input : instruction.inputs) live[input.buffer] = true;
    }
    for (std::size_t i = 0; i < kept.size(); ++i)
      kept[i] = kept[i] || live[body.parameters[i].buffer];
  }
}

Flags Sweep(ir::Program& program);

// Drops the outputs of an If or a While that nothing reads, and the inputs that it then does not
// need.
void Trim(ir::Instruction& instruction, const Flags& live) {
  Flags kept;
  for (const ir::View& output : instruction.outputs) {
    kept.push_back(live[output.buffer] ||
                   std::ranges::find_first_of(output.shape, instruction.defines) !=
                       output.shape.end());
  }
  const bool is_loop = instruction.is<ir::prim::While>();
  if (is_loop) KeepWhatIsCarried(*instruction.bodies()[0], kept);
  Filter(instruction.outputs, 0, kept);

  std::size_t first_input = 1;
  for (ir::Program* body : instruction.bodies()) {
    Filter(body->results, is_loop ? 1 : 0, kept);
    const Flags used = Sweep(*body);
    Flags needed = is_loop ? kept : Flags();
    while (needed.size() < body->parameters.size())
      needed.push_back(used[body->parameters[needed.size()].buffer]);
    Filter(body->parameters, 0, needed);
    Filter(instruction.inputs, first_input, needed);
    first_input += body->parameters.size();
  }
}

// Gives the buffers that are still in use.
Flags Sweep(ir::Program& program) {
  Flags live(program.buffers.size());
  for (const ir::View& result : program.results) live[result.buffer] = true;

  auto kept = program.instructions.end();
  for (ir::Instruction& instruction : program.instructions | std::views::reverse) {
    if (!IsNeeded(instruction, live)) continue;
    if (!instruction.bodies().empty()) Trim(instruction, live);
    for (const ir::View& input : instruction.inputs) live[input.buffer] = true;
    if (&*--kept != &instruction) *kept = std::move(instruction);
  }
  program.instructions.erase(program.instructions.begin(), kept);

  for (std::size_t buffer = 0; buffer < live.size(); ++buffer) {
    if (!live[buffer]) program.buffers[buffer].constant = nullptr;
  }
  return live;
}

}  // namespace

void RemoveDeadCode(ir::Program& program) { Sweep(program); }

}  // namespace sluice::compiler
