// Turns the terms of a Loop into steps.
#ifndef SLUICE_RUNTIME_CPU_LOOP_SCHEDULE_H_
#define SLUICE_RUNTIME_CPU_LOOP_SCHEDULE_H_

#include <vector>

#include "sluice/runtime/cpu/loop/step.h"
#include "sluice/runtime/cpu/loop/storage.h"
#include "sluice/runtime/cpu/loop/tiling.h"

namespace sluice::cpu {

// One pass over the chunks of a group. Only `body` is used unless the tiling is staged.
struct Stage {
  Steps prologue;  // Computes and stores the values for each row that earlier stages allow.
  Steps clear;     // Starts kTotals.
  Steps body;      // Runs for each chunk.
  Steps join;      // Adds kSubtotals to kTotals.
  Steps finish;    // Turns kTotals into values for each row.
};

// The steps refer to memory that they reserve in `storage`.
std::vector<Stage> Schedule(const BoundLoop& loop, const Tiling& tiling, Storage& storage);

}  // namespace sluice::cpu

#endif  // SLUICE_RUNTIME_CPU_LOOP_SCHEDULE_H_
