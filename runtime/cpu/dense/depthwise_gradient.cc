#include "sluice/runtime/cpu/dense/depthwise_gradient.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "sluice/runtime/cpu/dense/shares.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/cpu/dense/depthwise_gradient.cc"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"
#include "sluice/runtime/cpu/dense/vector_finish-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sluice::cpu::dense::HWY_NAMESPACE {
namespace {

// Adds to `count` channels of `sums` the products of `pixels` inputs, which are `step` apart, and
// as many slopes.
template <typename T>
HWY_INLINE void AddProducts(const T* x, std::int64_t step, const T* slopes, std::int64_t channels,
                            std::int64_t pixels, T* sums, std::int64_t count) {
  const hn::ScalableTag<T> d;
  const auto load = [&](const T* from) HWY_ATTR {
    return count == hn::MaxLanes(d) ? hn::LoadU(d, from) : hn::LoadN(d, from, count);
  };
  auto even = hn::Zero(d);
  auto odd = hn::Zero(d);
  for (; pixels >= 2; pixels -= 2, x += 2 * step, slopes += 2 * channels) {
    even = hn::MulAdd(load(x), load(slopes), even);
    odd = hn::MulAdd(load(x + step), load(slopes + channels), odd);
  }
  if (pixels == 1) even = hn::MulAdd(load(x), load(slopes), even);
  hn::StoreU(hn::Add(hn::LoadU(d, sums), hn::Add(even, odd)), d, sums);
}

// Each task sums over its share of the output's rows, which are numbered across the batch, the
// depth and the height.
template <typename T>
class DepthwiseGradient final : public internal::Kernel {
 public:
  DepthwiseGradient(const Windows& windows, const Operands& operands, ThreadPool& pool)
      : windows_(windows),
        operands_(operands),
        pool_(pool),
        rows_(windows.batch * windows.axes[0].output * windows.axes[1].output),
        taps_(windows.Volume(&WindowAxis::extent)),
        tap_stride_(RoundUp(windows.channels, kCacheLine / sizeof(T))) {
    const WindowAxis& width = windows.axes[2];
    for (std::int64_t tap = 0; tap < width.extent; ++tap) {
      const auto first_from = [&](std::int64_t column) {
        const std::int64_t distance =
            std::max<std::int64_t>(column + width.pad - tap * width.dilation, 0);
        return std::min(CeilDiv(distance, width.stride), width.output);
      };
      inside_.push_back({first_from(0), first_from(width.input)});
    }
    const double cycles =
        static_cast<double>(rows_ * width.output) * static_cast<double>(taps_ * tap_stride_) / 8;
    tasks_ = std::min(TasksFor(cycles, pool.threads()), pool.threads());
  }

  // For each task, a row of sums for each tap.
  std::size_t scratch_bytes() const override { return tasks_ * taps_ * tap_stride_ * sizeof(T); }

  void Run(const internal::Memory& memory) const override {
    const auto sums = [&](int task, std::int64_t tap) {
      return reinterpret_cast<T*>(memory.scratch) + (task * taps_ + tap) * tap_stride_;
    };
    pool_.Run(tasks_, [&](int task, int /*thread*/) HWY_ATTR {
      std::fill(sums(task, 0), sums(task, taps_), T{0});
      const Range rows = Share(rows_, tasks_, task);
      for (std::int64_t row = rows.begin; row < rows.end; ++row) AddRow(memory, row, sums(task, 0));
    });
    T* output = operands_.output.In<T>(memory);
    for (std::int64_t tap = 0; tap < taps_; ++tap, output += windows_.channels) {
      std::copy_n(sums(0, tap), windows_.channels, output);
      for (int task = 1; task < tasks_; ++task) {
        for (std::int64_t i = 0; i < windows_.channels; ++i) output[i] += sums(task, tap)[i];
      }
    }
  }

 private:
  void AddRow(const internal::Memory& memory, std::int64_t row, T* sums) const {
    const auto& [depth, height, width] = windows_.axes;
    const std::int64_t y = row % height.output;
    const std::int64_t z = row / height.output % depth.output;
    const std::int64_t image = row / height.output / depth.output;
    const Range z_taps = depth.TapsInside(z);
    const Range y_taps = height.TapsInside(y);
    for (std::int64_t i = z_taps.begin; i < z_taps.end; ++i) {
      const std::int64_t plane = image * depth.input + depth.start(z) + i * depth.dilation;
      for (std::int64_t j = y_taps.begin; j < y_taps.end; ++j) {
        const std::int64_t line = plane * height.input + height.start(y) + j * height.dilation;
        AddLine(operands_.input.In<T>(memory) + line * width.input * windows_.channels,
                operands_.weights.In<T>(memory) + row * width.output * windows_.channels,
                sums + (i * height.extent + j) * width.extent * tap_stride_);
      }
    }
  }

  // For the taps along one line of the input.
  void AddLine(const T* line, const T* row, T* sums) const {
    constexpr std::int64_t kWidth = hn::MaxLanes(hn::ScalableTag<T>());
    const WindowAxis& width = windows_.axes[2];
    const std::int64_t channels = windows_.channels;
    for (std::int64_t tap = 0; tap < width.extent; ++tap, sums += tap_stride_) {
      const Range windows = inside_[tap];
      if (windows.size() == 0) continue;
      const T* x = line + (width.start(windows.begin) + tap * width.dilation) * channels;
      const T* slopes = row + windows.begin * channels;
      const auto add = [&](std::int64_t at, std::int64_t count) HWY_ATTR {
        AddProducts(x + at, width.stride * channels, slopes + at, channels, windows.size(),
                    sums + at, count);
      };
      std::int64_t channel = 0;
      for (; channel + kWidth <= channels; channel += kWidth) add(channel, kWidth);
      if (channel < channels) add(channel, channels - channel);
    }
  }

  Windows windows_;
  Operands operands_;
  ThreadPool& pool_;
  std::int64_t rows_, taps_, tap_stride_;
  // For each tap along the width, the windows in which it falls on the input.
  std::vector<Range> inside_;
  int tasks_;
};

std::unique_ptr<internal::Kernel> Make(const Windows& windows, const Operands& operands,
                                       ThreadPool& pool) {
  if (operands.dtype == DType::kFloat32)
    return std::make_unique<DepthwiseGradient<float>>(windows, operands, pool);
  return std::make_unique<DepthwiseGradient<double>>(windows, operands, pool);
}

}  // namespace
}  // namespace sluice::cpu::dense::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sluice::cpu::dense {

HWY_EXPORT(Make);

std::unique_ptr<internal::Kernel> MakeDepthwiseGradient(const Windows& windows,
                                                        const Operands& operands,
                                                        ThreadPool& pool) {
  return HWY_DYNAMIC_DISPATCH(Make)(windows, operands, pool);
}

}  // namespace sluice::cpu::dense
#endif
