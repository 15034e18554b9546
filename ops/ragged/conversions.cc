// Between ragged tensors, the ways to describe their rows, and dense tensors.
#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/ops/arithmetic.h"
#include "sluice/ops/filling.h"
#include "sluice/ops/gathering.h"
#include "sluice/ops/joining.h"
#include "sluice/ops/logic.h"
#include "sluice/ops/math.h"
#include "sluice/ops/ragged.h"
#include "sluice/ops/ragged/rows.h"
#include "sluice/ops/reductions.h"
#include "sluice/ops/scans.h"
#include "sluice/ops/segments.h"
#include "sluice/ops/shapes.h"
#include "sluice/ops/slicing.h"
#include "sluice/ops/sources.h"

namespace sluice {
namespace {

using internal::AsInt64;
using internal::Checked;
using internal::Compose;
using internal::CountUpTo;
using internal::Cut;
using internal::InvalidArgument;
using Inputs = const std::vector<Output>&;

// An empty literal is float32, and is as good a list of integers as any.
Operand Integers(const Operand& x) {
  return x.is_literal() ? Operand(x.value()->ConvertedTo(DType::kInt64), x.location()) : x;
}

Output AsVector(const Output& x, std::string_view what) {
  if (x.ragged_rank() > 0 || (x.shape().has_rank() && x.shape().rank() != 1)) {
    throw InvalidArgument(what, " must be a vector, but have shape ", x.shape());
  }
  if (x.shape().has_rank()) return AsInt64(x);
  return Reshape(Checked(AsInt64(x), Equal(RankOf(x), 1), "rows need a vector to describe them"),
                 {-1});
}

Output NeverFalls(const Output& x) { return x[Slice{.end = -1}] <= x[Slice{1}]; }

// A literal takes the dtype of `x`.
Operand Beside(const Output& x, const Operand& operand) {
  return operand.is_literal() ? operand.value()->ConvertedTo(x.dtype()) : operand;
}

Output LengthsWithout(const Output& x, const Operand& padding, const Output& width) {
  Output is_content = NotEqual(x, Beside(x, padding));
  for (int axis = x.shape().rank() - 1; axis > 1; --axis) {
    is_content = ReduceAny(is_content, {.axes = axis});
  }
  return ReduceMax(Cast(is_content, DType::kInt64) * (CountUpTo(width) + 1), {.axes = 1});
}

}  // namespace

Output FromRowSplits(const Operand& values, const Operand& splits, std::string_view name) {
  return Compose(name, "FromRowSplits", {values, Integers(splits)}, [](Inputs in) {
    const Output given = AsVector(in[1], "row splits");
    const Output starts = Equal(ReduceSum(given[Slice{.end = 1}] + 1), 1);
    Output checked = Checked(given, starts, "row splits must start at 0");
    checked = Checked(checked, NeverFalls(checked), "row splits must not fall");
    return Cut(in[0], Checked(checked, Equal(checked[Slice{-1}], RowCount(in[0])),
                              "row splits must end at the number of values"));
  });
}

Output FromRowLengths(const Operand& values, const Operand& lengths, std::string_view name) {
  return Compose(name, "FromRowLengths", {values, Integers(lengths)}, [](Inputs in) {
    const Output given = AsVector(in[1], "row lengths");
    const Output count = RowCount(in[0]);
    const Output splits =
        internal::SplitsOfLengths(Checked(given, (given >= 0) & (given <= count),
                                          "row lengths must be from 0 to the number of values"));
    return Cut(in[0], Checked(splits, Equal(splits[-1], count),
                              "row lengths must add up to the number of values"));
  });
}

Output FromRowIds(const Operand& values, const Operand& ids, const Operand& count,
                  std::string_view name) {
  return Compose(name, "FromRowIds", {values, Integers(ids), count}, [](Inputs in) {
    const Output given = AsVector(in[1], "row ids");
    const Output rows = AsInt64(in[2]);
    Output checked = Checked(given, Equal(RowCount(given), RowCount(in[0])),
                             "there must be one row id for each value");
    checked = Checked(checked, NeverFalls(checked), "row ids must not fall");
    checked = Checked(checked, (checked >= 0) & (checked < rows),
                      "row ids must be at least 0, and below the number of rows");
    return Cut(in[0], internal::SplitsOfIds(checked, rows));
  });
}

Output FromDense(const Operand& x, const FromDenseOptions& options) {
  std::vector<Operand> operands = {x};
  if (options.lengths) operands.push_back(Integers(*options.lengths));
  return Compose(options.name, "FromDense", operands, [&](Inputs in) {
    if (internal::KnownRank(in[0]) < 2) throw InvalidArgument(in[0], " has no rows");
    if (options.lengths && options.padding)
      throw InvalidArgument("give lengths or padding, not both");
    const Output shape = ShapeOf(in[0], {.dtype = DType::kInt64});
    const Output rows = shape[0];
    const Output width = shape[1];
    const Output values = Reshape(in[0], internal::ShapeStartingWith({rows * width}, in[0], 2));
    const Output splits = CountUpTo(rows + 1) * width;
    if (!options.lengths && !options.padding) return Cut(values, splits);

    Output lengths = options.padding ? LengthsWithout(in[0], *options.padding, width)
                                     : AsVector(in[1], "lengths");
    lengths = Checked(lengths, Equal(RowCount(lengths), rows), "each row needs one length");
    const Output starts = splits[Slice{.end = -1}];
    return Gather(values, RaggedRange(starts, starts + Minimum(Maximum(lengths, 0), width)));
  });
}

Output ToDense(const Operand& x, const ToDenseOptions& options) {
  return Compose(options.name, "ToDense", {x}, [&](Inputs in) {
    const Output values = FlatValues(in[0]);
    const auto dims = options.shape.dims();
    std::vector<Operand> operands = {
        options.shape.has_rank() ? Tensor(std::vector(dims.begin(), dims.end()))
                                 : Tensor(Shape::kOpen),
        values, Beside(values, options.padding.value_or(Tensor::Zeros(values.dtype(), {})))};
    std::ranges::copy(internal::NestedSplits(in[0]), std::back_inserter(operands));
    const std::vector<std::string> kinds(in[0].ragged_rank(), "ROW_SPLITS");
    return AddOp("RaggedTensorToTensor", operands, {{"row_partition_types", kinds}}).output();
  });
}

Output RaggedRange(const Operand& starts, const Operand& limits, const Operand& steps,
                   std::string_view name) {
  const Operation range = AddOp("RaggedRange", {starts, limits, steps});
  return Compose(name, "ranges", {{range.output(1), starts.location()}},
                 [&](Inputs in) { return Cut(in[0], range.output(0)); });
}

Output RaggedMask(const Operand& x, const Operand& mask, std::string_view name) {
  return Compose(name, "RaggedMask", {x, mask}, [](Inputs in) {
    if (in[1].dtype() != DType::kBool || in[1].shape().rank() != in[1].ragged_rank() + 1) {
      throw InvalidArgument("the mask must be bool, and ragged along its last axis");
    }
    const Output splits = internal::SharedSplits(in[0], in[1]);
    const Output values = RowValues(in[0]);
    const Output flags = RowValues(in[1]);
    if (flags.ragged_rank() > 0) return Cut(RaggedMask(values, flags), splits);
    const Output kept_before = internal::SplitsOfLengths(Cast(flags, DType::kInt64));
    return Cut(Gather(values, Reshape(Where(flags), {-1})), Gather(kept_before, splits));
  });
}

Output RowLengths(const Output& x) {
  const Output splits = RowSplits(x);
  return splits[Slice{1}] - splits[Slice{.end = -1}];
}

// An entry's row is the number of rows that end at or before it.
Output RowIds(const Output& x) {
  const Output ends = RowSplits(x)[Slice{1}];
  const Output marks = UnsortedSegmentSum(OnesLike(ends), ends, RowCount(RowValues(x)) + 1);
  return Cumsum(marks[Slice{.end = -1}]);
}

Output RowCount(const Output& x) {
  if (x.ragged_rank() > 0) return RowCount(RowSplits(x)) - 1;
  return ShapeOf(x, {.dtype = DType::kInt64})[0];
}

Output BoundingShape(const Output& x) {
  std::vector<Operand> sizes = {RowCount(x)};
  for (Output level = x; level.ragged_rank() > 0; level = RowValues(level)) {
    sizes.emplace_back(Maximum(ReduceMax(RowLengths(level)), 0));
  }
  return internal::ShapeStartingWith(sizes, FlatValues(x), 1);
}

Output WithFlatValues(const Output& x, const Output& values) {
  return internal::CutLike(x, Checked(values, Equal(RowCount(values), RowCount(FlatValues(x))),
                                      "there must be as many new flat values as old ones"));
}

}  // namespace sluice
