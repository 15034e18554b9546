#ifndef SLUICE_RUNTIME_COMPILER_BUFFER_USES_H_
#define SLUICE_RUNTIME_COMPILER_BUFFER_USES_H_

#include <vector>

#include "sluice/ops/primitives/program.h"

namespace sluice::compiler {

// By buffer, how many inputs of instructions and results of `program` refer to it.
inline std::vector<int> UseCounts(const ir::Program& program) {
  std::vector<int> uses(program.buffers.size());
  for (const ir::View& result : program.results) ++uses[result.buffer];
  for (const ir::Instruction& instruction : program.instructions) {
    for (const ir::View& input : instruction.inputs) ++uses[input.buffer];
  }
  return uses;
}

// By buffer, the index of the instruction that writes it, or -1.
inline std::vector<int> Writers(const ir::Program& program) {
  std::vector<int> writers(program.buffers.size(), -1);
  for (int i = 0; i < std::ssize(program.instructions); ++i) {
    for (const ir::View& output : program.instructions[i].outputs) writers[output.buffer] = i;
  }
  return writers;
}

}  // namespace sluice::compiler

#endif  // SLUICE_RUNTIME_COMPILER_BUFFER_USES_H_
