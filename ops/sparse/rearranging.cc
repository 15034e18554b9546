// Ops that move the entries of sparse tensors.
#include <algorithm>
#include <cstdint>
#include <ranges>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "sluice/ops/arguments.h"
#include "sluice/ops/backprop.h"
#include "sluice/ops/host_kernels.h"
#include "sluice/ops/primitives/arithmetic.h"
#include "sluice/ops/primitives/layout.h"
#include "sluice/ops/registration.h"
#include "sluice/ops/sparse/entries.h"

namespace sluice::ir {
namespace {

using internal::InvalidArgument;

Values ExpandReorder(Expansion& op) {
  const Sparse x = SparseAt(op, 0);
  const Value order = RowMajorOrder(x.indices);
  return {TakeRows(x.indices, order), TakeRows(x.values, order)};
}

// The inputs are offsets, the old shape and the new one, which may have a -1.
Tensors Unflatten(HostInputs in) {
  std::vector<std::int64_t> shape = in[2].ToVector<std::int64_t>();
  std::int64_t count = 1;
  std::int64_t known = 1;
  for (const std::int64_t size : in[1].values<std::int64_t>()) count = CheckedProduct(count, size);
  for (const std::int64_t size : shape) known = CheckedProduct(known, size == -1 ? 1 : size);
  if (const auto open = std::ranges::find(shape, -1); open != shape.end() && known > 0) {
    *open = count / known;
    known *= *open;
  }
  if (known != count || std::ranges::any_of(shape, [](std::int64_t size) { return size < 0; })) {
    throw InvalidArgument("cannot reshape a sparse tensor of shape ", in[1], " to ", in[2]);
  }
  const Fresh<std::int64_t> indices({in[0].num_elements(), std::ssize(shape)});
  auto next = indices.values.rbegin();
  for (std::int64_t offset : in[0].values<std::int64_t>() | std::views::reverse) {
    for (const std::int64_t size : shape | std::views::reverse) {
      *next++ = offset % size;
      offset /= size;
    }
  }
  return {indices.tensor, shape};
}

Values ExpandReshape(Expansion& op) {
  const Value& indices = op.input(0);
  op.builder().Require(Equal(indices.size(1), op.input(1).size(0)),
                       "indices of shape {} do not go with a shape of {} axes",
                       {indices.shape(), op.input(1).size(0)});
  const Size rank = op.input(2).size(0);
  return op.builder().HostCall({Offsets(indices, op.input(1)), op.input(1), op.input(2)},
                               {{DType::kInt64, {indices.size(0), rank}}, {DType::kInt64, {rank}}},
                               Unflatten);
}

// An int64 vector of `rank` that is 1 at `axis`, which counts from the end if negative.
Value UnitVector(Builder& builder, Size rank, Size axis) {
  builder.Require(And(LessEqual(0 - rank, axis), Less(axis, rank)),
                  "axis {} is out of range for rank {}", {axis, rank});
  const Value place = builder.FromSizes(DType::kInt64, {}, {axis + Select(Less(axis, 0), rank, 0)});
  return Int64(Equal(builder.Iota(DType::kInt64, rank), place));
}

Values ExpandConcat(Expansion& op) {
  Builder& builder = op.builder();
  const int count = static_cast<int>(op.inputs().size() / 3);
  const Values shapes = WithSameShape({op.inputs().end() - count, op.inputs().end()}, "the shapes");
  const Size rank = shapes[0].size(0);
  const Value unit = UnitVector(builder, rank, op.attr<std::int64_t>("concat_dim"));
  const Value across = shapes[0] * (1 - unit);
  Value before = unit * 0;
  Values indices;
  Values values;
  for (int i = 0; i < count; ++i) {
    const Sparse x = MakeSparse(op.input(i), op.input(count + i), shapes[i]);
    const Value shape = Reshape(x.shape, {rank});
    builder.Check(Equal(shape * (1 - unit), across), "cannot join shapes {} and {}",
                  {shapes[0], shape});
    indices.push_back(Reshape(x.indices, {x.count(), rank}) + before);
    values.push_back(x.values);
    before = before + shape * unit;
  }
  const Value all_values = AllElements(builder, values[0].dtype(), values);
  const Value all =
      Reshape(AllElements(builder, DType::kInt64, indices), {all_values.count(), rank});
  const Value order = RowMajorOrder(all);
  return {TakeRows(all, order), TakeRows(all_values, order), across + before};
}

// The indices, values and shape of the block of `x` at `start`.
Values Window(const Sparse& x, const Value& start, const Value& size) {
  const Value indices = x.indices - start;
  const Value is_inside = Reduce(ScalarOp::kAnd, (indices >= 0) & (indices < size), {1});
  const Value kept = PositionsWhere(RemoveAxis(is_inside, 1));
  return {TakeRows(indices, kept), TakeRows(x.values, kept), Max(Min(size, x.shape - start), 0)};
}

Values ExpandSlice(Expansion& op) {
  const Sparse x = SparseAt(op, 0);
  const Values bounds = WithSameShape({x.shape, op.input(3), op.input(4)}, "shape, start and size");
  return Window(x, Reshape(bounds[1], {x.rank()}), Reshape(bounds[2], {x.rank()}));
}

// The first parts are one larger if the size does not divide.
Values ExpandSplit(Expansion& op) {
  Builder& builder = op.builder();
  const Sparse x = SparseAt(op, 1);
  const auto parts = op.attr<std::int64_t>("num_split");
  const Value unit = UnitVector(builder, x.rank(), builder.Elements(op.input(0))[0]);
  const Value length = Reduce(ScalarOp::kAdd, x.shape * unit, {0});
  builder.Check(length >= parts, internal::Message("cannot split a size of {} in ", parts),
                {length});
  const auto boundary = [&](std::int64_t part) {
    return length / parts * part + Min(length % parts, part);
  };
  Values out(3 * parts);
  for (std::int64_t i = 0; i < parts; ++i) {
    const Value size = x.shape + (boundary(i + 1) - boundary(i) - length) * unit;
    const Values part = Window(x, boundary(i) * unit, size);
    for (int j = 0; j < 3; ++j) out[(j * parts) + i] = part[j];
  }
  return out;
}

// The inputs are indices and the number of rows. Gives the new indices; the old entry that each
// is, or one past the last for a filler; which rows were empty; and where each old entry went.
Tensors FillRows(HostInputs in) {
  const Int64s indices = in[0].values<std::int64_t>();
  const std::int64_t count = in[0].shape()[0];
  const std::int64_t rank = in[0].shape()[1];
  const Fresh<bool> is_empty({in[1].scalar<std::int64_t>()});
  const std::int64_t rows = std::ssize(is_empty.values);
  Tensor cursors = Tensor::Zeros(DType::kInt64, {rows + 1});
  const std::span<std::int64_t> next = cursors.mutable_values<std::int64_t>();
  for (std::int64_t i = 0; i < count; ++i) {
    const std::int64_t row = indices[i * rank];
    if (row < 0 || row >= rows) throw InvalidArgument("row ", row, " is not in [0, ", rows, ")");
    ++next[row + 1];
  }
  for (std::int64_t row = 0; row < rows; ++row) {
    is_empty.values[row] = next[row + 1] == 0;
    next[row + 1] = next[row] + std::max<std::int64_t>(next[row + 1], 1);
  }
  Tensor filled = Tensor::Zeros(DType::kInt64, {next[rows], rank});
  const std::span<std::int64_t> out = filled.mutable_values<std::int64_t>();
  const Fresh<std::int64_t> sources({next[rows]});
  const Fresh<std::int64_t> places({count});
  std::ranges::fill(sources.values, count);
  for (std::int64_t row = 0; row < rows; ++row) out[next[row] * rank] = row;
  for (std::int64_t i = 0; i < count; ++i) {
    const std::int64_t place = places.values[i] = next[indices[i * rank]]++;
    sources.values[place] = i;
    std::copy_n(&indices[i * rank], rank, &out[place * rank]);
  }
  return {filled, sources.tensor, is_empty.tensor, places.tensor};
}

Values FillEmptyRows(const Sparse& x, const Value& filler) {
  Builder& builder = *filler.builder;
  builder.Require(Less(0, x.rank()), "a scalar has no rows");
  const Value rows = Reshape(Narrow(x.shape, 0, 0, 1), {});
  builder.Check(rows >= 0, "the number of rows must not be negative: got {}", {rows});
  const Size count = builder.DataDependentSize();
  Values out = builder.HostCall({x.indices, rows},
                                {{DType::kInt64, {count, x.rank()}},
                                 {DType::kInt64, {count}},
                                 {DType::kBool, {builder.DataDependentSize()}},
                                 {DType::kInt64, {x.count()}}},
                                FillRows);
  out[1] = TakeRows(AllElements(builder, filler.dtype(), {x.values, filler}), out[1]);
  return out;
}

Values ExpandRaggedFill(Expansion& op) {
  const Sparse x = MakeSparse(InsertAxis(op.input(0), 1), op.input(1), InsertAxis(op.input(2), 0));
  Values out = FillEmptyRows(x, op.input(3));
  out[0] = RemoveAxis(out[0], 1);
  return out;
}

Values ExpandFillGradient(Expansion& op) {
  const Value& places = op.input(0);
  const Value& all = op.input(1);
  const Value fillers = Scatter(ScalarOp::kCast, all, places, Filled(all, places.shape(), 0));
  return {TakeRows(all, places), Reshape(Reduce(ScalarOp::kAdd, fillers, {0}), {})};
}

void FillGradient(Backprop& op) {
  const Operation both = AddOp(op.operation().op() + "Grad", {op.output(3), op.gradient(1)});
  op.Give(1, both.output(0));
  op.Give(3, both.output(1));
}

OpDef FillGradientOp(std::string name) {
  return {.name = std::move(name),
          .inputs = {"reverse_index_map: int64 rank 1", "grad_values: T rank 1"},
          .outputs = {"d_values: T", "d_default_value: T"},
          .attrs = {{"T", kNumbers}},
          .expand = ExpandFillGradient,
          .no_gradient = "it is itself a gradient, which TensorFlow does not differentiate either"};
}

const AttrDef kAnyT("T", kTensorTypes);
const std::vector<ArgDef> kSparseOutputs = {"output_indices: int64", "output_values: T",
                                            "output_shape: int64"};

const internal::Registration kOps({
    {.name = "SparseReorder",
     .inputs = {"input_indices: int64 rank 2", "input_values: T rank 1",
                "input_shape: int64 rank 1"},
     .outputs = {"output_indices: int64", "output_values: T"},
     .attrs = {kAnyT},
     .expand = ExpandReorder,
     .gradient = [](Backprop& op) { GiveByTracing(op, 1, 1, 1); }},
    {.name = "SparseReshape",
     .inputs = {"input_indices: int64 rank 2", "input_shape: int64 rank 1",
                "new_shape: int64 rank 1"},
     .outputs = {"output_indices: int64", "output_shape: int64"},
     .expand = ExpandReshape,
     .gradient = ZeroGradient},
    {.name = "SparseConcat",
     .inputs = {"indices: N * int64 rank 2", "values: N * T rank 1", "shapes: N * int64 rank 1"},
     .outputs = kSparseOutputs,
     .attrs = {kAnyT},
     .expand = ExpandConcat,
     .gradient =
         [](Backprop& op) { GiveByTracing(op, op.input_count() / 3, op.input_count() / 3, 1); }},
    {.name = "SparseSlice",
     .inputs = {"indices: int64 rank 2", "values: T rank 1", "shape: int64 rank 1",
                "start: int64 rank 1", "size: int64 rank 1"},
     .outputs = kSparseOutputs,
     .attrs = {kAnyT},
     .expand = ExpandSlice,
     .gradient = [](Backprop& op) { GiveByTracing(op, 1, 1, 1); }},
    {.name = "SparseSplit",
     .inputs = {"split_dim: int64 rank 0", "indices: int64 rank 2", "values: T rank 1",
                "shape: int64 rank 1"},
     .outputs = {"output_indices: num_split * int64", "output_values: num_split * T",
                 "output_shape: num_split * int64"},
     .attrs = {kAnyT},
     .expand = ExpandSplit,
     .gradient =
         [](Backprop& op) {
           GiveByTracing(op, 2, 1, op.output_count() / 3, op.output_count() / 3);
         }},
    {.name = "SparseFillEmptyRows",
     .inputs = {"indices: int64 rank 2", "values: T rank 1", "dense_shape: int64 rank 1",
                "default_value: T rank 0"},
     .outputs = {"output_indices: int64", "output_values: T", "empty_row_indicator: bool",
                 "reverse_index_map: int64"},
     .attrs = {kAnyT},
     .expand = [](Expansion& op) { return FillEmptyRows(SparseAt(op, 0), op.input(3)); },
     .gradient = FillGradient},
    {.name = "RaggedFillEmptyRows",
     .inputs = {"value_rowids: int64 rank 1", "values: T rank 1", "nrows: int64 rank 0",
                "default_value: T rank 0"},
     .outputs = {"output_value_rowids: int64", "output_values: T", "empty_row_indicator: bool",
                 "reverse_index_map: int64"},
     .attrs = {kAnyT},
     .expand = ExpandRaggedFill,
     .gradient = FillGradient},
    FillGradientOp("SparseFillEmptyRowsGrad"),
    FillGradientOp("RaggedFillEmptyRowsGrad"),
});

}  // namespace
}  // namespace sluice::ir
