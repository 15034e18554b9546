#include <utility>
#include <vector>

#include "sluice/runtime/compiler/passes.h"
#include "sluice/runtime/executor/instruction_traits.h"

namespace sluice::compiler {

void IsolateResults(ir::Program& program) {
  std::vector<bool> available(program.buffers.size());
  // A copy is made where the value is, so that the two can fuse.
  std::vector<std::pair<const Node*, int>> origins(program.buffers.size(), {nullptr, ir::kHost});
  for (const ir::Instruction& instruction : program.instructions) {
    for (const ir::View& output : instruction.outputs) {
      available[output.buffer] = !executor::OwnsOutputs(instruction);
      if (available[output.buffer]) origins[output.buffer] = {instruction.node, instruction.device};
    }
  }
  for (ir::View& result : program.results) {
    if (available[result.buffer] && program.IsWhole(result)) {
      available[result.buffer] = false;
      continue;
    }
    const ir::View copy = program.AddBuffer(result.dtype, result.shape);
    const auto [node, device] = origins[result.buffer];
    program.instructions.push_back({.primitive = ir::prim::Map{ir::ScalarOp::kCast},
                                    .inputs = {result},
                                    .outputs = {copy},
                                    .node = node,
                                    .device = device});
    result = copy;
  }
}

}  // namespace sluice::compiler
