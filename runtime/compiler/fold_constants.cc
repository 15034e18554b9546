#include <algorithm>
#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include "sluice/runtime/compiler/passes.h"
#include "sluice/runtime/executor/frame.h"
#include "sluice/runtime/executor/instruction_traits.h"
#include "sluice/runtime/executor/plan.h"

namespace sluice::compiler {
namespace {

// A result this small is folded even if it is larger than its inputs.
constexpr long double kSmallCount = 4096;

bool IsFoldable(const ir::Program& program, const ir::Instruction& instruction,
                const std::vector<bool>& known) {
  if (!executor::RunsOnDevice(instruction)) return false;
  long double input_count = 0;
  for (const ir::View& input : instruction.inputs) {
    if (!known[input.buffer]) return false;
    input_count += program.buffers[input.buffer].count.max();
  }
  const ir::Size count = program.buffers[instruction.outputs[0].buffer].count;
  return count.max() <= std::max(input_count, kSmallCount) &&
         std::ranges::all_of(executor::SizesIn(instruction), &ir::Size::is_constant);
}

std::vector<Tensor> Evaluate(ir::Program program, internal::Device& host) {
  IsolateResults(program);
  FuseLoops(program);
  const ir::SizeTable table;
  ir::SizeValues sizes(table);
  const executor::Plan plan(program, table, [&](int /*device*/) -> auto& { return host; });
  executor::Frame frame(plan, sizes);
  std::vector<Tensor> values(program.results.size());
  for (std::size_t i = 0; i < values.size(); ++i) frame.SetResult(i, values[i]);
  frame.Run();
  return values;
}

}  // namespace

void FoldConstants(ir::Program& program, internal::Device& host) {
  std::vector<bool> known;
  known.reserve(program.buffers.size());
  for (const ir::Buffer& buffer : program.buffers) known.push_back(buffer.constant != nullptr);

  ir::Program constant;
  std::vector<bool> needed(program.buffers.size());
  for (const ir::View& result : program.results) needed[result.buffer] = true;
  for (const ir::Instruction& instruction : program.instructions) {
    if (IsFoldable(program, instruction, known)) {
      known[instruction.outputs[0].buffer] = true;
      constant.instructions.emplace_back(instruction).device = ir::kHost;
    } else {
      for (const ir::View& input : instruction.inputs) needed[input.buffer] = true;
    }
  }
  if (constant.instructions.empty()) return;

  constant.buffers = program.buffers;
  std::vector<int> folded;
  for (const ir::Instruction& instruction : constant.instructions) {
    const int number = instruction.outputs[0].buffer;
    if (!needed[number]) continue;
    const ir::Buffer& buffer = program.buffers[number];
    constant.results.push_back(ir::DenseView(number, buffer.dtype, {buffer.count}));
    folded.push_back(number);
  }
  std::vector<Tensor> values;
  try {
    values = Evaluate(std::move(constant), host);
  } catch (const Error& error) {
    // A bad index is for a run to report, since it may be in a branch that is never taken.
    if (error.code() != ErrorCode::kInvalidArgument) throw;
    return;
  }
  for (std::size_t i = 0; i < folded.size(); ++i) {
    program.buffers[folded[i]].constant = std::make_shared<const Tensor>(std::move(values[i]));
  }
  std::erase_if(program.instructions, [&](const ir::Instruction& instruction) {
    return !instruction.outputs.empty() && known[instruction.outputs[0].buffer];
  });
}

}  // namespace sluice::compiler
