#include "sluice/ops/identity.h"

#include <source_location>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sluice/ops/backprop.h"
#include "sluice/ops/control_flow_gradients.h"
#include "sluice/ops/primitives/expansion.h"
#include "sluice/ops/ragged/rows.h"
#include "sluice/ops/registration.h"

namespace sluice {
namespace {

using internal::ExpandForward;
using internal::InferForward;

// TensorFlow 1 puts a node called ".../read" after each variable, and it counts as the variable.
ir::Values ExpandIdentity(ir::Expansion& op) {
  const ir::Value& x = op.input(0);
  const bool reads = x.dtype() == DType::kResource && op.attr<DType>("T") != DType::kResource &&
                     !op.node().name.ends_with("/read");
  return {reads ? op.environment().Read(x) : x};
}

OpDef Forwarding(std::string name, void (*gradient)(Backprop&)) {
  return {.name = std::move(name),
          .inputs = {"input: T"},
          .outputs = {"output: T"},
          .expand = ExpandForward,
          .infer = InferForward,
          .gradient = gradient,
          .is_elementwise = true};
}

const internal::Registration kOps({
    {.name = "NoOp", .expand = ExpandForward, .infer = InferForward, .gradient = ZeroGradient},
    {.name = "Identity",
     .inputs = {"input: ref T"},
     .outputs = {"output: T"},
     .expand = ExpandIdentity,
     .infer = InferForward,
     .gradient = PassGradient,
     .is_elementwise = true},
    {.name = "IdentityN",
     .inputs = {"input: list T"},
     .outputs = {"output: list T"},
     .expand = ExpandForward,
     .infer =
         [](Node& node) {
           InferForward(node);
           internal::InferRagged(node);
         },
     .gradient = internal::CustomOrPassGradient},
    Forwarding("Snapshot", PassGradient),
    Forwarding("StopGradient", ZeroGradient),
});

}  // namespace

Output Identity(const Operand& x, std::string_view name) {
  return AddOp("Identity", {x}, {}, name).output();
}

Operation Group(const Graph& graph, const std::vector<Operation>& operations, std::string_view name,
                std::source_location location) {
  return graph.AddNode({.op = "NoOp", .name = std::string(name), .control_inputs = operations},
                       location);
}

}  // namespace sluice
