#ifndef SLUICE_RUNTIME_CPU_CPU_DEVICE_H_
#define SLUICE_RUNTIME_CPU_CPU_DEVICE_H_

#include <memory>

#include "sluice/runtime/device.h"

namespace sluice::cpu {

// The CPU, with a pool of its own; see ThreadPool for `threads`. Its kernels expect the calling
// thread to hold a FlushDenormals.
std::unique_ptr<internal::Device> MakeDevice(int threads);

}  // namespace sluice::cpu

#endif  // SLUICE_RUNTIME_CPU_CPU_DEVICE_H_
