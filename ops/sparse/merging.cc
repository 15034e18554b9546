// Ops that combine the entries of sparse tensors that fall in one place.
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "sluice/ops/arguments.h"
#include "sluice/ops/arithmetic.h"
#include "sluice/ops/backprop.h"
#include "sluice/ops/filling.h"
#include "sluice/ops/host_kernels.h"
#include "sluice/ops/joining.h"
#include "sluice/ops/logic.h"
#include "sluice/ops/primitives/arithmetic.h"
#include "sluice/ops/primitives/layout.h"
#include "sluice/ops/reductions.h"
#include "sluice/ops/registration.h"
#include "sluice/ops/shapes.h"
#include "sluice/ops/sparse/entries.h"

namespace sluice::ir {
namespace {

// Two sparse tensors of one shape, with zeros added so that they list the same elements.
struct Union {
  explicit Union(Expansion& op) {
    Builder& builder = op.builder();
    const Sparse a = SparseAt(op, 0);
    const Sparse b = SparseAt(op, 3);
    const Values shapes = WithSameShape({a.shape, b.shape}, "the shapes");
    builder.Check(Equal(shapes[0], shapes[1]), "the shapes must be the same, but are {} and {}",
                  shapes);
    const Value both = AllElements(builder, DType::kInt64, {a.indices, b.indices});
    const auto [distinct, places] = DistinctRows(Reshape(both, {a.count() + b.count(), a.rank()}));
    const Value zeros = Filled(a.values, {distinct.size(0)}, 0);
    indices = distinct;
    first = Scatter(ScalarOp::kAdd, zeros, Narrow(places, 0, 0, a.count()), a.values);
    second = Scatter(ScalarOp::kAdd, zeros, Narrow(places, 0, a.count(), b.count()), b.values);
    const Value marks = Filled(places, {distinct.size(0)}, 0);
    is_shared = Scatter(ScalarOp::kAdd, marks, places, Filled(places, places.shape(), 1)) > 1;
  }

  Value indices;
  Value first;
  Value second;
  Value is_shared;
};

// The threshold drops only sums of two listed elements.
Values ExpandAdd(Expansion& op) {
  const Union both(op);
  const Value sum = both.first + both.second;
  const Value size = Cast(kUnsigned.contains(sum.dtype()) ? sum : Abs(sum), op.input(6).dtype());
  const Value kept = PositionsWhere((!both.is_shared) | (op.input(6) <= size));
  return {TakeRows(both.indices, kept), TakeRows(sum, kept), op.input(2)};
}

// For each row of `wanted`, the value that has those indices, or zero.
Value ValuesAt(const Value& indices, const Value& values, const Value& wanted) {
  Builder& builder = *values.builder;
  const Size count =
      builder.RequireEqual(indices.size(0), values.size(0), "each index needs one value");
  const Size rank =
      builder.RequireEqual(indices.size(1), wanted.size(1), "the indices differ in rank");
  const Value both = AllElements(builder, DType::kInt64, {indices, wanted});
  const auto [distinct, places] =
      DistinctRows(Reshape(both, {indices.size(0) + wanted.size(0), rank}));
  const Value spread = Scatter(ScalarOp::kCast, Filled(values, {distinct.size(0)}, 0),
                               Narrow(places, 0, 0, count), Reshape(values, {count}));
  return TakeRows(spread, Narrow(places, 0, count, wanted.size(0)));
}

Values ExpandAddGradient(Expansion& op) {
  return {ValuesAt(op.input(3), op.input(0), op.input(1)),
          ValuesAt(op.input(3), op.input(0), op.input(2))};
}

Values ExpandSliceGradient(Expansion& op) {
  return {ValuesAt(op.input(3) + op.input(2), op.input(0), op.input(1))};
}

template <ScalarOp kOp>
Values ExpandExtreme(Expansion& op) {
  const Union both(op);
  return {both.indices, Apply(kOp, {both.first, both.second})};
}

// Combines the values that have the same group, of `count`. Each group has at least one.
Value ByGroup(ScalarOp op, const Value& values, const Value& groups, Size count) {
  const Value zeros = Filled(values, {count}, 0);
  return Scatter(op, op == ScalarOp::kAdd ? zeros : Scatter(ScalarOp::kCast, zeros, groups, values),
                 groups, values);
}

// The result as a sparse tensor, in which only listed elements have taken part.
Sparse Reduced(Expansion& op, ScalarOp combine) {
  Builder& builder = op.builder();
  const Sparse x = SparseAt(op, 0);
  const std::int64_t axes = builder.Known(x.rank());
  if (axes > Shape::kMaxRank) {
    throw internal::InvalidArgument("it takes at most ", Shape::kMaxRank, " axes, not ", axes);
  }
  const int rank = static_cast<int>(axes);
  std::vector<bool> is_reduced(rank);
  for (const std::int64_t axis : builder.KnownElements(op.input(3)))
    is_reduced[CheckedAxis(axis, rank)] = true;
  Sizes columns;
  Sizes stays;
  for (int axis = 0; axis < rank; ++axis) {
    if (is_reduced[axis] && !op.attr<bool>("keep_dims")) continue;
    columns.emplace_back(axis);
    stays.emplace_back(is_reduced[axis] ? 0 : 1);
  }
  const Value picks = builder.FromSizes(DType::kInt64, {std::ssize(columns)}, columns);
  const Value mask = builder.FromSizes(DType::kInt64, {std::ssize(columns)}, stays);
  builder.Check((x.indices >= 0) & (x.indices < x.shape), "an index is outside the shape {}",
                {x.shape});
  const auto [distinct, groups] = DistinctRows(GatherAlong(x.indices, picks, 1) * mask);
  return {distinct, ByGroup(combine, x.values, groups, distinct.size(0)),
          (TakeRows(x.shape, picks) - 1) * mask + 1};
}

template <ScalarOp kOp>
Values ExpandReduceSparse(Expansion& op) {
  const Sparse x = Reduced(op, kOp);
  return {x.indices, x.values, x.shape};
}

template <ScalarOp kOp>
Values ExpandReduce(Expansion& op) {
  const Sparse x = Reduced(op, kOp);
  const Sizes shape = ShapeFrom(x.shape);
  const Value zeros = Filled(x.values, {Product(shape)}, 0);
  return {Reshape(Scatter(ScalarOp::kCast, zeros, Offsets(x.indices, x.shape), x.values), shape)};
}

// As in TensorFlow, the results are in row-major order whatever the order of the entries.
Values ExpandSoftmax(Expansion& op) {
  const Sparse x = SparseAt(op, 0);
  op.builder().Require(LessEqual(2, x.rank()), "it needs a rank of 2 or more, not {}", {x.rank()});
  const auto [rows, groups] = DistinctRows(Narrow(x.indices, 1, 0, Max(x.rank() - 1, 0)));
  const auto over_row = [&](ScalarOp combine, const Value& values) {
    return TakeRows(ByGroup(combine, values, groups, rows.size(0)), groups);
  };
  const Value wide = Widen(x.values);
  const Value powers = Exp(wide - over_row(ScalarOp::kMax, wide));
  const Value shares = Cast(powers / over_row(ScalarOp::kAdd, powers), x.values.dtype());
  return {TakeRows(shares, RowMajorOrder(x.indices))};
}

}  // namespace
}  // namespace sluice::ir

namespace sluice {
namespace {

using ir::ScalarOp;

void AddGradient(Backprop& op) {
  const Operation both =
      AddOp("SparseAddGrad", {op.gradient(1), op.input(0), op.input(3), op.output(0)});
  op.Give(1, both.output(0));
  op.Give(4, both.output(1));
}

// The element of `dense` that is broadcast to each entry of the op's sparse input.
Output AtEntries(Backprop& op, const Output& dense) {
  return AddOp("SparseDenseCwiseAdd", {op.input(0), ZerosLike(op.input(1)), op.input(2), dense})
      .output();
}

void ReduceSumGradient(Backprop& op) {
  const Output rank = NumElements(op.input(2));
  const Output axes = Reshape(op.input(3), {-1, 1}) % rank;
  const Output kept = Select(ReduceAny(Equal(Range(0, rank), axes), {.axes = 0}), 1, op.input(2));
  op.Give(1, AtEntries(op, Reshape(op.gradient(), kept)));
}

void SoftmaxGradient(Backprop& op) {
  const Output totals =
      AddOp("SparseReduceSum", {op.input(0), op.gradient() * op.output(), op.input(2), -1},
            {{"keep_dims", true}})
          .output();
  op.Give(1, (op.gradient() - AtEntries(op, totals)) * op.output());
}

constexpr const char* kNotInTensorFlow = "TensorFlow has none either; make the tensor dense first";
constexpr const char* kIsGradient =
    "it is itself a gradient, which TensorFlow does not differentiate either";

const std::vector<ArgDef> kTwoTensors = {"a_indices: int64 rank 2", "a_values: T rank 1",
                                         "a_shape: int64 rank 1",   "b_indices: int64 rank 2",
                                         "b_values: T rank 1",      "b_shape: int64 rank 1"};

OpDef Addition() {
  OpDef def{.name = "SparseAdd",
            .inputs = kTwoTensors,
            .outputs = {"sum_indices: int64", "sum_values: T", "sum_shape: int64"},
            .attrs = {{"T", kNumbers}, {"Treal", kReals}},
            .expand = ir::ExpandAdd,
            .gradient = AddGradient};
  def.inputs.emplace_back("thresh: Treal rank 0");
  return def;
}

template <ScalarOp kOp>
OpDef Extreme(const char* name) {
  return {.name = name,
          .inputs = kTwoTensors,
          .outputs = {"output_indices: int64", "output_values: T"},
          .attrs = {{"T", kReals}},
          .expand = ir::ExpandExtreme<kOp>,
          .no_gradient = kNotInTensorFlow};
}

template <ScalarOp kOp>
OpDef Reduction(const char* name, bool stays_sparse, void (*gradient)(Backprop&) = nullptr) {
  const std::vector<ArgDef> sparse = {"output_indices: int64", "output_values: T",
                                      "output_shape: int64"};
  return {.name = name,
          .inputs = {"input_indices: int64 rank 2", "input_values: T rank 1",
                     "input_shape: int64 rank 1", "reduction_axes: int32"},
          .outputs = stays_sparse ? sparse : std::vector<ArgDef>{"output: T"},
          .attrs = {{"T", kOp == ScalarOp::kAdd ? kNumbers : kReals}, {"keep_dims", false}},
          .expand = stays_sparse ? ir::ExpandReduceSparse<kOp> : ir::ExpandReduce<kOp>,
          .gradient = gradient,
          .no_gradient = gradient != nullptr ? "" : kNotInTensorFlow};
}

const internal::Registration kOps({
    Addition(),
    Extreme<ScalarOp::kMax>("SparseSparseMaximum"),
    Extreme<ScalarOp::kMin>("SparseSparseMinimum"),
    Reduction<ScalarOp::kAdd>("SparseReduceSum", /*stays_sparse=*/false, ReduceSumGradient),
    Reduction<ScalarOp::kAdd>("SparseReduceSumSparse", /*stays_sparse=*/true),
    Reduction<ScalarOp::kMax>("SparseReduceMax", /*stays_sparse=*/false),
    Reduction<ScalarOp::kMax>("SparseReduceMaxSparse", /*stays_sparse=*/true),
    {.name = "SparseSoftmax",
     .inputs = {"sp_indices: int64 rank 2", "sp_values: T rank 1", "sp_shape: int64 rank 1"},
     .outputs = {"output: T"},
     .attrs = {{"T", kFloats}},
     .expand = ir::ExpandSoftmax,
     .gradient = SoftmaxGradient},
    {.name = "SparseAddGrad",
     .inputs = {"backprop_val_grad: T rank 1", "a_indices: int64 rank 2", "b_indices: int64 rank 2",
                "sum_indices: int64 rank 2"},
     .outputs = {"a_val_grad: T", "b_val_grad: T"},
     .attrs = {{"T", kNumbers}},
     .expand = ir::ExpandAddGradient,
     .no_gradient = kIsGradient},
    {.name = "SparseSliceGrad",
     .inputs = {"backprop_val_grad: T rank 1", "input_indices: int64 rank 2",
                "input_start: int64 rank 1", "output_indices: int64 rank 2"},
     .outputs = {"val_grad: T"},
     .attrs = {{"T", kNumbers}},
     .expand = ir::ExpandSliceGradient,
     .no_gradient = kIsGradient},
});

}  // namespace
}  // namespace sluice
