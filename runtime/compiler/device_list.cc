#include "sluice/runtime/compiler/device_list.h"

#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "sluice/graph/message.h"
#include "sluice/ops/primitives/program.h"

namespace sluice::compiler {

std::string ShortDeviceName(std::string_view name) {
  const std::string upper = absl::AsciiStrToUpper(name);
  for (const std::string_view part : absl::StrSplit(upper, '/', absl::SkipEmpty())) {
    if (part.starts_with("JOB:") || part.starts_with("REPLICA:") || part.starts_with("TASK:")) {
      continue;
    }
    return std::string(absl::StripSuffix(absl::StripPrefix(part, "DEVICE:"), ":*"));
  }
  return "";
}

internal::Device& DeviceList::operator[](int number) {
  return number == ir::kHost ? *cpu_ : *gpus().usable[number - 1];
}

std::optional<int> DeviceList::Find(std::string_view name) {
  const std::string wanted = ShortDeviceName(name);
  const auto is_wanted = [&](const internal::Device& device) {
    return device.name() == wanted || device.name().starts_with(wanted + ":");
  };
  if (wanted.empty() || is_wanted(*cpu_)) return ir::kHost;
  if (!wanted.starts_with("GPU")) return std::nullopt;
  for (int number = 1; number <= std::ssize(gpus().usable); ++number) {
    if (is_wanted((*this)[number])) return number;
  }
  return std::nullopt;
}

int DeviceList::Require(std::string_view name) {
  if (const std::optional<int> number = Find(name)) return *number;
  std::string names = cpu_->name();
  for (const auto& gpu : gpus().usable) names += ", " + gpu->name();
  throw internal::Failure(ErrorCode::kNotFound, "there is no device '", name, "'; the devices are ",
                          names, gpus().problem.empty() ? "" : "; ", gpus().problem);
}

const DeviceList::Gpus& DeviceList::gpus() {
  std::call_once(found_, [&] { gpus_ = find_gpus_(); });
  return gpus_;
}

}  // namespace sluice::compiler
