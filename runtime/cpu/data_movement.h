// The kernels of the primitives that place elements without computing on them.
#ifndef SLUICE_RUNTIME_CPU_DATA_MOVEMENT_H_
#define SLUICE_RUNTIME_CPU_DATA_MOVEMENT_H_

#include <cstddef>
#include <cstdint>
#include <memory>

#include "sluice/runtime/cpu/thread_pool.h"
#include "sluice/runtime/device.h"

namespace sluice::cpu {

// Does nothing if the two are the same place. Otherwise they must not overlap.
void CopyBytes(std::byte* to, const std::byte* from, std::int64_t bytes, ThreadPool& pool);

std::unique_ptr<internal::Kernel> BindAssemble(const internal::BoundInstruction& instruction,
                                               ThreadPool& pool);
std::unique_ptr<internal::Kernel> BindGather(const internal::BoundInstruction& instruction,
                                             ThreadPool& pool);
std::unique_ptr<internal::Kernel> BindIota(const internal::BoundInstruction& instruction,
                                           ThreadPool& pool);

}  // namespace sluice::cpu

#endif  // SLUICE_RUNTIME_CPU_DATA_MOVEMENT_H_
