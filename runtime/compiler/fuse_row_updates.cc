#include <algorithm>
#include <cstddef>
#include <span>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "sluice/runtime/compiler/buffer_uses.h"
#include "sluice/runtime/compiler/passes.h"

namespace sluice::compiler {
namespace {

using ir::Instruction;
using ir::View;

// Whether two dense views hold the same elements, under whatever shapes.
bool SameElements(const View& a, const View& b) {
  return a.buffer == b.buffer && a.offset == b.offset && Product(a.shape) == Product(b.shape);
}

class Fuser {
 public:
  explicit Fuser(ir::Program& program) : program_(&program), uses_(UseCounts(program)) {
    for (Instruction& instruction : program.instructions) {
      if (instruction.is<ir::prim::Gather>() && instruction.device == ir::kHost) {
        gathers_[instruction.outputs[0].buffer] = &instruction;
      }
    }
  }

  // Makes the first of `instructions` do the work of the scatters right after it, if it can.
  bool Fuse(std::span<Instruction> instructions) {
    Instruction& first = instructions[0];
    const auto* loop = first.as<ir::prim::Loop>();
    if (loop == nullptr || loop->row_axes != 0 || loop->shape.empty() ||
        first.device != ir::kHost || instructions.size() <= first.outputs.size()) {
      return false;
    }
    const std::span scatters = instructions.subspan(1, first.outputs.size());
    std::vector<int> tables;
    std::vector<View> outputs;
    for (const View& output : first.outputs) {
      const auto scatter = std::ranges::find_if(scatters, [&](const Instruction& candidate) {
        return PutsBack(candidate, output) && candidate.inputs[1] == scatters[0].inputs[1];
      });
      if (scatter == scatters.end()) return false;
      const auto rows = std::ranges::find_if(
          first.inputs, [&](const View& input) { return IsTakenFrom(*scatter, input); });
      if (rows == first.inputs.end()) return false;
      tables.push_back(static_cast<int>(rows - first.inputs.begin()));
      outputs.push_back(scatter->outputs[0]);
    }
    if (std::unordered_set(tables.begin(), tables.end()).size() < tables.size()) return false;

    for (const int table : tables) {
      Instruction& gather = *gathers_.at(first.inputs[table].buffer);
      View& before = first.inputs[table] = gather.inputs[0];
      before.shape.erase(before.shape.begin(), before.shape.begin() + 2);
      before.strides = ir::DenseView(before.buffer, before.dtype, before.shape).strides;
      // The gather stays, with empty rows, so that a bad index still fails before any update.
      gather.inputs[0].shape[3] = gather.outputs[0].shape[3] = 0;
      program_->buffers[gather.outputs[0].buffer].count = 0;
    }
    first.inputs.push_back(scatters[0].inputs[1]);
    first.outputs = std::move(outputs);
    first.primitive = ir::prim::RowUpdate{*loop, std::move(tables)};
    return true;
  }

 private:
  bool IsFleeting(const View& view) const {
    return uses_[view.buffer] == 1 && program_->IsWhole(view);
  }

  // Whether `instruction` replaces distinct rows of a table with `rows`, which nothing else reads.
  bool PutsBack(const Instruction& instruction, const View& rows) const {
    const auto* scatter = instruction.as<ir::prim::Scatter>();
    return scatter != nullptr && scatter->op == ir::ScalarOp::kCast && scatter->distinct &&
           instruction.device == ir::kHost && IsFleeting(rows) &&
           SameElements(instruction.inputs[2], rows) &&
           rows.shape[0] == instruction.inputs[1].shape[0];
  }

  // Whether `rows` are the ones that `scatter` replaces.
  bool IsTakenFrom(const Instruction& scatter, const View& rows) const {
    const auto found = gathers_.find(rows.buffer);
    if (found == gathers_.end() || !IsFleeting(rows)) return false;
    const std::vector<View>& inputs = found->second->inputs;
    const ir::Sizes& table = scatter.inputs[0].shape;
    return SameElements(inputs[0], scatter.inputs[0]) &&
           SameElements(inputs[1], scatter.inputs[1]) &&
           inputs[0].shape == ir::Sizes{1, 1, table[0], table[1]};
  }

  ir::Program* program_;
  std::vector<int> uses_;
  // By the buffer that it writes.
  std::unordered_map<int, Instruction*> gathers_;
};

}  // namespace

void FuseRowUpdates(ir::Program& program) {
  Fuser fuser(program);
  const std::span instructions(program.instructions);
  std::vector<Instruction*> kept;
  for (std::size_t i = 0; i < instructions.size(); ++i) {
    kept.push_back(&instructions[i]);
    if (fuser.Fuse(instructions.subspan(i))) i += instructions[i].outputs.size();
  }
  if (kept.size() == instructions.size()) return;
  std::vector<Instruction> fused;
  fused.reserve(kept.size());
  for (Instruction* instruction : kept) fused.push_back(std::move(*instruction));
  program.instructions = std::move(fused);
}

}  // namespace sluice::compiler
