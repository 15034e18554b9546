#ifndef SLUICE_RUNTIME_CPU_DENSE_DENSE_KERNELS_H_
#define SLUICE_RUNTIME_CPU_DENSE_DENSE_KERNELS_H_

#include <memory>

#include "sluice/ops/primitives/primitives.h"
#include "sluice/runtime/cpu/dense/weight_cache.h"
#include "sluice/runtime/cpu/thread_pool.h"
#include "sluice/runtime/device.h"

namespace sluice::cpu {

// Chooses and makes the CPU's kernels for matmul, convolution and pooling. It is safe to use from
// several threads, and the pool must outlive the kernels.
class DenseKernels {
 public:
  explicit DenseKernels(ThreadPool& pool) : pool_(pool) {}

  std::unique_ptr<internal::Kernel> Bind(const ir::prim::Matmul& matmul,
                                         const internal::BoundInstruction& instruction);
  std::unique_ptr<internal::Kernel> Bind(const ir::prim::Convolution& convolution,
                                         const internal::BoundInstruction& instruction);
  std::unique_ptr<internal::Kernel> Bind(const ir::prim::Pooling& pooling,
                                         const internal::BoundInstruction& instruction);

 private:
  ThreadPool& pool_;
  WeightCache weights_;
};

}  // namespace sluice::cpu

#endif  // SLUICE_RUNTIME_CPU_DENSE_DENSE_KERNELS_H_
