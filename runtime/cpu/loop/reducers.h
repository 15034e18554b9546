// Reductions of every dtype, as plain loops.
#ifndef SLUICE_RUNTIME_CPU_LOOP_REDUCERS_H_
#define SLUICE_RUNTIME_CPU_LOOP_REDUCERS_H_

#include <cstdint>

#include "sluice/graph/dtype.h"
#include "sluice/ops/primitives/scalar_op.h"
#include "sluice/runtime/cpu/loop/step.h"

namespace sluice::cpu {

// Steps that combine a tile, their argument, into adjacent results.
struct Folds {
  StepFunction each_line = nullptr;
  StepFunction each_lane = nullptr;
};

// A row that spans several tiles is folded tile by tile into a total. The total of an inexact sum
// has a wider type, so its error does not grow with the number of tiles.
struct Reducer {
  Folds folds;
  std::int64_t total_size;
  LineFunction clear;   // Sets totals to the identity.
  LineFunction add;     // Combines totals with the results of a fold.
  LineFunction join;    // Combines totals with other totals.
  LineFunction finish;  // Gives the values of totals.
};

// Throws if `op` cannot reduce `dtype`.
Reducer FindReducer(ir::ScalarOp op, DType dtype);

}  // namespace sluice::cpu

#endif  // SLUICE_RUNTIME_CPU_LOOP_REDUCERS_H_
