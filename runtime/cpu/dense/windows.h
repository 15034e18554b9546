#ifndef SLUICE_RUNTIME_CPU_DENSE_WINDOWS_H_
#define SLUICE_RUNTIME_CPU_DENSE_WINDOWS_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

#include "sluice/runtime/cpu/dense/shares.h"
#include "sluice/runtime/device.h"

namespace sluice::cpu::dense {

// An ir::prim::Slide at fixed sizes.
struct WindowAxis {
  // The input position of the first tap of the window at `position`.
  std::int64_t start(std::int64_t position) const { return position * stride - pad; }
  // The distance that all the windows span together.
  std::int64_t reach() const { return (output - 1) * stride + (extent - 1) * dilation + 1; }
  bool overhangs() const { return pad > 0 || reach() - pad > input; }
  // The taps of the window at `position` that fall on the input.
  Range TapsInside(std::int64_t position) const;
  // If true, every window has such a tap.
  bool always_meets_input() const {
    return dilation <= input && TapsInside(0).size() > 0 && TapsInside(output - 1).size() > 0;
  }

  std::int64_t input = 1;
  std::int64_t output = 1;
  std::int64_t extent = 1;
  std::int64_t stride = 1;
  std::int64_t dilation = 1;
  std::int64_t pad = 0;

  friend bool operator==(const WindowAxis&, const WindowAxis&) = default;
};

// The geometry of a convolution or a pooling.
struct Windows {
  // The views are those of the forward operation's input, its output and, unless it is a pooling,
  // its filters, or of their gradients.
  Windows(std::span<const ir::prim::Slide> slides, const ir::SizeValues& sizes,
          const internal::BoundView& input, const internal::BoundView& output,
          const internal::BoundView* weights = nullptr);

  // The product of one field over the axes.
  std::int64_t Volume(std::int64_t WindowAxis::* field) const {
    return axes[0].*field * axes[1].*field * axes[2].*field;
  }

  bool overhangs() const { return std::ranges::any_of(axes, &WindowAxis::overhangs); }
  // Whether each channel of the output comes from the same channel of the input.
  bool is_depthwise() const { return channels == groups && filters == groups; }

  std::int64_t batch;
  std::int64_t channels;
  // The channels of the output.
  std::int64_t filters;
  // Each group of filters reads its own group of channels.
  std::int64_t groups;
  // Depth, height and width. Where there are fewer axes, the first ones have size 1.
  std::array<WindowAxis, 3> axes;
};

}  // namespace sluice::cpu::dense

#endif  // SLUICE_RUNTIME_CPU_DENSE_WINDOWS_H_
