// Runs a prim::Loop tile by tile.
//
// Binding cuts the Loop into tiles (tiling.h) and turns its terms into steps (schedule.h). A run
// takes each tile through the steps while its values are in the cache. Most steps are generated
// code (chain.h).
#ifndef SLUICE_RUNTIME_CPU_LOOP_LOOP_KERNEL_H_
#define SLUICE_RUNTIME_CPU_LOOP_LOOP_KERNEL_H_

#include <memory>

#include "sluice/ops/primitives/primitives.h"
#include "sluice/runtime/cpu/thread_pool.h"
#include "sluice/runtime/device.h"

namespace sluice::cpu {

// Results depend on the number of threads in `pool`, but never on their timing.
std::unique_ptr<internal::Kernel> BindLoop(const ir::prim::Loop& loop,
                                           const internal::BoundInstruction& instruction,
                                           ThreadPool& pool);

// A copy between two views of one shape and dtype.
std::unique_ptr<internal::Kernel> BindCopy(const internal::BoundView& from,
                                           const internal::BoundView& to, ThreadPool& pool);

}  // namespace sluice::cpu

#endif  // SLUICE_RUNTIME_CPU_LOOP_LOOP_KERNEL_H_
