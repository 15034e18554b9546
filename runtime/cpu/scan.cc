#include "sluice/runtime/cpu/scan.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <numeric>

#include "sluice/graph/message.h"
#include "sluice/graph/visit_dtype.h"
#include "sluice/runtime/cpu/start.h"
#include "sluice/runtime/scalar/formulas.h"

namespace sluice::cpu {
namespace {

using internal::BoundInstruction;
using internal::Kernel;

// A column is the elements that one running result goes through.
template <typename T, const auto& kCombine>
class ScanKernel final : public Kernel {
 public:
  ScanKernel(const BoundInstruction& instruction, ThreadPool& pool)
      : pool_(&pool),
        input_(instruction.inputs[0]),
        output_(instruction.outputs[0]),
        outer_(instruction.inputs[0].shape[0]),
        length_(instruction.inputs[0].shape[1]),
        inner_(instruction.inputs[0].shape[2]) {}

  void Run(const internal::Memory& memory) const override {
    const std::int64_t grain = std::max(kElementsPerTask / length_ + 1, std::min(inner_, kWidth));
    pool_->RunRanges(
        outer_ * inner_, grain, [&](std::int64_t begin, std::int64_t end, int /*thread*/) {
          while (begin < end) {
            const std::int64_t start = begin / inner_ * length_ * inner_ + begin % inner_;
            const std::int64_t columns = std::min(end - begin, inner_ - begin % inner_);
            ScanColumns(input_.In<T>(memory) + start, output_.In<T>(memory) + start, columns);
            begin += columns;
          }
        });
  }

 private:
  static constexpr std::int64_t kElementsPerTask = 32 << 10;
  // Fewer neighbouring columns than this would use memory badly.
  static constexpr std::int64_t kWidth = 256;

  void ScanColumns(const T* x, T* y, std::int64_t columns) const {
    if (inner_ == 1) {
      std::partial_sum(x, x + length_, y, kCombine);
      return;
    }
    std::copy_n(x, columns, y);
    for (std::int64_t i = 1; i < length_; ++i) {
      const T* const before = y;
      x += inner_;
      y += inner_;
#pragma omp simd
      for (std::int64_t j = 0; j < columns; ++j) y[j] = kCombine(before[j], x[j]);
    }
  }

  ThreadPool* pool_;
  Start input_;
  Start output_;
  std::int64_t outer_;
  std::int64_t length_;
  std::int64_t inner_;
};

}  // namespace

std::unique_ptr<Kernel> BindScan(const ir::prim::Scan& scan, const BoundInstruction& instruction,
                                 ThreadPool& pool) {
  const DType dtype = instruction.outputs[0].dtype;
  return internal::VisitDType(dtype, [&]<typename T>() -> std::unique_ptr<Kernel> {
    if constexpr (sizeof(T) >= 4 && internal::Is<T>(kNumbers)) {
      if (scan.op == ir::ScalarOp::kAdd) {
        return std::make_unique<ScanKernel<T, formulas::kAdd>>(instruction, pool);
      }
      return std::make_unique<ScanKernel<T, formulas::kMul>>(instruction, pool);
    }
    throw internal::Failure(ErrorCode::kInternal, "cannot scan ", dtype);
  });
}

}  // namespace sluice::cpu
