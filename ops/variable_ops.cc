// The ops on variables, both TensorFlow 2's resources and TensorFlow 1's references.
#include "sluice/ops/variable_ops.h"

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "sluice/graph/message.h"
#include "sluice/ops/backprop.h"
#include "sluice/ops/operand.h"
#include "sluice/ops/primitives/arithmetic.h"
#include "sluice/ops/primitives/expansion.h"
#include "sluice/ops/registration.h"

namespace sluice {
namespace {

using internal::Written;
using ir::Expansion;
using ir::Value;
using ir::Values;

// The shape that a write must have. Only TensorFlow 1's Assign can ask to change it.
Shape RequiredShape(const Node& write) {
  const bool is_free = write.op == "Assign" && !write.attr<bool>("validate_shape");
  return is_free ? Shape::Unknown() : write.inputs[0].type().shape;
}

std::string Mismatch(const Node& write, const auto& wanted, const auto& given) {
  return internal::Message("variable '", write.inputs[0].node->name, "' has shape ", wanted,
                           ", but the value has shape ", given);
}

void InferDeclaration(Node& node) {
  node.outputs[0].shape = node.attr<Shape>("shape");
  node.outputs[0].held_dtype = node.attr<DType>("dtype");
}
void InferRead(Node& node) { node.outputs[0].shape = node.inputs[0].type().shape; }

void InferWrite(Node& node) {
  const Shape wanted = RequiredShape(node);
  const Shape& given = node.inputs[1].type().shape;
  if (!wanted.IsCompatibleWith(given))
    throw internal::InvalidArgument(Mismatch(node, wanted, given));
  for (TensorType& output : node.outputs) output.shape = wanted;
}

// Requires that input 1 has the sizes `wanted`, where those are not open, and gives it them.
Value Fitted(Expansion& op, const ir::Sizes& wanted, const std::string& message) {
  Value value = op.input(1);
  ir::Size fits = value.rank() == std::ssize(wanted) ? 1 : 0;
  for (int axis = 0; fits != 0 && axis < value.rank(); ++axis) {
    if (wanted[axis] == Shape::kOpen) continue;
    fits = And(fits, Equal(std::exchange(value.view.shape[axis], wanted[axis]), wanted[axis]));
  }
  op.builder().Require(fits, message, {op.input(1).shape(), wanted});
  return value;
}

Values ExpandAssign(Expansion& op) {
  const Shape shape = RequiredShape(op.node());
  if (!shape.has_rank()) return Written(op, op.input(1));
  return Written(op, Fitted(op, ir::SizesOf(shape), Mismatch(op.node(), shape, "{}")));
}

template <ir::ScalarOp kOp>
Values ExpandUpdate(Expansion& op) {
  const Value current = op.environment().ReadLatest(op.input(0));
  const Value delta = Fitted(op, current.shape(),
                             "an update of shape {} does not fit variable '" +
                                 op.node().inputs[0].node->name + "', of shape {}");
  return Written(op, Apply(kOp, {current, delta}));
}

Values ExpandHandle(Expansion& op) { return {op.environment().Handle(op.node())}; }
Values ExpandRead(Expansion& op) { return {op.environment().Read(op.input(0))}; }

Values ExpandVariableShape(Expansion& op) {
  const Value value = op.environment().Read(op.input(0));
  return {op.builder().FromSizes(op.attr<DType>("out_type"), {value.rank()}, value.shape())};
}

void InferVariableShape(Node& node) {
  const Shape& shape = node.inputs[0].type().shape;
  node.outputs[0].shape = {shape.has_rank() ? shape.rank() : Shape::kOpen};
  for (const std::int64_t size : shape.dims()) {
    node.outputs[0].elements.push_back(size == Shape::kOpen ? std::nullopt : std::optional(size));
  }
}

Values ExpandIsInitialized(Expansion& op) {
  return {op.builder().Constant(op.environment().IsInitialized(op.input(0)))};
}

OpDef Declaration(std::string name, ArgDef output) {
  return {.name = std::move(name),
          .outputs = {std::move(output)},
          .attrs = {{"container", std::string()}, {"shared_name", std::string()}},
          .expand = ExpandHandle,
          .infer = InferDeclaration,
          .gradient = ZeroGradient};
}

OpDef ResourceWrite(std::string name, Values (*expand)(Expansion&), DTypeSet dtypes) {
  return {.name = std::move(name),
          .inputs = {"resource: resource", "value: dtype"},
          .attrs = {{"dtype", dtypes}},
          .expand = expand,
          .infer = InferWrite,
          .has_effect = true,
          .gradient = ZeroGradient};
}

OpDef ReferenceWrite(std::string name, Values (*expand)(Expansion&), DTypeSet dtypes) {
  return {.name = std::move(name),
          .inputs = {"ref: ref T", "value: T"},
          .outputs = {"output_ref: ref T"},
          .attrs = {{"T", dtypes}, {"validate_shape", true}},
          .expand = expand,
          .infer = InferWrite,
          .has_effect = true,
          .gradient = ZeroGradient};
}

OpDef InitializationTest(std::string name, ArgDef input) {
  return {.name = std::move(name),
          .inputs = {std::move(input)},
          .outputs = {"is_initialized: bool"},
          .expand = ExpandIsInitialized,
          .infer = internal::InferScalar,
          .gradient = ZeroGradient};
}

const internal::Registration kOps({
    Declaration("VarHandleOp", "resource: resource"),
    Declaration("Variable", "ref: ref dtype"),
    Declaration("VariableV2", "ref: ref dtype"),
    {.name = "ReadVariableOp",
     .inputs = {"resource: resource"},
     .outputs = {"value: dtype"},
     .expand = ExpandRead,
     .infer = InferRead,
     .gradient = PassGradient},
    {.name = "VariableShape",
     .inputs = {"input: resource"},
     .outputs = {"output: out_type"},
     .attrs = {{"out_type", kIndices, DType::kInt32}},
     .expand = ExpandVariableShape,
     .infer = InferVariableShape,
     .gradient = ZeroGradient},
    ResourceWrite("AssignVariableOp", ExpandAssign, kTensorTypes),
    ResourceWrite("AssignAddVariableOp", ExpandUpdate<ir::ScalarOp::kAdd>, kNumbers),
    ResourceWrite("AssignSubVariableOp", ExpandUpdate<ir::ScalarOp::kSub>, kNumbers),
    ReferenceWrite("Assign", ExpandAssign, kTensorTypes),
    ReferenceWrite("AssignAdd", ExpandUpdate<ir::ScalarOp::kAdd>, kNumbers),
    ReferenceWrite("AssignSub", ExpandUpdate<ir::ScalarOp::kSub>, kNumbers),
    InitializationTest("VarIsInitializedOp", "resource: resource"),
    InitializationTest("IsVariableInitialized", "ref: ref dtype"),
});

}  // namespace

Values internal::Written(Expansion& op, const Value& value) {
  op.environment().Write(op.input(0), value);
  return op.node().def->outputs.empty() ? Values() : Values{op.input(0)};
}

void internal::InferWritten(Node& node) {
  for (TensorType& output : node.outputs) output.shape = node.inputs[0].type().shape;
}

Value internal::Updated(Expansion& op, int input, DType dtype) {
  Value current = op.environment().ReadLatest(op.input(input));
  if (current.dtype() == dtype) return current;
  throw InvalidArgument("variable '", op.node().inputs[input].node->name, "' holds ",
                        current.dtype(), ", not ", dtype);
}

std::optional<std::string> internal::VariableName(const Node& node) {
  if (node.def != nullptr && node.def->initial_state) {
    const auto* shared = std::get_if<std::string>(node.FindAttr("shared_name"));
    if (shared != nullptr && !shared->empty()) return *shared + "/state";
    return Message(node.function != nullptr ? node.function->name + "/" : "", node.name, "/state");
  }
  if (node.op != "VarHandleOp" && node.op != "VariableV2" && node.op != "Variable") {
    return std::nullopt;
  }
  const auto& container = node.attr<std::string>("container");
  const auto& shared = node.attr<std::string>("shared_name");
  return (container.empty() ? "" : container + ":") + (shared.empty() ? node.name : shared);
}

Output internal::ValueOf(const Output& x) {
  if (x.dtype() != DType::kResource) return x;
  return AddOp("ReadVariableOp", {x}, {{"dtype", x.edge().type().held_dtype}}).output();
}

bool internal::IsInitializer(const Node& node) {
  return (node.op == "AssignVariableOp" || node.op == "Assign") && !node.inputs.empty() &&
         node.name == node.inputs[0].node->name + "/Assign";
}

}  // namespace sluice
