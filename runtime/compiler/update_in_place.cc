#include <algorithm>
#include <cstddef>
#include <iterator>
#include <numeric>
#include <ranges>
#include <utility>
#include <vector>

#include "sluice/runtime/compiler/buffer_uses.h"
#include "sluice/runtime/compiler/loop_group.h"
#include "sluice/runtime/compiler/passes.h"
#include "sluice/runtime/executor/instruction_traits.h"

namespace sluice::compiler {
namespace {

using ir::Instruction;
using ir::View;

// A variable whose new value fits the memory of its old one.
struct Overwrite {
  int old_buffer;
  std::size_t result;
  // The buffers that are to lie in that memory, from the last to the first: the new value, and then
  // the values that each of these was scattered into.
  std::vector<int> chain;
};

// By buffer, whether its writer and all that depends on that could run at the very end. They must
// not be able to fail.
std::vector<bool> Deferrable(const ir::Program& program) {
  std::vector<bool> is_needed(program.buffers.size());
  std::vector<bool> deferrable(program.buffers.size());
  for (const Instruction& instruction : program.instructions | std::views::reverse) {
    const bool can_wait =
        (instruction.is<ir::prim::Loop>() || instruction.is<ir::prim::Scatter>() ||
         instruction.is<ir::prim::RowUpdate>() || instruction.is<ir::prim::Transfer>()) &&
        std::ranges::none_of(instruction.outputs,
                             [&](const View& output) -> bool { return is_needed[output.buffer]; });
    for (const View& view : can_wait ? instruction.outputs : instruction.inputs) {
      (can_wait ? deferrable : is_needed)[view.buffer] = true;
    }
  }
  return deferrable;
}

// Leaves a chain empty if its variable cannot be overwritten.
void FindChains(const ir::Program& program, std::vector<Overwrite>& overwrites) {
  const std::vector<int> writers = Writers(program);
  const std::vector<bool> deferrable = Deferrable(program);
  const std::vector<int> uses = UseCounts(program);
  for (Overwrite& overwrite : overwrites) {
    for (int buffer = program.results[overwrite.result].buffer; deferrable[buffer];) {
      overwrite.chain.push_back(buffer);
      const Instruction& writer = program.instructions[writers[buffer]];
      if (!writer.is<ir::prim::Scatter>()) break;
      buffer = writer.inputs[0].buffer;
      if (uses[buffer] > 1 || !program.IsWhole(writer.inputs[0])) break;
    }
  }
}

// Moves the chains to the end, along with what depends on them.
void Defer(ir::Program& program, const std::vector<Overwrite>& overwrites) {
  std::vector<bool> is_late(program.buffers.size());
  for (const Overwrite& overwrite : overwrites) {
    for (const int buffer : overwrite.chain) is_late[buffer] = true;
  }
  const auto any_late = [&](const std::vector<View>& views) {
    return std::ranges::any_of(views,
                               [&](const View& view) -> bool { return is_late[view.buffer]; });
  };
  std::vector<Instruction> late;
  for (Instruction& instruction : std::exchange(program.instructions, {})) {
    const bool waits = any_late(instruction.inputs) || any_late(instruction.outputs);
    for (const View& output : instruction.outputs) is_late[output.buffer] = waits;
    (waits ? late : program.instructions).push_back(std::move(instruction));
  }
  std::ranges::move(late, std::back_inserter(program.instructions));
}

// Drops the start of each chain for as long as it would destroy an old value that is still needed.
void TrimChains(const ir::Program& program, std::vector<Overwrite>& overwrites) {
  const std::vector<int> writers = Writers(program);
  std::vector<int> last_readers(program.buffers.size(), -1);
  for (int i = 0; i < std::ssize(program.instructions); ++i) {
    for (const View& input : program.instructions[i].inputs) last_readers[input.buffer] = i;
  }
  for (auto& [old_buffer, result, chain] : overwrites) {
    for (; !chain.empty(); chain.pop_back()) {
      const int position = writers[chain.back()];
      if (last_readers[old_buffer] < position) break;
      const Instruction& writer = program.instructions[position];
      const View& output = *std::ranges::find(writer.outputs, chain.back(), &View::buffer);
      if (last_readers[old_buffer] == position &&
          executor::CanOverwrite(program, writer, old_buffer, output)) {
        break;
      }
    }
  }
}

void ShareBuffers(ir::Program& program, const std::vector<Overwrite>& overwrites) {
  std::vector<int> homes(program.buffers.size());
  std::iota(homes.begin(), homes.end(), 0);
  for (const Overwrite& overwrite : overwrites) {
    for (const int buffer : overwrite.chain) homes[buffer] = overwrite.chain.front();
  }
  for (Instruction& instruction : program.instructions) {
    for (View& input : instruction.inputs) input.buffer = homes[input.buffer];
    for (View& output : instruction.outputs) output.buffer = homes[output.buffer];
  }
}

}  // namespace

void UpdateInPlace(Module& module, int feeds) {
  ir::Program& program = module.program;
  const std::size_t fetches = program.results.size() - module.updates.size();
  std::vector<Overwrite> overwrites;
  for (std::size_t i = 0; i < module.updates.size(); ++i) {
    const View& before = program.parameters[feeds + module.updates[i].variable];
    const View& after = program.results[fetches + i];
    // New strings may be views of another variable's old ones.
    module.updates[i].in_place = after.dtype == before.dtype && after.shape == before.shape &&
                                 (kNumbers | DType::kBool).contains(after.dtype) &&
                                 Product(after.shape) != 0;
    if (module.updates[i].in_place) overwrites.push_back({before.buffer, fetches + i});
  }
  if (overwrites.empty()) return;

  FindChains(program, overwrites);
  Defer(program, overwrites);
  TrimChains(program, overwrites);
  ShareBuffers(program, overwrites);

  // The other new values are computed where they were, and then copied.
  for (const Overwrite& overwrite : overwrites) {
    if (!overwrite.chain.empty()) continue;
    View& result = program.results[overwrite.result];
    const int device = program.buffers[result.buffer].device;
    const Instruction copy{.primitive = ir::prim::Map{ir::ScalarOp::kCast},
                           .inputs = {result},
                           .outputs = {program.AddBuffer(result.dtype, result.shape)},
                           .device = device};
    program.buffers.back().device = device;
    program.instructions.push_back(LoopGroup(copy).Emit());
    result = copy.outputs[0];
  }
}

}  // namespace sluice::compiler
