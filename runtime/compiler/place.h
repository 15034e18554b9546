#ifndef SLUICE_RUNTIME_COMPILER_PLACE_H_
#define SLUICE_RUNTIME_COMPILER_PLACE_H_

#include <iosfwd>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "sluice/graph/node.h"
#include "sluice/runtime/compiler/prune.h"
#include "sluice/runtime/device.h"

namespace sluice::compiler {

// The first of `devices` that `name` stands for, or null. "CPU", "cpu:0", "/device:CPU:0" and
// "/job:localhost/replica:0/task:0/device:CPU:0" all name the same one. A name with no device in
// it, such as "/job:worker", stands for any.
internal::Device* FindDevice(std::span<internal::Device* const> devices, std::string_view name);
// The same, but throws an error that lists the devices.
internal::Device& RequireDevice(std::span<internal::Device* const> devices, std::string_view name);

struct PlacementPolicy {
  // The first is the CPU.
  std::vector<internal::Device*> devices;
  // For nodes that ask for none.
  internal::Device* preferred = nullptr;
  // Whether asking for a missing device is an error.
  bool strict = false;
};

// Which device runs each node of a subgraph.
class Placement {
 public:
  // Writes a line for each node to `log`, if that is not null.
  Placement(const Subgraph& subgraph, const PlacementPolicy& policy, std::ostream* log);

  // `node` is null for the compiler's own instructions.
  internal::Device& DeviceOf(const Node* node) const;

 private:
  internal::Device* preferred_;
  std::unordered_map<const Node*, internal::Device*> exceptions_;
};

}  // namespace sluice::compiler

#endif  // SLUICE_RUNTIME_COMPILER_PLACE_H_
