#ifndef SLUICE_RUNTIME_COMPILER_USE_COUNTS_H_
#define SLUICE_RUNTIME_COMPILER_USE_COUNTS_H_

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

}  // namespace sluice::compiler

#endif  // SLUICE_RUNTIME_COMPILER_USE_COUNTS_H_
