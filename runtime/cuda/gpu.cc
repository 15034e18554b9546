#include "sluice/runtime/cuda/gpu.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "sluice/graph/message.h"

namespace sluice::cuda {
namespace {

using internal::Message;

constexpr int kOldestDriver = 13000;
constexpr std::size_t kGranule = 256;
constexpr std::size_t kMostSpareBytes = std::size_t{256} << 20U;

std::string CompilerProblem(int architecture) {
  const Nvrtc& nvrtc = TheNvrtc();
  if (!nvrtc.problem.empty()) return "it needs NVRTC from CUDA 13, but " + nvrtc.problem;
  int count = 0;
  Check(nvrtc.nvrtcGetNumSupportedArchs(&count), "list NVRTC's architectures");
  std::vector<int> known(count);
  Check(nvrtc.nvrtcGetSupportedArchs(known.data()), "list NVRTC's architectures");
  if (std::ranges::count(known, architecture) > 0) return "";
  return Message("NVRTC cannot compile for sm_", architecture);
}

Gpu::Properties Inspect(int ordinal, CUdevice& device) try {
  const Driver& driver = TheDriver();
  Check(driver.cuDeviceGet(&device, ordinal), "open it");
  const auto attribute = [&](CUdevice_attribute which) {
    int value = 0;
    Check(driver.cuDeviceGetAttribute(&value, which, device), "read its attributes");
    return value;
  };
  std::array<char, 256> model{};
  Check(driver.cuDeviceGetName(model.data(), model.size() - 1, device), "read its name");
  Gpu::Properties properties{
      .model = model.data(),
      .architecture = 10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                      attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)};
  Check(driver.cuDeviceTotalMem(&properties.bytes, device), "read its size");
  properties.problem = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_MODE) == CU_COMPUTEMODE_PROHIBITED
                           ? "its compute mode is 'prohibited'"
                           : CompilerProblem(properties.architecture);
  return properties;
} catch (const Error& error) {
  return {.problem = error.what()};
}

Machine Discover() try {
  const Driver& driver = TheDriver();
  if (!driver.problem.empty()) return {.problem = "there is no NVIDIA driver: " + driver.problem};
  Check(driver.cuInit(0), "start the NVIDIA driver");
  int version = 0;
  Check(driver.cuDriverGetVersion(&version), "read the NVIDIA driver's version");
  if (version < kOldestDriver) {
    return {.problem = Message("the NVIDIA driver is for CUDA ", version / 1000, '.',
                               version % 1000 / 10, ", and Sluice needs 13.0 or later")};
  }
  int count = 0;
  Check(driver.cuDeviceGetCount(&count), "count the GPUs");
  Machine machine{.problem = count == 0 ? "the NVIDIA driver found no GPU" : ""};
  for (int ordinal = 0; ordinal < count; ++ordinal) machine.gpus.push_back(new Gpu(ordinal));
  return machine;
} catch (const Error& error) {
  return {.problem = error.what()};
}

// The plain copies may return before the data has arrived, and our streams do not wait for theirs.
void Finish(CUresult queued) {
  Check(queued, "copy a tensor");
  Check(TheDriver().cuStreamSynchronize(CU_STREAM_PER_THREAD), "copy a tensor");
}

}  // namespace

const Machine& ThisMachine() {
  static const auto* const machine = new Machine(Discover());
  return *machine;
}

Gpu::Current::Current(Gpu& gpu) {
  {
    const std::scoped_lock lock(gpu.context_mutex_);
    if (gpu.context_ == nullptr) {
      CUcontext context = nullptr;
      Check(TheDriver().cuDevicePrimaryCtxRetain(&context, gpu.device_), "start using the GPU");
      gpu.context_ = context;
    }
  }
  Check(TheDriver().cuCtxPushCurrent(gpu.context_), "use the GPU");
}

Gpu::Current::~Current() {
  CUcontext popped = nullptr;
  TheDriver().cuCtxPopCurrent(&popped);
}

Gpu::Gpu(int ordinal)
    : ordinal_(ordinal),
      properties_(Inspect(ordinal, device_)),
      kernels_(properties_.architecture) {}

std::shared_ptr<void> Gpu::Allocate(std::size_t bytes) {
  bytes = std::max((bytes + kGranule - 1) / kGranule * kGranule, kGranule);
  CUdeviceptr block = 0;
  {
    const std::scoped_lock lock(mutex_);
    // The last one freed, so that a repeated run sees the same addresses.
    auto [first, end] = spare_.equal_range(bytes);
    if (first != end) {
      block = spare_.extract(--end).mapped();
      spare_bytes_ -= bytes;
    }
  }
  if (block == 0) {
    const Current current(*this);
    CUresult status = TheDriver().cuMemAlloc(&block, bytes);
    if (status == CUDA_ERROR_OUT_OF_MEMORY) {
      Trim();
      status = TheDriver().cuMemAlloc(&block, bytes);
    }
    if (status == CUDA_ERROR_OUT_OF_MEMORY) {
      std::size_t available = 0;
      std::size_t total = 0;
      Check(TheDriver().cuMemGetInfo(&available, &total), "measure the GPU's memory");
      throw internal::Failure(ErrorCode::kResourceExhausted, "out of memory on ", name(), ": ",
                              bytes, " bytes are needed, and ", available, " of ", total,
                              " are free");
    }
    Check(status, "allocate memory on the GPU");
  }
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the driver gives addresses as integers.
  return {reinterpret_cast<void*>(block), [this, block, bytes](void*) { Recycle(block, bytes); }};
}

std::shared_ptr<void> Gpu::AllocatePinned(std::size_t bytes) {
  const Current current(*this);
  void* block = nullptr;
  const CUresult status = TheDriver().cuMemHostAlloc(&block, bytes, 0);
  if (status == CUDA_ERROR_OUT_OF_MEMORY) {
    throw internal::Failure(ErrorCode::kResourceExhausted, "out of memory: copies to and from ",
                            name(), " need ", bytes, " bytes of pinned host memory");
  }
  Check(status, "pin host memory");
  return {block, [this](void* pinned) {
            ++generation_;
            Quietly([&] { TheDriver().cuMemFreeHost(pinned); });
          }};
}

void Gpu::Free(CUdeviceptr block) noexcept {
  ++generation_;
  Quietly([&] { TheDriver().cuMemFree(block); });
}

void Gpu::Recycle(CUdeviceptr block, std::size_t bytes) noexcept {
  if (bytes > kMostSpareBytes) {
    Free(block);
    return;
  }
  std::unique_lock lock(mutex_);
  if (spare_bytes_ + bytes > kMostSpareBytes) {
    lock.unlock();
    Trim();
    lock.lock();
  }
  spare_.emplace(bytes, block);
  spare_bytes_ += bytes;
}

void Gpu::Trim() {
  std::unique_lock lock(mutex_);
  const auto blocks = std::exchange(spare_, {});
  spare_bytes_ = 0;
  lock.unlock();
  for (const auto& entry : blocks) Free(entry.second);
}

void Gpu::CopyIn(void* to, const void* from, std::size_t bytes) {
  if (bytes == 0) return;
  const Current current(*this);
  Finish(TheDriver().cuMemcpyHtoDAsync(DevicePointer(to), from, bytes, CU_STREAM_PER_THREAD));
}

void Gpu::CopyOut(void* to, const void* from, std::size_t bytes) {
  if (bytes == 0) return;
  const Current current(*this);
  Finish(TheDriver().cuMemcpyDtoHAsync(to, DevicePointer(from), bytes, CU_STREAM_PER_THREAD));
}

void Gpu::CopyWithin(void* to, const void* from, std::size_t bytes) {
  if (bytes == 0) return;
  const Current current(*this);
  Finish(TheDriver().cuMemcpyDtoDAsync(DevicePointer(to), DevicePointer(from), bytes,
                                       CU_STREAM_PER_THREAD));
}

std::shared_ptr<Queue> Gpu::LeaseQueue() {
  auto queue = std::make_unique<Queue>();
  {
    const std::scoped_lock lock(mutex_);
    if (!idle_queues_.empty()) {
      *queue = idle_queues_.back();
      idle_queues_.pop_back();
    }
  }
  if (queue->stream == nullptr) {
    const Current current(*this);
    Check(TheDriver().cuStreamCreate(&queue->stream, CU_STREAM_NON_BLOCKING), "create a stream");
  }
  return {queue.release(), [this](Queue* leased) {
            const std::unique_ptr<Queue> owned(leased);
            const std::scoped_lock lock(mutex_);
            idle_queues_.push_back(*owned);
          }};
}

cublasLtHandle_t Gpu::cublas() {
  if (!TheCublasLt().problem.empty()) return nullptr;
  const std::scoped_lock lock(context_mutex_);
  if (cublas_ == nullptr) {
    cublasLtHandle_t handle = nullptr;
    Check(TheCublasLt().cublasLtCreate(&handle), "start cuBLASLt");
    cublas_ = handle;
  }
  return cublas_;
}

}  // namespace sluice::cuda
