#ifndef SLUICE_RUNTIME_CUDA_GPU_H_
#define SLUICE_RUNTIME_CUDA_GPU_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "sluice/graph/memory_space.h"
#include "sluice/runtime/cuda/kernel_library.h"
#include "sluice/runtime/cuda/libraries.h"

namespace sluice::cuda {

// A stream, with the cuDNN handle that queues on it once one is needed.
struct Queue {
  CUstream stream = nullptr;
  cudnnHandle_t cudnn = nullptr;
};

// One GPU, with what all Sessions share of it: its primary context, memory and compiled kernels.
// The context is not created until something needs it. Safe to use from several threads.
class Gpu final : public internal::MemorySpace {
 public:
  // Makes the context current on this thread while it lives, and then restores the caller's.
  class Current {
   public:
    explicit Current(Gpu& gpu);
    Current(const Current&) = delete;
    Current& operator=(const Current&) = delete;
    ~Current();
  };

  struct Properties {
    std::string model;
    std::size_t bytes = 0;
    // As in 90 for sm_90.
    int architecture = 0;
    // Why it cannot be used, or empty.
    std::string problem;
  };

  explicit Gpu(int ordinal);

  const Properties& properties() const { return properties_; }
  KernelLibrary& kernels() { return kernels_; }

  std::string name() const override { return "GPU:" + std::to_string(ordinal_); }
  std::shared_ptr<void> Allocate(std::size_t bytes) override;
  std::uint64_t generation() const override { return generation_; }
  void CopyIn(void* to, const void* from, std::size_t bytes) override;
  void CopyOut(void* to, const void* from, std::size_t bytes) override;
  void CopyWithin(void* to, const void* from, std::size_t bytes) override;

  // Host memory that the GPU can reach by itself.
  std::shared_ptr<void> AllocatePinned(std::size_t bytes);

  // Gives the blocks that are kept for reuse back to the driver.
  void Trim();

  // An idle queue, which goes back among the idle ones when the last pointer to it is gone.
  std::shared_ptr<Queue> LeaseQueue();

  // Null if the library is missing. The context must be current.
  cublasLtHandle_t cublas();

  // Runs `release` with the context current. It is for destructors, so it ignores failure, which is
  // certain once the driver has shut down at exit.
  template <typename Release>
  void Quietly(const Release& release) noexcept {
    if (TheDriver().cuCtxPushCurrent(context_) != CUDA_SUCCESS) return;
    release();
    CUcontext popped = nullptr;
    TheDriver().cuCtxPopCurrent(&popped);
  }

 private:
  void Free(CUdeviceptr block) noexcept;
  void Recycle(CUdeviceptr block, std::size_t bytes) noexcept;

  int ordinal_;
  CUdevice device_ = 0;
  Properties properties_;
  KernelLibrary kernels_;

  std::mutex context_mutex_;
  CUcontext context_ = nullptr;
  cublasLtHandle_t cublas_ = nullptr;

  std::atomic<std::uint64_t> generation_ = 0;
  std::mutex mutex_;
  // By size, freed blocks. The driver's own calls are slow, and freeing waits for the whole GPU.
  std::multimap<std::size_t, CUdeviceptr> spare_;
  std::size_t spare_bytes_ = 0;
  std::vector<Queue> idle_queues_;
};

struct Machine {
  // By the driver's numbering, those that cannot be used included. They are never destroyed.
  std::vector<Gpu*> gpus;
  // Why there are none.
  std::string problem;
};

// Starts the driver on first use.
const Machine& ThisMachine();

inline CUdeviceptr DevicePointer(const void* address) {
  return reinterpret_cast<CUdeviceptr>(address);
}

}  // namespace sluice::cuda

#endif  // SLUICE_RUNTIME_CUDA_GPU_H_
