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

Windows::Windows(std::span<const ir::prim::Slide> slides, const ir::SizeValues& sizes,
                 const internal::BoundView& input, const internal::BoundView& output,
                 const internal::BoundView* weights)
    : batch(input.shape.front()),
      channels(input.shape.back()),
      filters(output.shape.back()),
      groups(std::max<std::int64_t>(channels, 1)) {
  if (weights != nullptr && channels > 0) groups /= weights->shape.end()[-2];
  for (std::size_t i = 0; i < slides.size(); ++i) {
    axes[axes.size() - slides.size() + i] = {.input = input.shape[i + 1],
                                             .output = output.shape[i + 1],
                                             .extent = sizes(slides[i].extent),
                                             .stride = slides[i].stride,
                                             .dilation = slides[i].dilation,
                                             .pad = sizes(slides[i].pad)};
  }
}

}  // namespace sluice::cpu::dense
