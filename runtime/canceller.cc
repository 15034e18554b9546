#include "sluice/runtime/canceller.h"

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "sluice/graph/message.h"

namespace sluice::internal {

Canceller::Canceller(const RunOptions& options, const compiler::Module& module)
    : options_(&options) {
  Check();
  const ir::Program& program = module.program;
  std::vector<bool> is_variable(program.buffers.size());
  for (std::size_t i = program.results.size() - module.updates.size();
       const auto& update : module.updates) {
    is_variable[program.results[i++].buffer] = update.in_place;
  }
  const auto overwrites = [&](const ir::Instruction& instruction) {
    return std::ranges::any_of(instruction.outputs, [&](const ir::View& view) -> bool {
      return is_variable[view.buffer];
    });
  };
  committed_end_ = program.instructions.data() + program.instructions.size();
  committed_begin_ = std::find_if(program.instructions.data(), committed_end_, overwrites);
}

void Canceller::EndStep(std::span<const ir::Instruction> instructions,
                        const ir::SizeValues& /*sizes*/) {
  const ir::Instruction* last = &instructions.back();
  if (std::less()(last, committed_begin_) || !std::less()(last, committed_end_)) Check();
}

void Canceller::Check() const {
  if (options_->stop.stop_requested())
    throw Failure(ErrorCode::kCancelled, "the run was cancelled");
  if (options_->deadline && std::chrono::steady_clock::now() > *options_->deadline) {
    throw Failure(ErrorCode::kDeadlineExceeded, "the run passed its deadline");
  }
}

}  // namespace sluice::internal
