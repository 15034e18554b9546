#ifndef SLUICE_RUNTIME_FIND_DEVICES_H_
#define SLUICE_RUNTIME_FIND_DEVICES_H_

#include <memory>

#include "sluice/runtime/compiler/device_list.h"

namespace sluice::internal {

// The CPU, with a pool of `threads`, and whatever GPUs turn out to be usable.
std::unique_ptr<compiler::DeviceList> FindDevices(int threads, bool allow_tf32);

}  // namespace sluice::internal

#endif  // SLUICE_RUNTIME_FIND_DEVICES_H_
