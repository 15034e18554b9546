#include "sluice/runtime/find_devices.h"

#include <memory>
#include <string>

#include "sluice/graph/message.h"
#include "sluice/runtime/cpu/cpu_device.h"
#include "sluice/runtime/cuda/cuda_device.h"

namespace sluice::internal {

std::unique_ptr<compiler::DeviceList> FindDevices(int threads, bool allow_tf32) {
  return std::make_unique<compiler::DeviceList>(cpu::MakeDevice(threads), [allow_tf32] {
    compiler::DeviceList::Gpus gpus{.problem = cuda::WhyNoGpus()};
    for (const cuda::GpuReport& gpu : cuda::ListGpus()) {
      if (gpu.problem.empty()) {
        gpus.usable.push_back(cuda::MakeDevice(gpu, allow_tf32));
      } else {
        gpus.problem += Message(gpus.problem.empty() ? "" : "; ", gpu.space->name(),
                                " cannot be used: ", gpu.problem);
      }
    }
    return gpus;
  });
}

}  // namespace sluice::internal
