// TensorFlow 1's tensor arrays and stacks. Each is a list in a variable that lasts for one run.
// An array's "flow" is a number that only orders the ops.
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "sluice/ops/list_values.h"
#include "sluice/ops/primitives/expansion.h"
#include "sluice/ops/registration.h"

namespace sluice::ir {
namespace {

Value Current(Expansion& op) { return op.environment().ReadLatest(op.input(0)); }
Value Flow(Expansion& op) { return op.builder().Constant(0.F); }
Value AnyShape(Expansion& op) { return ItemShape(op.builder(), Shape::Unknown()); }

Values Store(Expansion& op, const Value& list) {
  op.environment().Write(op.input(0), list);
  return {Flow(op)};
}

Values ExpandArray(Expansion& op) {
  const Value list = NewList(op.attr<DType>("dtype"),
                             ItemShape(op.builder(), op.attr<Shape>("element_shape")), op.input(0));
  ListType type = TypeOf(list);
  type.grows = op.attr<bool>("dynamic_size");
  return {op.environment().NewLocal(Retyped(list, type)), Flow(op)};
}

Values ExpandGradientArray(Expansion& op) {
  const auto zeros = [](const Value& forward) {
    const Value list = ZerosLikeList(forward);
    ListType type = TypeOf(list);
    type.accumulates = true;
    type.grows = false;
    return Retyped(list, type);
  };
  return {op.environment().Companion(op.input(0), op.attr<std::string>("source"), zeros), Flow(op)};
}

// Whether the indices are 0, 1, 2..., as they are when an array is filled from a tensor.
bool CountsFromZero(const Node& indices) {
  const auto is = [&](int input, int value) {
    const auto& elements = indices.inputs[input].type().elements;
    return elements.size() == 1 && elements[0] == value &&
           indices.inputs[input].node->op == "Const";
  };
  return indices.op == "Range" && indices.inputs.size() == 3 && is(0, 0) && is(2, 1);
}

Values ExpandScatter(Expansion& op) {
  const Value& indices = op.input(1);
  const Value& items = op.input(2);
  const bool is_whole = items.rank() > 0 && indices.size(0) == items.size(0) &&
                        CountsFromZero(*op.node().inputs[1].node);
  return Store(op, is_whole ? PutStack(Current(op), items, false)
                            : PutItems(Current(op), indices, items, false));
}

Values ExpandGather(Expansion& op) {
  const Value list = Current(op);
  const Value shape = TypeOf(list).is_blank
                          ? ItemShape(op.builder(), op.attr<Shape>("element_shape"))
                          : AnyShape(op);
  return {GetItems(list, op.input(1), op.attr<DType>("dtype"), shape)};
}

Values ExpandConcat(Expansion& op) {
  return Concatenated(Current(op), op.attr<DType>("dtype"), AnyShape(op),
                      op.builder().Constant(std::vector<std::int64_t>()));
}

Values ExpandPush(Expansion& op) {
  Store(op, Pushed(Current(op), op.input(1)));
  return {op.input(1)};
}

Values ExpandPop(Expansion& op) {
  const Values popped = Popped(Current(op), op.attr<DType>("elem_type"), AnyShape(op));
  Store(op, popped[0]);
  return {popped[1]};
}

Values ExpandNothing(Expansion& /*op*/) { return {}; }

constexpr const char* kHandle = "handle: resource";
constexpr const char* kFlow = "flow_in: float32";
constexpr const char* kFlowOut = "flow_out: float32";
constexpr const char* kIndex = "index: int32 rank 0";
constexpr const char* kIndexVector = "indices: int32 rank 1";

OpDef Row(std::string name, std::vector<ArgDef> inputs, std::vector<ArgDef> outputs,
          Values (*expand)(Expansion&), std::vector<AttrDef> attrs = {}) {
  return {.name = std::move(name),
          .inputs = std::move(inputs),
          .outputs = std::move(outputs),
          .attrs = std::move(attrs),
          .expand = expand,
          .infer = [](Node& /*node*/) {},
          .no_gradient =
              "it is TensorFlow 1's, whose files hold their own gradients; tensor lists have them"};
}

// Before TensorFlow 1.0, a handle was a string, and came with no flow.
OpDef Older(OpDef op) {
  const bool is_stack = op.name.starts_with("Stack");
  op.name.replace(op.name.size() - 2, 2, is_stack ? "" : "V2");
  if (op.name == "Stack") op.inputs.clear();
  if (!op.outputs.empty() && op.outputs[0].dtype == DType::kResource) {
    op.outputs.erase(op.outputs.begin() + 1, op.outputs.end());
    op.expand = [expand = op.expand](Expansion& op) -> Values { return {expand(op)[0]}; };
  }
  for (std::vector<ArgDef>* args : {&op.inputs, &op.outputs}) {
    if (args->empty() || args->front().dtype != DType::kResource) continue;
    args->front().dtype = DType::kString;
    args->front().is_ref = true;
  }
  return op;
}

std::vector<OpDef> WithOlder(std::vector<OpDef> ops) {
  for (const OpDef& op : std::vector(ops)) ops.push_back(Older(op));
  return ops;
}

const internal::Registration kOps(WithOlder({
    Row("TensorArrayV3", {"size: int32 rank 0"}, {kHandle, "flow: float32"}, ExpandArray,
        {{"element_shape", Shape::Unknown()}, {"dynamic_size", false}}),
    Row("TensorArrayGradV3", {kHandle, kFlow}, {"grad_handle: resource", kFlowOut},
        ExpandGradientArray),
    Row("TensorArrayReadV3", {kHandle, kIndex, kFlow}, {"value: dtype"},
        [](Expansion& op) -> Values {
          return {GetItems(Current(op), op.input(1), op.attr<DType>("dtype"), AnyShape(op))};
        }),
    Row("TensorArrayWriteV3", {kHandle, kIndex, "value: T", kFlow}, {kFlowOut},
        [](Expansion& op) {
          return Store(op, PutItems(Current(op), op.input(1), op.input(2), false));
        }),
    Row("TensorArrayGatherV3", {kHandle, kIndexVector, kFlow}, {"value: dtype"}, ExpandGather,
        {{"element_shape", Shape::Unknown()}}),
    Row("TensorArrayScatterV3", {kHandle, kIndexVector, "value: T", kFlow}, {kFlowOut},
        ExpandScatter),
    Row("TensorArrayConcatV3", {kHandle, kFlow}, {"value: dtype", "lengths: int64"}, ExpandConcat),
    Row("TensorArraySplitV3", {kHandle, "value: T", "lengths: int64 rank 1", kFlow}, {kFlowOut},
        [](Expansion& op) { return Store(op, PutParts(Current(op), op.input(1), op.input(2))); }),
    Row("TensorArraySizeV3", {kHandle, kFlow}, {"size: int32"},
        [](Expansion& op) -> Values { return {Length(Current(op))}; }),
    Row("TensorArrayCloseV3", {kHandle}, {}, ExpandNothing),
    Row("StackV2", {"max_size: int32"}, {kHandle},
        [](Expansion& op) -> Values {
          return {op.environment().NewLocal(EmptyList(op.builder(), op.attr<DType>("elem_type")))};
        }),
    Row("StackPushV2", {kHandle, "elem: T"}, {"output: T"}, ExpandPush),
    Row("StackPopV2", {kHandle}, {"elem: elem_type"}, ExpandPop),
    Row("StackCloseV2", {kHandle}, {}, ExpandNothing),
}));

}  // namespace
}  // namespace sluice::ir
