#include "sluice/ops/registration.h"

#include <cstddef>
#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

#include "sluice/graph/visit_dtype.h"
#include "sluice/ops/primitives/expansion.h"

namespace sluice::internal {
namespace {

// Thrown where an expansion cannot go on without a value that only a run has.
struct NotKnownYet {};

ir::Value StandIn(ir::Builder& builder, const TensorType& type, int rank) {
  ir::Sizes shape;
  for (int axis = 0; axis < rank; ++axis) {
    const std::int64_t size = type.shape.has_rank() ? type.shape[axis] : Shape::kOpen;
    shape.push_back(size == Shape::kOpen ? builder.sizes().NewSymbol() : size);
  }
  if (type.elements.empty()) return builder.Parameter({type.dtype, shape});

  const std::int64_t most =
      type.dtype == DType::kBool ? 1 : std::numeric_limits<std::int32_t>::max();
  ir::Sizes elements;
  for (const auto& element : type.elements) {
    elements.push_back(element ? *element : builder.sizes().NewSymbol(most == 1 ? 0 : -most, most));
  }
  return builder.FromSizes(type.dtype, shape, elements);
}

}  // namespace

void InferFromExpansion(Node& node) {
  ir::SizeTable sizes;
  auto builder =
      ir::Builder::ForShapes(sizes, [](ir::Size /*size*/) -> std::int64_t { throw NotKnownYet(); });
  const std::vector<const ArgDef*> args = InputArgs(node);
  ir::Values inputs;
  inputs.reserve(args.size());
  for (const Edge& input : node.inputs) {
    const TensorType& type = input.type();
    const int rank = type.shape.has_rank() ? type.shape.rank() : args[inputs.size()]->rank;
    if (rank < 0 || type.dtype == DType::kUnknown || type.dtype == DType::kVariant) return;
    if (!kTensorTypes.contains(type.dtype)) ThrowNoTensorType(type.dtype);
    inputs.push_back(StandIn(builder, type, rank));
  }

  ir::Expansion expansion(node, builder, std::move(inputs), nullptr);
  ir::Values outputs;
  try {
    outputs = node.def->expand(expansion);
  } catch (const NotKnownYet&) {
    return;
  }
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    TensorType& type = node.outputs.at(i);
    std::vector<std::int64_t> dims;
    for (const ir::Size size : outputs[i].shape()) {
      dims.push_back(size.constant().value_or(Shape::kOpen));
    }
    type.shape = dims;
    for (const ir::Size element : builder.StaticElements(outputs[i].view).value_or(ir::Sizes())) {
      type.elements.push_back(element.constant());
    }
  }
}

void InferScalar(Node& node) { node.outputs[0].shape = {}; }

ir::Values ExpandForward(ir::Expansion& op) { return op.inputs(); }

void InferForward(Node& node) {
  for (std::size_t i = 0; i < node.outputs.size(); ++i) {
    if (node.inputs[i].type().dtype != DType::kUnknown) node.outputs[i] = node.inputs[i].type();
  }
}

Registration::Registration(std::vector<OpDef> ops) {
  for (OpDef& op : ops) {
    if (!op.infer) op.infer = InferFromExpansion;
    RegisterOp(std::move(op));
  }
}

}  // namespace sluice::internal
