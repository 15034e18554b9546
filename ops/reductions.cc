#include "sluice/ops/reductions.h"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <limits>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sluice/ops/arguments.h"
#include "sluice/ops/filling.h"
#include "sluice/ops/gradient_rules.h"
#include "sluice/ops/partitioning.h"
#include "sluice/ops/primitives/arithmetic.h"
#include "sluice/ops/primitives/expansion.h"
#include "sluice/ops/primitives/layout.h"
#include "sluice/ops/registration.h"
#include "sluice/ops/scans.h"
#include "sluice/ops/shapes.h"

namespace sluice::ir {
namespace {

// Gives a result that keeps the axes, with size 1.
using Combination = std::function<Value(const Value& x, const std::vector<int>& axes)>;

Combination With(ScalarOp op) {
  return [op](const Value& x, const std::vector<int>& axes) { return Reduce(op, x, axes); };
}

Value Mean(const Value& x, const std::vector<int>& axes) {
  Size count = 1;
  for (const int axis : axes) count = count * x.size(axis);
  // A sum of narrow integers would wrap where their mean does not.
  const DType wide = kSigned.contains(x.dtype()) ? DType::kInt64 : DType::kUint64;
  const Value sum =
      Reduce(ScalarOp::kAdd, kIntegers.contains(x.dtype()) ? Cast(x, wide) : Widen(x), axes);
  return Cast(sum / x.builder->FromSizes(sum.dtype(), {}, {count}), x.dtype());
}

// `reduced`, which has the shape of the result of `op`, with the reduced axes kept.
Output WithAxesKept(const Backprop& op, const Output& reduced) {
  if (op.attr<bool>("keep_dims")) return reduced;
  const Output x = op.input(0);
  const auto axes = internal::KnownIntegers(op.input(1));
  if (axes && x.shape().has_rank()) {
    Output kept = reduced;
    const int rank = x.shape().rank();
    if (std::ssize(*axes) == rank) return reduced;
    for (int axis = 0; axis < rank; ++axis) {
      const auto is_it = [&](std::int64_t given) { return CheckedAxis(given, rank) == axis; };
      if (std::ranges::any_of(*axes, is_it)) kept = ExpandDims(kept, axis);
    }
    return kept;
  }
  const Output rank = RankOf(x);
  const Output listed = Cast(op.input(1), DType::kInt32) % Maximum(rank, 1);
  return Reshape(reduced, DynamicStitch({Range(0, rank), listed}, {ShapeOf(x), OnesLike(listed)}));
}

Output Spread(const Backprop& op, const Output& reduced) {
  return BroadcastTo(WithAxesKept(op, reduced), internal::ShapeVector(op.input(0)));
}

void SumGradient(Backprop& op) { op.Give(0, Spread(op, op.gradient())); }

void MeanGradient(Backprop& op) {
  const auto count = [](const Output& x) {
    return ReduceProd(Cast(internal::ShapeVector(x), DType::kInt64));
  };
  const Output terms = FloorDiv(count(op.input(0)), Maximum(count(op.output()), 1));
  // A count may be too large for a half, where its reciprocal is not too small.
  const Output share = Cast(Reciprocal(Cast(terms, DType::kFloat64)), op.output().dtype());
  op.Give(0, Spread(op, op.gradient() * share));
}

// Equal extremes share the gradient.
void ExtremeGradient(Backprop& op) {
  const Output x = op.input(0);
  const Output is_extreme = Cast(Equal(x, WithAxesKept(op, op.output())), x.dtype());
  const Output ties = ReduceSum(is_extreme, {.axes = op.input(1), .keep_dims = true});
  op.Give(0, is_extreme * (WithAxesKept(op, op.gradient()) / ties));
}

// The product of the other factors. Dividing would fail for zeros, so it is that of the factors
// before times that of those after.
void ProdGradient(Backprop& op) {
  const Output x = internal::Conjugated(op.input(0));
  const Output rank = RankOf(x);
  const Output axes = Reshape(Cast(op.input(1), DType::kInt32), {-1}) % Maximum(rank, 1);
  // The other axes keep their order, after the reduced ones.
  const Output all = Range(0, rank);
  const Output reduced_before =
      ReduceSum(Cast(axes < ExpandDims(all, 1), DType::kInt32), {.axes = 1});
  const Output count = NumElements(axes);
  const Output places = DynamicStitch({all, axes}, {count + all - reduced_before, Range(0, count)});
  const Output moved = Transpose(x, InvertPermutation(places));
  const Output shape = ShapeOf(moved);
  const Output factors = Reshape(
      moved, Stack({ReduceProd(shape[Slice{.end = count}]), ReduceProd(shape[Slice{count}])}));
  const Output others = Cumprod(factors, {.exclusive = true}) *
                        Cumprod(factors, {.exclusive = true, .reverse = true});
  op.Give(0, WithAxesKept(op, op.gradient()) * Transpose(Reshape(others, shape), places));
}

Values ExpandL2Loss(Expansion& op) {
  const Value x = Widen(op.input(0));
  return {Cast(0.5 * Reshape(Reduce(ScalarOp::kAdd, x * x, AllAxes(x.rank())), {}),
               op.input(0).dtype())};
}

// A reduction of bools has no attribute T, so `dtypes` is empty for one.
OpDef Reduction(std::string name, DTypeSet dtypes, Combination combine, internal::Rule gradient) {
  OpDef def{.name = std::move(name),
            .inputs = {dtypes.empty() ? "input: bool" : "input: T", "reduction_indices: Tidx"},
            .outputs = {dtypes.empty() ? "output: bool" : "output: T"},
            .attrs = {{"Tidx", kIndices, DType::kInt32}, {"keep_dims", false}},
            .expand = [combine = std::move(combine)](Expansion& op) -> Values {
              std::vector<int> axes = AxesFrom(op.input(1), op.input(0).rank());
              if (axes.empty()) return {op.input(0)};
              std::ranges::sort(axes);
              Value result = combine(op.input(0), axes);
              if (op.attr<bool>("keep_dims")) return {result};
              for (; !axes.empty(); axes.pop_back()) result = RemoveAxis(result, axes.back());
              return {result};
            },
            .gradient = std::move(gradient)};
  if (!dtypes.empty()) def.attrs.emplace_back("T", dtypes);
  return def;
}

// The least index at which the extreme, by kMax or kMin, is found.
Values ExpandArgExtreme(Expansion& op, ScalarOp extreme) {
  Builder& builder = op.builder();
  const Value& input = op.input(0);
  const int axis = AxisFrom(op.input(1), input.rank());
  const Size count = input.size(axis);
  builder.Require(Less(0, count), "axis {} of shape {} is empty, so it has no extreme",
                  {Size(axis), input.shape()});

  Value x = input.dtype() == DType::kBool ? Cast(input, DType::kInt32) : Widen(input);
  if (kFloats.contains(x.dtype())) {
    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    x = Select(Equal(x, x), x, extreme == ScalarOp::kMax ? -kInfinity : kInfinity);
  }
  const bool is_short = count.max() <= std::numeric_limits<std::int32_t>::max();
  const DType dtype = is_short ? DType::kInt32 : DType::kInt64;

  const Value candidates =
      Select(Equal(x, Reduce(extreme, x, {axis})), IotaAlong(builder, dtype, count, axis, x.rank()),
             builder.FromSizes(dtype, {}, {count}));
  const Value first = Reduce(ScalarOp::kMin, candidates, {axis});
  return {RemoveAxis(Cast(first, op.attr<DType>("output_type")), axis)};
}

OpDef ArgExtreme(std::string name, ScalarOp extreme) {
  return {.name = std::move(name),
          .inputs = {"input: T", "dimension: Tidx"},
          .outputs = {"output: output_type"},
          .attrs = {{"T", kReals | DType::kBool},
                    {"Tidx", kIndices | DType::kInt16, DType::kInt32},
                    {"output_type", kIndices | DType::kInt16 | DType::kUint16, DType::kInt64}},
          .expand = [extreme](Expansion& op) { return ExpandArgExtreme(op, extreme); },
          .gradient = ZeroGradient};
}

const internal::Registration kOps({
    Reduction("Sum", kNumbers, With(ScalarOp::kAdd), SumGradient),
    Reduction("Prod", kNumbers, With(ScalarOp::kMul), ProdGradient),
    Reduction("Mean", kNumbers, Mean, MeanGradient),
    Reduction("Max", kReals, With(ScalarOp::kMax), ExtremeGradient),
    Reduction("Min", kReals, With(ScalarOp::kMin), ExtremeGradient),
    Reduction("All", {}, With(ScalarOp::kAnd), ZeroGradient),
    Reduction("Any", {}, With(ScalarOp::kOr), ZeroGradient),
    ArgExtreme("ArgMax", ScalarOp::kMax),
    ArgExtreme("ArgMin", ScalarOp::kMin),
    {.name = "L2Loss",
     .inputs = {"t: T"},
     .outputs = {"output: T"},
     .attrs = {{"T", kFloats}},
     .expand = ExpandL2Loss,
     .gradient = [](Backprop& op) { op.Give(0, op.gradient() * op.input(0)); }},
});

}  // namespace
}  // namespace sluice::ir

namespace sluice {
namespace {

Operand AllAxes(const Operand& x) {
  const Shape& shape = internal::KnownShape(x);
  if (!shape.has_rank()) return Range(0, RankOf(x));
  return ir::AllAxes(shape.rank());
}

Output AddReduction(std::string_view op, const Operand& x, const ReduceOptions& options) {
  const auto& axes = options.axes.list();
  return AddOp(op, {x, axes ? *axes : AllAxes(x)}, {{"keep_dims", options.keep_dims}}, options.name)
      .output();
}

}  // namespace

Axes::Axes(int axis) : list_(axis) {}
Axes::Axes(std::initializer_list<int> axes) : Axes(std::vector(axes)) {}
Axes::Axes(Output axes) : list_(std::move(axes)) {}

Output ReduceSum(const Operand& x, const ReduceOptions& options) {
  return AddReduction("Sum", x, options);
}

Output ReduceProd(const Operand& x, const ReduceOptions& options) {
  return AddReduction("Prod", x, options);
}

Output ReduceMean(const Operand& x, const ReduceOptions& options) {
  return AddReduction("Mean", x, options);
}

Output ReduceMax(const Operand& x, const ReduceOptions& options) {
  return AddReduction("Max", x, options);
}

Output ReduceMin(const Operand& x, const ReduceOptions& options) {
  return AddReduction("Min", x, options);
}

Output ReduceAll(const Operand& x, const ReduceOptions& options) {
  return AddReduction("All", x, options);
}

Output ReduceAny(const Operand& x, const ReduceOptions& options) {
  return AddReduction("Any", x, options);
}

Output ArgMax(const Operand& x, const ArgOptions& options) {
  return AddOp("ArgMax", {x, options.axis}, {{"output_type", options.dtype}}, options.name)
      .output();
}

Output ArgMin(const Operand& x, const ArgOptions& options) {
  return AddOp("ArgMin", {x, options.axis}, {{"output_type", options.dtype}}, options.name)
      .output();
}

}  // namespace sluice
