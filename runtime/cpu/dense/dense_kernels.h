#ifndef SLUICE_RUNTIME_CPU_DENSE_DENSE_KERNELS_H_
#define SLUICE_RUNTIME_CPU_DENSE_DENSE_KERNELS_H_

#include <cstdint>
#include <memory>

#include "sluice/ops/primitives/primitives.h"
#include "sluice/runtime/cpu/dense/weight_cache.h"
#include "sluice/runtime/cpu/thread_pool.h"
#include "sluice/runtime/device.h"

namespace sluice::cpu {
namespace dense {
struct Windows;
}  // namespace dense

// Chooses and makes the CPU's kernels for matmul, convolution and pooling. It is safe to use from
// several threads, and the pool must outlive the kernels.
class DenseKernels {
 public:
  // Which code does a float32 matmul or convolution, where both can. The choices other than
  // kFastest are for testing and measuring.
  enum class Choice : std::uint8_t { kFastest, kOnednn, kHighway, kWinograd2, kWinograd4 };

  explicit DenseKernels(ThreadPool& pool, Choice choice = Choice::kFastest)
      : pool_(pool), choice_(choice) {}

  std::unique_ptr<internal::Kernel> Bind(const ir::prim::Matmul& matmul,
                                         const internal::BoundInstruction& instruction);
  std::unique_ptr<internal::Kernel> Bind(const ir::prim::Convolution& convolution,
                                         const internal::BoundInstruction& instruction);
  std::unique_ptr<internal::Kernel> Bind(const ir::prim::Pooling& pooling,
                                         const internal::BoundInstruction& instruction);
  std::unique_ptr<internal::Kernel> Bind(const ir::prim::FilterGradient& gradient,
                                         const internal::BoundInstruction& instruction);
  std::unique_ptr<internal::Kernel> Bind(const ir::prim::PoolingGradient& gradient,
                                         const internal::BoundInstruction& instruction);

 private:
  bool TriesOnednn(DType dtype, bool is_faster) const;
  // The side of Winograd's tiles, or 0 for another method.
  std::int64_t WinogradSide(const dense::Windows& windows, DType dtype,
                            bool transforms_filters) const;

  ThreadPool& pool_;
  Choice choice_;
  WeightCache weights_;
};

}  // namespace sluice::cpu

#endif  // SLUICE_RUNTIME_CPU_DENSE_DENSE_KERNELS_H_
