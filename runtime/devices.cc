#include "sluice/runtime/devices.h"

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/runtime/cuda/cuda_device.h"
#include "sluice/runtime/find_devices.h"

namespace sluice {
namespace {

internal::MemorySpace* SpaceOf(std::string_view device) {
  static auto* const devices = internal::FindDevices(/*threads=*/1, /*allow_tf32=*/false).release();
  return (*devices)[devices->Require(device)].space();
}

}  // namespace

std::vector<DeviceInfo> ListDevices() {
  std::vector<DeviceInfo> devices = {{.name = "CPU:0", .description = "the host"}};
  for (const auto& [space, description, problem] : cuda::ListGpus()) {
    devices.push_back({space->name(), description, problem});
    if (problem.empty()) devices.back().warnings = cuda::MissingLibraries();
  }
  if (devices.size() == 1) devices.push_back({.name = "GPU", .problem = cuda::WhyNoGpus()});
  return devices;
}

Tensor ToDevice(const Tensor& tensor, std::string_view device) {
  return tensor.In(SpaceOf(device));
}

Tensor BorrowFromDevice(std::string_view device, DType dtype, const Shape& shape,
                        const void* address) {
  constexpr std::uintptr_t kAlignment = 16;
  internal::MemorySpace* const space = SpaceOf(device);
  if (space != nullptr && reinterpret_cast<std::uintptr_t>(address) % kAlignment != 0) {
    throw internal::InvalidArgument("the address of a tensor on a GPU must be a multiple of ",
                                    kAlignment, ", and ", address, " is not");
  }
  return Tensor::BorrowIn(space, dtype, shape, address);
}

}  // namespace sluice
