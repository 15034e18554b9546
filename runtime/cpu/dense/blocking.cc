#include "sluice/runtime/cpu/dense/blocking.h"

#include <algorithm>
#include <span>

namespace sluice::cpu::dense {
namespace {

constexpr std::int64_t kTileRows = ProductRoutines::kTileRows;
// Over one pass, a block's rows, a panel and the sums stay in the second-level cache.
constexpr std::int64_t kPanelBytes = 64 << 10;
// Of each row of the input in one pass, where the panels are packed as they are needed.
constexpr std::int64_t kFreshRowBytes = 2 << 10;
constexpr std::int64_t kMostColumns = 256;
constexpr std::int64_t kLeastStreamedDepth = 128;

std::vector<Pass> PassesOver(std::span<const Axis> axes, std::int64_t most_depth,
                             std::int64_t parts) {
  const std::int64_t depth = Count(axes);
  const std::int64_t run = axes.back().size;
  std::vector<Pass> passes(RoundUp(std::max<std::int64_t>(CeilDiv(depth, most_depth), 1), parts));
  for (std::int64_t i = 0; i < std::ssize(passes); ++i) {
    Pass& pass = passes[i];
    pass.depth = Share(depth, std::ssize(passes), i);
    for (std::int64_t k = pass.depth.begin; k < pass.depth.end; k += pass.segments.back().length) {
      pass.segments.push_back({Offset(axes, k), std::min(run - k % run, pass.depth.end - k)});
    }
  }
  return passes;
}

// How many of `sharers` could each sum over a part of the depth. Each then reads only its own part
// of both operands, but the sums must be added afterwards.
std::int64_t DepthParts(const Product& product, const ProductRoutines& routines, bool packed,
                        std::int64_t sharers) {
  const std::int64_t rows = Count(product.input_rows);
  const std::int64_t depth = Count(product.input_depth);
  const std::int64_t columns = product.weights_columns.size;
  // Whole panels may not share out evenly, and the sums of a single tile are quick to add.
  if (packed && rows <= kTileRows) {
    const bool is_uneven = RoundUp(columns, routines.panel_columns * sharers) * 8 >
                           RoundUp(columns, routines.lanes) * 9;
    return is_uneven && depth >= kLeastStreamedDepth * sharers ? sharers : 1;
  }
  // The loop that last changed these weights shared them out along the depth too.
  if (!packed && product.weights_columns.stride == 1 && rows > kTileRows && depth >= 4 * rows) {
    return depth / rows / 2;
  }
  const std::int64_t side = std::max(rows, columns);
  return depth < 3 * side ? 1 : std::max<std::int64_t>(depth / (packed ? 8 : 1) / side, 1);
}

}  // namespace

Blocking::Blocking(const Product& product, const ProductRoutines& routines,
                   std::int64_t element_bytes, bool packed, int threads)
    : rows_(Count(product.input_rows)),
      columns_(product.weights_columns.size),
      panel_columns_(routines.panel_columns),
      // Every block packs the panels that are not packed yet, so those blocks are taller.
      row_blocks_(CeilDiv(rows_, packed ? kMostRows / 3 : kMostRows)),
      column_blocks_(CeilDiv(columns_, kMostColumns)),
      by_rows_(rows_ >= columns_) {
  const std::int64_t depth = Count(product.input_depth);
  // A single tile reads each weight once, and does best to stream through whole panels.
  const bool streams = packed && rows_ <= kTileRows;
  // A transposed input may be copied too, a pass at a time.
  const std::int64_t fresh_bytes =
      kFreshRowBytes / (product.input_depth.back().stride == 1 ? 1 : 2);
  const std::int64_t pass_depth =
      (packed ? kPanelBytes / panel_columns_ : fresh_bytes) / element_bytes;

  const std::int64_t matrices = Count(product.output_batch);
  // Loading a vector of weights takes about as long as using it for two rows.
  const double cycles = static_cast<double>(matrices * CeilDiv(columns_, routines.lanes)) *
                        static_cast<double>(rows_ + 2) * static_cast<double>(depth + 4);
  const int wanted = TasksFor(cycles, threads);
  const std::int64_t sharers = std::min(wanted, threads);
  if (matrices == 1) parts_ = std::min(DepthParts(product, routines, packed, sharers), sharers);
  passes_ = PassesOver(product.input_depth, streams ? depth + 1 : pass_depth, parts_);

  // The loops before and after a product share out rows, so each core has its own in its cache. The
  // product does the same unless fetching all the weights would cost more than that saves.
  if (matrices == 1 && parts_ == 1 && rows_ >= 2 * sharers * kTileRows &&
      static_cast<double>(rows_) * static_cast<double>(2 * depth + columns_) >
          static_cast<double>(depth * columns_)) {
    row_blocks_ = RoundUp(row_blocks_, sharers);
    by_rows_ = true;
  }

  const auto count = [&] { return parts_ * matrices * row_blocks_ * column_blocks_; };
  // Cuts the longer side of the blocks until the threads can have equal shares.
  while ((count() < (packed ? wanted : sharers) && parts_ < sharers) ||
         (count() % sharers != 0 && count() < 8 * sharers)) {
    const bool can_cut_rows = row_blocks_ < CeilDiv(rows_, kTileRows);
    const bool can_cut_columns = column_blocks_ < CeilDiv(columns_, panel_columns_);
    if (!can_cut_rows && !can_cut_columns) break;
    const bool tall = rows_ / row_blocks_ > (packed ? 2 : 8) * columns_ / column_blocks_;
    ++(can_cut_rows && (tall || !can_cut_columns) ? row_blocks_ : column_blocks_);
  }
  blocks_ = count();
  tasks_ = static_cast<int>(wanted > threads ? std::min<std::int64_t>(blocks_, 32 * sharers)
                                             : std::min<std::int64_t>(blocks_, wanted));
}

Block Blocking::block(std::int64_t number) const {
  const std::int64_t per_matrix = row_blocks_ * column_blocks_;
  const std::int64_t within = number % per_matrix;
  const std::int64_t row = by_rows_ ? within / column_blocks_ : within % row_blocks_;
  const std::int64_t column = by_rows_ ? within % column_blocks_ : within / row_blocks_;
  const std::int64_t part = number / (blocks_ / parts_);
  const Range passes = Share(std::ssize(passes_), parts_, part);
  return {parts_ > 1 ? 0 : number / per_matrix, part,
          std::span(passes_).subspan(passes.begin, passes.size()),
          ShareInUnits(rows_, kTileRows, row_blocks_, row),
          ShareInUnits(columns_, panel_columns_, column_blocks_, column)};
}

}  // namespace sluice::cpu::dense
