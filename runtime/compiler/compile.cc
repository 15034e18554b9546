#include "sluice/runtime/compiler/compile.h"

#include <cstdint>
#include <span>

#include "sluice/runtime/compiler/passes.h"

namespace sluice::compiler {
namespace {

void Optimize(ir::Program& program, internal::Device& host) {
  MergeDuplicates(program);
  RemoveDeadCode(program);
  FoldConstants(program, host);
  FuseEpilogues(program);
  FoldConstants(program, host);
  RemoveDeadCode(program);
  IsolateResults(program);
  FuseLoops(program);
  for (const ir::Instruction& instruction : program.instructions) {
    for (ir::Program* body : instruction.bodies()) Optimize(*body, host);
  }
}

}  // namespace

Module Compile(const Subgraph& subgraph, const Pattern& pattern,
               std::span<const std::int64_t> answers, internal::Device& host) {
  Module module = Expand(subgraph, pattern, answers);
  Optimize(module.program, host);
  UpdateInPlace(module, static_cast<int>(subgraph.request.feeds.size()));
  return module;
}

}  // namespace sluice::compiler
