// TensorFlow 1's control flow. These rows give the types and the gradients of conditionals; the
// compiler finds the branches and loops that the nodes make up, in runtime/compiler/schedule.h.
#include <string>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/ops/backprop.h"
#include "sluice/ops/body.h"
#include "sluice/ops/filling.h"
#include "sluice/ops/logic.h"
#include "sluice/ops/operand.h"
#include "sluice/ops/primitives/expansion.h"
#include "sluice/ops/registration.h"
#include "sluice/ops/variable_ops.h"

namespace sluice {
namespace {

using internal::ExpandForward;
using internal::InferForward;

ir::Values Stray(ir::Expansion& /*op*/) {
  throw internal::InvalidArgument("it is not part of a whole loop");
}

void InferSwitch(Node& node) {
  for (TensorType& output : node.outputs) {
    if (node.inputs[0].type().dtype != DType::kUnknown) output = node.inputs[0].type();
  }
}

void InferMerge(Node& node) {
  if (node.inputs.empty()) throw internal::InvalidArgument("it needs an input");
  node.outputs[1].shape = {};
  // In a loop, only the first iteration's value has been seen so far.
  Shape& shape = node.outputs[0].shape;
  shape =
      node.inputs[0].node->op.ends_with("Enter") ? Shape::Unknown() : node.inputs[0].type().shape;
  for (const Edge& input : node.inputs) shape = internal::Covering(shape, input.type().shape);
}

void SwitchGradient(Backprop& op) {
  const Output value = internal::ValueOf(op.input(0));
  const Operation zeros = AddOp("Switch", {ZerosLike(value), op.input(1)});
  std::vector<Operand> sides;
  for (const int side : {0, 1}) {
    const auto& arriving = op.arriving(side);
    sides.emplace_back(arriving ? Densify(*arriving, value) : zeros.output(side));
  }
  op.Give(0, AddOp("Merge", sides).output());
}

void MergeGradient(Backprop& op) {
  for (int i = 0; i < op.input_count(); ++i) {
    op.Give(i, AddOp("Switch", {op.gradient(), Equal(op.output(1), i)}).output(1));
  }
}

std::vector<OpDef> Ops() {
  const std::string in_loop =
      "the loops of TensorFlow 1 have only the gradients that their files hold";
  std::vector<OpDef> ops = {
      {.name = "LoopCond",
       .inputs = {"input: bool rank 0"},
       .outputs = {"output: bool"},
       .expand = ExpandForward,
       .infer = InferForward,
       .gradient = ZeroGradient},
      {.name = "ControlTrigger",
       .expand = ExpandForward,
       .infer = InferForward,
       .gradient = ZeroGradient},
  };
  for (const std::string prefix : {"", "Ref"}) {
    ops.insert(ops.end(), {
                              {.name = prefix + "Switch",
                               .inputs = {"data: ref T", "pred: bool rank 0"},
                               .outputs = {"output_false: T", "output_true: T"},
                               .expand = Stray,
                               .infer = InferSwitch,
                               .gradient = SwitchGradient},
                              {.name = prefix + "Merge",
                               .inputs = {"inputs: N * T"},
                               .outputs = {"output: T", "value_index: int32"},
                               .expand = Stray,
                               .infer = InferMerge,
                               .gradient = MergeGradient},
                              {.name = prefix + "Enter",
                               .inputs = {"data: ref T"},
                               .outputs = {"output: T"},
                               .expand = ExpandForward,
                               .infer = InferForward,
                               .no_gradient = in_loop},
                              {.name = prefix + "Exit",
                               .inputs = {"data: T"},
                               .outputs = {"output: T"},
                               .expand = Stray,
                               .infer = InferForward,
                               .no_gradient = in_loop},
                              {.name = prefix + "NextIteration",
                               .inputs = {prefix.empty() ? "data: T" : "data: ref T"},
                               .outputs = {"output: T"},
                               .expand = ExpandForward,
                               .infer = InferForward,
                               .no_gradient = in_loop},
                          });
  }
  return ops;
}

const internal::Registration kOps(Ops());

}  // namespace
}  // namespace sluice
