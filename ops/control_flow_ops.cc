// The ops that run functions.
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "sluice/ops/control_flow_gradients.h"
#include "sluice/ops/primitives/expansion.h"
#include "sluice/ops/registration.h"

namespace sluice {
namespace {

using ir::Expansion;
using ir::Values;

const std::string& FunctionIn(const Expansion& op, std::string_view attr) {
  return op.attr<FunctionName>(attr).name;
}

Values AfterSelector(const Expansion& op) { return {op.inputs().begin() + 1, op.inputs().end()}; }

Values ExpandIf(Expansion& op) {
  return op.environment().If(op.input(0), FunctionIn(op, "then_branch"),
                             FunctionIn(op, "else_branch"), AfterSelector(op));
}

Values ExpandCase(Expansion& op) {
  return op.environment().Case(op.input(0), op.attr<std::vector<FunctionName>>("branches"),
                               AfterSelector(op));
}

Values ExpandWhile(Expansion& op) {
  return op.environment().While(FunctionIn(op, "cond"), FunctionIn(op, "body"), op.inputs());
}

Values ExpandCall(Expansion& op) { return op.environment().Call(FunctionIn(op, "f"), op.inputs()); }

void InferFromAttrs(Node& node) {
  const auto& shapes = node.attr<std::vector<Shape>>("output_shapes");
  const auto* items = std::get_if<std::vector<DType>>(node.FindAttr("_item_dtypes"));
  for (std::size_t i = 0; i < node.outputs.size(); ++i) {
    TensorType& output = node.outputs[i];
    // For a handle or a list, files give its own shape, which is a scalar's.
    if (output.dtype != DType::kResource && output.dtype != DType::kVariant) {
      if (i < shapes.size()) output.shape = shapes[i];
    } else if (node.op.ends_with("While")) {
      output.shape = node.inputs[i].type().shape;
      output.held_dtype = node.inputs[i].type().held_dtype;
    } else if (items != nullptr && i < items->size()) {
      output.held_dtype = (*items)[i];
    }
  }
}

std::vector<OpDef> Ops() {
  std::vector<OpDef> ops;
  const auto add = [&](const char* stateful, const char* stateless, std::vector<ArgDef> inputs,
                       ArgDef outputs, Values (*expand)(Expansion&), void (*gradient)(Backprop&)) {
    OpDef op{.name = stateless,
             .inputs = std::move(inputs),
             .outputs = {std::move(outputs)},
             .attrs = {{"output_shapes", std::vector<Shape>()}},
             .expand = expand,
             .infer = InferFromAttrs,
             .gradient = gradient};
    ops.push_back(op);
    op.name = stateful;
    op.has_effect = true;
    ops.push_back(std::move(op));
  };
  add("If", "StatelessIf", {"cond: Tcond", "input: list Tin"}, "output: list Tout", ExpandIf,
      internal::BranchGradient);
  add("Case", "StatelessCase", {"branch_index: int32 rank 0", "input: list Tin"},
      "output: list Tout", ExpandCase, internal::BranchGradient);
  add("While", "StatelessWhile", {"input: list T"}, "output: list T", ExpandWhile,
      internal::LoopGradient);
  add("StatefulPartitionedCall", "PartitionedCall", {"args: list Tin"}, "output: list Tout",
      ExpandCall, internal::CallGradient);
  return ops;
}

const internal::Registration kOps(Ops());

}  // namespace
}  // namespace sluice
