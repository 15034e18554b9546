#ifndef SLUICE_RUNTIME_COMPILER_PLACE_H_
#define SLUICE_RUNTIME_COMPILER_PLACE_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>

#include "sluice/graph/node.h"
#include "sluice/runtime/compiler/device_list.h"
#include "sluice/runtime/compiler/prune.h"

namespace sluice::compiler {

struct PlacementPolicy {
  DeviceList* devices = nullptr;
  // The device for nodes that ask for none, if the user chose one.
  std::optional<int> preferred;
  // Whether asking for a missing device is an error.
  bool strict = false;
};

// Which device runs each node of a subgraph, and why.
class Placement {
 public:
  Placement(const Subgraph& subgraph, const PlacementPolicy& policy);

  DeviceList& devices() const { return *policy_.devices; }

  // The number of the node's device.
  int DeviceOf(const Node* node) const { return ChoiceFor(node).device; }
  std::string ReasonFor(const Node* node) const;

 private:
  enum class Reason : std::uint8_t {
    kDefault,
    kSmallCall,
    kAskedFor,
    kMissing,
    kCaller,
    kWithVariable,
    kHostData,
    kShapeArithmetic,
    kRoundTrip,
  };
  struct Choice {
    int device;
    Reason reason;
    // The variable that the node declares, or is a handle of.
    const Node* variable = nullptr;
  };

  Choice Default(const Subgraph& subgraph) const;
  const Choice& ChoiceFor(const Node* node) const;
  // `caller` is the node that calls the function that `nodes` are in, or null.
  void Place(std::span<const Node* const> nodes, const Node* caller);
  std::optional<Choice> Choose(const Node& node, const Node* caller) const;
  std::optional<Choice> Asked(const Node& node) const;
  bool IsOnHost(const Edge& edge) const;
  void AvoidRoundTrips(const Subgraph& subgraph);

  PlacementPolicy policy_;
  Choice default_;
  std::unordered_map<const Node*, Choice> choices_;
};

}  // namespace sluice::compiler

#endif  // SLUICE_RUNTIME_COMPILER_PLACE_H_
