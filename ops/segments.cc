#include "sluice/ops/segments.h"

#include <cmath>
#include <limits>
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

namespace sluice::ir {
namespace {

using internal::ShapeVector;

long double Highest(DType dtype) {
  if (dtype == DType::kFloat16) return 0x1.ffcp15;
  if (dtype == DType::kBFloat16) return 0x1.fep127;
  if (dtype == DType::kFloat32) return std::numeric_limits<float>::max();
  if (dtype == DType::kFloat64) return std::numeric_limits<double>::max();
  return std::ldexp(1.L, static_cast<int>(8 * SizeOf(dtype)) - (kSigned.contains(dtype) ? 1 : 0)) -
         1;
}

long double Lowest(DType dtype) {
  if (kUnsigned.contains(dtype)) return 0;
  return -Highest(dtype) - (kSigned.contains(dtype) ? 1 : 0);
}

// Entries with an id outside [0, count) are dropped. Rows start as `start`.
Value Combined(ScalarOp op, const Value& x, const Value& ids, Size count, long double start) {
  Builder& builder = *x.builder;
  const char* const message = "the shape of the ids, {}, must be the start of that of the data, {}";
  builder.Require(static_cast<int>(ids.rank() <= x.rank()), message, {ids.shape(), x.shape()});
  for (int axis = 0; axis < ids.rank(); ++axis) {
    builder.Require(Equal(ids.size(axis), x.size(axis)), message, {ids.shape(), x.shape()});
  }
  const Sizes shape = Joined({count}, SizesBetween(x, ids.rank(), x.rank()));
  return Scatter(op, BroadcastTo(builder.Scalar(x.dtype(), start), shape), ids, x);
}

long double Neutral(ScalarOp op) { return op == ScalarOp::kMul ? 1 : 0; }

Size CountFrom(const Value& count, std::string_view what) {
  return CheckedSizes(*count.builder, count.builder->Elements(AsScalar(count, what)), what)[0];
}

Values ExpandUnsorted(Expansion& op, ScalarOp combine) {
  const Value& x = op.input(0);
  const Value ids = Widen(op.input(1));
  const Size count = CountFrom(op.input(2), "the number of segments");
  const Value most =
      Cast(Reshape(Reduce(ScalarOp::kMax, ids, AllAxes(ids.rank())), {}), DType::kInt64);
  const Value limit = SizeValue(op.builder(), DType::kInt64, count);
  op.builder().Check(most < limit, "segment id {} is not in [0, {})", {most, limit});
  if (combine == ScalarOp::kMax) return {Combined(combine, x, ids, count, Lowest(x.dtype()))};
  if (combine == ScalarOp::kMin) return {Combined(combine, x, ids, count, Highest(x.dtype()))};
  return {Combined(combine, x, ids, count, Neutral(combine))};
}

// The number of segments that sorted ids give.
Size SortedCount(const Value& ids) {
  Builder& builder = *ids.builder;
  const Size pairs = Max(ids.size(0) - 1, 0);
  builder.Check(ids >= 0, "segment ids must not be negative");
  builder.Check(Narrow(ids, 0, 0, pairs) <= Narrow(ids, 0, 1, pairs), "segment ids must be sorted");
  const Value last = Max(Cast(Reduce(ScalarOp::kMax, ids, {0}), DType::kInt64), -1);
  return CheckedSizes(builder, {builder.Elements(last)[0] + 1}, "the number of segments")[0];
}

// kDiv stands for the mean.
Values ExpandSorted(Expansion& op, ScalarOp combine) {
  const Value x = Widen(op.input(0));
  const Value& ids = op.input(1);
  const Size count = SortedCount(ids);
  const auto sizes = [&] {
    const Value ones = BroadcastTo(op.builder().Scalar(DType::kInt64, 1), ids.shape());
    return Reshape(Combined(ScalarOp::kAdd, ones, ids, count, 0),
                   Joined({count}, Sizes(x.rank() - 1, 1)));
  };
  Value result;
  if (combine == ScalarOp::kDiv) {
    const Value sums = Combined(ScalarOp::kAdd, x, ids, count, 0);
    result = sums / Cast(Max(sizes(), 1), x.dtype());
  } else if (combine == ScalarOp::kMax || combine == ScalarOp::kMin) {
    const long double beyond = kFloats.contains(x.dtype()) ? HUGE_VALL : 0;
    const Value extremes = Combined(
        combine, x, ids, count,
        combine == ScalarOp::kMax ? Lowest(x.dtype()) - beyond : Highest(x.dtype()) + beyond);
    result = Select(sizes() > 0, extremes, 0);
  } else {
    result = Combined(combine, x, ids, count, Neutral(combine));
  }
  return {Cast(result, op.input(0).dtype())};
}

// Counts the values of each row of a matrix on its own if `by_row`.
Value Counted(const Expansion& op, bool by_row, bool binary) {
  Builder& builder = op.builder();
  const Value values = Cast(op.input(0), DType::kInt64);
  const Size count = CountFrom(op.input(1), "the number of bins");
  builder.Check(values >= 0, "the values to count must not be negative");
  Value weights = op.input(2);
  if (binary || builder.Known(Equal(weights.count(), 0)) != 0) {
    weights = BroadcastTo(builder.Scalar(weights.dtype(), 1), values.shape());
  }
  weights = WithSameShape({values, weights}, "the values and their weights")[1];
  const Size rows = by_row ? values.size(0) : 1;
  const Value limit = SizeValue(builder, DType::kInt64, count);
  const Value bins =
      by_row ? values + (IotaAlong(builder, DType::kInt64, rows, 0, 2) * limit) : values;
  const Value counts = Combined(binary ? ScalarOp::kMax : ScalarOp::kAdd, weights,
                                Select(values < limit, bins, -1), rows * count, 0);
  return by_row ? Reshape(counts, {rows, count}) : counts;
}

Values ExpandDenseBincount(Expansion& op) {
  const int rank = op.input(0).rank();
  if (rank > 2) throw internal::InvalidArgument("the values must have rank 2 or less, not ", rank);
  return {Counted(op, rank == 2, op.attr<bool>("binary_output"))};
}

// Takes tensors between the shape of a node's data and that of its result.
class Segments {
 public:
  explicit Segments(const Backprop& op)
      : ids_(op.input(1)), shape_(ShapeVector(op.output())), can_drop_(op.input_count() > 2) {}

  // For each entry its segment's row, or zeros if it was dropped.
  Output Spread(const Output& rows) const {
    if (!can_drop_) return Gather(rows, ids_);
    const Output zeros = internal::ZerosShaped(Concat({std::vector{1}, shape_[Slice{1}]}, 0), rows);
    return Gather(Concat({zeros, rows}, 0), Maximum(ids_, -1) + 1);
  }
  Output Sum(const Output& entries) const { return UnsortedSegmentSum(entries, ids_, shape_[0]); }
  Output Prod(const Output& entries) const { return UnsortedSegmentProd(entries, ids_, shape_[0]); }

 private:
  Output ids_;
  Output shape_;
  bool can_drop_;
};

void SumGradient(Backprop& op) { op.Give(0, Segments(op).Spread(op.gradient())); }

// Shares each row's gradient among entries, by `shares` that are 0 or 1.
void Share(Backprop& op, const Segments& segments, const Output& shares) {
  const Output totals = segments.Sum(shares);
  op.Give(0, shares * segments.Spread(op.gradient() / Select(Equal(totals, 0), 1, totals)));
}

void MeanGradient(Backprop& op) { Share(op, Segments(op), OnesLike(op.input(0))); }

void ExtremeGradient(Backprop& op) {
  const Segments segments(op);
  Share(op, segments, Cast(Equal(op.input(0), segments.Spread(op.output())), op.output().dtype()));
}

// The product of the other entries, found without dividing by zero.
void ProdGradient(Backprop& op) {
  const Segments segments(op);
  const Output x = internal::Conjugated(op.input(0));
  const Output is_zero = Equal(x, 0);
  const Output zeros = Cast(is_zero, DType::kInt32);
  const Output factors = Select(is_zero, 1, x);
  const Output others = segments.Spread(op.gradient() * segments.Prod(factors)) / factors;
  op.Give(0, Select(Equal(segments.Spread(segments.Sum(zeros)), zeros), others, 0));
}

// A value that is too large picks the zero that is put after each row of counts.
void BincountGradient(Backprop& op) {
  const Output shape = ShapeVector(op.output());
  const Output rows = ReduceProd(shape[Slice{.end = -1}]);
  const Output counts = Pad(Reshape(op.gradient(), Stack({rows, shape[-1]})), {{0, 0}, {0, 1}});
  const Output values = Reshape(Cast(op.input(0), DType::kInt32), Stack({rows, -1}));
  const Output picked = Gather(counts, Minimum(values, shape[-1]), {.axis = 1, .batch_dims = 1});
  // The weights may be empty, which stands for ones.
  const Output used = Reshape(picked, {-1})[Slice{.end = NumElements(op.input(2))}];
  op.Give(2, Reshape(used, ShapeVector(op.input(2))));
}

OpDef Unsorted(std::string name, DTypeSet dtypes, ScalarOp combine, internal::Rule gradient) {
  return {.name = std::move(name),
          .inputs = {"data: T", "segment_ids: Tindices", "num_segments: Tnumsegments"},
          .outputs = {"output: T"},
          .attrs = {{"T", dtypes},
                    {"Tindices", kIndices | DType::kInt16},
                    {"Tnumsegments", kIndices, DType::kInt32}},
          .expand = [combine](Expansion& op) { return ExpandUnsorted(op, combine); },
          .gradient = std::move(gradient)};
}

OpDef Sorted(std::string name, DTypeSet dtypes, ScalarOp combine, internal::Rule gradient) {
  return {.name = std::move(name),
          .inputs = {"data: T", "segment_ids: Tindices rank 1"},
          .outputs = {"output: T"},
          .attrs = {{"T", dtypes}, {"Tindices", kIndices}},
          .expand = [combine](Expansion& op) { return ExpandSorted(op, combine); },
          .gradient = std::move(gradient)};
}

const AttrDef kWeightType("T", kIndices | DType::kFloat32 | DType::kFloat64);

const internal::Registration kOps({
    Unsorted("UnsortedSegmentSum", kNumbers, ScalarOp::kAdd, SumGradient),
    Unsorted("UnsortedSegmentProd", kNumbers, ScalarOp::kMul, ProdGradient),
    Unsorted("UnsortedSegmentMax", kReals, ScalarOp::kMax, ExtremeGradient),
    Unsorted("UnsortedSegmentMin", kReals, ScalarOp::kMin, ExtremeGradient),
    Sorted("SegmentSum", kNumbers, ScalarOp::kAdd, SumGradient),
    Sorted("SegmentMean", kNumbers, ScalarOp::kDiv, MeanGradient),
    Sorted("SegmentProd", kNumbers, ScalarOp::kMul, ProdGradient),
    Sorted("SegmentMax", kReals, ScalarOp::kMax, ExtremeGradient),
    Sorted("SegmentMin", kReals, ScalarOp::kMin, ExtremeGradient),
    {.name = "Bincount",
     .inputs = {"arr: int32", "size: int32 rank 0", "weights: T"},
     .outputs = {"bins: T"},
     .attrs = {kWeightType},
     .expand = [](Expansion& op) -> Values {
       return {Counted(op, /*by_row=*/false, /*binary=*/false)};
     },
     .gradient = BincountGradient},
    {.name = "DenseBincount",
     .inputs = {"input: Tidx", "size: Tidx rank 0", "weights: T"},
     .outputs = {"output: T"},
     .attrs = {kWeightType, {"Tidx", kIndices}, {"binary_output", false}},
     .expand = ExpandDenseBincount,
     .gradient =
         [](Backprop& op) {
           if (!op.attr<bool>("binary_output")) BincountGradient(op);
         }},
});

}  // namespace
}  // namespace sluice::ir

namespace sluice {

Output UnsortedSegmentSum(const Operand& x, const Operand& ids, const Operand& count,
                          std::string_view name) {
  return AddOp("UnsortedSegmentSum", {x, ids, count}, {}, name).output();
}

Output UnsortedSegmentProd(const Operand& x, const Operand& ids, const Operand& count,
                           std::string_view name) {
  return AddOp("UnsortedSegmentProd", {x, ids, count}, {}, name).output();
}

Output UnsortedSegmentMax(const Operand& x, const Operand& ids, const Operand& count,
                          std::string_view name) {
  return AddOp("UnsortedSegmentMax", {x, ids, count}, {}, name).output();
}

Output UnsortedSegmentMin(const Operand& x, const Operand& ids, const Operand& count,
                          std::string_view name) {
  return AddOp("UnsortedSegmentMin", {x, ids, count}, {}, name).output();
}

Output SegmentSum(const Operand& x, const Operand& ids, std::string_view name) {
  return AddOp("SegmentSum", {x, ids}, {}, name).output();
}

Output SegmentMean(const Operand& x, const Operand& ids, std::string_view name) {
  return AddOp("SegmentMean", {x, ids}, {}, name).output();
}

Output SegmentProd(const Operand& x, const Operand& ids, std::string_view name) {
  return AddOp("SegmentProd", {x, ids}, {}, name).output();
}

Output SegmentMax(const Operand& x, const Operand& ids, std::string_view name) {
  return AddOp("SegmentMax", {x, ids}, {}, name).output();
}

Output SegmentMin(const Operand& x, const Operand& ids, std::string_view name) {
  return AddOp("SegmentMin", {x, ids}, {}, name).output();
}

Output Bincount(const Operand& values, const Operand& count, std::string_view name) {
  return WeightedBincount(values, count, Tensor::Zeros(DType::kInt32, {0}), name);
}

Output WeightedBincount(const Operand& values, const Operand& count, const Operand& weights,
                        std::string_view name) {
  return AddOp("Bincount", {values, count, weights}, {}, name).output();
}

}  // namespace sluice
