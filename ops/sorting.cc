#include "sluice/ops/sorting.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/ops/arguments.h"
#include "sluice/ops/gradient_rules.h"
#include "sluice/ops/primitives/arithmetic.h"
#include "sluice/ops/primitives/expansion.h"
#include "sluice/ops/primitives/layout.h"
#include "sluice/ops/registration.h"
#include "sluice/ops/segments.h"
#include "sluice/ops/sorted_search.h"

namespace sluice::ir {
namespace {

using internal::ShapeVector;

// For each row, the positions of its first `k` elements in sorted order.
Value SortedPositions(const Value& x, Size k, bool descending) {
  const Sizes batch = SizesBetween(x, 0, x.rank() - 1);
  const Value rows = Dense(Reshape(Widen(x), {Product(batch), x.size(-1)}));
  const Value positions =
      x.builder->Emit(prim::Sort{descending}, {rows}, {{DType::kInt64, {rows.size(0), k}}})[0];
  return Reshape(positions, Joined(batch, {k}));
}

Value AtPositions(const Value& x, const Value& positions) {
  return GatherAlong(x, positions, x.rank() - 1, x.rank() - 1);
}

// That input, or in the first version of an op the attribute "k".
Size CountOf(const Expansion& op, int input) {
  if (std::ssize(op.inputs()) <= input) return op.attr<std::int64_t>("k");
  return op.builder().Elements(op.input(input))[0];
}

Values ExpandTopK(Expansion& op) {
  const Value& x = op.input(0);
  RequireRankAtLeast(x, 1, "the input");
  const Size k = CheckedSizes(op.builder(), {CountOf(op, 1)}, "k")[0];
  op.builder().Require(LessEqual(k, x.size(-1)), "cannot take the top {} of rows of shape {}",
                       {k, x.shape()});
  const Value positions = SortedPositions(x, k, /*descending=*/true);
  return {AtPositions(x, positions), Cast(positions, op.node().outputs[1].dtype)};
}

void TopKGradient(Backprop& op) {
  const Output shape = ShapeVector(op.input(0));
  const Output rows = ReduceProd(shape[Slice{.end = -1}]);
  const Output positions =
      Reshape(Cast(op.output(1), DType::kInt32), Stack({rows, ShapeVector(op.output())[-1]}));
  const Output flat = Reshape(positions + ExpandDims(Range(0, rows) * shape[-1], 1), {-1});
  op.Give(
      0, Reshape(UnsortedSegmentSum(Reshape(op.gradient(), {-1}), flat, ReduceProd(shape)), shape));
}

Values ExpandNthElement(Expansion& op) {
  const Value& x = op.input(0);
  RequireRankAtLeast(x, 1, "the input");
  const Size n = CheckedSizes(op.builder(), op.builder().Elements(op.input(1)), "n")[0];
  op.builder().Require(Less(n, x.size(-1)), "rows of shape {} have no element {}", {x.shape(), n});
  const int last = x.rank() - 1;
  const Value position = Narrow(SortedPositions(x, n + 1, op.attr<bool>("reverse")), last, n, 1);
  return {RemoveAxis(AtPositions(x, position), last)};
}

// Equal elements share the gradient.
void NthElementGradient(Backprop& op) {
  const Output is_it = Cast(Equal(op.input(0), ExpandDims(op.output(), -1)), op.output().dtype());
  op.Give(0, is_it * ExpandDims(op.gradient() / ReduceSum(is_it, {.axes = -1}), -1));
}

Values ExpandInTopK(Expansion& op) {
  Builder& builder = op.builder();
  const Size rows = builder.RequireEqual(
      op.input(0).size(0), op.input(1).size(0),
      "scores of shape {} need a target for each row, but the targets have shape {}",
      {op.input(0).shape(), op.input(1).shape()});
  const Value scores = WithSize(op.input(0), 0, rows);
  const Value targets = Reshape(op.input(1), {rows, 1});
  const Value is_target = Equal(targets, builder.Iota(targets.dtype(), scores.size(1)));
  const Value own = Reduce(ScalarOp::kAdd, Select(is_target, scores, 0), {1});
  const Value above = Reduce(ScalarOp::kAdd, Cast(scores > own, DType::kInt64), {1});
  const Value is_valid =
      Reduce(ScalarOp::kOr, is_target, {1}) & Reduce(ScalarOp::kAnd, Abs(scores) < HUGE_VAL, {1});
  return {RemoveAxis(is_valid & (above < SizeValue(builder, DType::kInt64, CountOf(op, 2))), 1)};
}

OpDef Bound(std::string name, bool after_equals) {
  return {
      .name = std::move(name),
      .inputs = {"sorted_inputs: T rank 2", "values: T rank 2"},
      .outputs = {"output: out_type"},
      .attrs = {{"T", kReals}, {"out_type", kIndices, DType::kInt32}},
      .expand = [after_equals](Expansion& op) -> Values {
        const Values inputs = WithSameShape(op.inputs(), "the sorted rows and the values", 1);
        return {Cast(SearchSorted(inputs[0], inputs[1], after_equals), op.attr<DType>("out_type"))};
      },
      .gradient = ZeroGradient};
}

Values ExpandBucketize(Expansion& op) {
  const auto& boundaries = op.attr<std::vector<float>>("boundaries");
  if (!std::ranges::is_sorted(boundaries))
    throw internal::InvalidArgument("the boundaries must be sorted");
  // As in C++, an integer that meets a float becomes one.
  const Value& x = op.input(0);
  const DType dtype = x.dtype() == DType::kFloat64 ? x.dtype() : DType::kFloat32;
  const Value sorted = InsertAxis(op.builder().Constant(Tensor(boundaries).ConvertedTo(dtype)), 0);
  const Value buckets =
      SearchSorted(sorted, Reshape(Cast(x, dtype), {1, x.count()}), /*after_equals=*/true);
  return {Reshape(Cast(buckets, DType::kInt32), x.shape())};
}

const internal::Registration kOps({
    {.name = "TopK",
     .inputs = {"input: T"},
     .outputs = {"values: T", "indices: int32"},
     .attrs = {{"T", kReals}},
     .expand = ExpandTopK,
     .gradient = TopKGradient},
    {.name = "TopKV2",
     .inputs = {"input: T", "k: Tk rank 0"},
     .outputs = {"values: T", "indices: index_type"},
     .attrs = {{"T", kReals},
               {"Tk", kIndices | DType::kInt16, DType::kInt32},
               {"index_type", kIndices | DType::kInt16, DType::kInt32}},
     .expand = ExpandTopK,
     .gradient = TopKGradient},
    {.name = "NthElement",
     .inputs = {"input: T", "n: int32 rank 0"},
     .outputs = {"values: T"},
     .attrs = {{"T", kReals}, {"reverse", false}},
     .expand = ExpandNthElement,
     .gradient = NthElementGradient},
    {.name = "InTopK",
     .inputs = {"predictions: float32 rank 2", "targets: T rank 1"},
     .outputs = {"precision: bool"},
     .attrs = {{"T", kIndices, DType::kInt32}},
     .expand = ExpandInTopK,
     .gradient = ZeroGradient},
    {.name = "InTopKV2",
     .inputs = {"predictions: float32 rank 2", "targets: T rank 1", "k: T rank 0"},
     .outputs = {"precision: bool"},
     .attrs = {{"T", kIndices, DType::kInt32}},
     .expand = ExpandInTopK,
     .gradient = ZeroGradient},
    Bound("LowerBound", /*after_equals=*/false),
    Bound("UpperBound", /*after_equals=*/true),
    {.name = "Bucketize",
     .inputs = {"input: T"},
     .outputs = {"output: int32"},
     .attrs = {{"T", kIndices | DType::kFloat32 | DType::kFloat64}},
     .expand = ExpandBucketize,
     .gradient = ZeroGradient,
     .is_elementwise = true},
});

}  // namespace
}  // namespace sluice::ir

namespace sluice {
namespace {

// Reverses the order of numbers. Negating would overflow for the lowest integer.
Output Flipped(const Operand& x, std::string_view name = {}) {
  return kIntegers.contains(internal::DTypeOf(x)) ? Invert(x, name) : Neg(x, name);
}

TopKResult Ordered(const Operand& x, bool descending, std::string_view name) {
  return TopK(descending ? x : Operand(Flipped(x), x.location()), ShapeOf(x)[-1], name);
}

}  // namespace

TopKResult TopK(const Operand& x, const Operand& k, std::string_view name) {
  const Operation top = AddOp("TopKV2", {x, k}, {}, name);
  return {.values = top.output(0), .indices = top.output(1)};
}

Output Sort(const Operand& x, const SortOptions& options) {
  if (options.descending) return Ordered(x, /*descending=*/true, options.name).values;
  return Flipped(Ordered(x, /*descending=*/false, {}).values, options.name);
}

Output ArgSort(const Operand& x, const SortOptions& options) {
  return Ordered(x, options.descending, options.name).indices;
}

Output InTopK(const Operand& scores, const Operand& targets, const Operand& k,
              std::string_view name) {
  return AddOp("InTopKV2", {scores, targets, k}, {}, name).output();
}

Output LowerBound(const Operand& sorted, const Operand& values, std::string_view name) {
  return AddOp("LowerBound", {sorted, values}, {}, name).output();
}

Output UpperBound(const Operand& sorted, const Operand& values, std::string_view name) {
  return AddOp("UpperBound", {sorted, values}, {}, name).output();
}

Output Bucketize(const Operand& x, const std::vector<float>& boundaries, std::string_view name) {
  return AddOp("Bucketize", {x}, {{"boundaries", boundaries}}, name).output();
}

}  // namespace sluice
