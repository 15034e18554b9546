// The machine's devices, and tensors that live on a GPU.

#ifndef SLUICE_RUNTIME_DEVICES_H_
#define SLUICE_RUNTIME_DEVICES_H_

#include <string>
#include <string_view>
#include <vector>

#include "sluice/graph/tensor.h"

namespace sluice {

// A CPU or GPU that ListDevices() reports, whether or not it can be used.
struct DeviceInfo {
  // As in "CPU:0" or "GPU:1". If there is no GPU at all, an entry called "GPU" says why.
  std::string name;
  std::string description;
  // Why it cannot be used. Empty if it can.
  std::string problem;
  // What slows it down, such as a missing library.
  std::vector<std::string> warnings;
};

// The CPU, and then the GPUs. The first call starts the NVIDIA driver, if there is one.
std::vector<DeviceInfo> ListDevices();

// `tensor` on `device`, such as "GPU:0", copied unless it is there already. Feeding it then costs
// no copy. Throws if there is no such device, and for strings and ragged tensors on a GPU.
Tensor ToDevice(const Tensor& tensor, std::string_view device);

// As Tensor::Borrow(), for the memory of a GPU's primary context, which is where the CUDA runtime
// allocates. `address` must be a multiple of 16, and work that writes there must have finished
// before the tensor is used.
Tensor BorrowFromDevice(std::string_view device, DType dtype, const Shape& shape,
                        const void* address);

}  // namespace sluice

#endif  // SLUICE_RUNTIME_DEVICES_H_
