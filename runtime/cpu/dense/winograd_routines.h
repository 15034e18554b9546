// The transforms of Winograd's minimal filtering, from Lavin and Gray, "Fast algorithms for
// convolutional neural networks". Between them, a 3 by 3 correlation over a tile of outputs is one
// product at each point: 36 for 4 by 4 outputs, where the direct way takes 144.
#ifndef SLUICE_RUNTIME_CPU_DENSE_WINOGRAD_ROUTINES_H_
#define SLUICE_RUNTIME_CPU_DENSE_WINOGRAD_ROUTINES_H_

#include <cstdint>

#include "sluice/runtime/cpu/dense/operands.h"

namespace sluice::cpu::dense {

// A square of pixels, and the points that it is transformed to or from. Each has `channels` dense
// floats, and a point has room for a multiple of the lanes.
struct Square {
  // In row-major order.
  float* const* pixels;
  float* points;
  std::int64_t point_stride;
  std::int64_t channels;
  // For the output only: a Finish without its residual, and that for each pixel or null.
  Finish finish;
  const float* const* residuals = nullptr;
};

struct WinogradRoutines {
  using Transform = void (*)(const Square& square);

  // The side of the outputs that one tile gives, and the number of its points.
  std::int64_t side;
  std::int64_t points;

  // To points.
  Transform input, filter, output_gradient;
  // From points.
  Transform output, filter_gradient;
};

// For a `side` of 2 or 4 and filters of `extent` 3, or a `side` of 2 and an `extent` of 5.
WinogradRoutines VectorWinogradRoutines(std::int64_t side, std::int64_t extent);

}  // namespace sluice::cpu::dense

#endif  // SLUICE_RUNTIME_CPU_DENSE_WINOGRAD_ROUTINES_H_
