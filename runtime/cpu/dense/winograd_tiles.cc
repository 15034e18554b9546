#include "sluice/runtime/cpu/dense/winograd_tiles.h"

#include <algorithm>

namespace sluice::cpu::dense {

bool SuitsWinograd(const Windows& windows, std::int64_t side) {
  const std::int64_t extent = windows.axes[2].extent;
  // More points would round too much.
  if (extent != 3 && (extent != 5 || side != 2)) return false;
  const auto is_plain = [&](const WindowAxis& axis) {
    return axis.extent == extent && axis.stride == 1 && axis.dilation == 1;
  };
  return windows.groups == 1 && windows.axes[0] == WindowAxis{} && is_plain(windows.axes[1]) &&
         is_plain(windows.axes[2]) &&
         windows.channels * windows.batch * windows.Volume(&WindowAxis::output) > 0;
}

std::int64_t BestWinogradSide(const Windows& windows, bool transforms_filters) {
  // Costs are counted in multiplications of a vector. Fetching a vector of weights from memory
  // takes as long as this many, and so does making one.
  constexpr double kFetch = 12;
  constexpr double kTransformPerPoint = 7;
  constexpr double kLeastGain = 1.25;

  const std::int64_t lanes = VectorProductRoutines().lanes;
  const auto inputs = static_cast<double>(CeilDiv(windows.channels, lanes));
  const auto outputs = static_cast<double>(CeilDiv(windows.filters, lanes));
  const double weights = static_cast<double>(windows.channels) * outputs;
  const auto pixels = static_cast<double>(windows.batch * windows.Volume(&WindowAxis::output));
  const auto extent = static_cast<double>(windows.axes[2].extent);
  double least = extent * extent * std::max(pixels, kFetch) * weights / kLeastGain;
  std::int64_t best = 0;
  for (const std::int64_t side : {2, 4}) {
    if (!SuitsWinograd(windows, side)) continue;
    const auto tiles = static_cast<double>(windows.batch * CeilDiv(windows.axes[1].output, side) *
                                           CeilDiv(windows.axes[2].output, side));
    const double uses = transforms_filters ? tiles + kFetch : std::max(tiles, kFetch);
    const double points = static_cast<double>(side) + extent - 1;
    const double cost =
        points * points * (uses * weights + tiles * kTransformPerPoint * (inputs + outputs));
    if (cost >= least) continue;
    least = cost;
    best = side;
  }
  return best;
}

WinogradTiles::WinogradTiles(const Windows& windows, std::int64_t side)
    : windows_(windows),
      routines_(VectorWinogradRoutines(side, extent())),
      rows_(CeilDiv(windows.axes[1].output, side)),
      columns_(CeilDiv(windows.axes[2].output, side)),
      zeros_(std::max(windows.channels, windows.filters)) {}

WinogradTiles::Layout WinogradTiles::LayoutFor(std::int64_t channels) const {
  constexpr std::int64_t kLine = kCacheLine / sizeof(float);
  const std::int64_t point_stride = RoundUp(channels, kLine);
  // An odd number of cache lines keeps the rows of a product from evicting one another.
  return {point_stride, routines_.points * point_stride + kLine};
}

WinogradTiles::Pixels WinogradTiles::Find(const float* images, bool is_input, std::int64_t tile,
                                          const float* outside) const {
  const auto& [depth, height, width] = windows_.axes;
  const std::int64_t side = routines_.side + (is_input ? extent() - 1 : 0);
  const std::int64_t lines = is_input ? height.input : height.output;
  const std::int64_t length = is_input ? width.input : width.output;
  const std::int64_t channels = is_input ? windows_.channels : windows_.filters;
  const std::int64_t top = tile / columns_ % rows_ * routines_.side - (is_input ? height.pad : 0);
  const std::int64_t left = tile % columns_ * routines_.side - (is_input ? width.pad : 0);
  const float* image = images + tile / columns_ / rows_ * lines * length * channels;
  Pixels pixels;
  float** next = pixels.data();
  for (std::int64_t y = top; y < top + side; ++y) {
    const auto present = static_cast<std::uint64_t>(y >= 0 && y < lines ? length : 0);
    std::int64_t offset = (y * length + left) * channels;
    for (std::int64_t x = left; x < left + side; ++x, offset += channels) {
      *next++ =
          const_cast<float*>(static_cast<std::uint64_t>(x) < present ? image + offset : outside);
    }
  }
  return pixels;
}

WinogradTiles::Pixels WinogradTiles::Taps(const float* first) const {
  Pixels pixels;
  for (int tap = 0; tap < extent() * extent(); ++tap) {
    pixels[tap] = const_cast<float*>(first) + tap * windows_.channels * windows_.filters;
  }
  return pixels;
}

void WinogradTiles::TransformInput(const float* input, Range tiles, float* points) const {
  const Layout layout = LayoutFor(windows_.channels);
  for (std::int64_t tile = tiles.begin; tile < tiles.end; ++tile, points += layout.tile_stride) {
    const Pixels pixels = Find(input, /*is_input=*/true, tile, zeros_.data());
    routines_.input({pixels.data(), points, layout.point_stride, windows_.channels});
  }
}

void WinogradTiles::TransformGradient(const float* gradient, Range tiles, float* points) const {
  const Layout layout = LayoutFor(windows_.filters);
  for (std::int64_t tile = tiles.begin; tile < tiles.end; ++tile, points += layout.tile_stride) {
    const Pixels pixels = Find(gradient, /*is_input=*/false, tile, zeros_.data());
    routines_.output_gradient({pixels.data(), points, layout.point_stride, windows_.filters});
  }
}

void WinogradTiles::TransformOutput(float* points, Range tiles, float* output, const Finish& finish,
                                    float* spare) const {
  const Layout layout = LayoutFor(windows_.filters);
  for (std::int64_t tile = tiles.begin; tile < tiles.end; ++tile, points += layout.tile_stride) {
    const Pixels pixels = Find(output, /*is_input=*/false, tile, spare);
    Pixels residuals;
    if (finish.residual) residuals = Find(finish.residual, /*is_input=*/false, tile, zeros_.data());
    routines_.output({pixels.data(), points, layout.point_stride, windows_.filters, finish,
                      finish.residual ? residuals.data() : nullptr});
  }
}

}  // namespace sluice::cpu::dense
