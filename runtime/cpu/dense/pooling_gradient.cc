#include "sluice/runtime/cpu/dense/pooling_gradient.h"

#include <algorithm>
#include <span>

#include "sluice/runtime/cpu/dense/shares.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/cpu/dense/pooling_gradient.cc"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"
#include "sluice/runtime/cpu/dense/vector_finish-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sluice::cpu::dense::HWY_NAMESPACE {
namespace {

using ir::prim::Pooling;

// Adds the gradient of one window to its `taps`, which are offsets into `x` and `output`. If
// `overwrites`, no other window has them, and `output` may be `x`.
template <typename T, bool kIsMax>
HWY_INLINE void Spread(std::span<const std::int64_t> taps, const T* slopes, const T* x, T* output,
                       std::int64_t count, bool overwrites) {
  const hn::ScalableTag<T> d;
  const bool is_whole = count == hn::MaxLanes(d);
  const auto load = [&](const T* from) HWY_ATTR {
    return is_whole ? hn::LoadU(d, from) : hn::LoadN(d, from, count);
  };
  auto slope = load(slopes);
  auto largest = hn::Neg(hn::Inf(d));
  if constexpr (kIsMax) {
    for (const std::int64_t tap : taps) {
      const auto value = load(x + tap);
      // Max keeps a NaN in its second operand.
      largest = hn::IfThenElse(hn::IsNaN(value), value, hn::Max(value, largest));
    }
  } else {
    slope = hn::Div(slope, hn::Set(d, static_cast<T>(taps.size())));
  }
  for (const std::int64_t tap : taps) {
    auto share = slope;
    if constexpr (kIsMax) {
      const auto value = load(x + tap);
      const auto wins = hn::Or(hn::Eq(value, largest), hn::IsNaN(value));
      share = hn::IfThenElseZero(wins, slope);
      slope = hn::IfThenZeroElse(wins, slope);
    }
    if (!overwrites) share = hn::Add(share, load(output + tap));
    is_whole ? hn::StoreU(share, d, output + tap) : hn::StoreN(share, d, output + tap, count);
  }
}

template <typename T, bool kIsMax>
class PoolingGradient final : public internal::Kernel {
 public:
  PoolingGradient(const Windows& windows, const Operands& operands, ThreadPool& pool)
      : windows_(windows), operands_(operands), pool_(pool) {
    std::int64_t most_taps = 1;
    for (const WindowAxis& axis : windows.axes) {
      most_taps *= std::min(axis.extent, axis.input);
      is_partition_ &= axis.extent == axis.stride && axis.reach() - axis.pad >= axis.input;
    }
    thread_bytes_ = RoundUp(most_taps * std::int64_t{sizeof(std::int64_t)}, kCacheLine);
    const auto outputs = windows.batch * windows.Volume(&WindowAxis::output) * windows.channels;
    const double cycles = static_cast<double>(outputs) * static_cast<double>(most_taps) / 2;
    tasks_ =
        static_cast<int>(std::min<std::int64_t>(TasksFor(cycles, pool.threads()), windows.batch));
  }

  std::size_t scratch_bytes() const override { return thread_bytes_ * pool_.threads(); }

  void Run(const internal::Memory& memory) const override {
    pool_.Run(tasks_, [&](int task, int thread) HWY_ATTR {
      auto* taps = reinterpret_cast<std::int64_t*>(memory.scratch + thread * thread_bytes_);
      const Range images = Share(windows_.batch, tasks_, task);
      for (std::int64_t i = images.begin; i < images.end; ++i) RunImage(memory, i, taps);
    });
  }

 private:
  // Lists the taps of a window, as offsets from where the first window of its row starts.
  std::span<const std::int64_t> ListTaps(std::int64_t z, std::int64_t y, Range columns,
                                         std::int64_t* taps) const {
    const auto& [depth, height, width] = windows_.axes;
    const Range planes = depth.TapsInside(z);
    const Range lines = height.TapsInside(y);
    std::int64_t* next = taps;
    for (std::int64_t i = planes.begin; i < planes.end; ++i) {
      for (std::int64_t j = lines.begin; j < lines.end; ++j) {
        const std::int64_t line = (depth.start(z) + i) * height.input + height.start(y) + j;
        for (std::int64_t k = columns.begin; k < columns.end; ++k) {
          *next++ = (line * width.input + k) * windows_.channels;
        }
      }
    }
    return {taps, next};
  }

  void RunImage(const internal::Memory& memory, std::int64_t image, std::int64_t* storage) const {
    constexpr std::int64_t kWidth = hn::MaxLanes(hn::ScalableTag<T>());
    const auto [depth, height, width] = windows_.axes;
    const std::int64_t channels = windows_.channels;
    const std::int64_t size = windows_.Volume(&WindowAxis::input) * channels;
    const T* slopes =
        operands_.input.In<T>(memory) + image * windows_.Volume(&WindowAxis::output) * channels;
    T* const output = operands_.output.In<T>(memory) + image * size;
    const T* const x = kIsMax ? operands_.weights.In<T>(memory) + image * size : output;
    const bool overwrites = is_partition_;
    if (!overwrites) std::fill_n(output, size, T{0});

    for (std::int64_t row = 0; row < depth.output * height.output; ++row) {
      Range listed = {0, 0};
      std::span<const std::int64_t> taps;
      for (std::int64_t column = 0; column < width.output; ++column, slopes += channels) {
        const std::int64_t start = width.start(column);
        const Range inside = {std::max<std::int64_t>(-start, 0),
                              std::min(width.extent, width.input - start)};
        if (inside != listed) {
          taps = ListTaps(row / height.output, row % height.output, listed = inside, storage);
        }
        const auto spread = [&](std::int64_t channel, std::int64_t count) HWY_ATTR {
          const std::int64_t first = start * channels + channel;
          Spread<T, kIsMax>(taps, slopes + channel, x + first, output + first, count, overwrites);
        };
        std::int64_t channel = 0;
        for (; channel + kWidth <= channels; channel += kWidth) spread(channel, kWidth);
        if (channel < channels) spread(channel, channels - channel);
      }
    }
  }

  Windows windows_;
  Operands operands_;
  ThreadPool& pool_;
  // Whether each input is in exactly one window.
  bool is_partition_ = true;
  std::int64_t thread_bytes_;
  int tasks_;
};

std::unique_ptr<internal::Kernel> Make(Pooling::Kind kind, const Windows& windows,
                                       const Operands& operands, ThreadPool& pool) {
  const auto make = [&]<typename T>(T) HWY_ATTR -> std::unique_ptr<internal::Kernel> {
    if (kind == Pooling::kMax) {
      return std::make_unique<PoolingGradient<T, true>>(windows, operands, pool);
    }
    return std::make_unique<PoolingGradient<T, false>>(windows, operands, pool);
  };
  return operands.dtype == DType::kFloat32 ? make(0.F) : make(0.);
}

}  // namespace
}  // namespace sluice::cpu::dense::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sluice::cpu::dense {

HWY_EXPORT(Make);

std::unique_ptr<internal::Kernel> MakePoolingGradient(ir::prim::Pooling::Kind kind,
                                                      const Windows& windows,
                                                      const Operands& operands, ThreadPool& pool) {
  return HWY_DYNAMIC_DISPATCH(Make)(kind, windows, operands, pool);
}

}  // namespace sluice::cpu::dense
#endif
