#include "sluice/runtime/executor/instruction_traits.h"

#include <algorithm>
#include <variant>
#include <vector>

namespace sluice::executor {

namespace prim = ir::prim;

namespace {

// Such a loop goes over its inputs more than once.
bool ReadsReductions(const prim::Loop& loop) {
  const auto is_reduction = [&](int term) { return loop.terms[term].kind == prim::Term::kReduce; };
  return std::ranges::any_of(loop.terms, [&](const prim::Term& term) {
    if (term.kind == prim::Term::kLoad) return false;
    const int arity = term.kind == prim::Term::kReduce ? 1 : Info(term.op).arity;
    return std::any_of(term.args.begin(), term.args.begin() + arity, is_reduction);
  });
}

}  // namespace

bool RunsOnDevice(const ir::Instruction& instruction) {
  return !OwnsOutputs(instruction) && !instruction.outputs.empty() &&
         !instruction.is<prim::WriteSizes>() && !instruction.is<prim::Transfer>();
}

bool OwnsOutputs(const ir::Instruction& instruction) {
  return instruction.is<prim::HostCall>() || instruction.is<prim::If>() ||
         instruction.is<prim::While>();
}

bool CanOverwrite(const ir::Program& program, const ir::Instruction& instruction, int input,
                  const ir::View& output) {
  const ir::Buffer& buffer = program.buffers[input];
  if (buffer.dtype != output.dtype || buffer.count != program.buffers[output.buffer].count) {
    return false;
  }
  const std::vector<ir::View>& inputs = instruction.inputs;
  if (instruction.is<prim::Scatter>()) {
    return inputs[1].buffer != input && inputs[2].buffer != input;
  }
  if (const auto* update = instruction.as<prim::RowUpdate>()) {
    const auto position = std::ranges::find(instruction.outputs, output.buffer, &ir::View::buffer);
    return inputs[update->tables[position - instruction.outputs.begin()]].buffer == input &&
           std::ranges::count(inputs, input, &ir::View::buffer) == 1;
  }
  const auto* loop = instruction.as<prim::Loop>();
  return loop != nullptr &&
         (loop->row_axes == 0 ||
          (instruction.device == ir::kHost && output.shape.size() == loop->shape.size() &&
           !ReadsReductions(*loop))) &&
         std::ranges::all_of(inputs, [&](const ir::View& view) {
           return view.buffer != input || SameLayout(view, output);
         });
}

ir::Sizes SizesIn(const ir::Instruction& instruction) {
  ir::Sizes sizes;
  const auto add = [&](const ir::Sizes& more) {
    sizes.insert(sizes.end(), more.begin(), more.end());
  };
  for (const auto* views : {&instruction.inputs, &instruction.outputs}) {
    for (const ir::View& view : *views) {
      add(view.shape);
      add(view.strides);
      sizes.push_back(view.offset);
    }
  }
  std::visit(
      [&](const auto& primitive) {
        if constexpr (requires { primitive.shape; }) add(primitive.shape);
        if constexpr (requires { primitive.sizes; }) add(primitive.sizes);
        if constexpr (requires { primitive.condition; }) sizes.push_back(primitive.condition);
        if constexpr (requires { primitive.slides; }) {
          for (const prim::Slide& slide : primitive.slides) add({slide.extent, slide.pad});
        }
      },
      instruction.primitive);
  return sizes;
}

}  // namespace sluice::executor
