#include "sluice/runtime/compiler/place.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <unordered_set>
#include <utility>
#include <vector>

#include "sluice/graph/op_def.h"
#include "sluice/ops/primitives/program.h"
#include "sluice/ops/variable_ops.h"

namespace sluice::compiler {
namespace {

using ir::kHost;

// A launch and its copies take the CPU's time for about this many elements.
constexpr double kWorthAGpu = 1 << 14;
// No shape is longer than this, in practice.
constexpr std::int64_t kLongestShape = 8;

bool IsHostData(const TensorType& type) {
  constexpr DTypeSet kHostTypes{DType::kString, DType::kVariant};
  return kHostTypes.contains(type.dtype) || kHostTypes.contains(type.held_dtype);
}

bool CallsFunctions(const Node& node) {
  return std::ranges::any_of(node.attrs,
                             [](const auto& attr) { return !FunctionsIn(attr.second).empty(); });
}

bool WorksOnHostData(const Node& node) {
  return std::ranges::any_of(node.outputs, IsHostData) ||
         std::ranges::any_of(node.inputs, IsHostData, &Edge::type);
}

// Whether it may be a shape, an axis, a counter or a condition.
bool IsShapeLike(const TensorType& type) {
  if (!(kIndices | DType::kBool).contains(type.dtype)) return false;
  return type.shape.rank() <= 0 || (type.shape.rank() == 1 && type.shape[0] <= kLongestShape);
}

bool ReadsOnlyShapes(const Node& node) {
  return node.op == "Shape" || node.op == "ShapeN" || node.op == "Size" || node.op == "Rank" ||
         node.op == "VariableShape";
}

// It is fed, so it is not among the nodes that are placed.
bool IsPlaceholder(const Node& node) {
  return node.op == "Placeholder" && node.function == nullptr;
}

// Whether its first input is a variable itself, and not a variable's value.
bool TakesHandle(const Node& node) {
  if (node.inputs.empty()) return false;
  return node.inputs[0].type().dtype == DType::kResource ||
         (node.def != nullptr && !node.def->inputs.empty() && node.def->inputs[0].is_ref);
}

bool IsLarge(const TensorType& type) {
  double count = 1;
  for (const std::int64_t size : type.shape.dims())
    count *= static_cast<double>(size < 0 ? 1 : size);
  return count >= kWorthAGpu && !IsHostData(type);
}

bool GainsFromGpu(const Node* node) {
  if (ShortDeviceName(node->device).starts_with("CPU") || WorksOnHostData(*node)) return false;
  return internal::VariableName(*node) || std::ranges::any_of(node->outputs, IsLarge) ||
         std::ranges::any_of(node->inputs, IsLarge, &Edge::type);
}

// Whether the CPU does its work in about the time that copying its data would take.
bool IsLight(const Node& node) {
  const auto is_float = [](const TensorType& type) { return kFloats.contains(type.dtype); };
  return node.inputs.empty() || (node.def != nullptr && node.def->is_elementwise) ||
         std::ranges::none_of(node.outputs, is_float);
}

}  // namespace

Placement::Placement(const Subgraph& subgraph, const PlacementPolicy& policy)
    : policy_(policy), default_(Default(subgraph)) {
  // A function that has several callers is placed for the first.
  std::vector<std::pair<std::span<const Node* const>, const Node*>> work = {{subgraph.nodes, {}}};
  std::unordered_set<const Function*> reached;
  for (std::size_t i = 0; i < work.size(); ++i) {
    const auto [nodes, caller] = work[i];
    Place(nodes, caller);
    if (reached.size() == subgraph.bodies.size()) continue;
    for (const Node* node : nodes) {
      for (const auto& [name, attr] : node->attrs) {
        for (const FunctionName& function : FunctionsIn(attr)) {
          const auto body = subgraph.bodies.find(function.name);
          if (body == subgraph.bodies.end() || !reached.insert(body->second.function).second)
            continue;
          Place(body->second.function->parameters, node);
          work.emplace_back(body->second.nodes, node);
        }
      }
    }
  }
  if (default_.device != kHost) AvoidRoundTrips(subgraph);
}

std::string Placement::ReasonFor(const Node* node) const {
  const Choice& choice = ChoiceFor(node);
  // clang-format off
  switch (choice.reason) {
    case Reason::kDefault: break;
    case Reason::kSmallCall: return "default for a call too small to gain from a GPU";
    case Reason::kAskedFor: return "asked for";
    case Reason::kMissing: return "asked for " + node->device + ", which is not available";
    case Reason::kCaller: return "with the node that calls it";
    case Reason::kWithVariable: return "with its variable '" + choice.variable->name + "'";
    case Reason::kHostData: return "strings and lists are on the CPU";
    case Reason::kShapeArithmetic: return "shapes and counters are on the CPU";
    case Reason::kRoundTrip: return "its inputs and users are on the CPU";
  }
  // clang-format on
  return "default";
}

Placement::Choice Placement::Default(const Subgraph& subgraph) const {
  if (policy_.preferred) return {*policy_.preferred, Reason::kDefault};
  const auto gains = [](const auto& part) { return std::ranges::any_of(part.nodes, GainsFromGpu); };
  if (!gains(subgraph) && std::ranges::none_of(subgraph.bodies | std::views::values, gains)) {
    return {kHost, Reason::kSmallCall};
  }
  return {devices().Find("GPU").value_or(kHost), Reason::kDefault};
}

const Placement::Choice& Placement::ChoiceFor(const Node* node) const {
  const auto found = choices_.find(node);
  return found == choices_.end() ? default_ : found->second;
}

void Placement::Place(std::span<const Node* const> nodes, const Node* caller) {
  for (const Node* node : nodes) {
    std::optional<Choice> choice = Choose(*node, caller);
    if (internal::VariableName(*node)) {
      choice = choice.value_or(default_);
      choice->variable = node;
    }
    if (choice) choices_.emplace(node, *choice);
  }
}

std::optional<Placement::Choice> Placement::Choose(const Node& node, const Node* caller) const {
  const std::optional<Choice> asked = Asked(node);
  if (CallsFunctions(node) && asked) return asked;

  // A parameter stands for the caller's input. Those of an If start with its condition.
  std::span<const Edge> inputs = node.inputs;
  bool takes_handle = TakesHandle(node) && !CallsFunctions(node);
  if (caller != nullptr && inputs.empty() && node.function != nullptr) {
    const std::vector<const Node*>& parameters = node.function->parameters;
    const auto from_end = parameters.end() - std::ranges::find(parameters, &node);
    if (from_end > 0 && from_end <= std::ssize(caller->inputs)) {
      inputs = std::span(caller->inputs).last(from_end).first(1);
      takes_handle = inputs[0].type().dtype == DType::kResource;
    }
  }

  if (takes_handle) {
    const Choice& handle = ChoiceFor(inputs[0].node);
    if (handle.variable != nullptr) {
      return Choice{handle.device, Reason::kWithVariable, handle.variable};
    }
  }
  std::optional<Choice> scope = asked;
  if (!scope && caller != nullptr) {
    const Choice& outer = ChoiceFor(caller);
    if (outer.reason == Reason::kAskedFor || outer.reason == Reason::kMissing ||
        outer.reason == Reason::kCaller) {
      scope = {outer.device, Reason::kCaller};
    }
  }
  if (scope.value_or(default_).device == kHost || CallsFunctions(node)) return scope;
  if (WorksOnHostData(node)) return Choice{kHost, Reason::kHostData};
  if (asked) return asked;
  const auto is_on_host = [&](const Edge& edge) { return IsOnHost(edge); };
  if (!node.outputs.empty() && !internal::VariableName(node) &&
      std::ranges::all_of(node.outputs, IsShapeLike) &&
      (ReadsOnlyShapes(node) || std::ranges::all_of(inputs, is_on_host))) {
    return Choice{kHost, Reason::kShapeArithmetic};
  }
  return scope;
}

std::optional<Placement::Choice> Placement::Asked(const Node& node) const {
  if (node.device.empty() || ShortDeviceName(node.device).empty()) return std::nullopt;
  try {
    const std::optional<int> device =
        policy_.strict ? devices().Require(node.device) : devices().Find(node.device);
    return Choice{device.value_or(kHost), device ? Reason::kAskedFor : Reason::kMissing};
  } catch (const Error& error) {
    throw node.Blame(error);
  }
}

bool Placement::IsOnHost(const Edge& edge) const {
  return DeviceOf(edge.node) == kHost || (IsPlaceholder(*edge.node) && IsShapeLike(edge.type()));
}

void Placement::AvoidRoundTrips(const Subgraph& subgraph) {
  std::unordered_set<const Node*> movable;
  const auto could_be_on_host = [&](const Edge& edge) {
    return DeviceOf(edge.node) == kHost || movable.contains(edge.node) || IsPlaceholder(*edge.node);
  };
  for (const Node* node : subgraph.nodes) {
    if (!choices_.contains(node) && IsLight(*node) && !CallsFunctions(*node) &&
        std::ranges::all_of(node->inputs, could_be_on_host)) {
      movable.insert(node);
    }
  }
  for (const Edge& fetch : subgraph.request.fetches) movable.erase(fetch.node);

  std::unordered_set<const Node*> used_on_host;
  for (const Node* node : subgraph.nodes | std::views::reverse) {
    if (movable.contains(node) && used_on_host.contains(node)) {
      choices_.emplace(node, Choice{kHost, Reason::kRoundTrip});
    }
    for (const Edge& input : node->inputs) {
      if (DeviceOf(node) == kHost) {
        used_on_host.insert(input.node);
      } else {
        movable.erase(input.node);
      }
    }
  }
}

}  // namespace sluice::compiler
