#ifndef SLUICE_RUNTIME_COMPILER_DEVICE_LIST_H_
#define SLUICE_RUNTIME_COMPILER_DEVICE_LIST_H_

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sluice/runtime/device.h"

namespace sluice::compiler {

// The part of a device's name that tells the device: "CPU:0" for "cpu:0", "/device:CPU:0" or
// "/job:localhost/replica:0/task:0/device:CPU:0"; "GPU" for any GPU; and "" for "/job:worker".
std::string ShortDeviceName(std::string_view name);

// The devices of a Session, by number: the CPU, and then the GPUs. Those are not looked for until
// something needs them, because starting their driver is slow. Safe to use from several threads.
class DeviceList {
 public:
  struct Gpus {
    std::vector<std::unique_ptr<internal::Device>> usable;
    // Why there are no others, if that is known.
    std::string problem;
  };

  DeviceList(std::unique_ptr<internal::Device> cpu, std::function<Gpus()> find_gpus)
      : cpu_(std::move(cpu)), find_gpus_(std::move(find_gpus)) {}

  internal::Device& operator[](int number);

  // The number of the first device that `name` stands for.
  std::optional<int> Find(std::string_view name);
  // The same, but throws an error that lists the devices and says what is missing.
  int Require(std::string_view name);

 private:
  const Gpus& gpus();

  std::unique_ptr<internal::Device> cpu_;
  std::function<Gpus()> find_gpus_;
  std::once_flag found_;
  Gpus gpus_;
};

}  // namespace sluice::compiler

#endif  // SLUICE_RUNTIME_COMPILER_DEVICE_LIST_H_
