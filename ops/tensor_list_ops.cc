// TensorFlow 2's ops on tensor lists and optionals, with their gradients. That of a list is a list.
#include "sluice/ops/tensor_list_ops.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/ops/backprop.h"
#include "sluice/ops/filling.h"
#include "sluice/ops/list_values.h"
#include "sluice/ops/operand.h"
#include "sluice/ops/primitives/arithmetic.h"
#include "sluice/ops/primitives/expansion.h"
#include "sluice/ops/registration.h"
#include "sluice/ops/shapes.h"
#include "sluice/ops/slicing.h"

namespace sluice {

Tensor internal::ItemShapeTensor(const Shape& shape) {
  if (!shape.has_rank()) return -1;
  return Tensor(std::vector(shape.dims().begin(), shape.dims().end())).ConvertedTo(DType::kInt32);
}

namespace {

using ir::Expansion;
using ir::Value;
using ir::Values;

constexpr int kAnyShape = -1;

// ---- Shapes. In a graph, a list has the shape that was declared for its items.

Shape Declared(const Node& node, int input) {
  const TensorType& type = node.inputs[input].type();
  if (type.shape.rank() != 1 || type.shape[0] < 0 || type.shape[0] > Shape::kMaxRank)
    return Shape::Unknown();
  std::vector<std::int64_t> dims(type.shape[0], Shape::kOpen);
  for (std::size_t axis = 0; axis < type.elements.size(); ++axis) {
    dims[axis] = type.elements[axis].value_or(Shape::kOpen);
  }
  return dims;
}

// Gives each output the items' shape: that in `shape_input`, if there is one, or else that of the
// list in input 0. With `stacked_rank`, output 0 has so many more axes, and an open first size.
std::function<void(Node&)> Items(int shape_input, std::optional<int> stacked_rank = std::nullopt) {
  return [=](Node& node) {
    Shape shape = shape_input < 0 ? Shape::Unknown() : Declared(node, shape_input);
    const bool follows_list = !node.inputs.empty() && node.def->inputs[0].dtype == DType::kVariant;
    if (!shape.has_rank() && follows_list) shape = node.inputs[0].type().shape;
    const auto* dtype = std::get_if<DType>(node.FindAttr("element_dtype"));
    for (TensorType& output : node.outputs) {
      output.shape = shape;
      if (output.dtype != DType::kVariant) continue;
      output.held_dtype = dtype != nullptr ? *dtype : node.inputs[0].type().held_dtype;
    }
    // Nothing is known of a list that comes out of another.
    if (node.def->outputs.back().dtype != DType::kVariant &&
        node.outputs.back().dtype == DType::kVariant) {
      node.outputs.back() = {.dtype = DType::kVariant};
    }
    if (!stacked_rank || !shape.has_rank()) return;
    std::vector<std::int64_t> dims(shape.dims().begin(), shape.dims().end());
    dims.insert(dims.begin(), *stacked_rank, Shape::kOpen);
    const auto* count = std::get_if<std::int64_t>(node.FindAttr("num_elements"));
    if (!dims.empty()) dims[0] = count != nullptr ? std::max(*count, Shape::kOpen) : Shape::kOpen;
    node.outputs[0].shape = dims;
    if (node.outputs.size() > 1) node.outputs[1].shape = {Shape::kOpen};
  };
}

void InferNothing(Node& /*node*/) {}

// ---- Expansions.

DType ItemType(const Expansion& op) { return op.attr<DType>("element_dtype"); }

Value Sized(Expansion& op, const Value& item_shape, ir::Size length) {
  return NewList(ItemType(op), item_shape, op.builder().FromSizes(DType::kInt32, {}, {length}));
}

Values ExpandFromTensor(Expansion& op) {
  const Value& stack = op.input(0);
  return {PutStack(Sized(op, op.input(1), stack.rank() > 0 ? stack.size(0) : 0), stack, false)};
}

Values ExpandStack(Expansion& op) {
  Value stack = AllItems(op.input(0), ItemType(op), op.input(1));
  const auto expected = op.attr<std::int64_t>("num_elements");
  if (expected >= 0) {
    stack.view.shape[0] =
        op.builder().RequireEqual(stack.size(0), expected, "the list has {} items, and not {}",
                                  {stack.size(0), ir::Size(expected)});
  }
  return {stack};
}

Values ExpandScatter(Expansion& op) {
  const Value length = op.inputs().size() > 3 ? Max(op.input(3), 0) : op.builder().Constant(0);
  return {PutItems(NewList(ItemType(op), op.input(2), length), op.input(1), op.input(0), true)};
}

Values ExpandConcat(Expansion& op) {
  if (op.inputs().size() > 1)
    return Concatenated(op.input(0), ItemType(op), op.input(1), op.input(2));
  return Concatenated(op.input(0), ItemType(op),
                      ItemShape(op.builder(), op.attr<Shape>("element_shape")),
                      op.builder().Constant(std::vector<std::int64_t>()));
}

Values ExpandElementShape(Expansion& op) {
  const auto dtype = op.attr<DType>("shape_type");
  const std::optional<ir::Sizes>& shape = TypeOf(op.input(0)).shape;
  return {shape ? op.builder().FromSizes(dtype, {std::ssize(*shape)}, *shape)
                : op.builder().Scalar(dtype, kAnyShape)};
}

// An optional is a list with one item or none.
void RequireOneComponent(std::size_t count) {
  if (count != 1)
    throw internal::Failure(ErrorCode::kUnimplemented, "an optional must have one component, not ",
                            count);
}

Values ExpandOptionalFromValue(Expansion& op) {
  RequireOneComponent(op.inputs().size());
  return {Pushed(EmptyList(op.builder(), op.input(0).dtype()), op.input(0))};
}

Values ExpandOptionalGetValue(Expansion& op) {
  RequireOneComponent(op.node().outputs.size());
  const auto& shapes = op.attr<std::vector<Shape>>("output_shapes");
  const bool is_known = TypeOf(op.input(0)).shape || shapes.empty();
  return {GetItems(op.input(0), op.builder().Constant(0), op.node().outputs[0].dtype,
                   ItemShape(op.builder(), is_known ? Shape::Unknown() : shapes[0]))};
}

// ---- Gradients.

Operation ListOp(Backprop& op, std::string_view name, const std::vector<Operand>& operands) {
  return AddOp(internal::Message("TensorList", name), operands,
               {{"element_dtype", op.attr<DType>("element_dtype")}});
}

Output LengthOf(const Output& list) { return AddOp("TensorListLength", {list}).output(); }

// The shape of an item, and of one in a stack.
Operand ShapeOfItem(const Output& item) {
  return item.dtype() == DType::kVariant ? Operand(kAnyShape) : ShapeOf(item);
}
Output ShapeOfRow(const Output& stack) { return ShapeOf(stack)[Slice{1}]; }

Output Unset(Backprop& op, const Output& like) {
  return ListOp(op, "Reserve", {kAnyShape, LengthOf(like)}).output();
}

void GetGradient(Backprop& op) {
  op.Give(0, ListOp(op, "SetItem", {Unset(op, op.input(0)), op.input(1), op.gradient()}).output());
}

Output Shortened(const Output& gradient, const Output& like) {
  return AddOp("TensorListResize", {gradient, LengthOf(like)}).output();
}

void SetGradient(Backprop& op) {
  const Output index = op.input(1);
  const Output item = op.input(2);
  const Output rest = ListOp(op, "SetItem", {op.gradient(), index, ZerosLike(item)}).output();
  op.Give(0, op.attr<bool>("resize_if_index_out_of_bounds") ? Shortened(rest, op.input(0)) : rest);
  op.Give(2, ListOp(op, "GetItem", {op.gradient(), index, ShapeOfItem(item)}).output());
}

void PushGradient(Backprop& op) {
  const Operation pop = ListOp(op, "PopBack", {op.gradient(), ShapeOfItem(op.input(1))});
  op.Give(0, pop.output(0));
  op.Give(1, pop.output(1));
}

void PopGradient(Backprop& op) {
  op.Give(0, ListOp(op, "PushBack", {op.gradient(0), op.gradient(1)}).output());
}

void FromTensorGradient(Backprop& op) {
  op.Give(0, ListOp(op, "Stack", {op.gradient(), ShapeOfRow(op.input(0))}).output());
}

void StackGradient(Backprop& op) {
  op.Give(0, ListOp(op, "FromTensor", {op.gradient(), kAnyShape}).output());
}

// An index may come more than once, so the sums are taken in a tensor.
void GatherGradient(Backprop& op) {
  const Output sums =
      AddOp("UnsortedSegmentSum", {op.gradient(), op.input(1), LengthOf(op.input(0))}).output();
  op.Give(0, ListOp(op, "FromTensor", {sums, kAnyShape}).output());
}

void ScatterGradient(Backprop& op) {
  op.Give(0, ListOp(op, "Gather", {op.gradient(), op.input(1), ShapeOfRow(op.input(0))}).output());
}

void ScatterIntoGradient(Backprop& op) {
  const Output items = op.input(1);
  const Output rest =
      ListOp(op, "ScatterIntoExistingList", {op.gradient(), ZerosLike(items), op.input(2)})
          .output();
  op.Give(0, Shortened(rest, op.input(0)));
  op.Give(1, ListOp(op, "Gather", {op.gradient(), op.input(2), ShapeOfRow(items)}).output());
}

void ConcatGradient(Backprop& op) {
  op.Give(0, ListOp(op, "Split", {op.gradient(), kAnyShape, op.output(1)}).output());
}

void SplitGradient(Backprop& op) {
  const Output shape = AddOp("ConcatV2", {{-1}, ShapeOfRow(op.input(0)), 0}).output();
  op.Give(0, ListOp(op, "ConcatV2", {op.gradient(), shape, op.input(2)}).output());
}

void OptionalFromValueGradient(Backprop& op) {
  const Output item = op.input(0);
  const Attrs attrs = {{"output_types", std::vector{item.dtype()}},
                       {"output_shapes", std::vector{item.shape()}}};
  op.Give(0, AddOp("OptionalGetValue", {op.gradient()}, attrs).output());
}

constexpr const char* kList = "input_handle: variant";
constexpr const char* kNewList = "output_handle: variant";
constexpr const char* kShape = "element_shape: shape_type";
constexpr const char* kInt32Shape = "element_shape: int32";
constexpr const char* kTensor = "tensor: element_dtype";
constexpr const char* kIndex = "index: int32 rank 0";
constexpr const char* kIndexVector = "indices: int32 rank 1";

OpDef Row(std::string name, std::vector<ArgDef> inputs, std::vector<ArgDef> outputs,
          Values (*expand)(Expansion&), std::function<void(Node&)> infer,
          void (*gradient)(Backprop&), std::vector<AttrDef> attrs = {}) {
  for (const ArgDef& input : inputs) {
    if (input.dtype_attr == "shape_type") attrs.emplace_back("shape_type", kIndices);
  }
  return {.name = std::move(name),
          .inputs = std::move(inputs),
          .outputs = std::move(outputs),
          .attrs = std::move(attrs),
          .expand = expand,
          .infer = std::move(infer),
          .gradient = gradient};
}

const internal::Registration kOps({
    Row(
        "EmptyTensorList", {kShape, "max_num_elements: int32 rank 0"}, {"handle: variant"},
        [](Expansion& op) -> Values { return {Sized(op, op.input(0), 0)}; }, Items(0),
        ZeroGradient),
    Row(
        "TensorListReserve", {kShape, "num_elements: int32 rank 0"}, {"handle: variant"},
        [](Expansion& op) -> Values { return {NewList(ItemType(op), op.input(0), op.input(1))}; },
        Items(0), ZeroGradient),
    Row("TensorListFromTensor", {kTensor, kShape}, {kNewList}, ExpandFromTensor, Items(1),
        FromTensorGradient),
    Row("TensorListStack", {kList, kInt32Shape}, {kTensor}, ExpandStack, Items(1, 1), StackGradient,
        {{"num_elements", -1}}),
    Row(
        "TensorListLength", {kList}, {"length: int32"},
        [](Expansion& op) -> Values { return {Length(op.input(0))}; }, internal::InferScalar,
        ZeroGradient),
    Row("TensorListElementShape", {kList}, {kShape}, ExpandElementShape, InferNothing, ZeroGradient,
        {{"shape_type", kIndices}}),
    Row(
        "TensorListResize", {kList, "size: int32 rank 0"}, {kNewList},
        [](Expansion& op) -> Values { return {Resized(op.input(0), op.input(1))}; }, Items(-1),
        [](Backprop& op) { op.Give(0, Shortened(op.gradient(), op.input(0))); }),
    Row(
        "TensorListGetItem", {kList, kIndex, kInt32Shape}, {"item: element_dtype"},
        [](Expansion& op) -> Values {
          return {GetItems(op.input(0), op.input(1), ItemType(op), op.input(2))};
        },
        Items(2), GetGradient),
    Row("TensorListSetItem", {kList, kIndex, "item: element_dtype"}, {kNewList},
        [](Expansion& op) -> Values {
          return {PutItems(op.input(0), op.input(1), op.input(2),
                           op.attr<bool>("resize_if_index_out_of_bounds"))};
        },
        Items(-1), SetGradient, {{"resize_if_index_out_of_bounds", false}}),
    Row(
        "TensorListPushBack", {kList, kTensor}, {kNewList},
        [](Expansion& op) -> Values { return {Pushed(op.input(0), op.input(1))}; }, Items(-1),
        PushGradient),
    Row(
        "TensorListPopBack", {kList, kInt32Shape}, {kNewList, kTensor},
        [](Expansion& op) { return Popped(op.input(0), ItemType(op), op.input(1)); }, Items(1),
        PopGradient),
    Row(
        "TensorListGather", {kList, kIndexVector, kInt32Shape}, {"values: element_dtype"},
        [](Expansion& op) -> Values {
          return {GetItems(op.input(0), op.input(1), ItemType(op), op.input(2))};
        },
        Items(2, 1), GatherGradient),
    Row("TensorListScatter", {kTensor, kIndexVector, kShape}, {kNewList}, ExpandScatter, Items(2),
        ScatterGradient),
    Row("TensorListScatterV2", {kTensor, kIndexVector, kShape, "num_elements: int32 rank 0"},
        {kNewList}, ExpandScatter, Items(2), ScatterGradient),
    Row(
        "TensorListScatterIntoExistingList", {kList, kTensor, kIndexVector}, {kNewList},
        [](Expansion& op) -> Values {
          return {PutItems(op.input(0), op.input(2), op.input(1), true)};
        },
        Items(-1), ScatterIntoGradient),
    Row("TensorListConcat", {kList}, {kTensor, "lengths: int64"}, ExpandConcat, Items(-1, 0),
        ConcatGradient, {{"element_shape", Shape::Unknown()}}),
    Row("TensorListConcatV2", {kList, kShape, "leading_dims: int64 rank 1"},
        {kTensor, "lengths: int64"}, ExpandConcat, Items(1, 0), ConcatGradient),
    Row(
        "TensorListSplit", {kTensor, kShape, "lengths: int64 rank 1"}, {kNewList},
        [](Expansion& op) -> Values {
          return {PutParts(Sized(op, op.input(1), 0), op.input(0), op.input(2))};
        },
        Items(1), SplitGradient),
    Row(
        "OptionalNone", {}, {"optional: variant"},
        [](Expansion& op) -> Values { return {EmptyList(op.builder(), DType::kUnknown)}; },
        InferNothing, ZeroGradient),
    Row("OptionalFromValue", {"components: list Toutput_types"}, {"optional: variant"},
        ExpandOptionalFromValue, InferNothing, OptionalFromValueGradient),
    Row(
        "OptionalHasValue", {"optional: variant"}, {"has_value: bool"},
        [](Expansion& op) -> Values { return {Length(op.input(0)) > 0}; }, internal::InferScalar,
        ZeroGradient),
    Row("OptionalGetValue", {"optional: variant"}, {"components: list output_types"},
        ExpandOptionalGetValue, InferNothing,
        [](Backprop& op) { op.Give(0, AddOp("OptionalFromValue", {op.gradient()}).output()); }),
});

}  // namespace
}  // namespace sluice
