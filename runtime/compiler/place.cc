#include "sluice/runtime/compiler/place.h"

#include <algorithm>
#include <ostream>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "sluice/graph/message.h"

namespace sluice::compiler {
namespace {

using internal::Device;

// "CPU:0", "CPU", or "" for any device.
std::string ShortName(std::string_view name) {
  const std::string upper = absl::AsciiStrToUpper(name);
  for (std::string_view part : absl::StrSplit(upper, '/', absl::SkipEmpty())) {
    if (part.starts_with("JOB:") || part.starts_with("REPLICA:") || part.starts_with("TASK:")) {
      continue;
    }
    return std::string(absl::StripSuffix(absl::StripPrefix(part, "DEVICE:"), ":*"));
  }
  return "";
}

struct Choice {
  Device* device;
  std::string reason;
};

Choice Choose(const Node& node, const PlacementPolicy& policy) {
  if (node.device.empty() || ShortName(node.device).empty()) return {policy.preferred, "default"};
  try {
    Device* asked = policy.strict ? &RequireDevice(policy.devices, node.device)
                                  : FindDevice(policy.devices, node.device);
    if (asked != nullptr) return {asked, "asked for"};
  } catch (const Error& error) {
    throw node.Blame(error);
  }
  return {policy.devices.front(), "asked for " + node.device + ", which is not available"};
}

}  // namespace

Device* FindDevice(std::span<Device* const> devices, std::string_view name) {
  const std::string wanted = ShortName(name);
  const auto found = std::ranges::find_if(devices, [&](const Device* device) {
    return wanted.empty() || device->name() == wanted || device->name().starts_with(wanted + ":");
  });
  return found == devices.end() ? nullptr : *found;
}

Device& RequireDevice(std::span<Device* const> devices, std::string_view name) {
  if (Device* device = FindDevice(devices, name)) return *device;
  std::vector<std::string> names;
  for (const Device* device : devices) names.push_back(device->name());
  throw internal::Failure(ErrorCode::kNotFound, "there is no device '", name, "'; the devices are ",
                          internal::Join(names));
}

Placement::Placement(const Subgraph& subgraph, const PlacementPolicy& policy, std::ostream* log)
    : preferred_(policy.preferred) {
  const auto place = [&](const Node* node) {
    const Choice choice = Choose(*node, policy);
    if (choice.device != preferred_) exceptions_.emplace(node, choice.device);
    if (log == nullptr) return;
    *log << node->name << " (" << node->op << "): " << choice.device->name() << ", "
         << choice.reason << '\n';
  };
  std::ranges::for_each(subgraph.nodes, place);
  for (const auto& [name, body] : subgraph.bodies) std::ranges::for_each(body.nodes, place);
}

Device& Placement::DeviceOf(const Node* node) const {
  const auto found = exceptions_.find(node);
  return found == exceptions_.end() ? *preferred_ : *found->second;
}

}  // namespace sluice::compiler
