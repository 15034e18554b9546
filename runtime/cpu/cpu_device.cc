#include "sluice/runtime/cpu/cpu_device.h"

#include <cstdlib>
#include <memory>
#include <mutex>
#include <string>
#include <variant>

#include "absl/functional/overload.h"
#include "absl/strings/match.h"
#include "hwy/targets.h"
#include "sluice/graph/message.h"
#include "sluice/runtime/cpu/data_movement.h"
#include "sluice/runtime/cpu/dense/dense_kernels.h"
#include "sluice/runtime/cpu/dense/fourier.h"
#include "sluice/runtime/cpu/loop/loop_kernel.h"
#include "sluice/runtime/cpu/pipeline.h"
#include "sluice/runtime/cpu/random.h"
#include "sluice/runtime/cpu/row_update.h"
#include "sluice/runtime/cpu/scan.h"
#include "sluice/runtime/cpu/scatter.h"
#include "sluice/runtime/cpu/sort.h"
#include "sluice/runtime/cpu/thread_pool.h"

namespace sluice::cpu {
namespace {

namespace prim = ir::prim;

// oneDNN's setting holds all the kernels to AVX2.
void LimitInstructionSet() {
  const char* limit = std::getenv("ONEDNN_MAX_CPU_ISA");
  // Better targets have lower bits.
  if (limit != nullptr && absl::EqualsIgnoreCase(limit, "AVX2")) hwy::DisableTargets(HWY_AVX2 - 1);
}

class CpuDevice final : public internal::Device {
 public:
  explicit CpuDevice(int threads) : pool_(threads), dense_(pool_) {}

  std::string name() const override { return "CPU:0"; }

  std::unique_ptr<internal::Kernel> Bind(const internal::BoundInstruction& instruction) override {
    return std::visit(
        absl::Overload{
            [&](const prim::Loop& loop) { return BindLoop(loop, instruction, pool_); },
            [&](const prim::Assemble&) { return BindAssemble(instruction, pool_); },
            [&](const prim::Gather&) { return BindGather(instruction, pool_); },
            [&](const prim::Iota&) { return BindIota(instruction, pool_); },
            [&](const prim::Scatter& scatter) { return BindScatter(scatter, instruction, pool_); },
            [&](const prim::Scan& scan) { return BindScan(scan, instruction, pool_); },
            [&](const prim::Sort& sort) { return BindSort(sort, instruction, pool_); },
            [&](const prim::Random&) { return BindRandom(instruction, pool_); },
            [&](const prim::Fourier& fourier) {
              return dense::BindFourier(fourier, instruction, pool_);
            },
            [&](const prim::Matmul& matmul) { return dense_.Bind(matmul, instruction); },
            [&](const prim::Convolution& convolution) {
              return dense_.Bind(convolution, instruction);
            },
            [&](const prim::Pooling& pooling) { return dense_.Bind(pooling, instruction); },
            [&](const prim::FilterGradient& slopes) { return dense_.Bind(slopes, instruction); },
            [&](const prim::PoolingGradient& slopes) { return dense_.Bind(slopes, instruction); },
            [&](const prim::Pipeline& pipeline) {
              return BindPipeline(pipeline, instruction, pool_, serial_);
            },
            [&](const prim::RowUpdate& update) {
              return BindRowUpdate(update, instruction, pool_, alone_);
            },
            [](const auto&) -> std::unique_ptr<internal::Kernel> {
              throw internal::Failure(ErrorCode::kInternal, "a device does not run this primitive");
            },
        },
        instruction.primitive);
  }

 private:
  ThreadPool pool_;
  DenseKernels dense_;
  // For kernels that run within a task of another.
  ThreadPool alone_{1};
  DenseKernels serial_{alone_};
};

}  // namespace

std::unique_ptr<internal::Device> MakeDevice(int threads) {
  static std::once_flag once;
  std::call_once(once, LimitInstructionSet);
  return std::make_unique<CpuDevice>(threads);
}

}  // namespace sluice::cpu
