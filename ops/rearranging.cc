#include "sluice/ops/rearranging.h"

#include <cstdint>
#include <string_view>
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

Values ExpandTile(Expansion& op) {
  Value x = op.input(0);
  const Sizes multiples = CheckedSizes(
      op.builder(), ElementsOfVector(op.input(1), x.rank(), "the multiples"), "the multiples");
  Sizes shape = x.shape();
  for (int axis = x.rank() - 1; axis >= 0; --axis) {
    if (multiples[axis] == 1) continue;
    shape[axis] = shape[axis] * multiples[axis];
    x = InsertAxis(x, axis);
    Sizes repeated = x.shape();
    repeated[axis] = multiples[axis];
    x = BroadcastTo(x, repeated);
  }
  return {Reshape(x, CheckedSizes(op.builder(), shape, "the sizes of the result"))};
}

void TileGradient(Backprop& op) {
  const Output shape = internal::ShapeVector(op.input(0));
  const Output split = Reshape(Stack({Cast(op.input(1), DType::kInt32), shape}, 1), {-1});
  const Output sums =
      ReduceSum(Reshape(op.gradient(), split), {.axes = Range(0, NumElements(split), 2)});
  op.Give(0, Reshape(sums, shape));
}

Value Reversed(const Value& x, int axis) {
  return Narrow(x, axis, Max(x.size(axis) - 1, 0), x.size(axis), -1);
}

Values ExpandReverseV2(Expansion& op) {
  Value x = op.input(0);
  for (const int axis : AxesFrom(op.input(1), x.rank())) x = Reversed(x, axis);
  return {x};
}

// The first version has a flag for each axis.
Values ExpandReverse(Expansion& op) {
  Value x = op.input(0);
  for (int axis = 0; const Size flag : ElementsOfVector(op.input(1), x.rank(), "the flags")) {
    if (op.builder().Known(flag) != 0) x = Reversed(x, axis);
    ++axis;
  }
  return {x};
}

void ReverseGradient(Backprop& op) {
  op.Give(0, AddOp(op.operation().op(), {op.gradient(), op.input(1)}).output());
}

Values ExpandReverseSequence(Expansion& op) {
  Builder& builder = op.builder();
  const Value& x = op.input(0);
  const auto axis_named = [&](const char* name) {
    const std::int64_t axis = op.attr<std::int64_t>(name);
    if (axis < 0) throw internal::InvalidArgument(name, " must not be negative");
    return CheckedAxis(axis, x.rank());
  };
  const int batch = axis_named("batch_dim");
  const int time = axis_named("seq_dim");
  if (batch == time) throw internal::InvalidArgument("batch_dim and seq_dim must differ");
  std::vector<int> order = AllAxes(x.rank());
  std::erase_if(order, [&](int axis) { return axis == batch || axis == time; });
  order.insert(order.begin(), {batch, time});
  builder.CheckIndices(op.input(1), x.size(time) + 1, "length");
  const Value lengths = InsertAxis(op.input(1), 1);
  const Value steps = builder.Iota(lengths.dtype(), x.size(time));
  const Value sources = Select(steps < lengths, lengths - 1 - steps, steps);
  return {Transpose(GatherAlong(Transpose(x, order), sources, 1, 1), Inverse(order))};
}

void ReverseSequenceGradient(Backprop& op) {
  const Attrs attrs = {{"seq_dim", op.attr<std::int64_t>("seq_dim")},
                       {"batch_dim", op.attr<std::int64_t>("batch_dim")}};
  op.Give(0, AddOp("ReverseSequence", {op.gradient(), op.input(1)}, attrs).output());
}

Values ExpandRoll(Expansion& op) {
  Value x = op.input(0);
  RequireRankAtLeast(x, 1, "the input");
  const Values lists = WithSameShape({op.input(1), op.input(2)}, "the shifts and the axes");
  const Sizes shifts = PerAxis(lists[0], "the shifts");
  for (int i = 0; const Size given : PerAxis(lists[1], "the axes")) {
    const int axis = CheckedAxis(op.builder().Known(given), x.rank());
    const Size size = x.size(axis);
    const Size wrapped = Min(Max(FloorMod(shifts[i++], Max(size, 1)), 0), size);
    Sizes corner(x.rank());
    corner[axis] = wrapped;
    x = Assemble(x.shape(),
                 {{.value = Narrow(x, axis, size - wrapped, wrapped), .starts = Sizes(x.rank())},
                  {.value = Narrow(x, axis, 0, size - wrapped), .starts = corner}});
  }
  return {x};
}

const AttrDef kAnyT("T", kTensorTypes);

const internal::Registration kOps({
    {.name = "Tile",
     .inputs = {"input: T", "multiples: Tmultiples rank 1"},
     .outputs = {"output: T"},
     .attrs = {kAnyT, {"Tmultiples", kIndices, DType::kInt32}},
     .expand = ExpandTile,
     .gradient = TileGradient},
    {.name = "ReverseV2",
     .inputs = {"tensor: T", "axis: Tidx rank 1"},
     .outputs = {"output: T"},
     .attrs = {kAnyT, {"Tidx", kIndices, DType::kInt32}},
     .expand = ExpandReverseV2,
     .gradient = ReverseGradient},
    {.name = "Reverse",
     .inputs = {"tensor: T", "dims: bool rank 1"},
     .outputs = {"output: T"},
     .attrs = {kAnyT},
     .expand = ExpandReverse,
     .gradient = ReverseGradient},
    {.name = "ReverseSequence",
     .inputs = {"input: T", "seq_lengths: Tlen rank 1"},
     .outputs = {"output: T"},
     .attrs = {kAnyT, {"Tlen", kIndices, DType::kInt64}, {"batch_dim", 0}},
     .expand = ExpandReverseSequence,
     .gradient = ReverseSequenceGradient},
    {.name = "Roll",
     .inputs = {"input: T", "shift: Tshift", "axis: Taxis"},
     .outputs = {"output: T"},
     .attrs = {kAnyT, {"Tshift", kIndices}, {"Taxis", kIndices}},
     .expand = ExpandRoll,
     .gradient = [](Backprop& op) { op.Give(0, Roll(op.gradient(), -op.input(1), op.input(2))); }},
});

}  // namespace
}  // namespace sluice::ir

namespace sluice {

Output Tile(const Operand& x, const Operand& multiples, std::string_view name) {
  return AddOp("Tile", {x, multiples}, {}, name).output();
}

Output Reverse(const Operand& x, const Operand& axes, std::string_view name) {
  return AddOp("ReverseV2", {x, axes}, {}, name).output();
}

Output ReverseSequence(const Operand& x, const Operand& lengths, const SequenceOptions& options) {
  const Attrs attrs = {{"seq_dim", options.time_axis}, {"batch_dim", options.batch_axis}};
  return AddOp("ReverseSequence", {x, lengths}, attrs, options.name).output();
}

Output Roll(const Operand& x, const Operand& shifts, const Operand& axes, std::string_view name) {
  return AddOp("Roll", {x, shifts, axes}, {}, name).output();
}

}  // namespace sluice
