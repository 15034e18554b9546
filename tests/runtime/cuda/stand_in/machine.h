// The state of the stand-in for NVIDIA's libraries: two GPUs, whose work the host does.
//
// It is stricter than the real ones where that finds mistakes. Work runs only when its stream is
// waited for. New memory holds NaNs. An address on a GPU is not one that the host can use, and each
// block, rounded up to 256 bytes, ends at a page that nothing may touch. What NVIDIA's
// documentation forbids is a fault.

#ifndef SLUICE_TESTS_RUNTIME_CUDA_STAND_IN_MACHINE_H_
#define SLUICE_TESTS_RUNTIME_CUDA_STAND_IN_MACHINE_H_

#include <cuda.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

// NOLINTBEGIN(readability-identifier-naming): cuda.h names them.
struct CUctx_st {
  int device;
};
struct CUgraph_st {
  std::vector<std::function<void()>> work;
};
struct CUstream_st {
  int device;
  CUgraph_st queued;
  // While it is being captured.
  CUgraph_st* capture = nullptr;
};
// NOLINTEND(readability-identifier-naming)

namespace stand_in {

inline constexpr int kGpus = 2;

// A misuse, which the function that finds it reports through its status.
struct Fault {
  std::string message;
};

void Require(bool condition, std::string_view message);

// The value of the environment variable STAND_IN_<name>, or `fallback`.
std::int64_t Setting(const char* name, std::int64_t fallback);

// Counters that tests read: the calls of each function, "faults", and others.
std::int64_t& Counter(const std::string& name);

// Runs `body` for the API function `name`, alone. Prints and counts a Fault, and then gives false.
bool Serve(const char* name, const std::function<void()>& body);

// This thread's stack of contexts, and the GPU of its top.
std::vector<CUcontext>& Contexts();
int CurrentDevice();

// Whether this thread is capturing a stream.
bool& IsCapturing();
void RequireNoCapture();

// The memory of a GPU, which the two share. Allocate() gives 0 once it is full.
std::int64_t TotalBytes();
CUdeviceptr Allocate(std::size_t bytes);
void Free(CUdeviceptr address);

// Where the host finds `bytes` at `address`, which must lie in a live block of `device`.
void* Resolve(int device, const void* address, std::size_t bytes);

// The stream that a handle stands for. It must belong to the current context.
CUstream_st& StreamOf(CUstream handle);
void Queue(CUstream handle, std::function<void()> work);

// Rounds to the 10 bits of mantissa that TF32 has.
float RoundToTf32(float value);

}  // namespace stand_in

#endif  // SLUICE_TESTS_RUNTIME_CUDA_STAND_IN_MACHINE_H_
