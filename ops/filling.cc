#include "sluice/ops/filling.h"

#include <cstdint>
#include <source_location>
#include <string_view>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/ops/arguments.h"
#include "sluice/ops/gradient_rules.h"
#include "sluice/ops/list_values.h"
#include "sluice/ops/primitives/arithmetic.h"
#include "sluice/ops/primitives/layout.h"
#include "sluice/ops/registration.h"
#include "sluice/ops/sources.h"

namespace sluice::ir {
namespace {

Size IntegerSteps(Builder& builder, const Values& inputs) {
  const Size start = builder.Elements(inputs[0])[0];
  const Size limit = builder.Elements(inputs[1])[0];
  const Size step = builder.Elements(inputs[2])[0];
  const Size sign = Select(Less(step, 0), -1, 1);
  const Size distance = (limit - start) * sign;
  builder.Require(And(Not(Equal(step, 0)), LessEqual(0, distance)),
                  "a step of {} does not lead from {} to {}", {step, start, limit});
  return CeilDiv(distance, step * sign);
}

Size RealSteps(Builder& builder, const Value& distance, const Value& step) {
  builder.Check(((step > 0) & (distance >= 0)) | ((step < 0) & (distance <= 0)),
                "the step does not lead from the start to the limit");
  return builder.Elements(Cast(Apply(ScalarOp::kCeil, {distance / step}), DType::kInt64))[0];
}

Values ExpandRange(Expansion& op) {
  Builder& builder = op.builder();
  const Value start = Widen(op.input(0));
  const Value step = Widen(op.input(2));
  const Size steps = kIntegers.contains(start.dtype())
                         ? IntegerSteps(builder, op.inputs())
                         : RealSteps(builder, Widen(op.input(1)) - start, step);
  const Size count = CheckedSizes(builder, {Max(steps, 0)}, "the length of a range")[0];
  return {Cast(start + (builder.Iota(start.dtype(), count) * step), op.input(0).dtype())};
}

Values ExpandOneHot(Expansion& op) {
  Builder& builder = op.builder();
  const Value indices = Widen(op.input(0));
  const std::int64_t given = op.attr<std::int64_t>("axis");
  if (given < -1) throw internal::InvalidArgument("the axis must be -1 or more, not ", given);
  const int axis = CheckedAxis(given, indices.rank() + 1);
  const Size depth = CheckedSizes(builder, builder.Elements(op.input(1)), "the depth")[0];
  const Value classes = IotaAlong(builder, indices.dtype(), depth, axis, indices.rank() + 1);
  return {Select(Equal(InsertAxis(indices, axis), classes), op.input(2), op.input(3))};
}

Values ExpandLinSpace(Expansion& op) {
  Builder& builder = op.builder();
  const Size count = CheckedSizes(builder, builder.Elements(op.input(2)), "the count")[0];
  builder.Require(Less(0, count), "the count must be positive, not {}", {count});
  const Value start = Widen(op.input(0));
  const Value stop = Widen(op.input(1));
  const Size steps = Max(count - 1, 1);
  const Value positions = builder.Iota(DType::kInt64, count);
  const Value step = (stop - start) / SizeValue(builder, start.dtype(), steps);
  const Value is_last = Equal(positions, SizeValue(builder, DType::kInt64, steps));
  return {Cast(Select(is_last, stop, start + (step * Cast(positions, start.dtype()))),
               op.input(0).dtype())};
}

// The gradient times 0, 1, 2..., summed.
Output Moment(Backprop& op) {
  return ReduceSum(op.gradient() * Cast(Range(0, NumElements(op.output())), op.output().dtype()));
}

void RangeGradient(Backprop& op) {
  op.Give(0, ReduceSum(op.gradient()));
  op.Give(2, Moment(op));
}

void LinSpaceGradient(Backprop& op) {
  const Output for_stop = Moment(op) / Cast(Maximum(op.input(2) - 1, 1), op.output().dtype());
  op.Give(0, ReduceSum(op.gradient()) - for_stop);
  op.Give(1, for_stop);
}

void OneHotGradient(Backprop& op) {
  const int axis = static_cast<int>(op.attr<std::int64_t>("axis"));
  const Output is_on = OneHot(op.input(0), op.input(1), {.on = true, .off = false, .axis = axis});
  op.Give(2, ReduceSum(Select(is_on, op.gradient(), 0)));
  op.Give(3, ReduceSum(Select(is_on, 0, op.gradient())));
}

const internal::Registration kOps({
    {.name = "Fill",
     .inputs = {"dims: index_type", "value: T"},
     .outputs = {"output: T"},
     .attrs = {{"T", kTensorTypes}, {"index_type", kIndices, DType::kInt32}},
     .expand = [](Expansion& op) -> Values {
       const Value value = AsScalar(op.input(1), "the value");
       return {BroadcastTo(value, ShapeFrom(op.input(0)))};
     },
     .gradient =
         [](Backprop& op) {
           op.Give(1, Reshape(ReduceSum(op.gradient()), internal::ShapeVector(op.input(1))));
         }},
    {.name = "ZerosLike",
     .inputs = {"x: T"},
     .outputs = {"y: T"},
     .attrs = {{"T", kTensorTypes | DType::kVariant}},
     .expand = [](Expansion& op) -> Values {
       const Value& x = op.input(0);
       return {x.dtype() == DType::kVariant ? ZerosLikeList(x) : ZerosOf(x, x.shape())};
     },
     .gradient = ZeroGradient,
     .is_elementwise = true},
    {.name = "OnesLike",
     .inputs = {"x: T"},
     .outputs = {"y: T"},
     .attrs = {{"T", kNumbers | DType::kBool}},
     .expand = [](Expansion& op) -> Values {
       const Value& x = op.input(0);
       return {BroadcastTo(op.builder().Scalar(x.dtype(), 1), x.shape())};
     },
     .gradient = ZeroGradient,
     .is_elementwise = true},
    {.name = "Range",
     .inputs = {"start: Tidx rank 0", "limit: Tidx rank 0", "delta: Tidx rank 0"},
     .outputs = {"output: Tidx rank 1"},
     .attrs = {{"Tidx", kFloats | kSigned | DType::kUint16 | DType::kUint32}},
     .expand = ExpandRange,
     .gradient = RangeGradient},
    {.name = "LinSpace",
     .inputs = {"start: T rank 0", "stop: T rank 0", "num: Tidx rank 0"},
     .outputs = {"output: T rank 1"},
     .attrs = {{"T", kFloats}, {"Tidx", kIndices, DType::kInt32}},
     .expand = ExpandLinSpace,
     .gradient = LinSpaceGradient},
    {.name = "OneHot",
     .inputs = {"indices: TI", "depth: int32 rank 0", "on_value: T rank 0", "off_value: T rank 0"},
     .outputs = {"output: T"},
     .attrs = {{"T", kTensorTypes}, {"TI", kIndices | DType::kInt8 | DType::kUint8}, {"axis", -1}},
     .expand = ExpandOneHot,
     .gradient = OneHotGradient},
});

}  // namespace
}  // namespace sluice::ir

namespace sluice {
namespace {

Output Filled(const Graph& graph, const Shape& shape, const Tensor& value, std::string_view name,
              std::source_location location) {
  if (!shape.is_fully_known()) {
    throw internal::InvalidArgument("cannot fill the shape ", shape, ", which is not fully known");
  }
  const std::vector<std::int64_t> sizes(shape.dims().begin(), shape.dims().end());
  return Fill({Constant(graph, sizes, {}, location), location}, value, name);
}

}  // namespace

Output Fill(const Operand& shape, const Operand& value, std::string_view name) {
  return AddOp("Fill", {shape, value}, {}, name).output();
}

Output Zeros(const Graph& graph, DType dtype, const Shape& shape, std::string_view name,
             std::source_location location) {
  return Filled(graph, shape, Tensor::Zeros(dtype, {}), name.empty() ? "zeros" : name, location);
}

Output Ones(const Graph& graph, DType dtype, const Shape& shape, std::string_view name,
            std::source_location location) {
  return Filled(graph, shape, Tensor(1).ConvertedTo(dtype), name.empty() ? "ones" : name, location);
}

Output ZerosLike(const Operand& x, std::string_view name) {
  return AddOp("ZerosLike", {x}, {}, name).output();
}

Output OnesLike(const Operand& x, std::string_view name) {
  return AddOp("OnesLike", {x}, {}, name).output();
}

Output Range(const Operand& start, const Operand& limit, const Operand& step,
             std::string_view name) {
  return AddOp("Range", {start, limit, step}, {}, name).output();
}

Output LinSpace(const Operand& start, const Operand& stop, const Operand& count,
                std::string_view name) {
  return AddOp("LinSpace", {start, stop, count}, {}, name).output();
}

Output OneHot(const Operand& indices, const Operand& depth, const OneHotOptions& options) {
  return AddOp("OneHot", {indices, depth, options.on, options.off}, {{"axis", options.axis}},
               options.name)
      .output();
}

}  // namespace sluice
