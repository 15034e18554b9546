#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "sluice/runtime/compiler/passes.h"
#include "sluice/runtime/compiler/trip_count.h"

namespace sluice::compiler {
namespace {

using ir::Instruction;
using ir::View;

// With more rows, a product is bound by arithmetic, and no longer by reading the weights.
constexpr std::int64_t kMostRows = 4;
constexpr std::int64_t kFewestWeights = 2048;
// The products may take this many times the memory of the sequence.
constexpr std::int64_t kMostGrowth = 32;

View RowsOf(View matrix, ir::Size first, ir::Size count) {
  matrix.offset = matrix.offset + first * matrix.strides[0];
  matrix.shape[0] = count;
  return matrix;
}

class Hoister {
 public:
  // `loop` is a While, and what is hoisted out of it is appended to `outer`.
  Hoister(Instruction& loop, ir::Program& outer, ir::Size trips)
      : loop_(&loop), outer_(&outer), body_(loop.bodies()[0]), trips_(trips) {
    for (std::size_t i = loop.outputs.size(); i < body_->parameters.size(); ++i) {
      captures_[body_->parameters[i].buffer] = loop.inputs[i + 1];
    }
  }

  void Run() {
    const std::vector<Instruction> instructions = std::exchange(body_->instructions, {});
    for (const Instruction& instruction : instructions) {
      if (!Suits(instruction) || !Hoist(instruction)) body_->instructions.push_back(instruction);
      if (!instruction.outputs.empty()) writers_[instruction.outputs[0].buffer] = &instruction;
    }
  }

 private:
  bool IsInvariant(const View& view) const {
    return body_->buffers[view.buffer].constant || captures_.contains(view.buffer);
  }

  // Whether a dense view is sure to lie in its buffer. Otherwise only a check in the body may show
  // that, which comes too late for what is hoisted.
  bool Fits(const View& view) const {
    const ir::Size rest = body_->buffers[view.buffer].count - view.offset - Product(view.shape);
    return view.offset.is_constant() && rest.is_constant() && rest.min() >= 0;
  }

  // Whether it is a product of a few rows with fixed weights. Fixed sizes need no later checks.
  bool Suits(const Instruction& matmul) const {
    const auto is_fixed = [](const View& view) {
      return view.rank() == 2 && std::ranges::all_of(view.shape, &ir::Size::is_constant) &&
             std::ranges::all_of(view.strides, &ir::Size::is_constant) && view.offset.is_constant();
    };
    return matmul.is<ir::prim::Matmul>() && matmul.device == ir::kHost &&
           matmul.inputs.size() == 2 && std::ranges::all_of(matmul.inputs, is_fixed) &&
           IsInvariant(matmul.inputs[1]) &&
           body_->buffers[matmul.inputs[1].buffer].count.is_constant() &&
           matmul.inputs[0].shape[0].max() <= kMostRows;
  }

  template <typename P>
  const Instruction* WriterOf(const View& view) const {
    const auto found = writers_.find(view.buffer);
    const bool is_it = found != writers_.end() && found->second->is<P>() && body_->IsWhole(view);
    return is_it ? found->second : nullptr;
  }

  // The rows are an entry of a sequence, alone or side by side with other rows, such as a state.
  bool Hoist(const Instruction& matmul) {
    const View& rows = matmul.inputs[0];
    const View& weights = matmul.inputs[1];
    if (Replace(matmul, rows, weights, matmul.outputs[0])) return true;
    const Instruction* join = WriterOf<ir::prim::Assemble>(rows);
    if (join == nullptr || !AreSideBySide(*join, rows)) return false;
    const auto share = [&](int i) {
      return RowsOf(weights, join->outputs[i].offset, join->outputs[i].shape[1]);
    };
    const View& output = matmul.outputs[0];
    const std::vector<View> parts = {body_->AddBuffer(output.dtype, output.shape),
                                     body_->AddBuffer(output.dtype, output.shape)};
    for (const int i : {0, 1}) {
      if (!Replace(matmul, join->inputs[i], share(i), parts[1])) continue;
      body_->instructions.push_back(
          {ir::prim::Matmul{}, {join->inputs[1 - i], share(1 - i)}, {parts[0]}, {}, matmul.node});
      body_->instructions.push_back(
          {ir::prim::Map{ir::ScalarOp::kAdd}, parts, {output}, {}, matmul.node});
      return true;
    }
    return false;
  }

  static bool AreSideBySide(const Instruction& join, const View& rows) {
    const auto is_columns = [&](const View& window) {
      return window.strides == ir::Sizes{rows.shape[1], 1} && window.shape[0] == rows.shape[0];
    };
    const std::vector<View>& windows = join.outputs;
    return windows.size() == 2 && std::ranges::all_of(windows, is_columns) &&
           std::ranges::all_of(join.inputs, ir::IsDense) && windows[0].offset == 0 &&
           windows[1].offset == windows[0].shape[1] &&
           windows[0].shape[1] + windows[1].shape[1] == rows.shape[1];
  }

  // If `rows` is an entry of a sequence, multiplies all of that before the loop, and takes `output`
  // from there. With an entry for each iteration, that is never more work than the loop had.
  bool Replace(const Instruction& matmul, const View& rows, const View& weights,
               const View& output) {
    const Instruction* gather = WriterOf<ir::prim::Gather>(rows);
    const ir::Size depth = weights.shape[0];
    const ir::Size columns = weights.shape[1];
    if (gather == nullptr || gather->device != ir::kHost || !IsInvariant(gather->inputs[0]) ||
        !Fits(gather->inputs[0]) ||
        gather->inputs[0].shape != ir::Sizes{1, 1, trips_, rows.shape[0] * depth} ||
        (depth * columns).min() < kFewestWeights || columns.max() > kMostGrowth * depth.min()) {
      return false;
    }
    const ir::Size all_rows = trips_ * rows.shape[0];
    View sequence = ir::DenseView(gather->inputs[0].buffer, rows.dtype, {all_rows, depth});
    sequence.offset = gather->inputs[0].offset;
    const View products = outer_->AddBuffer(output.dtype, {all_rows, columns});
    outer_->instructions.push_back(
        {ir::prim::Matmul{}, {Outside(sequence), Outside(weights)}, {products}, {}, matmul.node});

    const ir::Size entry = Product(output.shape);
    loop_->inputs.push_back(products);
    body_->parameters.push_back(body_->AddBuffer(output.dtype, {1, 1, trips_, entry}));
    body_->instructions.push_back({ir::prim::Gather{},
                                   {body_->parameters.back(), gather->inputs[1]},
                                   {ir::DenseView(output.buffer, output.dtype, {1, 1, 1, entry})},
                                   {},
                                   gather->node});
    return true;
  }

  // How the outer program sees an invariant.
  View Outside(View view) const {
    const Tensor* constant = body_->buffers[view.buffer].constant.get();
    const View whole =
        constant != nullptr ? outer_->AddConstant(*constant) : captures_.at(view.buffer);
    view.buffer = whole.buffer;
    view.offset = view.offset + whole.offset;
    return view;
  }

  Instruction* loop_;
  ir::Program* outer_;
  ir::Program* body_;
  ir::Size trips_;
  // By the body's buffer.
  std::unordered_map<int, View> captures_;
  std::unordered_map<int, const Instruction*> writers_;
};

}  // namespace

void HoistProducts(ir::Program& program) {
  if (std::ranges::none_of(program.instructions, &Instruction::is<ir::prim::While>)) return;
  for (Instruction& instruction : std::exchange(program.instructions, {})) {
    if (instruction.is<ir::prim::While>()) {
      if (const auto trips = TripCount(program, instruction))
        Hoister(instruction, program, *trips).Run();
    }
    program.instructions.push_back(std::move(instruction));
  }
}

}  // namespace sluice::compiler
