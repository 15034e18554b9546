// Ops that make a sparse tensor dense, or combine it with a dense one.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "sluice/graph/visit_dtype.h"
#include "sluice/ops/arguments.h"
#include "sluice/ops/arithmetic.h"
#include "sluice/ops/backprop.h"
#include "sluice/ops/elementwise.h"
#include "sluice/ops/filling.h"
#include "sluice/ops/gathering.h"
#include "sluice/ops/gradient_rules.h"
#include "sluice/ops/host_kernels.h"
#include "sluice/ops/joining.h"
#include "sluice/ops/math.h"
#include "sluice/ops/primitives/arithmetic.h"
#include "sluice/ops/primitives/layout.h"
#include "sluice/ops/rearranging.h"
#include "sluice/ops/reductions.h"
#include "sluice/ops/registration.h"
#include "sluice/ops/scattering.h"
#include "sluice/ops/segments.h"
#include "sluice/ops/shapes.h"
#include "sluice/ops/slicing.h"
#include "sluice/ops/sparse/entries.h"

namespace sluice::ir {
namespace {

using internal::InvalidArgument;

Value ShapeVector(const Value& x) {
  return x.builder->FromSizes(DType::kInt64, {x.rank()}, x.shape());
}

Values ExpandToDense(Expansion& op) {
  const Value& given = op.input(0);
  if (given.rank() > 2 || op.input(2).rank() > 1) {
    throw InvalidArgument("the indices must have at most rank 2, and the values at most rank 1");
  }
  const Value indices = given.rank() == 2 ? given : Reshape(given, {given.count(), 1});
  const Value values =
      op.input(2).rank() == 0 ? BroadcastTo(op.input(2), {indices.size(0)}) : op.input(2);
  const Sparse x = MakeSparse(indices, values, op.input(1));
  const Sizes shape = ShapeFrom(op.input(1));
  const Value offsets = Offsets(x.indices, x.shape, op.attr<bool>("validate_indices"));
  const Value background = BroadcastTo(op.input(3), {Product(shape)});
  return {Reshape(Scatter(ScalarOp::kCast, background, offsets, x.values), shape)};
}

Values ExpandDenseAdd(Expansion& op) {
  const Sparse x = SparseAt(op, 0);
  const Value& dense = op.input(3);
  op.builder().Require(Equal(x.rank(), dense.rank()),
                       "a sparse tensor of rank {} cannot be added to shape {}",
                       {x.rank(), dense.shape()});
  const Value shape = ShapeVector(dense);
  op.builder().Check(Equal(Reshape(x.shape, shape.shape()), shape),
                     "the shapes must be the same, but are {} and {}", {x.shape, shape});
  const Value flat = Reshape(dense, {dense.count()});
  return {
      Reshape(Scatter(ScalarOp::kAdd, flat, Offsets(x.indices, shape), x.values), dense.shape())};
}

// Combines each listed element with the one of input 3 that is broadcast to its place.
template <ScalarOp kOp>
Values ExpandCwise(Expansion& op) {
  Builder& builder = op.builder();
  const Sparse x = SparseAt(op, 0);
  const Value& dense = op.input(3);
  const Value shape = ShapeVector(dense);
  const Size skipped = x.rank() - dense.rank();
  builder.Require(LessEqual(0, skipped), "cannot broadcast shape {} to rank {}",
                  {dense.shape(), x.rank()});
  builder.Check(Equal(shape, 1) | Equal(shape, Narrow(x.shape, 0, skipped, dense.rank())),
                "cannot broadcast shape {} to {}", {shape, x.shape});
  const Value places = Select(Equal(shape, 1), 0, Narrow(x.indices, 1, skipped, dense.rank()));
  const Value others = TakeRows(Reshape(dense, {dense.count()}), Offsets(places, shape));
  if (kOp == ScalarOp::kDiv && kIntegers.contains(others.dtype())) {
    builder.Check(!Equal(others, 0), "integer division by zero");
  }
  return {Apply(kOp, {x.values, others})};
}

// The compiler vectorizes blocks of a fixed length.
template <typename T>
void AddScaled(T* __restrict to, const T* __restrict from, T weight, std::int64_t count) {
  constexpr int kBlock = 8;
  for (; count >= kBlock; count -= kBlock, to += kBlock, from += kBlock) {
    for (int i = 0; i < kBlock; ++i) to[i] += weight * from[i];
  }
  for (int i = 0; i < count; ++i) to[i] += weight * from[i];
}

// The inputs are indices (n, 2), values (n), a dense matrix, and the product's number of rows.
template <typename T>
Tensors SumScaledRows(HostInputs in) {
  const Int64s indices = in[0].values<std::int64_t>();
  const auto weights = in[1].values<T>();
  const std::int64_t rows = in[3].scalar<std::int64_t>();
  const std::int64_t depth = in[2].shape()[0];
  const std::int64_t width = in[2].shape()[1];
  Tensor product = Tensor::Zeros(kDTypeOf<T>, {rows, width});
  T* const out = product.mutable_values<T>().data();
  const T* const dense = in[2].values<T>().data();
  for (std::size_t i = 0; i < weights.size(); ++i) {
    const std::int64_t row = indices[2 * i];
    const std::int64_t column = indices[(2 * i) + 1];
    if (row < 0 || row >= rows || column < 0 || column >= depth) {
      throw InvalidArgument("index [", row, " ", column, "] is outside the shape [", rows, " ",
                            depth, "]");
    }
    AddScaled(out + (row * width), dense + (column * width), weights[i], width);
  }
  return {product};
}

Values ExpandMatMul(Expansion& op) {
  Builder& builder = op.builder();
  Sparse x = SparseAt(op, 0);
  builder.Require(Equal(x.rank(), 2), "the sparse operand must be a matrix");
  Sizes shape = CheckedSizes(builder, ElementsOfVector(op.input(2), 2, "the shape"), "sizes");
  if (op.attr<bool>("adjoint_a")) {
    x = {Narrow(x.indices, 1, 1, 2, -1), Conjugate(x.values)};
    std::ranges::reverse(shape);
  }
  Value dense = op.input(3);
  if (op.attr<bool>("adjoint_b")) dense = Conjugate(Transpose(dense, {1, 0}));
  builder.Require(Equal(shape[1], dense.size(0)), "cannot multiply shapes {} and {}",
                  {shape, dense.shape()});

  // Unsigned sums wrap as signed ones should.
  const DType wide = kIntegers.contains(dense.dtype()) ? DType::kUint64 : Widen(dense).dtype();
  const auto kernel = internal::VisitDType(wide, []<typename T>() -> prim::HostCall::Function {
    if constexpr (std::is_floating_point_v<T> || internal::Is<T>(kComplexes | DType::kUint64)) {
      return SumScaledRows<T>;
    }
    return nullptr;
  });
  const Values inputs = {x.indices, Cast(x.values, wide), Cast(dense, wide),
                         builder.FromSizes(DType::kInt64, {}, {shape[0]})};
  return {Cast(builder.HostCall(inputs, {{wide, {shape[0], dense.size(1)}}}, kernel)[0],
               dense.dtype())};
}

}  // namespace
}  // namespace sluice::ir

namespace sluice {
namespace {

using internal::Conjugated;
using ir::ScalarOp;

void ToDenseGradient(Backprop& op) {
  const Output indices = Reshape(op.input(0), Stack({-1, NumElements(op.input(1))}));
  const Output listed = GatherNd(op.gradient(), indices);
  op.Give(2, op.input(2).shape().rank() == 0 ? ReduceSum(listed) : listed);
  if (op.wants(3)) op.Give(3, ReduceSum(op.gradient()) - ReduceSum(listed));
}

void DenseAddGradient(Backprop& op) {
  op.Give(1, GatherNd(op.gradient(), op.input(0)));
  op.Give(3, op.gradient());
}

template <ScalarOp kOp>
void CwiseGradient(Backprop& op) {
  const auto with_dense = [&](std::string_view name, const Output& values, const Output& dense) {
    return AddOp(name, {op.input(0), values, op.input(2), dense}).output();
  };
  const Output dense = op.input(3);
  const Output for_values = kOp == ScalarOp::kAdd
                                ? op.gradient()
                                : with_dense(op.operation().op(), op.gradient(), Conjugated(dense));
  op.Give(1, for_values);
  if (!op.wants(3)) return;
  Output terms = op.gradient();
  if (kOp == ScalarOp::kMul) terms = terms * Conjugated(op.input(1));
  if (kOp == ScalarOp::kDiv) terms = -for_values * Conjugated(op.output());
  const Output count = NumElements(dense, {.dtype = DType::kInt64});
  const Output places = with_dense("SparseDenseCwiseAdd", ZerosLike(op.input(0)[{Slice{}, 0}]),
                                   Reshape(Range(0, count), ShapeOf(dense)));
  op.Give(3, Reshape(UnsortedSegmentSum(terms, places, count), ShapeOf(dense)));
}

void MatMulGradient(Backprop& op) {
  const bool adjoint_a = op.attr<bool>("adjoint_a");
  const bool adjoint_b = op.attr<bool>("adjoint_b");
  const auto oriented = [&](const Output& b) {
    return adjoint_b ? Conjugated(Transpose(b, {1, 0})) : b;
  };
  if (op.wants(3)) {
    op.Give(3, oriented(AddOp("SparseTensorDenseMatMul",
                              {op.input(0), op.input(1), op.input(2), op.gradient()},
                              {{"adjoint_a", !adjoint_a}})
                            .output()));
  }
  if (!op.wants(1)) return;
  const Output left = Gather(op.gradient(), op.input(0)[{Slice{}, adjoint_a ? 1 : 0}]);
  const Output right = Gather(oriented(op.input(3)), op.input(0)[{Slice{}, adjoint_a ? 0 : 1}]);
  const Output sums = ReduceSum(left * Conjugated(right), {.axes = 1});
  op.Give(1, adjoint_a ? Conjugated(sums) : sums);
}

template <ScalarOp kOp>
OpDef Cwise(const char* name) {
  return {.name = name,
          .inputs = {"sp_indices: int64 rank 2", "sp_values: T rank 1", "sp_shape: int64 rank 1",
                     "dense: T"},
          .outputs = {"output: T"},
          .attrs = {{"T", kNumbers}},
          .expand = ir::ExpandCwise<kOp>,
          .gradient = CwiseGradient<kOp>};
}

const internal::Registration kOps({
    {.name = "SparseToDense",
     .inputs = {"sparse_indices: Tindices", "output_shape: Tindices rank 1", "sparse_values: T",
                "default_value: T rank 0"},
     .outputs = {"dense: T"},
     .attrs = {{"T", kTensorTypes}, {"Tindices", kIndices}, {"validate_indices", true}},
     .expand = ir::ExpandToDense,
     .gradient = ToDenseGradient},
    {.name = "SparseTensorDenseAdd",
     .inputs = {"a_indices: Tindices rank 2", "a_values: T rank 1", "a_shape: Tindices rank 1",
                "b: T"},
     .outputs = {"output: T"},
     .attrs = {{"T", kNumbers}, {"Tindices", kIndices}},
     .expand = ir::ExpandDenseAdd,
     .gradient = DenseAddGradient},
    {.name = "SparseTensorDenseMatMul",
     .inputs = {"a_indices: Tindices rank 2", "a_values: T rank 1", "a_shape: int64 rank 1",
                "b: T rank 2"},
     .outputs = {"product: T"},
     .attrs = {{"T", kNumbers},
               {"Tindices", kIndices, DType::kInt64},
               {"adjoint_a", false},
               {"adjoint_b", false}},
     .expand = ir::ExpandMatMul,
     .gradient = MatMulGradient},
    Cwise<ScalarOp::kAdd>("SparseDenseCwiseAdd"),
    Cwise<ScalarOp::kMul>("SparseDenseCwiseMul"),
    Cwise<ScalarOp::kDiv>("SparseDenseCwiseDiv"),
});

}  // namespace
}  // namespace sluice
