#include "sluice/runtime/executor/instruction_traits.h"

#include <variant>
#include <vector>

namespace sluice::executor {

namespace prim = ir::prim;

bool RunsOnDevice(const ir::Instruction& instruction) {
  return !OwnsOutputs(instruction) && !instruction.outputs.empty() &&
         !instruction.is<prim::WriteSizes>();
}

bool OwnsOutputs(const ir::Instruction& instruction) {
  return instruction.is<prim::HostCall>() || instruction.is<prim::If>() ||
         instruction.is<prim::While>();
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
