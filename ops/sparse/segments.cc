// Ops that sum chosen rows by segment, as embeddings of sparse features do, and count by row.
#include "sluice/ops/segments.h"

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "sluice/graph/row_splits.h"
#include "sluice/ops/arguments.h"
#include "sluice/ops/arithmetic.h"
#include "sluice/ops/backprop.h"
#include "sluice/ops/filling.h"
#include "sluice/ops/gathering.h"
#include "sluice/ops/host_kernels.h"
#include "sluice/ops/math.h"
#include "sluice/ops/primitives/arithmetic.h"
#include "sluice/ops/primitives/layout.h"
#include "sluice/ops/registration.h"
#include "sluice/ops/shapes.h"
#include "sluice/ops/slicing.h"
#include "sluice/ops/sparse/entries.h"

namespace sluice::ir {
namespace {

// What the sum of n rows is divided by.
enum class Divisor : std::uint8_t { kOne, kCount, kRoot };

// `sums` has a row for each segment, and `ids` has the segment of each term.
Value Divided(const Value& sums, const Value& ids, Divisor divisor) {
  if (divisor == Divisor::kOne) return sums;
  const Value counts =
      Scatter(ScalarOp::kAdd, Filled(ids, {sums.size(0)}, 0), ids, Filled(ids, ids.shape(), 1));
  Sizes column(sums.rank(), 1);
  column[0] = sums.size(0);
  const Value count = Reshape(Cast(Max(counts, 1), sums.dtype()), column);
  return sums / (divisor == Divisor::kCount ? count : Sqrt(count));
}

// Row `to[i]` of the result, of `count`, gets row `from[i]` of `x` added.
Value SumRows(const Value& x, const Value& from, const Value& to, Size count) {
  Sizes shape = x.shape();
  shape[0] = count;
  const Value rows = Widen(TakeRows(x, from));
  return Scatter(ScalarOp::kAdd, Filled(rows, shape, 0), to, rows);
}

// The indices and the segment ids of an op.
Values IndicesAndIds(const Expansion& op) {
  RequireRankAtLeast(op.input(0), 1, "the data");
  return WithSameShape({op.input(1), op.input(2)}, "the indices and segment ids");
}

Values ExpandSegments(Expansion& op, Divisor divisor) {
  Builder& builder = op.builder();
  const Values lists = IndicesAndIds(op);
  const Value& ids = lists[1];
  const Size pairs = Max(ids.size(0) - 1, 0);
  builder.Check(Narrow(ids, 0, 0, pairs) <= Narrow(ids, 0, ids.size(0) - pairs, pairs),
                "the segment ids must not fall");
  const Value given =
      op.inputs().size() > 3 ? op.input(3) : Max(Int64(Reduce(ScalarOp::kMax, ids, {0})), -1) + 1;
  const Size count = ShapeFrom(AsScalar(given, "the number of segments"))[0];
  builder.CheckIndices(ids, count, "segment id");
  return {
      Cast(Divided(SumRows(op.input(0), lists[0], ids, count), ids, divisor), op.input(0).dtype())};
}

// The second form gives only the rows that the indices name, and those.
Values ExpandSegmentsGradient(Expansion& op, Divisor divisor) {
  const Values lists = IndicesAndIds(op);
  const Size count = ShapeFrom(op.input(3))[0];
  op.builder().CheckIndices(lists[0], count);
  const Value shares = Divided(Widen(op.input(0)), lists[1], divisor);
  const DType dtype = op.input(0).dtype();
  if (op.node().outputs.size() == 1)
    return {Cast(SumRows(shares, lists[1], lists[0], count), dtype)};
  const auto [rows, places] = DistinctRows(InsertAxis(Int64(lists[0]), 1));
  return {Cast(SumRows(shares, lists[1], places, rows.size(0)), dtype),
          Cast(RemoveAxis(rows, 1), lists[0].dtype())};
}

// A matrix of `rows` by input `size`, in which each entry of `values` counts in its row.
Value CountByRow(Expansion& op, const Value& row_of, Size rows, const Value& values, int size) {
  Builder& builder = op.builder();
  const Size bins = ShapeFrom(op.input(size))[0];
  const Value width = builder.FromSizes(DType::kInt64, {}, {bins});
  const Value bin = Reshape(Int64(values), row_of.shape());
  builder.Check(bin >= 0, "the values must not be negative");
  const Value places = Select(bin < width, row_of * width + bin, -1);
  const Value& weights = op.input(size + 1);
  builder.Require(Or(Equal(weights.count(), 0), Equal(weights.count(), bin.count())),
                  "there must be no weights, or one for each value");
  const bool is_binary = op.attr<bool>("binary_output");
  const bool has_weights = !is_binary && builder.Known(Less(0, weights.count())) != 0;
  const Value counts = Scatter(
      is_binary ? ScalarOp::kCast : ScalarOp::kAdd, Filled(weights, {rows * bins}, 0), places,
      has_weights ? Reshape(weights, bin.shape()) : Filled(weights, bin.shape(), 1));
  return Reshape(counts, {rows, bins});
}

Values ExpandRaggedBincount(Expansion& op) {
  const Size count = op.input(1).count();
  const auto kernel = [](HostInputs in) -> Tensors {
    const Int64s splits = in[0].values<std::int64_t>();
    internal::CheckRowSplits(splits, in[1].num_elements());
    return {PositionsInRows(splits)};
  };
  const Value positions =
      op.builder().HostCall({op.input(0), op.input(1)}, {{DType::kInt64, {count, 2}}}, kernel)[0];
  const Value row_of = RemoveAxis(Narrow(positions, 1, 0, 1), 1);
  return {CountByRow(op, row_of, Max(op.input(0).size(0) - 1, 0), op.input(1), 2)};
}

Values ExpandSparseBincount(Expansion& op) {
  const Sparse x = SparseAt(op, 0);
  const std::int64_t rank = op.builder().Known(x.rank());
  if (rank == 1)
    return {RemoveAxis(CountByRow(op, Filled(x.indices, {x.count()}, 0), 1, x.values, 3), 0)};
  if (rank != 2) throw internal::InvalidArgument("it takes rank 1 or 2, not ", rank);
  const Size rows = ShapeFrom(Narrow(x.shape, 0, 0, 1))[0];
  const Value row_of = RemoveAxis(Narrow(x.indices, 1, 0, 1), 1);
  op.builder().CheckIndices(row_of, rows, "row");
  return {CountByRow(op, row_of, rows, x.values, 3)};
}

}  // namespace
}  // namespace sluice::ir

namespace sluice {
namespace {

using ir::Divisor;

// Each term gets its segment's gradient, so the gradient of the data is sparse.
void SegmentsGradient(Backprop& op, Divisor divisor) {
  const Output ids = op.input(2);
  Output terms = Gather(op.gradient(), ids);
  if (divisor != Divisor::kOne) {
    const Output counts = UnsortedSegmentSum(OnesLike(ids), ids, ShapeOf(op.gradient())[0]);
    const Output count = Cast(Gather(counts, ids), terms.dtype());
    terms = Transpose(Transpose(terms) / (divisor == Divisor::kCount ? count : Sqrt(count)));
  }
  op.Give(0, Gradient{terms, op.input(1)});
}

std::vector<OpDef> SegmentOps(const std::string& name, Divisor divisor) {
  const DTypeSet dtypes = divisor == Divisor::kOne ? kReals : kFloats;
  const OpDef plain{
      .name = name,
      .inputs = {"data: T", "indices: Tidx rank 1", "segment_ids: Tsegmentids rank 1"},
      .outputs = {"output: T"},
      .attrs = {{"T", dtypes},
                {"Tidx", kIndices, DType::kInt32},
                {"Tsegmentids", kIndices, DType::kInt32}},
      .expand = [divisor](ir::Expansion& op) { return ir::ExpandSegments(op, divisor); },
      .gradient = [divisor](Backprop& op) { SegmentsGradient(op, divisor); }};

  OpDef counted = plain;
  counted.name += "WithNumSegments";
  counted.inputs.emplace_back("num_segments: Tnumsegments");
  counted.attrs.emplace_back("Tnumsegments", kIndices, DType::kInt32);

  const OpDef gradient{
      .name = name + "Grad",
      .inputs = {"grad: T", plain.inputs[1], plain.inputs[2], "output_dim0: int32 rank 0"},
      .outputs = plain.outputs,
      .attrs = plain.attrs,
      .expand = [divisor](ir::Expansion& op) { return ir::ExpandSegmentsGradient(op, divisor); },
      .no_gradient = "it is itself a gradient, which TensorFlow does not differentiate either"};

  OpDef sparse_gradient = gradient;
  sparse_gradient.name += "V2";
  sparse_gradient.outputs.emplace_back("sorted_unique_indices: Tidx");
  return {plain, counted, gradient, sparse_gradient};
}

OpDef Bincount(std::string name, std::vector<ArgDef> inputs, ir::Values (*expand)(ir::Expansion&)) {
  inputs.insert(inputs.end(), {"size: Tidx rank 0", "weights: T"});
  return {.name = std::move(name),
          .inputs = std::move(inputs),
          .outputs = {"output: T"},
          .attrs = {{"Tidx", kIndices}, {"T", kReals}, {"binary_output", false}},
          .expand = expand,
          .no_gradient = "it counts data; UnsortedSegmentSum adds up weights that are trained"};
}

const internal::Registration kSums(SegmentOps("SparseSegmentSum", Divisor::kOne));
const internal::Registration kMeans(SegmentOps("SparseSegmentMean", Divisor::kCount));
const internal::Registration kRoots(SegmentOps("SparseSegmentSqrtN", Divisor::kRoot));
const internal::Registration kCounts({
    Bincount("RaggedBincount", {"splits: int64 rank 1", "values: Tidx"}, ir::ExpandRaggedBincount),
    Bincount("SparseBincount",
             {"indices: int64 rank 2", "values: Tidx rank 1", "dense_shape: int64 rank 1"},
             ir::ExpandSparseBincount),
});

}  // namespace
}  // namespace sluice
