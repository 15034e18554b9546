#ifndef SLUICE_RUNTIME_CPU_SCAN_H_
#define SLUICE_RUNTIME_CPU_SCAN_H_

#include <memory>

#include "sluice/runtime/cpu/thread_pool.h"
#include "sluice/runtime/device.h"

namespace sluice::cpu {

std::unique_ptr<internal::Kernel> BindScan(const ir::prim::Scan& scan,
                                           const internal::BoundInstruction& instruction,
                                           ThreadPool& pool);

}  // namespace sluice::cpu

#endif  // SLUICE_RUNTIME_CPU_SCAN_H_
