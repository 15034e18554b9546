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
#include "sluice/ops/primitives/arithmetic.h"
#include "sluice/ops/primitives/layout.h"
#include "sluice/ops/registration.h"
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

// A reduction of bools has no attribute T, so `dtypes` is empty for one.
OpDef Reduction(std::string name, DTypeSet dtypes, Combination combine) {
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
            }};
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
  Sizes line(x.rank(), 1);
  line[axis] = count;
  const Value candidates =
      Select(Equal(x, Reduce(extreme, x, {axis})), Reshape(builder.Iota(dtype, count), line),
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
          .expand = [extreme](Expansion& op) { return ExpandArgExtreme(op, extreme); }};
}

const internal::Registration kOps({
    Reduction("Sum", kNumbers, With(ScalarOp::kAdd)),
    Reduction("Prod", kNumbers, With(ScalarOp::kMul)),
    Reduction("Mean", kNumbers, Mean),
    Reduction("Max", kReals, With(ScalarOp::kMax)),
    Reduction("Min", kReals, With(ScalarOp::kMin)),
    Reduction("All", {}, With(ScalarOp::kAnd)),
    Reduction("Any", {}, With(ScalarOp::kOr)),
    ArgExtreme("ArgMax", ScalarOp::kMax),
    ArgExtreme("ArgMin", ScalarOp::kMin),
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
