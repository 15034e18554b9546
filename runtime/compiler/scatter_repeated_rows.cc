#include <optional>
#include <vector>

#include "sluice/runtime/compiler/buffer_uses.h"
#include "sluice/runtime/compiler/passes.h"

namespace sluice::compiler {
namespace {

using ir::View;

// If `view` repeats each of some dense rows of `length` along one axis, the matrix of those rows.
std::optional<View> DistinctRows(View view, ir::Size length) {
  for (int axis = 0; axis < view.rank(); ++axis) {
    if (view.strides[axis] != 0 || view.shape[axis] == 1) continue;
    const auto at = view.shape.begin() + axis;
    *at = 1;
    if (!IsDense(view) || ir::Product({at, view.shape.end()}) != length) break;
    return Reshaped(view, {ir::Product({view.shape.begin(), at}), length});
  }
  return std::nullopt;
}

}  // namespace

void ScatterRepeatedRows(ir::Program& program) {
  const std::vector<int> writers = Writers(program);
  for (ir::Instruction& instruction : program.instructions) {
    const auto* scatter = instruction.as<ir::prim::Scatter>();
    if (scatter == nullptr || scatter->distinct || instruction.device != ir::kHost) continue;
    View& updates = instruction.inputs[2];
    // Single elements are quicker to copy than to look for.
    if (updates.shape[1] == 1 || writers[updates.buffer] < 0 || !program.IsWhole(updates)) continue;
    const ir::Instruction& copy = program.instructions[writers[updates.buffer]];
    const auto* map = copy.as<ir::prim::Map>();
    if (map == nullptr || map->op != ir::ScalarOp::kCast || copy.inputs[0].dtype != updates.dtype)
      continue;
    if (const auto rows = DistinctRows(copy.inputs[0], updates.shape[1])) updates = *rows;
  }
}

}  // namespace sluice::compiler
