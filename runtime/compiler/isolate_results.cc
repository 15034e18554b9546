#include <vector>

#include "sluice/runtime/compiler/passes.h"
#include "sluice/runtime/executor/instruction_traits.h"

namespace sluice::compiler {

void IsolateResults(ir::Program& program) {
  std::vector<bool> available(program.buffers.size());
  for (const ir::Instruction& instruction : program.instructions) {
    for (const ir::View& output : instruction.outputs) {
      available[output.buffer] = !executor::OwnsOutputs(instruction);
    }
  }
  for (ir::View& result : program.results) {
    if (available[result.buffer] && program.IsWhole(result)) {
      available[result.buffer] = false;
      continue;
    }
    const ir::View copy = program.AddBuffer(result.dtype, result.shape);
    program.instructions.push_back(
        {.primitive = ir::prim::Map{ir::ScalarOp::kCast}, .inputs = {result}, .outputs = {copy}});
    result = copy;
  }
}

}  // namespace sluice::compiler
