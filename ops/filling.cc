#include "sluice/ops/filling.h"

#include <cstdint>
#include <source_location>
#include <string_view>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/ops/arguments.h"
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
  Sizes line(indices.rank() + 1, 1);
  line[axis] = CheckedSizes(builder, builder.Elements(op.input(1)), "the depth")[0];
  const Value classes = Reshape(builder.Iota(indices.dtype(), line[axis]), line);
  return {Select(Equal(InsertAxis(indices, axis), classes), op.input(2), op.input(3))};
}

const internal::Registration kOps({
    {.name = "Fill",
     .inputs = {"dims: index_type", "value: T"},
     .outputs = {"output: T"},
     .attrs = {{"T", kTensorTypes}, {"index_type", kIndices, DType::kInt32}},
     .expand = [](Expansion& op) -> Values {
       const Value value = AsScalar(op.input(1), "the value");
       return {BroadcastTo(value, ShapeFrom(op.input(0)))};
     }},
    {.name = "ZerosLike",
     .inputs = {"x: T"},
     .outputs = {"y: T"},
     .attrs = {{"T", kTensorTypes}},
     .expand = [](Expansion& op) -> Values {
       const Value& x = op.input(0);
       return {BroadcastTo(op.builder().Constant(Tensor::Zeros(x.dtype(), {})), x.shape())};
     }},
    {.name = "OnesLike",
     .inputs = {"x: T"},
     .outputs = {"y: T"},
     .attrs = {{"T", kNumbers | DType::kBool}},
     .expand = [](Expansion& op) -> Values {
       const Value& x = op.input(0);
       return {BroadcastTo(op.builder().Scalar(x.dtype(), 1), x.shape())};
     }},
    {.name = "Range",
     .inputs = {"start: Tidx rank 0", "limit: Tidx rank 0", "delta: Tidx rank 0"},
     .outputs = {"output: Tidx rank 1"},
     .attrs = {{"Tidx", kFloats | kSigned | DType::kUint16 | DType::kUint32}},
     .expand = ExpandRange},
    {.name = "OneHot",
     .inputs = {"indices: TI", "depth: int32 rank 0", "on_value: T rank 0", "off_value: T rank 0"},
     .outputs = {"output: T"},
     .attrs = {{"T", kTensorTypes}, {"TI", kIndices | DType::kInt8 | DType::kUint8}, {"axis", -1}},
     .expand = ExpandOneHot},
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

Output OneHot(const Operand& indices, const Operand& depth, const OneHotOptions& options) {
  return AddOp("OneHot", {indices, depth, options.on, options.off}, {{"axis", options.axis}},
               options.name)
      .output();
}

}  // namespace sluice
