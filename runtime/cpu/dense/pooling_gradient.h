#ifndef SLUICE_RUNTIME_CPU_DENSE_POOLING_GRADIENT_H_
#define SLUICE_RUNTIME_CPU_DENSE_POOLING_GRADIENT_H_

#include <memory>

#include "sluice/runtime/cpu/dense/operands.h"
#include "sluice/runtime/cpu/dense/windows.h"
#include "sluice/runtime/cpu/thread_pool.h"

namespace sluice::cpu::dense {

// The kernel of an ir::prim::PoolingGradient, with channels across the lanes. The operands' input
// is the gradient, and their weights are the pooled tensor.
std::unique_ptr<internal::Kernel> MakePoolingGradient(ir::prim::Pooling::Kind kind,
                                                      const Windows& windows,
                                                      const Operands& operands, ThreadPool& pool);

}  // namespace sluice::cpu::dense

#endif  // SLUICE_RUNTIME_CPU_DENSE_POOLING_GRADIENT_H_
