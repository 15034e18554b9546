#include "sluice/ops/joining.h"

#include <cstdint>
#include <string_view>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/ops/arguments.h"
#include "sluice/ops/gradient_rules.h"
#include "sluice/ops/primitives/layout.h"
#include "sluice/ops/registration.h"

namespace sluice::ir {
namespace {

// The parts differ in shape only along `axis`.
Value EndToEnd(const Values& parts, int axis) {
  if (parts.size() == 1) return parts[0];
  std::vector<Piece> pieces;
  Sizes starts(parts[0].rank());
  for (const Value& part : parts) {
    pieces.push_back({.value = part, .starts = starts});
    starts[axis] = Accumulated(starts[axis], part.size(axis));
  }
  Sizes shape = parts[0].shape();
  shape[axis] = starts[axis];
  return Assemble(shape, pieces);
}

Values Concatenate(const Values& parts, const Value& given_axis) {
  if (parts.empty()) throw internal::InvalidArgument("there must be at least one input");
  const int axis = AxisFrom(given_axis, parts[0].rank());
  return {EndToEnd(WithSameShape(parts, "the inputs", axis), axis)};
}

Values ExpandPack(Expansion& op) {
  Values layers = WithSameShape(op.inputs(), "the inputs");
  const int axis = CheckedAxis(op.attr<std::int64_t>("axis"), layers[0].rank() + 1);
  for (Value& layer : layers) layer = InsertAxis(layer, axis);
  return {EndToEnd(layers, axis)};
}

Values Cut(const Value& x, int axis, const Sizes& sizes) {
  Values parts;
  Size start = 0;
  for (const Size size : sizes) {
    parts.push_back(Narrow(x, axis, start, size));
    start = Accumulated(start, size);
  }
  return parts;
}

Values ExpandUnpack(Expansion& op) {
  const Value& x = op.input(0);
  const int axis = CheckedAxis(op.attr<std::int64_t>("axis"), x.rank());
  const std::int64_t count = std::ssize(op.node().outputs);
  op.builder().Require(Equal(x.size(axis), count), "axis {} of shape {} does not have size {}",
                       {Size(axis), x.shape(), Size(count)});
  Values layers = Cut(x, axis, Sizes(count, 1));
  for (Value& layer : layers) layer = RemoveAxis(layer, axis);
  return layers;
}

std::int64_t PartCount(const Expansion& op) {
  if (op.node().outputs.empty()) throw internal::InvalidArgument("there must be at least one part");
  return std::ssize(op.node().outputs);
}

Values ExpandSplit(Expansion& op) {
  const Value& x = op.input(1);
  const int axis = AxisFrom(op.input(0), x.rank());
  const std::int64_t count = PartCount(op);
  op.builder().Require(Equal(FloorMod(x.size(axis), count), 0),
                       "cannot split axis {} of shape {} into {} equal parts",
                       {Size(axis), x.shape(), Size(count)});
  return Cut(x, axis, Sizes(count, FloorDiv(x.size(axis), count)));
}

Values ExpandSplitV(Expansion& op) {
  const Value& x = op.input(0);
  const int axis = AxisFrom(op.input(2), x.rank());
  const Sizes asked = ElementsOfVector(op.input(1), PartCount(op), "the sizes");
  Size open = 0;
  Size taken = 0;
  Size valid = 1;
  for (const Size size : asked) {
    valid = And(valid, LessEqual(-1, size));
    open = Accumulated(open, Less(size, 0));
    taken = Accumulated(taken, Max(size, 0));
  }
  const Size rest = x.size(axis) - taken;
  valid =
      And(valid, Select(Equal(open, 1), LessEqual(0, rest), And(Equal(open, 0), Equal(rest, 0))));
  op.builder().Require(valid, "cannot split axis {} of shape {} into parts of sizes {}",
                       {Size(axis), x.shape(), asked});
  Sizes sizes;
  for (const Size size : asked) sizes.push_back(Max(Select(Less(size, 0), rest, size), 0));
  return Cut(x, axis, sizes);
}

// Where each of the tensors of these shapes starts in their concatenation.
Values ExpandConcatOffset(Expansion& op) {
  const Values shapes = WithSameShape({op.inputs().begin() + 1, op.inputs().end()}, "the shapes");
  const Sizes first = ShapeFrom(shapes[0]);
  const int axis = AxisFrom(op.input(0), static_cast<int>(first.size()));
  Values offsets;
  Sizes corner(first.size());
  for (const Value& shape : shapes) {
    offsets.push_back(op.builder().FromSizes(shape.dtype(), {std::ssize(corner)}, corner));
    const Sizes sizes = ShapeFrom(shape);
    for (int i = 0; i < std::ssize(sizes); ++i) {
      op.builder().Require(i == axis ? 1 : Equal(sizes[i], first[i]),
                           "shapes {} and {} differ apart from axis {}",
                           {first, sizes, Size(axis)});
    }
    corner[axis] = Accumulated(corner[axis], sizes[axis]);
  }
  return offsets;
}

// Inputs [first, first + N) were joined along the axis that input `axis_input` names.
void ConcatGradient(Backprop& op, int first, int axis_input) {
  const Output axis = Cast(Reshape(op.input(axis_input), std::vector<int>()), DType::kInt32);
  std::vector<Operand> sizes;
  for (int i = 0; i < op.input_count() - 1; ++i)
    sizes.emplace_back(internal::ShapeVector(op.input(first + i))[axis]);
  const Attrs attrs = {{"num_split", std::ssize(sizes)}};
  for (const Output& part : AddOp("SplitV", {op.gradient(), Stack(sizes), axis}, attrs).outputs())
    op.Give(first++, part);
}

std::vector<Operand> AllGradients(Backprop& op) {
  std::vector<Operand> gradients;
  for (int i = 0; i < op.output_count(); ++i) gradients.emplace_back(op.gradient(i));
  return gradients;
}

void PackGradient(Backprop& op) {
  const Attrs attrs = {{"num", op.input_count()}, {"axis", op.attr<std::int64_t>("axis")}};
  for (int i = 0; const Output& layer : AddOp("Unpack", {op.gradient()}, attrs).outputs())
    op.Give(i++, layer);
}

void UnpackGradient(Backprop& op) {
  op.Give(0, Stack(AllGradients(op), static_cast<int>(op.attr<std::int64_t>("axis"))));
}

const AttrDef kAnyT("T", kTensorTypes);

const internal::Registration kOps({
    {.name = "ConcatV2",
     .inputs = {"values: N * T", "axis: Tidx"},
     .outputs = {"output: T"},
     .attrs = {kAnyT, {"Tidx", kIndices, DType::kInt32}},
     .expand =
         [](Expansion& op) {
           return Concatenate({op.inputs().begin(), op.inputs().end() - 1}, op.inputs().back());
         },
     .gradient = [](Backprop& op) { ConcatGradient(op, 0, op.input_count() - 1); }},
    {.name = "Concat",
     .inputs = {"concat_dim: int32", "values: N * T"},
     .outputs = {"output: T"},
     .attrs = {kAnyT},
     .expand =
         [](Expansion& op) {
           return Concatenate({op.inputs().begin() + 1, op.inputs().end()}, op.input(0));
         },
     .gradient = [](Backprop& op) { ConcatGradient(op, 1, 0); }},
    {.name = "ConcatOffset",
     .inputs = {"concat_dim: int32", "shape: N * shape_type rank 1"},
     .outputs = {"offset: N * shape_type"},
     .attrs = {{"shape_type", kIndices, DType::kInt32}},
     .expand = ExpandConcatOffset,
     .gradient = ZeroGradient},
    {.name = "Split",
     .inputs = {"split_dim: int32", "value: T"},
     .outputs = {"output: num_split * T"},
     .attrs = {kAnyT},
     .expand = ExpandSplit,
     .gradient = [](Backprop& op) { op.Give(1, Concat(AllGradients(op), op.input(0))); }},
    {.name = "SplitV",
     .inputs = {"value: T", "size_splits: Tlen rank 1", "split_dim: int32"},
     .outputs = {"output: num_split * T"},
     .attrs = {kAnyT, {"Tlen", kIndices | DType::kInt8, DType::kInt64}},
     .expand = ExpandSplitV,
     .gradient = [](Backprop& op) { op.Give(0, Concat(AllGradients(op), op.input(2))); }},
    {.name = "Pack",
     .inputs = {"values: N * T"},
     .outputs = {"output: T"},
     .attrs = {kAnyT, {"axis", 0}},
     .expand = ExpandPack,
     .gradient = PackGradient},
    {.name = "Unpack",
     .inputs = {"value: T"},
     .outputs = {"output: num * T"},
     .attrs = {kAnyT, {"axis", 0}},
     .expand = ExpandUnpack,
     .gradient = UnpackGradient},
});

}  // namespace
}  // namespace sluice::ir

namespace sluice {
namespace {

// The size that decides how many outputs `builder` gives.
std::int64_t OutputCount(std::string_view builder, const Operand& x, int axis) {
  const Shape& shape = internal::KnownShape(x);
  if (shape.has_rank() && shape[axis] != Shape::kOpen) return shape[axis];
  throw internal::InvalidArgument(builder, " (at ", x.location().file_name(), ":",
                                  x.location().line(), ") must know the size of axis ", axis,
                                  " of shape ", shape, ", since it has that many outputs");
}

}  // namespace

Output Concat(const std::vector<Operand>& tensors, const Operand& axis, std::string_view name) {
  // TensorFlow refuses a ConcatV2 of one tensor.
  if (tensors.size() == 1) return AddOp("Identity", tensors, {}, name).output();
  std::vector<Operand> operands = tensors;
  operands.push_back(axis);
  return AddOp("ConcatV2", operands, {}, name).output();
}

std::vector<Output> Split(const Operand& x, int count, const Operand& axis, std::string_view name) {
  // A node takes its line from its first operand, and a default argument has no useful one.
  const Operand first = axis.output() != nullptr
                            ? axis
                            : Operand(axis.value()->ConvertedTo(DType::kInt32), x.location());
  return AddOp("Split", {first, x}, {{"num_split", count}}, name).outputs();
}

std::vector<Output> SplitInto(const Operand& x, const Operand& sizes, const Operand& axis,
                              std::string_view name) {
  const Attrs attrs = {{"num_split", OutputCount("SplitInto", sizes, 0)}};
  return AddOp("SplitV", {x, sizes, axis}, attrs, name).outputs();
}

Output Stack(const std::vector<Operand>& tensors, int axis, std::string_view name) {
  return AddOp("Pack", tensors, {{"axis", axis}}, name).output();
}

std::vector<Output> Unstack(const Operand& x, int axis, std::string_view name) {
  const Attrs attrs = {{"num", OutputCount("Unstack", x, axis)}, {"axis", axis}};
  return AddOp("Unpack", {x}, attrs, name).outputs();
}

}  // namespace sluice
