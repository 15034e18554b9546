// Depthwise convolution with windows three wide. All the weights of a vector of channels stay in
// registers while it slides along a row, and each value of the input is loaded once.
#include <algorithm>

#include "sluice/runtime/cpu/dense/routines.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/cpu/dense/vector_slide.cc"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"
#include "sluice/runtime/cpu/dense/vector_finish-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sluice::cpu::dense::HWY_NAMESPACE {
namespace {

template <int kLines>
class Slider {
 public:
  HWY_INLINE Slider(const Sweep& sweep, std::int64_t channel)
      : end_(sweep.line_length * sweep.channels) {
    const float* weights = reinterpret_cast<const float*>(sweep.weights) + channel;
    SLUICE_UNROLLED for (int i = 0; i < kLines; ++i) {
      lines_[i] = reinterpret_cast<const float*>(sweep.input) + sweep.taps[i].input + channel;
      SLUICE_UNROLLED for (int j = 0; j < 3; ++j) {
        weights_[i][j] = hn::LoadU(kFloats, weights + sweep.taps[i].weights + j * sweep.channels);
      }
    }
  }

  // Adds the input's column at `offset` to several windows, as their taps numbered kTaps.
  template <int... kTaps, typename... Sums>
  HWY_INLINE void Add(std::int64_t offset, Sums&... sums) const {
    if (HWY_UNLIKELY(static_cast<std::uint64_t>(offset) >= end_)) return;
    SLUICE_UNROLLED for (int i = 0; i < kLines; ++i) {
      const Floats value = hn::LoadU(kFloats, lines_[i] + offset);
      ((sums = hn::MulAdd(value, weights_[i][kTaps], sums)), ...);
    }
  }

 private:
  Floats weights_[kLines][3];
  const float* lines_[kLines];
  std::uint64_t end_;
};

template <int kStride, int kLines>
void Slide(const Sweep& shared) {
  // A copy is known not to change when the output is written.
  const Sweep sweep = shared;
  const std::int64_t step = sweep.channels;
  const Floats lower = hn::Set(kFloats, sweep.finish.lower);
  const Floats upper = hn::Set(kFloats, sweep.finish.upper);
  for (std::int64_t next = 0; next < sweep.channels; next += kLanes) {
    // The last vector overlaps the one before it.
    const std::int64_t channel = std::min(next, sweep.channels - kLanes);
    const Slider<kLines> slider(sweep, channel);
    const Floats bias =
        sweep.finish.bias ? hn::LoadU(kFloats, sweep.finish.bias + channel) : hn::Zero(kFloats);
    float* output = reinterpret_cast<float*>(sweep.output) + channel;

    std::int64_t offset = sweep.first_column * step;
    Floats first = bias;
    Floats second = bias;
    slider.template Add<0>(offset, first);
    if constexpr (kStride == 1) slider.template Add<1, 0>(offset += step, first, second);
    for (std::int64_t left = sweep.windows; left > 0; --left, output += step) {
      Floats done = first;
      if constexpr (kStride == 1) {
        first = second;
        second = bias;
        slider.template Add<2, 1, 0>(offset += step, done, first, second);
      } else {
        first = bias;
        slider.template Add<1>(offset += step, done);
        slider.template Add<2, 0>(offset += step, done, first);
      }
      hn::StoreU(Clamp(done, lower, upper), kFloats, output);
    }
  }
}

template <int kStride>
void SlideLines(const Sweep& sweep) {
  constexpr SweepRoutine kByLines[] = {Slide<kStride, 1>, Slide<kStride, 2>, Slide<kStride, 3>};
  kByLines[sweep.taps.size() - 1](sweep);
}

SweepRoutine Routine(std::int64_t stride, std::int64_t channels) {
  if (channels < kLanes || stride > 2) return nullptr;
  return stride == 1 ? SlideLines<1> : SlideLines<2>;
}

}  // namespace
}  // namespace sluice::cpu::dense::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sluice::cpu::dense {

HWY_EXPORT(Routine);

SweepRoutine VectorSlideRoutine(std::int64_t stride, std::int64_t channels) {
  return HWY_DYNAMIC_DISPATCH(Routine)(stride, channels);
}

}  // namespace sluice::cpu::dense
#endif
