#include "sluice/runtime/cpu/dense/winograd.h"

#include <algorithm>
#include <array>
#include <span>

#include "sluice/runtime/cpu/dense/routines.h"
#include "sluice/runtime/cpu/dense/winograd_tiles.h"

namespace sluice::cpu::dense {
namespace {

constexpr std::int64_t kTileRows = ProductRoutines::kTileRows;
constexpr std::int64_t kFloatBytes = sizeof(float);
constexpr std::int64_t kMostRows = 96;

// A block of tiles is transformed, multiplied and transformed back while it is in the cache. If
// there are too few tiles for each thread to have blocks of its own, the threads share each of
// those steps, so that each reads only its part of the weights.
class WinogradConvolution final : public internal::Kernel {
 public:
  WinogradConvolution(const Windows& windows, std::int64_t side, const Operands& operands,
                      ThreadPool& pool, WeightCache& cache)
      : tiles_(windows, side),
        operands_(operands),
        pool_(pool),
        products_(VectorProductRoutines()),
        inputs_(tiles_.LayoutFor(windows.channels)),
        outputs_(tiles_.LayoutFor(windows.filters)),
        matrix_size_(windows.channels * RoundUp(windows.filters, products_.lanes)) {
    constexpr std::int64_t kBlockBytes = 256 << 10;
    const std::int64_t weight_bytes = tiles_.routines().points * matrix_size_ * kFloatBytes;
    const std::int64_t tile_bytes = (inputs_.tile_stride + outputs_.tile_stride) * kFloatBytes;
    // Each block reads all the weights, so if those are far away it must use them for longer.
    const std::int64_t least = weight_bytes > 4 * kBlockBytes ? 48 : 18;
    const std::int64_t wanted = std::clamp(kBlockBytes / tile_bytes, least, kMostRows - kTileRows);
    is_shared_ = tiles_.count() <= std::min(least * 3 / 2 * pool.threads(), kMostRows);
    blocks_ = is_shared_ ? 1 : RoundUp(CeilDiv(tiles_.count(), wanted), pool.threads());
    block_tiles_ = kTileRows * CeilDiv(CeilDiv(tiles_.count(), kTileRows), blocks_);
    block_bytes_ = block_tiles_ * tile_bytes;

    if (!operands.constant_weights) {
      filter_bytes_ = RoundUp(weight_bytes, kCacheLine);
      return;
    }
    const std::byte* filters = operands.weights.In(*operands.constant_weights);
    packed_ = cache.Get(
        *operands.constant_weights, filters,
        {-side, tiles_.extent(), products_.panel_columns, windows.channels, windows.filters},
        weight_bytes, [&](std::byte* to) { TransformFilters(filters, to); });
  }

  // The transformed filters unless they are constant, and for each thread a block and a pixel.
  std::size_t scratch_bytes() const override { return SpareAt(pool_.threads()); }

  void Run(const internal::Memory& memory) const override {
    if (!packed_) TransformFilters(operands_.weights.In(memory), memory.scratch);
    const std::int64_t points = tiles_.routines().points;
    if (is_shared_) {
      const Block block = BlockAt(memory, {0, tiles_.count()}, 0);
      const int tasks = pool_.threads();
      pool_.Run(tasks,
                [&](int task, int) { Enter(memory, block, Share(tiles_.count(), tasks, task)); });
      pool_.Run(static_cast<int>(points), [&](int point, int) { Multiply(memory, block, point); });
      pool_.Run(tasks, [&](int task, int thread) {
        Leave(memory, block, Share(tiles_.count(), tasks, task), thread);
      });
      return;
    }
    pool_.Run(static_cast<int>(blocks_), [&](int task, int thread) {
      const Range tiles = ShareInUnits(tiles_.count(), kTileRows, blocks_, task);
      if (tiles.size() <= 0) return;
      const Block block = BlockAt(memory, tiles, thread);
      Enter(memory, block, tiles);
      for (std::int64_t point = 0; point < points; ++point) Multiply(memory, block, point);
      Leave(memory, block, tiles, thread);
    });
  }

 private:
  // Some tiles, and where their points are.
  struct Block {
    Range tiles;
    float* inputs;
    float* outputs;
  };

  std::int64_t SpareAt(int thread) const {
    return filter_bytes_ + block_bytes_ * (is_shared_ ? 1 : pool_.threads()) +
           thread * outputs_.point_stride * kFloatBytes;
  }

  Block BlockAt(const internal::Memory& memory, Range tiles, int thread) const {
    auto* start = reinterpret_cast<float*>(memory.scratch + filter_bytes_ + thread * block_bytes_);
    return {tiles, start, start + block_tiles_ * inputs_.tile_stride};
  }

  std::int64_t PanelColumns(std::int64_t column) const {
    return std::min(products_.panel_columns, tiles_.windows().filters - column);
  }

  // Writes a matrix for each point, as one panel after another.
  void TransformFilters(const std::byte* filters, std::byte* packed) const {
    const Windows& windows = tiles_.windows();
    const int tasks = TasksFor(static_cast<double>(matrix_size_) * 10, pool_.threads());
    pool_.Run(tasks, [&](int task, int /*thread*/) {
      const Range share = Share(windows.channels, tasks, task);
      for (std::int64_t column = 0; column < windows.filters; column += products_.panel_columns) {
        const std::int64_t stride = RoundUp(PanelColumns(column), products_.lanes);
        float* panel = reinterpret_cast<float*>(packed) + column * windows.channels;
        for (std::int64_t channel = share.begin; channel < share.end; ++channel) {
          const auto taps = tiles_.Taps(reinterpret_cast<const float*>(filters) +
                                        channel * windows.filters + column);
          tiles_.routines().filter(
              {taps.data(), panel + channel * stride, matrix_size_, PanelColumns(column)});
        }
      }
    });
  }

  void Enter(const internal::Memory& memory, const Block& block, Range tiles) const {
    tiles_.TransformInput(operands_.input.In<float>(memory), tiles,
                          block.inputs + (tiles.begin - block.tiles.begin) * inputs_.tile_stride);
  }

  void Multiply(const internal::Memory& memory, const Block& block, std::int64_t point) const {
    const std::int64_t depth = tiles_.windows().channels;
    std::array<const std::byte*, kMostRows> rows;
    for (std::int64_t i = 0; i < block.tiles.size(); ++i) {
      rows[i] = reinterpret_cast<const std::byte*>(block.inputs + i * inputs_.tile_stride +
                                                   point * inputs_.point_stride);
    }
    const Segment segment = {0, depth};
    Strip strip{.rows = std::span(rows).first(block.tiles.size()),
                .segments = {&segment, 1},
                .depth = depth,
                .input_step = 1,
                .output_stride = outputs_.tile_stride};
    const std::byte* panel =
        (packed_ ? packed_.get() : memory.scratch) + point * matrix_size_ * kFloatBytes;
    for (std::int64_t column = 0; column < tiles_.windows().filters; column += strip.columns) {
      strip.columns = PanelColumns(column);
      strip.panel_stride = RoundUp(strip.columns, products_.lanes);
      strip.panel = panel;
      panel += depth * strip.panel_stride * kFloatBytes;
      strip.upcoming = {panel, panel - strip.panel};
      strip.is_first = is_shared_ && column == 0;
      strip.output =
          reinterpret_cast<std::byte*>(block.outputs + point * outputs_.point_stride + column);
      products_.multiply(strip);
    }
  }

  void Leave(const internal::Memory& memory, const Block& block, Range tiles, int thread) const {
    tiles_.TransformOutput(block.outputs + (tiles.begin - block.tiles.begin) * outputs_.tile_stride,
                           tiles, operands_.output.In<float>(memory),
                           operands_.FinishAt(memory, 0, 0),
                           reinterpret_cast<float*>(memory.scratch + SpareAt(thread)));
  }

  WinogradTiles tiles_;
  Operands operands_;
  ThreadPool& pool_;
  ProductRoutines products_;
  WinogradTiles::Layout inputs_, outputs_;
  std::int64_t matrix_size_;
  bool is_shared_;
  std::int64_t blocks_, block_tiles_, block_bytes_;
  std::int64_t filter_bytes_ = 0;
  std::shared_ptr<const std::byte> packed_;
};

// Each task sums, at each point, the products of the input and the gradient over its share of the
// tiles. The sums are then added up and transformed back.
class WinogradFilterGradient final : public internal::Kernel {
 public:
  WinogradFilterGradient(const Windows& windows, std::int64_t side, const Operands& operands,
                         ThreadPool& pool)
      : tiles_(windows, side),
        operands_(operands),
        pool_(pool),
        products_(VectorProductRoutines()),
        inputs_(tiles_.LayoutFor(windows.channels)),
        slopes_(tiles_.LayoutFor(windows.filters)),
        tasks_(
            static_cast<int>(std::min<std::int64_t>(CeilDiv(tiles_.count(), 16), pool.threads()))),
        depth_(std::min(CeilDiv(tiles_.count(), tasks_), windows.channels <= 64 ? 32L : 64L)),
        task_size_((depth_ * inputs_.tile_stride) +
                   ((depth_ + windows.channels) * slopes_.tile_stride)) {}

  // For each task: its sums, with a row for each channel, and a block's inputs and gradients.
  std::size_t scratch_bytes() const override { return tasks_ * task_size_ * kFloatBytes; }

  void Run(const internal::Memory& memory) const override {
    auto* const scratch = reinterpret_cast<float*>(memory.scratch);
    pool_.Run(tasks_, [&](int task, int /*thread*/) {
      Accumulate(memory, Share(tiles_.count(), tasks_, task), scratch + task * task_size_);
    });
    const Windows& windows = tiles_.windows();
    pool_.Run(tasks_, [&](int task, int /*thread*/) {
      const Range share = Share(windows.channels, tasks_, task);
      for (std::int64_t channel = share.begin; channel < share.end; ++channel) {
        const auto taps =
            tiles_.Taps(operands_.output.In<float>(memory) + channel * windows.filters);
        for (int part = 0; part < tasks_; ++part) {
          tiles_.routines().filter_gradient(
              {.pixels = taps.data(),
               .points = scratch + part * task_size_ + channel * slopes_.tile_stride,
               .point_stride = slopes_.point_stride,
               .channels = windows.filters,
               .residuals = part > 0 ? taps.data() : nullptr});
        }
      }
    });
  }

 private:
  void Accumulate(const internal::Memory& memory, Range share, float* sums) const {
    float* const inputs = sums + tiles_.windows().channels * slopes_.tile_stride;
    float* const slopes = inputs + depth_ * inputs_.tile_stride;
    for (std::int64_t first = share.begin; first < share.end; first += depth_) {
      const Range tiles = {first, std::min(first + depth_, share.end)};
      tiles_.TransformInput(operands_.input.In<float>(memory), tiles, inputs);
      tiles_.TransformGradient(operands_.weights.In<float>(memory), tiles, slopes);
      for (std::int64_t point = 0; point < tiles_.routines().points; ++point) {
        const std::int64_t at = point * slopes_.point_stride;
        Multiply(inputs + point * inputs_.point_stride, slopes + at, sums + at, tiles.size(),
                 first > share.begin);
      }
    }
  }

  void Multiply(const float* inputs, const float* slopes, float* sums, std::int64_t depth,
                bool resumes) const {
    const Windows& windows = tiles_.windows();
    const Segment segment = {0, depth};
    Strip strip{.segments = {&segment, 1},
                .depth = depth,
                .input_step = inputs_.tile_stride,
                .panel_stride = slopes_.tile_stride,
                .output_stride = slopes_.tile_stride,
                .resumes = resumes};
    std::array<const std::byte*, kMostRows> rows;
    for (std::int64_t row = 0; row < windows.channels; row += kMostRows) {
      strip.rows = std::span(rows).first(std::min(kMostRows, windows.channels - row));
      for (std::int64_t i = 0; i < std::ssize(strip.rows); ++i) {
        rows[i] = reinterpret_cast<const std::byte*>(inputs + row + i);
      }
      for (std::int64_t column = 0; column < windows.filters; column += strip.columns) {
        strip.columns = std::min(products_.panel_columns, windows.filters - column);
        strip.panel = reinterpret_cast<const std::byte*>(slopes + column);
        strip.output = reinterpret_cast<std::byte*>(sums + row * slopes_.tile_stride + column);
        products_.multiply(strip);
      }
    }
  }

  WinogradTiles tiles_;
  Operands operands_;
  ThreadPool& pool_;
  ProductRoutines products_;
  WinogradTiles::Layout inputs_, slopes_;
  int tasks_;
  // The tiles in a block.
  std::int64_t depth_;
  std::int64_t task_size_;
};

}  // namespace

std::unique_ptr<internal::Kernel> MakeWinogradConvolution(const Windows& windows, std::int64_t side,
                                                          const Operands& operands,
                                                          ThreadPool& pool, WeightCache& cache) {
  return std::make_unique<WinogradConvolution>(windows, side, operands, pool, cache);
}

std::unique_ptr<internal::Kernel> MakeWinogradFilterGradient(const Windows& windows,
                                                             std::int64_t side,
                                                             const Operands& operands,
                                                             ThreadPool& pool) {
  return std::make_unique<WinogradFilterGradient>(windows, side, operands, pool);
}

}  // namespace sluice::cpu::dense
