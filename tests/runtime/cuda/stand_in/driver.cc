// The driver's devices, contexts, memory, streams and graphs.

#include <cuda.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <map>
#include <utility>

#include "sluice/tests/runtime/cuda/stand_in/machine.h"

using stand_in::Counter;
using stand_in::CurrentDevice;
using stand_in::Require;
using stand_in::Resolve;
using stand_in::Setting;

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
struct CUgraphExec_st {
  CUgraph_st graph;
};

namespace {

// Where cuda.h adds a version to a function's name, `name` may leave it out, for the tests that
// count calls.
CUresult Call(const char* name, const std::function<void()>& body) {
  return stand_in::Serve(name, body) ? CUDA_SUCCESS : CUDA_ERROR_ILLEGAL_STATE;
}

// For what may allocate or wait, which a thread must not do while it captures.
CUresult UnsafeCall(const char* name, const std::function<void()>& body) {
  return Call(name, [&] {
    CurrentDevice();
    stand_in::RequireNoCapture();
    body();
  });
}

std::map<const char*, std::size_t>& Pinned() {
  static auto* const blocks = new std::map<const char*, std::size_t>;
  return *blocks;
}

bool IsPinned(const void* address, std::size_t bytes) {
  const auto* const start = static_cast<const char*>(address);
  auto block = Pinned().upper_bound(start);
  if (block == Pinned().begin()) return false;
  --block;
  return start + bytes <= block->first + block->second;
}

// The source or the destination of a copy.
struct End {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  End(CUdeviceptr address) : address(reinterpret_cast<void*>(address)), is_on_gpu(true) {}
  End(const void* address) : address(const_cast<void*>(address)) {}

  void* address;
  bool is_on_gpu = false;
};

CUresult Copy(const char* name, End to, End from, std::size_t bytes, CUstream stream) {
  return Call(name, [&] {
    const bool is_captured = stand_in::StreamOf(stream).capture != nullptr;
    stand_in::Queue(stream, [=, device = CurrentDevice()] {
      const auto find = [&](End end) {
        if (end.is_on_gpu) return Resolve(device, end.address, bytes);
        Require(!is_captured || IsPinned(end.address, bytes),
                "a graph copies memory that is not pinned");
        return end.address;
      };
      std::memcpy(find(to), find(from), bytes);
      if (!from.is_on_gpu) ++Counter("uploads");
      if (!to.is_on_gpu) ++Counter("downloads");
    });
  });
}

}  // namespace

CUresult cuInit(unsigned flags) {
  const char* const visible = std::getenv("CUDA_VISIBLE_DEVICES");
  if (visible != nullptr && *visible == '\0') return CUDA_ERROR_NO_DEVICE;
  return Call(__func__, [&] { Require(flags == 0, "the flags must be 0"); });
}

CUresult cuDriverGetVersion(int* version) {
  *version = static_cast<int>(Setting("DRIVER", 13000));
  return CUDA_SUCCESS;
}

CUresult cuGetErrorName(CUresult error, const char** text) {
  *text = error == CUDA_ERROR_NO_DEVICE ? "CUDA_ERROR_NO_DEVICE" : "a fault";
  return CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult /*error*/, const char** text) {
  *text = "the stand-in refuses";
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count) {
  *count = stand_in::kGpus;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  *device = ordinal;
  return ordinal >= 0 && ordinal < stand_in::kGpus ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceGetName(char* name, int length, CUdevice /*device*/) {
  std::snprintf(name, length, "Stand-in");
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  const std::map<CUdevice_attribute, std::int64_t> values = {
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device == 0 ? Setting("MAJOR", 9) : 8},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 0},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, CU_COMPUTEMODE_DEFAULT}};
  if (!values.contains(attribute)) return CUDA_ERROR_INVALID_VALUE;
  *value = static_cast<int>(values.at(attribute));
  return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(std::size_t* bytes, CUdevice /*device*/) {
  *bytes = stand_in::TotalBytes();
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  static std::array<CUctx_st, stand_in::kGpus> contexts = {{{0}, {1}}};
  return Call(__func__, [&] { *context = &contexts.at(device); });
}

CUresult cuCtxPushCurrent(CUcontext context) {
  return Call(__func__, [&] {
    Require(context != nullptr, "the context is null");
    stand_in::Contexts().push_back(context);
  });
}

CUresult cuCtxPopCurrent(CUcontext* context) {
  return Call(__func__, [&] {
    CurrentDevice();
    *context = stand_in::Contexts().back();
    stand_in::Contexts().pop_back();
  });
}

CUresult cuMemAlloc(CUdeviceptr* address, std::size_t bytes) {
  const CUresult status = UnsafeCall("cuMemAlloc", [&] {
    Require(bytes > 0, "the size is 0");
    *address = stand_in::Allocate(bytes);
  });
  return status == CUDA_SUCCESS && *address == 0 ? CUDA_ERROR_OUT_OF_MEMORY : status;
}

CUresult cuMemFree(CUdeviceptr address) {
  return UnsafeCall("cuMemFree", [&] { stand_in::Free(address); });
}

CUresult cuMemGetInfo(std::size_t* available, std::size_t* total) {
  return UnsafeCall("cuMemGetInfo", [&] {
    cuDeviceTotalMem(total, 0);
    *available = *total - Counter("bytes");
  });
}

CUresult cuMemHostAlloc(void** address, std::size_t bytes, unsigned /*flags*/) {
  return UnsafeCall(__func__, [&] {
    *address = std::malloc(bytes);
    Pinned()[static_cast<char*>(*address)] = bytes;
    ++Counter("pinned blocks");
  });
}

CUresult cuMemFreeHost(void* address) {
  return UnsafeCall(__func__, [&] {
    Require(Pinned().erase(static_cast<char*>(address)) == 1, "it frees what is not pinned");
    std::free(address);
    --Counter("pinned blocks");
  });
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, std::size_t bytes, CUstream stream) {
  return Copy(__func__, to, from, bytes, stream);
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
  return Copy(__func__, to, from, bytes, stream);
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
  return Copy(__func__, to, from, bytes, stream);
}

CUresult cuStreamCreate(CUstream* stream, unsigned /*flags*/) {
  return Call(__func__, [&] { *stream = new CUstream_st{CurrentDevice()}; });
}

CUresult cuStreamSynchronize(CUstream stream) {
  return UnsafeCall(__func__, [&] {
    for (const auto& work : std::exchange(stand_in::StreamOf(stream).queued.work, {})) work();
  });
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) {
  return UnsafeCall("cuStreamBeginCapture", [&] {
    Require(mode == CU_STREAM_CAPTURE_MODE_THREAD_LOCAL, "this mode restricts other threads");
    stand_in::StreamOf(stream).capture = new CUgraph_st;
    stand_in::IsCapturing() = true;
  });
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
  const CUresult status = Call(__func__, [&] {
    Require(std::exchange(stand_in::IsCapturing(), false), "this thread is not capturing");
    *graph = std::exchange(stand_in::StreamOf(stream).capture, nullptr);
  });
  // As if another thread had waited for the whole GPU meanwhile.
  if (status != CUDA_SUCCESS || Setting("SPOIL_CAPTURE", 0) == 0) return status;
  delete std::exchange(*graph, nullptr);
  return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec* executable, CUgraph graph,
                                     unsigned long long /*flags*/) {
  return UnsafeCall(__func__, [&] {
    *executable = new CUgraphExec_st{*graph};
    ++Counter("graphs");
  });
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) {
  return UnsafeCall(__func__, [&] {
    for (const auto& work : executable->graph.work) stand_in::Queue(stream, work);
  });
}

CUresult cuGraphDestroy(CUgraph graph) {
  return Call(__func__, [&] { delete graph; });
}

CUresult cuGraphExecDestroy(CUgraphExec executable) {
  return UnsafeCall(__func__, [&] {
    delete executable;
    --Counter("graphs");
  });
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
