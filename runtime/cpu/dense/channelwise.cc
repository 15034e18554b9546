#include "sluice/runtime/cpu/dense/channelwise.h"

#include <algorithm>
#include <vector>

#include "sluice/runtime/cpu/dense/shares.h"

namespace sluice::cpu::dense {
namespace {

// Positions along the width whose windows have the same taps on the input.
struct Stretch {
  Range positions;
  Range taps;
};

std::vector<Stretch> StretchesAlong(const WindowAxis& axis) {
  // Short enough that a single long row can be shared among threads.
  constexpr std::int64_t kLongest = 256;
  std::vector<Stretch> stretches;
  for (std::int64_t position = 0; position < axis.output; ++position) {
    const Range taps = axis.TapsInside(position);
    if (stretches.empty() || stretches.back().taps != taps ||
        stretches.back().positions.size() == kLongest) {
      stretches.push_back({{position, position}, taps});
    }
    ++stretches.back().positions.end;
  }
  return stretches;
}

// Whole stretches of a row, edges and all, that fit the first-level cache.
std::vector<Stretch> SlidesAlong(const WindowAxis& axis) {
  constexpr std::int64_t kLongest = 32;
  std::vector<Stretch> stretches(CeilDiv(axis.output, kLongest));
  for (std::int64_t i = 0; i < std::ssize(stretches); ++i) {
    stretches[i] = {Share(axis.output, std::ssize(stretches), i), {0, 1}};
  }
  return stretches;
}

// Null unless VectorSlideRoutine suits the work.
SweepRoutine SlideRoutine(Fold fold, const Windows& windows, const Operands& operands) {
  const auto& [depth, height, width] = windows.axes;
  const bool suits = fold == Fold::kWeightedSum && !operands.residual && depth == WindowAxis{} &&
                     height.extent <= 3 && height.always_meets_input() && width.extent == 3 &&
                     width.dilation == 1;
  return suits ? VectorSlideRoutine(width.stride, windows.channels) : nullptr;
}

class Channelwise final : public internal::Kernel {
 public:
  Channelwise(Fold fold, const Windows& windows, const Operands& operands, ThreadPool& pool)
      : windows_(windows),
        operands_(operands),
        pool_(pool),
        routine_(SlideRoutine(fold, windows, operands)),
        slides_(routine_ != nullptr),
        stretches_(slides_ ? SlidesAlong(windows.axes[2]) : StretchesAlong(windows.axes[2])),
        sweeps_(windows.batch * windows.axes[0].output * windows.axes[1].output *
                std::ssize(stretches_)) {
    if (!slides_) {
      routine_ = operands.dtype == DType::kFloat32 ? VectorSweepRoutine(fold)
                                                   : PlainSweepRoutine(fold, operands.dtype);
    }
    std::int64_t most_taps = 1;
    for (const WindowAxis& axis : windows.axes) {
      most_taps *= std::min(axis.extent, axis.input + 1);
    }
    // Adjacent windows that have few channels are taken together, as one window with many.
    if (!slides_ && windows.axes[2].stride == 1 && windows.channels < kMerged) merged_ = kMerged;
    taps_bytes_ = RoundUp(most_taps * std::int64_t{sizeof(Tap)}, kCacheLine);
    const std::int64_t vectors = operands.weights ? windows.Volume(&WindowAxis::extent) + 1 : 0;
    repeated_bytes_ =
        merged_ == 1 ? 0 : vectors * merged_ * windows.channels * std::int64_t{sizeof(float)};
    const auto outputs = windows.batch * windows.Volume(&WindowAxis::output) * windows.channels;
    const double cycles = static_cast<double>(outputs) * static_cast<double>(most_taps + 2) / 4;
    tasks_ = static_cast<int>(std::min<std::int64_t>(TasksFor(cycles, pool.threads()), sweeps_));
  }

  // The repeated weights and bias, and then each thread's taps.
  std::size_t scratch_bytes() const override {
    return repeated_bytes_ + taps_bytes_ * pool_.threads();
  }

  void Run(const internal::Memory& memory) const override {
    if (repeated_bytes_ > 0) RepeatWeights(memory);
    pool_.Run(tasks_, [&](int task, int thread) {
      Tap* taps = reinterpret_cast<Tap*>(memory.scratch + repeated_bytes_ + thread * taps_bytes_);
      const Range share = Share(sweeps_, tasks_, task);
      const std::int64_t per_row = std::ssize(stretches_);
      for (std::int64_t row = share.begin / per_row; row * per_row < share.end; ++row) {
        const std::int64_t begin = std::max<std::int64_t>(share.begin - row * per_row, 0);
        const std::int64_t end = std::min(share.end - row * per_row, per_row);
        RunRow(memory, row, std::span(stretches_).subspan(begin, end - begin), taps);
      }
    });
  }

 private:
  static constexpr std::int64_t kMerged = 16;

  // Writes the bias and then each tap's weights, once for each of the merged windows.
  void RepeatWeights(const internal::Memory& memory) const {
    const std::int64_t channels = windows_.channels;
    auto* to = reinterpret_cast<float*>(memory.scratch);
    for (std::int64_t tap = -1; tap < windows_.Volume(&WindowAxis::extent); ++tap) {
      const float* from = tap < 0 ? operands_.bias.In<float>(memory)
                                  : operands_.weights.In<float>(memory) + tap * channels;
      for (std::int64_t i = 0; i < merged_; ++i, to += channels) {
        if (from != nullptr) std::copy_n(from, channels, to);
      }
    }
  }

  // Runs `count` windows from the column `x` on, `merged` at a time.
  void RunSweep(const internal::Memory& memory, std::span<const Tap> taps, std::int64_t row,
                std::int64_t x, std::int64_t count, std::int64_t merged,
                std::int64_t skipped) const {
    const WindowAxis& width = windows_.axes[2];
    const std::int64_t channels = windows_.channels;
    const std::int64_t element = (row * width.output + x) * channels;
    Sweep sweep{.taps = taps,
                .windows = count / merged,
                .channels = channels * merged,
                .input = operands_.input.In(memory, skipped * channels * operands_.element_bytes),
                .input_step = width.stride * channels * merged,
                .weights = operands_.weights.In(memory),
                .output = operands_.output.In(memory, element * operands_.element_bytes),
                .finish = operands_.FinishAt(memory, element, 0),
                .first_column = width.start(x),
                .line_length = width.input};
    if (repeated_bytes_ > 0) {
      sweep.weights = memory.scratch + merged_ * channels * sizeof(float);
      if (operands_.bias) sweep.finish.bias = reinterpret_cast<const float*>(memory.scratch);
    }
    routine_(sweep);
  }

  // Rows of the output are numbered across the batch, the depth and the height.
  void RunRow(const internal::Memory& memory, std::int64_t row, std::span<const Stretch> stretches,
              Tap* taps) const {
    const auto& [depth, height, width] = windows_.axes;
    const std::int64_t channels = windows_.channels;
    const std::int64_t y = row % height.output;
    const std::int64_t z = row / height.output % depth.output;
    const std::int64_t image = row / height.output / depth.output;
    const Range z_taps = depth.TapsInside(z);
    const Range y_taps = height.TapsInside(y);

    for (const Stretch& stretch : stretches) {
      const std::int64_t x = stretch.positions.begin;
      const std::int64_t column = slides_ ? 0 : width.start(x);
      Tap* tap = taps;
      for (std::int64_t i = z_taps.begin; i < z_taps.end; ++i) {
        const std::int64_t plane = image * depth.input + depth.start(z) + i * depth.dilation;
        for (std::int64_t j = y_taps.begin; j < y_taps.end; ++j) {
          const std::int64_t line = plane * height.input + height.start(y) + j * height.dilation;
          for (std::int64_t k = stretch.taps.begin; k < stretch.taps.end; ++k) {
            *tap++ = {(line * width.input + column + k * width.dilation) * channels,
                      ((i * height.extent + j) * width.extent + k) * channels * merged_};
          }
        }
      }
      const std::int64_t count = stretch.positions.size();
      if (count < merged_) {
        RunSweep(memory, {taps, tap}, row, x, count, 1, 0);
        continue;
      }
      RunSweep(memory, {taps, tap}, row, x, count, merged_, 0);
      // The last group overlaps the one before it.
      if (const std::int64_t last = count - merged_; count % merged_ != 0) {
        RunSweep(memory, {taps, tap}, row, x + last, merged_, merged_, last);
      }
    }
  }

  Windows windows_;
  Operands operands_;
  ThreadPool& pool_;
  SweepRoutine routine_;
  bool slides_;
  std::vector<Stretch> stretches_;
  std::int64_t sweeps_;
  std::int64_t merged_ = 1;
  std::int64_t taps_bytes_, repeated_bytes_;
  int tasks_;
};

}  // namespace

std::unique_ptr<internal::Kernel> MakeChannelwise(Fold fold, const Windows& windows,
                                                  const Operands& operands, ThreadPool& pool) {
  return std::make_unique<Channelwise>(fold, windows, operands, pool);
}

}  // namespace sluice::cpu::dense
