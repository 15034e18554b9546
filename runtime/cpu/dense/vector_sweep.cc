// The float32 SweepRoutines, with channels across the lanes.
#include <limits>

#include "sluice/runtime/cpu/dense/routines.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/cpu/dense/vector_sweep.cc"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"
#include "sluice/runtime/cpu/dense/vector_finish-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sluice::cpu::dense::HWY_NAMESPACE {
namespace {

template <Fold kFold>
HWY_INLINE Floats Identity() {
  return hn::Set(kFloats, kFold == Fold::kMax ? -std::numeric_limits<float>::infinity() : 0.F);
}

template <Fold kFold>
HWY_INLINE Floats Combine(Floats total, Floats value, Floats weight) {
  if constexpr (kFold == Fold::kWeightedSum) return hn::MulAdd(value, weight, total);
  if constexpr (kFold == Fold::kMean) return hn::Add(total, value);
  // Max keeps a NaN in its second operand, as in Clamp, and a lane of all ones is a NaN too.
  return hn::Or(hn::Max(value, total), hn::VecFromMask(kFloats, hn::IsNaN(value)));
}

// Folds `count` channels, from `channel` on, of kWindows windows. Unless kWhole, `count` is less
// than one vector.
template <Fold kFold, int kWindows, int kVectors, bool kWhole = true>
HWY_INLINE void FoldTile(const Sweep& sweep, std::int64_t window, std::int64_t channel) {
  const std::int64_t count = kWhole ? kLanes : sweep.channels - channel;
  const float* input = reinterpret_cast<const float*>(sweep.input);
  const float* weights = reinterpret_cast<const float*>(sweep.weights);
  const std::int64_t step = sweep.input_step;

  Floats totals[kWindows][kVectors];
  SLUICE_UNROLLED for (int i = 0; i < kWindows * kVectors; ++i) {
    totals[i / kVectors][i % kVectors] = Identity<kFold>();
  }
  for (const Tap& tap : sweep.taps) {
    const float* values = input + window * step + channel + tap.input;
    SLUICE_UNROLLED for (int j = 0; j < kVectors; ++j) {
      Floats weight = hn::Zero(kFloats);
      if constexpr (kFold == Fold::kWeightedSum) {
        weight = hn::LoadN(kFloats, weights + channel + tap.weights + j * kLanes, count);
      }
      SLUICE_UNROLLED for (int i = 0; i < kWindows; ++i) {
        const Floats value = hn::LoadN(kFloats, values + i * step + j * kLanes, count);
        totals[i][j] = Combine<kFold>(totals[i][j], value, weight);
      }
    }
  }
  if constexpr (kFold == Fold::kMean) {
    SLUICE_UNROLLED for (int i = 0; i < kWindows * kVectors; ++i) {
      Floats& total = totals[i / kVectors][i % kVectors];
      total = hn::Div(total, hn::Set(kFloats, static_cast<float>(sweep.taps.size())));
    }
  }

  float* output = reinterpret_cast<float*>(sweep.output);
  const std::int64_t element = window * sweep.channels + channel;
  if constexpr (kWhole) {
    StoreFinished(totals, sweep.finish, output, element, channel, sweep.channels);
  } else {
    PartFinisher(sweep.finish, channel, count).Store(totals[0][0], output, element);
  }
}

// Folds every channel of kWindows windows.
template <Fold kFold, int kWindows, int kVectors>
HWY_INLINE void FoldWindows(const Sweep& sweep, std::int64_t window) {
  std::int64_t channel = 0;
  for (; channel + kVectors * kLanes <= sweep.channels; channel += kVectors * kLanes) {
    FoldTile<kFold, kWindows, kVectors>(sweep, window, channel);
  }
  for (; channel < sweep.channels; channel += kLanes) {
    // The last vector overlaps the one before it.
    FoldTile<kFold, kWindows, 1>(sweep, window, HWY_MIN(channel, sweep.channels - kLanes));
  }
}

template <Fold kFold>
void FoldSweep(const Sweep& shared) {
  // A copy is known not to change when the output is written.
  const Sweep sweep = shared;
  std::int64_t window = 0;
  if (sweep.channels < kLanes) {
    for (; window < sweep.windows; ++window) FoldTile<kFold, 1, 1, false>(sweep, window, 0);
  }
  for (; window + 4 <= sweep.windows; window += 4) FoldWindows<kFold, 4, 2>(sweep, window);
  for (; window < sweep.windows; ++window) FoldWindows<kFold, 1, 6>(sweep, window);
}

SweepRoutine Routine(Fold fold) {
  constexpr SweepRoutine kByFold[] = {FoldSweep<Fold::kMax>, FoldSweep<Fold::kMean>,
                                      FoldSweep<Fold::kWeightedSum>};
  return kByFold[static_cast<int>(fold)];
}

}  // namespace
}  // namespace sluice::cpu::dense::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sluice::cpu::dense {

HWY_EXPORT(Routine);

SweepRoutine VectorSweepRoutine(Fold fold) { return HWY_DYNAMIC_DISPATCH(Routine)(fold); }

}  // namespace sluice::cpu::dense
#endif
