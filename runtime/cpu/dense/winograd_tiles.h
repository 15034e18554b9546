#ifndef SLUICE_RUNTIME_CPU_DENSE_WINOGRAD_TILES_H_
#define SLUICE_RUNTIME_CPU_DENSE_WINOGRAD_TILES_H_

#include <array>
#include <cstdint>
#include <vector>

#include "sluice/runtime/cpu/dense/routines.h"
#include "sluice/runtime/cpu/dense/windows.h"
#include "sluice/runtime/cpu/dense/winograd_routines.h"

namespace sluice::cpu::dense {

// The side of the tiles with which Winograd's method is clearly quicker than the direct one, or 0.
// `transforms_filters` tells whether each run must transform them, or their gradient.
std::int64_t BestWinogradSide(const Windows& windows, bool transforms_filters);

// Whether the method can do the work at all, with tiles of `side` 2 or 4.
bool SuitsWinograd(const Windows& windows, std::int64_t side);

// The tiles that cover a convolution's output, numbered across the batch.
class WinogradTiles {
 public:
  using Pixels = std::array<float*, 36>;

  // The points of some tiles in memory: a row for each tile, with one point after another.
  struct Layout {
    std::int64_t point_stride;
    std::int64_t tile_stride;
  };

  WinogradTiles(const Windows& windows, std::int64_t side);

  const Windows& windows() const { return windows_; }
  std::int64_t extent() const { return windows_.axes[2].extent; }
  const WinogradRoutines& routines() const { return routines_; }
  std::int64_t count() const { return windows_.batch * rows_ * columns_; }
  // For `channels` at each point.
  Layout LayoutFor(std::int64_t channels) const;

  // Write the points of `tiles`, the first at `points`.
  void TransformInput(const float* input, Range tiles, float* points) const;
  void TransformGradient(const float* gradient, Range tiles, float* points) const;
  // `finish` is that of the whole output, and `spare` has room for a pixel.
  void TransformOutput(float* points, Range tiles, float* output, const Finish& finish,
                       float* spare) const;

  // The pixels of filters, or of their gradient, from the element `first` of each tap on.
  Pixels Taps(const float* first) const;

 private:
  // The pixels of a tile of the input or of the output, with `outside` for those that are not
  // there.
  Pixels Find(const float* images, bool is_input, std::int64_t tile, const float* outside) const;

  Windows windows_;
  WinogradRoutines routines_;
  std::int64_t rows_, columns_;
  std::vector<float> zeros_;
};

}  // namespace sluice::cpu::dense

#endif  // SLUICE_RUNTIME_CPU_DENSE_WINOGRAD_TILES_H_
