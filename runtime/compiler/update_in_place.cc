#include <algorithm>
#include <cstddef>
#include <iterator>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "sluice/runtime/compiler/loop_group.h"
#include "sluice/runtime/compiler/passes.h"

namespace sluice::compiler {
namespace {

using ir::Instruction;
using ir::View;

// By the buffer of a variable's new value, the buffer of its old one.
using Overwrites = std::unordered_map<int, int>;

// Whether `instruction` can run after those that overwrite `gone`, and overwrite its own variables
// as it goes.
bool CanRunLast(const Instruction& instruction, const Overwrites& overwrites,
                const std::vector<bool>& is_read, const std::unordered_set<int>& gone) {
  const auto* loop = instruction.as<ir::prim::Loop>();
  if (loop == nullptr || loop->row_axes > 0) return false;
  bool updates = false;
  for (const View& output : instruction.outputs) {
    if (is_read[output.buffer]) return false;
    const auto old = overwrites.find(output.buffer);
    if (old == overwrites.end()) continue;
    updates = true;
    for (const View& input : instruction.inputs) {
      if (input.buffer == old->second && !SameLayout(input, output)) return false;
    }
  }
  return updates && std::ranges::none_of(instruction.inputs, [&](const View& input) {
           return gone.contains(input.buffer);
         });
}

}  // namespace

void UpdateInPlace(Module& module, int feeds) {
  ir::Program& program = module.program;
  const std::size_t fetches = program.results.size() - module.updates.size();
  Overwrites overwrites;
  for (std::size_t i = 0; i < module.updates.size(); ++i) {
    const View& before = program.parameters[feeds + module.updates[i].variable];
    const View& after = program.results[fetches + i];
    // New strings may be views of another variable's old ones.
    module.updates[i].in_place = after.dtype == before.dtype && after.shape == before.shape &&
                                 after.dtype != DType::kString && Product(after.shape) != 0;
    if (module.updates[i].in_place) overwrites[after.buffer] = before.buffer;
  }
  if (overwrites.empty()) return;

  std::vector<bool> is_read(program.buffers.size());
  for (const Instruction& instruction : program.instructions) {
    for (const View& input : instruction.inputs) is_read[input.buffer] = true;
  }
  std::vector<Instruction> last;
  std::unordered_set<int> gone;
  for (Instruction& instruction : std::exchange(program.instructions, {})) {
    if (!CanRunLast(instruction, overwrites, is_read, gone)) {
      program.instructions.push_back(std::move(instruction));
      continue;
    }
    for (const View& output : instruction.outputs) {
      if (const auto done = overwrites.extract(output.buffer)) gone.insert(done.mapped());
    }
    last.push_back(std::move(instruction));
  }
  std::ranges::move(last, std::back_inserter(program.instructions));

  // The other new values are computed where they were, and then copied.
  for (View& result : program.results) {
    if (!overwrites.contains(result.buffer)) continue;
    const Instruction copy{.primitive = ir::prim::Map{ir::ScalarOp::kCast},
                           .inputs = {result},
                           .outputs = {program.AddBuffer(result.dtype, result.shape)}};
    program.instructions.push_back(LoopGroup(copy).Emit());
    result = copy.outputs[0];
  }
}

}  // namespace sluice::compiler
