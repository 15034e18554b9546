#include "sluice/runtime/executor/instruction_traits.h"

#include <algorithm>
#include <variant>
#include <vector>

namespace sluice::executor {

namespace prim = ir::prim;

namespace {

// Whether each pixel of images of shape `all` provably lies in just one of the windows, which make
// up `pooled`.
bool IsPartition(const std::vector<prim::Slide>& slides, const ir::Sizes& all,
                 const ir::Sizes& pooled) {
  for (std::size_t i = 0; i < slides.size(); ++i) {
    const prim::Slide& slide = slides[i];
    if (slide.extent != slide.stride ||
        (pooled[i + 1] * slide.stride - slide.pad - all[i + 1]).min() < 0)
      return false;
  }
  return true;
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
  if (const auto* gradient = instruction.as<prim::PoolingGradient>()) {
    return instruction.device == ir::kHost && inputs[0].buffer != input &&
           SameLayout(inputs.back(), output) &&
           IsPartition(gradient->slides, output.shape, inputs[0].shape);
  }
  const auto* loop = instruction.as<prim::Loop>();
  return loop != nullptr &&
         (loop->row_axes == 0 ||
          (instruction.device == ir::kHost && output.shape.size() == loop->shape.size() &&
           !ReadsReductions(loop->terms))) &&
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
