// How a Product is cut into pieces that fit the caches and keep the threads busy.
#ifndef SLUICE_RUNTIME_CPU_DENSE_BLOCKING_H_
#define SLUICE_RUNTIME_CPU_DENSE_BLOCKING_H_

#include <cstdint>
#include <span>
#include <vector>

#include "sluice/runtime/cpu/dense/product.h"
#include "sluice/runtime/cpu/dense/routines.h"
#include "sluice/runtime/cpu/dense/shares.h"

namespace sluice::cpu::dense {

// A part of the depth. All of a block's sums advance over it before the next part starts.
struct Pass {
  Range depth;
  std::vector<Segment> segments;
};

// Part of one output matrix.
struct Block {
  std::int64_t matrix;
  // Which part of the depth it sums over, and that part's passes.
  std::int64_t part;
  std::span<const Pass> passes;
  Range rows;
  // They start at the edge of a panel.
  Range columns;
};

class Blocking {
 public:
  static constexpr std::int64_t kMostRows = std::int64_t{48} * ProductRoutines::kTileRows;

  // `packed` tells whether the weights are already in panels.
  Blocking(const Product& product, const ProductRoutines& routines, std::int64_t element_bytes,
           bool packed, int threads);

  // There is at least one, and none is deeper than the last.
  const std::vector<Pass>& passes() const { return passes_; }

  // If there are several parts, there is only one matrix, and their sums must be added afterwards.
  std::int64_t parts() const { return parts_; }

  int tasks() const { return tasks_; }
  // The numbers of a task's blocks. Those of neighbouring tasks share the larger operand.
  Range BlocksOf(int task) const { return Share(blocks_, tasks_, task); }
  Block block(std::int64_t number) const;

 private:
  std::vector<Pass> passes_;
  std::int64_t rows_, columns_, panel_columns_;
  std::int64_t row_blocks_, column_blocks_, blocks_;
  // Whether consecutive blocks have the same rows, or else the same columns.
  bool by_rows_;
  std::int64_t parts_ = 1;
  int tasks_;
};

}  // namespace sluice::cpu::dense

#endif  // SLUICE_RUNTIME_CPU_DENSE_BLOCKING_H_
