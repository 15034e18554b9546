// All that the rest of Sluice knows of CUDA.

#ifndef SLUICE_RUNTIME_CUDA_CUDA_DEVICE_H_
#define SLUICE_RUNTIME_CUDA_CUDA_DEVICE_H_

#include <memory>
#include <string>
#include <vector>

#include "sluice/graph/memory_space.h"
#include "sluice/runtime/device.h"

namespace sluice::cuda {

struct GpuReport {
  // Its memory, which also has its name.
  internal::MemorySpace* space;
  std::string description;
  // Why it cannot be used, or empty.
  std::string problem;
};

// Every GPU that the driver knows of. The first call starts the driver.
std::vector<GpuReport> ListGpus();

// Why that list is empty, if it is.
std::string WhyNoGpus();

// A sentence for each library that GPUs can do without, slowly, and that is missing.
std::vector<std::string> MissingLibraries();

// A device for a usable GPU of that list. Destroying it returns spare memory to the driver.
std::unique_ptr<internal::Device> MakeDevice(const GpuReport& gpu, bool allow_tf32);

}  // namespace sluice::cuda

#endif  // SLUICE_RUNTIME_CUDA_CUDA_DEVICE_H_
