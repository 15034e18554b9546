#ifndef SLUICE_RUNTIME_CPU_ROW_UPDATE_H_
#define SLUICE_RUNTIME_CPU_ROW_UPDATE_H_

#include <memory>

#include "sluice/runtime/cpu/thread_pool.h"
#include "sluice/runtime/device.h"

namespace sluice::cpu {

// Takes a few rows at a time out of the tables, through the loop and back, while they are in the
// first-level cache. `alone` is a pool of one thread.
std::unique_ptr<internal::Kernel> BindRowUpdate(const ir::prim::RowUpdate& update,
                                                const internal::BoundInstruction& instruction,
                                                ThreadPool& pool, ThreadPool& alone);

}  // namespace sluice::cpu

#endif  // SLUICE_RUNTIME_CPU_ROW_UPDATE_H_
