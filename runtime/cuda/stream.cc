#include "sluice/runtime/cuda/stream.h"

#include <cstddef>
#include <cstdlib>
#include <functional>
#include <memory>
#include <string_view>

#include "absl/cleanup/cleanup.h"
#include "sluice/graph/message.h"

namespace sluice::cuda {
namespace {

class GraphRecording final : public internal::Recording {
 public:
  GraphRecording(Gpu& gpu, CUstream stream, CUgraph graph) : gpu_(&gpu), stream_(stream) {
    Check(TheDriver().cuGraphInstantiateWithFlags(&executable_, graph, 0), "prepare a CUDA graph");
  }
  GraphRecording(const GraphRecording&) = delete;
  GraphRecording& operator=(const GraphRecording&) = delete;
  ~GraphRecording() override {
    gpu_->Quietly([&] { TheDriver().cuGraphExecDestroy(executable_); });
  }

  void Replay() override {
    Check(TheDriver().cuGraphLaunch(executable_, stream_), "launch a CUDA graph");
  }

 private:
  Gpu* gpu_;
  CUstream stream_;
  CUgraphExec executable_ = nullptr;
};

class CudaStream final : public internal::Stream {
 public:
  explicit CudaStream(Gpu& gpu) : gpu_(&gpu), queue_(gpu.LeaseQueue()) {}

  Queue& queue() const { return *queue_; }

  void Run(const std::function<void()>& queue) override {
    const Gpu::Current current(*gpu_);
    try {
      queue();
    } catch (...) {
      TheDriver().cuStreamSynchronize(queue_->stream);
      throw;
    }
    Check(TheDriver().cuStreamSynchronize(queue_->stream), "finish the work on the GPU");
  }

  void Upload(void* to, const void* from, std::size_t bytes) override {
    Check(TheDriver().cuMemcpyHtoDAsync(DevicePointer(to), from, bytes, queue_->stream),
          "copy to the GPU");
  }

  void Download(void* to, const void* from, std::size_t bytes) override {
    Check(TheDriver().cuMemcpyDtoHAsync(to, DevicePointer(from), bytes, queue_->stream),
          "copy from the GPU");
  }

  std::unique_ptr<internal::Recording> Record(const std::function<void()>& queue) override {
    const char* const setting = std::getenv("SLUICE_CUDA_GRAPHS");
    if (setting != nullptr && std::string_view(setting) == "0") {
      throw internal::Failure(ErrorCode::kFailedPrecondition, "CUDA graphs are turned off");
    }
    const Driver& driver = TheDriver();
    // In this mode, other threads may go on allocating, and waiting for their own streams.
    Check(driver.cuStreamBeginCapture(queue_->stream, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL),
          "start recording a CUDA graph");
    CUgraph graph = nullptr;
    const absl::Cleanup destroy = [&] {
      if (graph != nullptr) driver.cuGraphDestroy(graph);
    };
    try {
      queue();
    } catch (...) {
      driver.cuStreamEndCapture(queue_->stream, &graph);
      throw;
    }
    Check(driver.cuStreamEndCapture(queue_->stream, &graph), "record a CUDA graph");
    return std::make_unique<GraphRecording>(*gpu_, queue_->stream, graph);
  }

  std::shared_ptr<void> AllocateStaging(std::size_t bytes) override {
    return gpu_->AllocatePinned(bytes);
  }

 private:
  Gpu* gpu_;
  std::shared_ptr<Queue> queue_;
};

}  // namespace

std::unique_ptr<internal::Stream> MakeStream(Gpu& gpu) { return std::make_unique<CudaStream>(gpu); }

Queue& QueueOf(const internal::Memory& memory) {
  return static_cast<CudaStream*>(memory.stream)->queue();
}

}  // namespace sluice::cuda
