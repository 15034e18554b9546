#include "sluice/ops/checks.h"

#include <cmath>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/ops/arguments.h"
#include "sluice/ops/gradient_rules.h"
#include "sluice/ops/primitives/arithmetic.h"
#include "sluice/ops/primitives/expansion.h"
#include "sluice/ops/primitives/layout.h"
#include "sluice/ops/registration.h"

namespace sluice::ir {
namespace {

Values ExpandAssert(Expansion& op) {
  const Values data(op.inputs().begin() + 1, op.inputs().end());
  std::string message = "assertion failed:";
  for (std::size_t i = 0; i < data.size(); ++i) message += " {}";
  op.builder().Check(AsScalar(op.input(0), "the condition"), message, data);
  return {};
}

Values ExpandCheckNumerics(Expansion& op) {
  const Value x = Widen(op.input(0));
  const Value message = op.builder().Constant(op.attr<std::string>("message"));
  const Value worst = Reshape(Reduce(ScalarOp::kMax, Abs(x), AllAxes(x.rank())), {});
  op.builder().Check(worst < HUGE_VAL, "{}: the tensor holds a value of magnitude {}",
                     {message, worst});
  return op.inputs();
}

Values ExpandEnsureShape(Expansion& op) {
  const Value& x = op.input(0);
  const auto& wanted = op.attr<Shape>("shape");
  if (!wanted.has_rank()) return {x};
  const std::string message = internal::Message("shape {} does not fit ", wanted);
  op.builder().Require(wanted.rank() == x.rank() ? 1 : 0, message, {x.shape()});
  Sizes shape = x.shape();
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (wanted[axis] == Shape::kOpen) continue;
    shape[axis] = op.builder().RequireEqual(shape[axis], wanted[axis], message, {x.shape()});
  }
  return {Reshape(x, shape)};
}

OpDef NumericsCheck(std::string name) {
  return {.name = std::move(name),
          .inputs = {"tensor: T"},
          .outputs = {"output: T"},
          .attrs = {{"T", kFloats}},
          .expand = ExpandCheckNumerics,
          .has_effect = true,
          .gradient =
              [](Backprop& op) {
                op.Give(0, CheckNumerics(op.gradient(),
                                         "gradient of " + op.attr<std::string>("message")));
              },
          .is_elementwise = true};
}

const internal::Registration kOps({
    {.name = "Assert",
     .inputs = {"condition: bool", "data: list T"},
     .expand = ExpandAssert,
     // A condition that is known to be false is an error only in a run that needs it.
     .infer = [](Node& /*node*/) {},
     .has_effect = true,
     .gradient = ZeroGradient},
    NumericsCheck("CheckNumerics"),
    NumericsCheck("CheckNumericsV2"),
    {.name = "EnsureShape",
     .inputs = {"input: T"},
     .outputs = {"output: T"},
     .attrs = {{"T", kTensorTypes}},
     .expand = ExpandEnsureShape,
     .infer =
         [](Node& node) {
           node.outputs[0].shape = node.attr<Shape>("shape");
           internal::InferFromExpansion(node);
         },
     .gradient = PassGradient},
    {.name = "PreventGradient",
     .inputs = {"input: T"},
     .outputs = {"output: T"},
     .attrs = {{"T", kTensorTypes}},
     .expand = [](Expansion& op) { return op.inputs(); },
     .no_gradient = "it is there to refuse one",
     .is_elementwise = true},
});

}  // namespace
}  // namespace sluice::ir

namespace sluice {

Operation Assert(const Operand& condition, const std::vector<Operand>& data,
                 std::string_view name) {
  std::vector<Operand> operands = {condition};
  operands.insert(operands.end(), data.begin(), data.end());
  // TensorFlow refuses an Assert with no data.
  if (data.empty()) operands.emplace_back("the condition is false");
  return AddOp("Assert", operands, {}, name);
}

Output CheckNumerics(const Operand& x, std::string_view message, std::string_view name) {
  return AddOp("CheckNumerics", {x}, {{"message", std::string(message)}}, name).output();
}

Output EnsureShape(const Operand& x, const Shape& shape, std::string_view name) {
  return AddOp("EnsureShape", {x}, {{"shape", shape}}, name).output();
}

}  // namespace sluice
