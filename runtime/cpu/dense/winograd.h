// Float32 convolutions of 3 by 3 or 5 by 5, and their gradients for the filters, with fewer
// multiplications.
#ifndef SLUICE_RUNTIME_CPU_DENSE_WINOGRAD_H_
#define SLUICE_RUNTIME_CPU_DENSE_WINOGRAD_H_

#include <cstdint>
#include <memory>

#include "sluice/runtime/cpu/dense/operands.h"
#include "sluice/runtime/cpu/dense/weight_cache.h"
#include "sluice/runtime/cpu/dense/windows.h"
#include "sluice/runtime/cpu/thread_pool.h"

namespace sluice::cpu::dense {

// The windows and `side` must suit the method; see winograd_tiles.h.
std::unique_ptr<internal::Kernel> MakeWinogradConvolution(const Windows& windows, std::int64_t side,
                                                          const Operands& operands,
                                                          ThreadPool& pool, WeightCache& cache);
std::unique_ptr<internal::Kernel> MakeWinogradFilterGradient(const Windows& windows,
                                                             std::int64_t side,
                                                             const Operands& operands,
                                                             ThreadPool& pool);

}  // namespace sluice::cpu::dense

#endif  // SLUICE_RUNTIME_CPU_DENSE_WINOGRAD_H_
