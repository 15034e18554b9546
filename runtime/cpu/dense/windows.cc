#include "sluice/runtime/cpu/dense/windows.h"

#include <algorithm>
#include <cstddef>

namespace sluice::cpu::dense {

Range WindowAxis::TapsInside(std::int64_t position) const {
  const auto taps_before = [&](std::int64_t limit) {
    return std::min(CeilDiv(std::max<std::int64_t>(limit - start(position), 0), dilation), extent);
  };
  return {taps_before(0), taps_before(input)};
}

Windows::Windows(std::span<const ir::prim::Slide> slides,
                 const internal::BoundInstruction& instruction)
    : batch(instruction.inputs[0].shape.front()),
      channels(instruction.inputs[0].shape.back()),
      filters(instruction.outputs[0].shape.back()),
      groups(std::max<std::int64_t>(channels, 1)) {
  if (instruction.inputs.size() > 1 && channels > 0)
    groups /= instruction.inputs[1].shape.end()[-2];
  for (std::size_t i = 0; i < slides.size(); ++i) {
    axes[axes.size() - slides.size() + i] = {.input = instruction.inputs[0].shape[i + 1],
                                             .output = instruction.outputs[0].shape[i + 1],
                                             .extent = instruction.sizes(slides[i].extent),
                                             .stride = slides[i].stride,
                                             .dilation = slides[i].dilation,
                                             .pad = instruction.sizes(slides[i].pad)};
  }
}

}  // namespace sluice::cpu::dense
