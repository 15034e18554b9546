#include "sluice/runtime/cpu/dense/tiled_product.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <span>
#include <vector>

#include "sluice/runtime/cpu/dense/blocking.h"
#include "sluice/runtime/cpu/dense/padding.h"
#include "sluice/runtime/cpu/dense/routines.h"
#include "sluice/runtime/cpu/dense/shares.h"

namespace sluice::cpu::dense {
namespace {

class TiledProduct final : public internal::Kernel {
 public:
  TiledProduct(const Product& product, const Operands& operands, ThreadPool& pool,
               WeightCache& cache)
      : product_(product),
        operands_(operands),
        pool_(pool),
        routines_(operands.dtype == DType::kFloat32 ? VectorProductRoutines()
                                                    : PlainProductRoutines(operands.dtype)),
        blocking_(product, routines_, operands.element_bytes, operands.constant_weights != nullptr,
                  pool.threads()),
        depth_(Count(product.input_depth)) {
    if (product.padding) {
      padded_bytes_ = RoundUp(Bytes(PaddedElements(*product.padding)), kCacheLine);
    }
    if (operands.constant_weights && depth_ > 0) {
      PackConstantWeights(cache);
    } else {
      const std::int64_t pass_depth = blocking_.passes().back().depth.size();
      panel_bytes_ = RoundUp(Bytes(pass_depth * routines_.panel_columns), kCacheLine);
      // Each step along a transposed input would be in another page, and in the same set of the
      // cache.
      const Axis rows = product.input_rows[0];
      if (operands.dtype == DType::kFloat32 && product.input_rows.size() == 1 && rows.stride == 1 &&
          product.input_depth.size() == 1 && Bytes(product.input_depth[0].stride) >= 1024 &&
          product.weights_columns.size > routines_.panel_columns) {
        const std::int64_t width =
            RoundUp(std::min(rows.size, Blocking::kMostRows), routines_.lanes);
        copy_at_ = panel_bytes_;
        panel_bytes_ += RoundUp(Bytes(pass_depth * width), kCacheLine);
      }
    }
  }

  // The padded input, a panel for each thread, and the sums of each part of the depth but the
  // first.
  std::size_t scratch_bytes() const override { return SumsAt(blocking_.parts()); }

  void Run(const internal::Memory& memory) const override {
    const std::byte* input = operands_.input.In(memory, Bytes(product_.input_offset));
    if (product_.padding) {
      Pad(*product_.padding, operands_.element_bytes, input, memory.scratch, pool_);
      input = memory.scratch;
    }
    pool_.Run(blocking_.tasks(), [&](int task, int thread) {
      std::byte* panel = memory.scratch + padded_bytes_ + thread * panel_bytes_;
      const Range blocks = blocking_.BlocksOf(task);
      for (std::int64_t i = blocks.begin; i < blocks.end; ++i) {
        RunBlock(blocking_.block(i), memory, input, panel);
      }
    });
    if (blocking_.parts() > 1) AddParts(memory);
  }

 private:
  std::int64_t Bytes(std::int64_t elements) const { return elements * operands_.element_bytes; }

  std::int64_t SumsAt(std::int64_t part) const {
    const std::int64_t sums = Bytes(Count(product_.input_rows) * product_.output_row_stride);
    return padded_bytes_ + panel_bytes_ * pool_.threads() + (part - 1) * RoundUp(sums, kCacheLine);
  }

  void AddParts(const internal::Memory& memory) const {
    const std::int64_t rows = Count(product_.input_rows);
    const std::int64_t columns = product_.output_row_stride;
    const int tasks = TasksFor(static_cast<double>(rows * columns), pool_.threads());
    pool_.Run(tasks, [&](int task, int /*thread*/) {
      const Range share = Share(rows, tasks, task);
      for (std::int64_t at = share.begin * columns; at < share.end * columns; at += columns) {
        for (std::int64_t part = 1; part < blocking_.parts(); ++part) {
          routines_.add(
              operands_.output.In(memory, Bytes(at)), memory.scratch + SumsAt(part) + Bytes(at),
              columns,
              part + 1 == blocking_.parts() ? operands_.FinishAt(memory, at, 0) : Finish{});
        }
      }
    });
  }

  // The number of columns in the panel that starts at `column`, and the stride of its packed rows.
  std::int64_t PanelColumns(std::int64_t column) const {
    return std::min(routines_.panel_columns, product_.weights_columns.size - column);
  }
  std::int64_t PanelStride(std::int64_t column) const {
    const std::int64_t columns = PanelColumns(column);
    return columns == routines_.panel_columns ? columns : RoundUp(columns, routines_.lanes);
  }

  PanelSource SourceOf(const std::byte* matrix, Range depth, std::int64_t column) const {
    const std::int64_t depth_stride = product_.weights_depth_stride;
    const std::int64_t column_stride = product_.weights_columns.stride;
    return {matrix + Bytes(depth.begin * depth_stride + column * column_stride), depth.size(),
            depth_stride, PanelColumns(column), column_stride};
  }

  const std::byte* PackedPanel(const std::byte* matrix, Range depth, std::int64_t column) const {
    return matrix + Bytes(column * depth_ + depth.begin * PanelStride(column));
  }

  // Lays each distinct matrix out as one panel after another, each over the whole depth.
  void PackConstantWeights(WeightCache& cache) {
    const Axis columns = product_.weights_columns;
    const std::int64_t matrix_size = depth_ * RoundUp(columns.size, routines_.lanes);
    WeightCache::Layout layout = {routines_.panel_columns, depth_, product_.weights_depth_stride,
                                  columns.size, columns.stride};
    std::vector<Axis> distinct;
    packed_batch_ = product_.weights_batch;
    for (Axis& axis : packed_batch_ | std::views::reverse) {
      if (axis.stride == 0 || axis.size == 1) continue;
      layout.insert(layout.end(), {axis.size, axis.stride});
      distinct.insert(distinct.begin(), axis);
      axis.stride = Count(distinct) / axis.size * matrix_size;
    }

    const std::byte* weights = operands_.weights.In(*operands_.constant_weights);
    const std::int64_t bytes = Bytes(Count(distinct) * matrix_size);
    const std::int64_t panels = CeilDiv(columns.size, routines_.panel_columns);
    const int tasks = TasksFor(static_cast<double>(bytes) / 16, pool_.threads());
    packed_ = cache.Get(*operands_.constant_weights, weights, layout, bytes, [&](std::byte* to) {
      pool_.Run(tasks, [&](int task, int /*thread*/) {
        const Range share = Share(Count(distinct) * panels, tasks, task);
        for (std::int64_t i = share.begin; i < share.end; ++i) {
          const std::int64_t matrix = i / panels;
          const std::int64_t column = i % panels * routines_.panel_columns;
          routines_.pack(SourceOf(weights + Bytes(Offset(distinct, matrix)), {0, depth_}, column),
                         to + Bytes(matrix * matrix_size + column * depth_));
        }
      });
    });
  }

  void FindRows(const std::byte* matrix, std::int64_t first,
                std::span<const std::byte*> rows) const {
    const Axis inner = product_.input_rows.back();
    for (std::int64_t i = 0; i < std::ssize(rows);) {
      const std::int64_t end =
          std::min(std::ssize(rows), i + inner.size - (first + i) % inner.size);
      std::int64_t offset = Offset(product_.input_rows, first + i);
      for (; i < end; ++i, offset += inner.stride) rows[i] = matrix + Bytes(offset);
    }
  }

  // The weights that the strip after the one at `column` will read.
  Pieces Upcoming(const Block& block, const Pass& pass, std::int64_t column,
                  const std::byte* matrix) const {
    Range depth = pass.depth;
    column += PanelColumns(column);
    if (column == block.columns.end && &pass != &block.passes.back()) {
      depth = (&pass + 1)->depth;
      column = block.columns.begin;
    } else if (column == block.columns.end) {
      // The next block most likely goes on with the next columns, or else starts again.
      depth = block.passes.front().depth;
      column %= product_.weights_columns.size;
    }
    if (packed_)
      return {PackedPanel(matrix, depth, column), Bytes(depth.size() * PanelStride(column))};
    const PanelSource source = SourceOf(matrix, depth, column);
    if (source.column_stride == 1) {
      return {source.first, Bytes(source.columns), source.depth, Bytes(source.depth_stride)};
    }
    return {source.first, Bytes(source.depth), source.columns, Bytes(source.column_stride)};
  }

  // Points the strip at weights that are not constant, which it may copy to `panel`.
  void UseFreshPanel(const PanelSource& source, std::int64_t column, std::byte* panel,
                     Strip& strip) const {
    const bool readable = source.column_stride == 1 && source.columns == PanelStride(column);
    // Rows that are a large power of two apart would evict one another.
    const std::int64_t most_tiles = Bytes(source.depth_stride) % 1024 == 0 ? 2 : 8;
    const bool is_compact = source.depth_stride == source.columns;
    if (readable &&
        (is_compact || std::ssize(strip.rows) <= most_tiles * ProductRoutines::kTileRows)) {
      strip.panel = source.first;
      strip.panel_stride = source.depth_stride;
    } else {
      routines_.pack(source, panel);
      strip.panel = panel;
      strip.panel_stride = PanelStride(column);
    }
  }

  // Copies a pass of adjacent rows to `copy`, and points the strip there.
  void CopyInput(const std::byte* first_row, const Pass& pass, std::span<const std::byte*> rows,
                 std::byte* copy, Strip& strip) const {
    const std::int64_t step = product_.input_depth[0].stride;
    routines_.pack(
        {first_row + Bytes(pass.depth.begin * step), pass.depth.size(), step, std::ssize(rows), 1},
        copy);
    strip.input_step = RoundUp(std::ssize(rows), routines_.lanes);
    for (std::int64_t i = 0; i < std::ssize(rows); ++i) rows[i] = copy + Bytes(i);
  }

  void RunBlock(const Block& block, const internal::Memory& memory, const std::byte* input,
                std::byte* panel) const {
    std::array<const std::byte*, Blocking::kMostRows> storage;
    const std::span rows(storage.data(), block.rows.size());
    FindRows(input + Bytes(Offset(product_.input_batch, block.matrix)), block.rows.begin, rows);
    const std::byte* const first_row = rows[0];
    const std::byte* weights =
        packed_ ? packed_.get() + Bytes(Offset(packed_batch_, block.matrix))
                : operands_.weights.In(memory, Bytes(Offset(product_.weights_batch, block.matrix)));
    const std::int64_t matrix = Offset(product_.output_batch, block.matrix);
    const std::int64_t first_element = matrix + block.rows.begin * product_.output_row_stride;
    // The groups of a convolution lie side by side.
    const std::int64_t first_column = matrix % product_.output_row_stride;

    Strip strip{.rows = rows,
                .input_step = product_.input_depth.back().stride,
                .output_stride = product_.output_row_stride};
    std::byte* const output =
        block.part == 0 ? operands_.output.In(memory) : memory.scratch + SumsAt(block.part);
    for (const Pass& pass : block.passes) {
      strip.segments = pass.segments;
      strip.depth = pass.depth.size();
      const Segment whole = {0, strip.depth};
      if (copy_at_ > 0) {
        CopyInput(first_row, pass, rows, panel + copy_at_, strip);
        strip.segments = {&whole, 1};
      }
      strip.resumes = &pass != block.passes.data();
      for (auto column = block.columns.begin; column < block.columns.end; column += strip.columns) {
        strip.columns = PanelColumns(column);
        strip.output = output + Bytes(first_element + column);
        if (pass.depth.end == depth_ && blocking_.parts() == 1) {
          strip.finish = operands_.FinishAt(memory, first_element + column, first_column + column);
        }
        strip.upcoming = Upcoming(block, pass, column, weights);
        strip.is_first = column == block.columns.begin && strip.depth > 0;
        if (packed_) {
          strip.panel = PackedPanel(weights, pass.depth, column);
          strip.panel_stride = PanelStride(column);
        } else {
          UseFreshPanel(SourceOf(weights, pass.depth, column), column, panel, strip);
        }
        routines_.multiply(strip);
      }
    }
  }

  Product product_;
  Operands operands_;
  ThreadPool& pool_;
  ProductRoutines routines_;
  Blocking blocking_;
  std::int64_t depth_;
  std::int64_t padded_bytes_ = 0;
  // For each thread: a panel, and from `copy_at_` on, if that is not 0, a copy of part of the
  // input.
  std::int64_t panel_bytes_ = 0;
  std::int64_t copy_at_ = 0;
  std::shared_ptr<const std::byte> packed_;
  std::vector<Axis> packed_batch_;
};

}  // namespace

std::unique_ptr<internal::Kernel> MakeTiledProduct(const Product& product, const Operands& operands,
                                                   ThreadPool& pool, WeightCache& cache) {
  return std::make_unique<TiledProduct>(product, operands, pool, cache);
}

}  // namespace sluice::cpu::dense
