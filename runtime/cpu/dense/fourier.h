#ifndef SLUICE_RUNTIME_CPU_DENSE_FOURIER_H_
#define SLUICE_RUNTIME_CPU_DENSE_FOURIER_H_

#include <memory>

#include "sluice/runtime/cpu/thread_pool.h"
#include "sluice/runtime/device.h"

namespace sluice::cpu::dense {

std::unique_ptr<internal::Kernel> BindFourier(const ir::prim::Fourier& fourier,
                                              const internal::BoundInstruction& instruction,
                                              ThreadPool& pool);

}  // namespace sluice::cpu::dense

#endif  // SLUICE_RUNTIME_CPU_DENSE_FOURIER_H_
