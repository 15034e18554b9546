// The inner loops, which alone depend on the dtype and the instruction set. Offsets and strides are
// in elements.
#ifndef SLUICE_RUNTIME_CPU_DENSE_ROUTINES_H_
#define SLUICE_RUNTIME_CPU_DENSE_ROUTINES_H_

#include <cstddef>
#include <cstdint>
#include <span>

#include "sluice/graph/dtype.h"
#include "sluice/runtime/cpu/dense/operands.h"

namespace sluice::cpu::dense {

// A stretch of a product's depth, along which the input has one stride.
struct Segment {
  std::int64_t offset;
  std::int64_t length;
};

// Stretches of memory that are `stride` bytes apart.
struct Pieces {
  const std::byte* first = nullptr;
  std::int64_t bytes = 0;
  std::int64_t count = 1;
  std::int64_t stride = 0;
};

// Some rows of a product times one panel: a few columns of the weights, over part of the depth.
struct Strip {
  // The start of each row of the input.
  std::span<const std::byte* const> rows;
  std::span<const Segment> segments;
  // The length of the segments together.
  std::int64_t depth;
  std::int64_t input_step;

  // One row for each step of each segment. Rows are dense, and readable up to a multiple of
  // ProductRoutines::lanes.
  const std::byte* panel;
  std::int64_t panel_stride;
  std::int64_t columns;

  std::byte* output;
  std::int64_t output_stride;
  // Whether the output holds the sum over an earlier part of the depth.
  bool resumes;
  Finish finish;

  // The next strip's weights, if they are worth fetching into the cache meanwhile.
  Pieces upcoming;
  // Whether this is the first strip to read its input, so that each tile should fetch the next
  // one's.
  bool is_first = false;
};

// A matrix of weights, to be copied to a panel. Its rows or its columns are dense.
struct PanelSource {
  const std::byte* first;
  std::int64_t depth, depth_stride;
  std::int64_t columns, column_stride;
};

// Writes dense rows, filled with zeros to a multiple of the lanes.
using PackRoutine = void (*)(const PanelSource& source, std::byte* panel);

using MultiplyRoutine = void (*)(const Strip& strip);

struct ProductRoutines {
  // How many rows are multiplied at a time.
  static constexpr int kTileRows = 6;

  std::int64_t lanes;
  // The most columns in a panel: a multiple of `lanes`.
  std::int64_t panel_columns;
  PackRoutine pack;
  MultiplyRoutine multiply;
  // Adds to a row of sums, and finishes it.
  void (*add)(std::byte* sums, const std::byte* more, std::int64_t count, const Finish& finish);
};

// How a window's values are combined, each channel apart from the others.
enum class Fold : std::uint8_t { kMax, kMean, kWeightedSum };

// One position within a window.
struct Tap {
  std::int64_t input;
  std::int64_t weights;
};

// Consecutive windows that have the same taps on the input.
struct Sweep {
  std::span<const Tap> taps;
  std::int64_t windows;
  std::int64_t channels;
  const std::byte* input;
  // From one window to the next.
  std::int64_t input_step;
  const std::byte* weights;
  std::byte* output;
  Finish finish;

  // For VectorSlideRoutine: the column of the input where the first window starts, which may be
  // outside it, and the number of columns that it has.
  std::int64_t first_column;
  std::int64_t line_length;
};

using SweepRoutine = void (*)(const Sweep& sweep);

// For float32, in the widest vectors that this processor has.
ProductRoutines VectorProductRoutines();
PackRoutine VectorPackRoutine();
SweepRoutine VectorSweepRoutine(Fold fold);
// A quicker kWeightedSum, with no residual, for windows of three adjacent columns on one to three
// lines of the input. Each tap is the start of a line, and the windows may hang over its ends. Null
// if there is none for these sizes.
SweepRoutine VectorSlideRoutine(std::int64_t stride, std::int64_t channels);

// For the other numbers of at least 32 bits, in panels of 128 bytes.
MultiplyRoutine OtherMultiplyRoutine(DType dtype);

// For the other dtypes, which have no Finish and no kWeightedSum. Integer products wrap around.
ProductRoutines PlainProductRoutines(DType dtype);
SweepRoutine PlainSweepRoutine(Fold fold, DType dtype);

}  // namespace sluice::cpu::dense

#endif  // SLUICE_RUNTIME_CPU_DENSE_ROUTINES_H_
