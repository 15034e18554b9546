#ifndef SLUICE_RUNTIME_CPU_SCATTER_H_
#define SLUICE_RUNTIME_CPU_SCATTER_H_

#include <memory>

#include "sluice/runtime/cpu/thread_pool.h"
#include "sluice/runtime/device.h"

namespace sluice::cpu {

std::unique_ptr<internal::Kernel> BindScatter(const ir::prim::Scatter& scatter,
                                              const internal::BoundInstruction& instruction,
                                              ThreadPool& pool);

}  // namespace sluice::cpu

#endif  // SLUICE_RUNTIME_CPU_SCATTER_H_
