#include "sluice/ops/sources.h"

#include <source_location>
#include <string>
#include <string_view>

#include "sluice/graph/message.h"
#include "sluice/ops/backprop.h"
#include "sluice/ops/primitives/expansion.h"
#include "sluice/ops/ragged/rows.h"
#include "sluice/ops/registration.h"

namespace sluice {
namespace {

using internal::InvalidArgument;

ir::Values ExpandConst(ir::Expansion& op) {
  const auto dtype = op.attr<DType>("dtype");
  if (!kTensorTypes.contains(dtype)) {
    throw internal::Failure(ErrorCode::kUnimplemented, "Sluice has no tensors of ", dtype);
  }
  const auto& value = op.attr<Tensor>("value");
  if (value.dtype() != dtype) {
    throw InvalidArgument("its dtype is ", dtype, ", but its value holds ", value.dtype());
  }
  return {op.builder().Constant(value)};
}

ir::Values ExpandPlaceholder(ir::Expansion& op) {
  throw InvalidArgument("it must be fed, with a ", op.attr<DType>("dtype"), " tensor of shape ",
                        op.attr<Shape>("shape"));
}

void InferPlaceholder(Node& node) {
  const auto& shape = node.attr<Shape>("shape");
  if (!node.inputs.empty() && !shape.IsCompatibleWith(node.inputs[0].type().shape)) {
    throw InvalidArgument("its default, of shape ", node.inputs[0].type().shape, ", does not fit ",
                          shape);
  }
  node.outputs[0].shape = shape;
}

const internal::Registration kOps({
    {.name = "Const",
     .outputs = {"output: dtype"},
     .expand = ExpandConst,
     .gradient = ZeroGradient},
    {.name = "Placeholder",
     .outputs = {"output: dtype"},
     .attrs = {{"shape", Shape::Unknown()}},
     .expand = ExpandPlaceholder,
     .infer = InferPlaceholder,
     .gradient = ZeroGradient},
    {.name = "PlaceholderWithDefault",
     .inputs = {"input: dtype"},
     .outputs = {"output: dtype"},
     .expand = [](ir::Expansion& op) { return op.inputs(); },
     .infer = InferPlaceholder,
     .gradient = PassGradient},
});

}  // namespace

Output Constant(const Graph& graph, const Tensor& value, std::string_view name,
                std::source_location location) {
  if (value.ragged_rank() > 0) return internal::RaggedConstant(graph, value, name, location);
  const Attrs attrs = {{"dtype", value.dtype()},
                       {"value", Attr(std::in_place_type<Tensor>, value)}};
  return graph.AddNode({.op = "Const", .attrs = attrs, .name = std::string(name)}, location)
      .output();
}

Output Placeholder(const Graph& graph, DType dtype, const Shape& shape, std::string_view name,
                   std::source_location location) {
  const Attrs attrs = {{"dtype", dtype}, {"shape", shape}};
  return graph.AddNode({.op = "Placeholder", .attrs = attrs, .name = std::string(name)}, location)
      .output();
}

Output PlaceholderWithDefault(const Operand& fallback, const Shape& shape, std::string_view name) {
  return AddOp("PlaceholderWithDefault", {fallback}, {{"shape", shape}}, name).output();
}

}  // namespace sluice
