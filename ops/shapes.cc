#include "sluice/ops/shapes.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/ops/arguments.h"
#include "sluice/ops/arithmetic.h"
#include "sluice/ops/elementwise.h"
#include "sluice/ops/filling.h"
#include "sluice/ops/gradient_rules.h"
#include "sluice/ops/partitioning.h"
#include "sluice/ops/primitives/layout.h"
#include "sluice/ops/registration.h"

namespace sluice::ir {
namespace {

Values ExpandShapes(Expansion& op) {
  Values shapes;
  for (const Value& x : op.inputs()) {
    shapes.push_back(op.builder().FromSizes(op.attr<DType>("out_type"), {x.rank()}, x.shape()));
  }
  return shapes;
}

// Removes a run of neighbours whose product is provably `size`, and tells whether there was one.
bool RemoveFactors(Sizes& sizes, Size size) {
  for (auto begin = sizes.begin(); begin != sizes.end(); ++begin) {
    for (auto end = begin + 1; end <= sizes.end(); ++end) {
      if (Product({begin, end}) != size) continue;
      sizes.erase(begin, end);
      return true;
    }
  }
  return false;
}

// What -1 stands for when `from` is reshaped to `to`. Open sizes on both sides cancel, so that
// (n, 7, 7) to (n, -1) gives a constant. As in TensorFlow, so do zeros.
Size MissingSize(Sizes from, const Sizes& to) {
  Size divisor = 1;
  Size has_zero = 0;
  for (const Size size : to) {
    if (!size.is_constant() && RemoveFactors(from, size)) continue;
    divisor = divisor * Max(size, 1);
    has_zero = Or(has_zero, Equal(size, 0));
  }
  for (Size& size : from) size = Max(size, has_zero);
  return FloorDiv(Product(from), divisor);
}

Values ExpandReshape(Expansion& op) {
  Builder& builder = op.builder();
  const Value& x = op.input(0);
  const Sizes asked = PerAxis(op.input(1), "the shape");
  Size open = 0;
  for (const Size size : asked) {
    builder.Require(And(LessEqual(-1, size), LessEqual(size, SizeTable::kMaxDimension)),
                    "sizes must be from -1 to 2^56: got {}", {asked});
    open = open + Less(size, 0);
  }
  builder.Require(LessEqual(open, 1), "only one size may be -1: got {}", {asked});

  Sizes shape = asked;
  const Size missing = open == 0 ? 0 : MissingSize(x.shape(), asked);
  for (Size& size : shape) size = Select(Less(size, 0), missing, Max(size, 0));
  builder.Require(Equal(Product(shape), x.count()),
                  "cannot reshape a tensor of shape {}, which has {} elements, to {}",
                  {x.shape(), x.count(), asked});
  return {Reshape(x, shape)};
}

Values ExpandSqueeze(Expansion& op) {
  const Value& x = op.input(0);
  const auto& listed = op.attr<std::vector<std::int64_t>>("squeeze_dims");
  std::vector<bool> removed(x.rank());
  for (const std::int64_t given : listed) {
    const int axis = CheckedAxis(given, x.rank());
    op.builder().Require(Equal(x.size(axis), 1),
                         "cannot squeeze axis {} of shape {}: its size is not 1",
                         {Size(axis), x.shape()});
    removed[axis] = true;
  }
  Sizes shape;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (listed.empty()) removed[axis] = op.builder().Known(Equal(x.size(axis), 1)) != 0;
    if (!removed[axis]) shape.push_back(x.size(axis));
  }
  return {Reshape(x, shape)};
}

Values ExpandTranspose(Expansion& op) {
  const Value& x = op.input(0);
  op.builder().Require(Equal(op.input(1).size(0), x.rank()),
                       "an order of {} axes cannot transpose shape {}",
                       {op.input(1).size(0), x.shape()});
  return {Transpose(x, AxesFrom(WithSize(op.input(1), 0, x.rank()), x.rank()))};
}

// Input 1 tells the result's shape even where the rank of input 0 is unknown.
void InferFromTarget(Node& node) {
  internal::InferFromExpansion(node);
  const TensorType& target = node.inputs[1].type();
  if (node.outputs[0].shape.has_rank() || target.shape.rank() != 1) return;
  if (target.shape[0] == Shape::kOpen || target.shape[0] > Shape::kMaxRank) return;
  std::vector<std::int64_t> dims(target.shape[0], Shape::kOpen);
  for (std::size_t i = 0; i < target.elements.size(); ++i) {
    dims[i] = std::max(target.elements[i].value_or(Shape::kOpen), Shape::kOpen);
  }
  node.outputs[0].shape = dims;
}

void TransposeGradient(Backprop& op) {
  const Output order =
      op.input(1) % Maximum(NumElements(op.input(1), {.dtype = op.input(1).dtype()}), 1);
  op.Give(0, AddOp(op.operation().op(), {op.gradient(), InvertPermutation(order)}).output());
}

const AttrDef kAnyT("T", kTensorTypes);
const AttrDef kOutType("out_type", kIndices, DType::kInt32);

const internal::Registration kOps({
    {.name = "Shape",
     .inputs = {"input: T"},
     .outputs = {"output: out_type rank 1"},
     .attrs = {kAnyT, kOutType},
     .expand = ExpandShapes,
     .gradient = ZeroGradient},
    {.name = "ShapeN",
     .inputs = {"input: N * T"},
     .outputs = {"output: N * out_type rank 1"},
     .attrs = {kAnyT, kOutType},
     .expand = ExpandShapes,
     .gradient = ZeroGradient},
    {.name = "Size",
     .inputs = {"input: T"},
     .outputs = {"output: out_type rank 0"},
     .attrs = {kAnyT, kOutType},
     .expand = [](Expansion& op) -> Values {
       return {op.builder().FromSizes(op.attr<DType>("out_type"), {}, {op.input(0).count()})};
     },
     .gradient = ZeroGradient},
    {.name = "Rank",
     .inputs = {"input: T"},
     .outputs = {"output: int32 rank 0"},
     .attrs = {kAnyT},
     .expand = [](Expansion& op) -> Values { return {op.builder().Constant(op.input(0).rank())}; },
     .gradient = ZeroGradient},
    {.name = "Reshape",
     .inputs = {"tensor: T", "shape: Tshape"},
     .outputs = {"output: T"},
     .attrs = {kAnyT, {"Tshape", kIndices, DType::kInt32}},
     .expand = ExpandReshape,
     .infer = InferFromTarget,
     .gradient = internal::ReshapeGradient},
    {.name = "ExpandDims",
     .inputs = {"input: T", "dim: Tdim"},
     .outputs = {"output: T"},
     .attrs = {kAnyT, {"Tdim", kIndices, DType::kInt32}},
     .expand = [](Expansion& op) -> Values {
       return {InsertAxis(op.input(0), AxisFrom(op.input(1), op.input(0).rank() + 1))};
     },
     .gradient = internal::ReshapeGradient},
    {.name = "Squeeze",
     .inputs = {"input: T"},
     .outputs = {"output: T"},
     .attrs = {kAnyT, {"squeeze_dims", std::vector<std::int64_t>()}},
     .expand = ExpandSqueeze,
     .gradient = internal::ReshapeGradient},
    {.name = "Transpose",
     .inputs = {"x: T", "perm: Tperm rank 1"},
     .outputs = {"y: T"},
     .attrs = {kAnyT, {"Tperm", kIndices, DType::kInt32}},
     .expand = ExpandTranspose,
     .gradient = TransposeGradient},
    {.name = "ConjugateTranspose",
     .inputs = {"x: T", "perm: Tperm rank 1"},
     .outputs = {"y: T"},
     .attrs = {kAnyT, {"Tperm", kIndices, DType::kInt32}},
     .expand = [](Expansion& op) -> Values { return {Conjugate(ExpandTranspose(op)[0])}; },
     .gradient = TransposeGradient},
    {.name = "BroadcastTo",
     .inputs = {"input: T", "shape: Tidx rank 1"},
     .outputs = {"output: T"},
     .attrs = {kAnyT, {"Tidx", kIndices, DType::kInt32}},
     .expand = [](Expansion& op) -> Values {
       return {BroadcastTo(op.input(0), ShapeFrom(op.input(1)))};
     },
     .infer = InferFromTarget,
     .gradient =
         [](Backprop& op) {
           op.Give(0, internal::Unbroadcast(op.gradient(), op.input(0), op.output()));
         }},
});

}  // namespace
}  // namespace sluice::ir

namespace sluice {

Output ShapeOf(const Operand& x, const SizeOptions& options) {
  return AddOp("Shape", {x}, {{"out_type", options.dtype}}, options.name).output();
}

std::vector<Output> ShapesOf(const std::vector<Operand>& tensors, const SizeOptions& options) {
  return AddOp("ShapeN", tensors, {{"out_type", options.dtype}}, options.name).outputs();
}

Output NumElements(const Operand& x, const SizeOptions& options) {
  return AddOp("Size", {x}, {{"out_type", options.dtype}}, options.name).output();
}

Output RankOf(const Operand& x, std::string_view name) {
  return AddOp("Rank", {x}, {}, name).output();
}

Output Reshape(const Operand& x, const Operand& shape, std::string_view name) {
  return AddOp("Reshape", {x, shape}, {}, name).output();
}

Output ExpandDims(const Operand& x, const Operand& axis, std::string_view name) {
  return AddOp("ExpandDims", {x, axis}, {}, name).output();
}

Output Squeeze(const Operand& x, const std::vector<std::int64_t>& axes, std::string_view name) {
  return AddOp("Squeeze", {x}, {{"squeeze_dims", axes}}, name).output();
}

Output Transpose(const Operand& x, const Operand& order, std::string_view name) {
  return AddOp("Transpose", {x, order}, {}, name).output();
}

Output Transpose(const Operand& x) {
  const Shape& shape = internal::KnownShape(x);
  if (!shape.has_rank()) return Transpose(x, Range(RankOf(x) - 1, -1, -1));
  std::vector<int> order = ir::AllAxes(shape.rank());
  std::ranges::reverse(order);
  return Transpose(x, order);
}

Output BroadcastTo(const Operand& x, const Operand& shape, std::string_view name) {
  return AddOp("BroadcastTo", {x, shape}, {}, name).output();
}

}  // namespace sluice
