// TensorFlow's op that pads a ragged tensor to a dense one.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sluice/ops/arguments.h"
#include "sluice/ops/arithmetic.h"
#include "sluice/ops/backprop.h"
#include "sluice/ops/host_kernels.h"
#include "sluice/ops/primitives/arithmetic.h"
#include "sluice/ops/primitives/layout.h"
#include "sluice/ops/ragged/row_copier.h"
#include "sluice/ops/ragged/rows.h"
#include "sluice/ops/registration.h"
#include "sluice/ops/segments.h"
#include "sluice/ops/shapes.h"

namespace sluice::ir {
namespace {

using internal::InvalidArgument;

// The row splits of each ragged axis, however the node describes its rows.
Values SplitsOf(Expansion& op) {
  const auto& kinds = op.attr<std::vector<std::string>>("row_partition_types");
  if (kinds.size() + 3 != op.inputs().size()) {
    throw InvalidArgument("each row partition needs one type");
  }
  Values splits;
  std::optional<Value> rows;
  for (int i = 0; i < std::ssize(kinds); ++i) {
    const Value given = Int64(op.input(i + 3));
    if (i == 0 && kinds[i] == "FIRST_DIM_SIZE") {
      rows = AsScalar(given, "the number of rows");
    } else if (given.rank() == 1 && kinds[i] == "ROW_SPLITS") {
      op.builder().Require(Less(0, given.size(0)), "row splits must not be empty");
      splits.push_back(given);
      rows = Reshape(Narrow(given, 0, given.size(0) - 1, 1), {});
    } else if (given.rank() == 1 && kinds[i] == "VALUE_ROWIDS" && rows) {
      splits.push_back(SplitsOfRowIds(*rows, given));
      rows = op.builder().FromSizes(DType::kInt64, {}, {given.size(0)});
    } else {
      throw InvalidArgument("row partition ", i, " cannot be ", kinds[i], " of rank ",
                            given.rank());
    }
  }
  if (splits.empty()) throw InvalidArgument("there must be at least one ragged axis");
  return splits;
}

// Writes the padded tensor, whose entries are `entry_bytes` long.
struct Padder {
  // Writes `dims[level]` slots for the entries [begin, end) of a level.
  void Write(RowCopier& to, std::size_t level, std::int64_t begin, std::int64_t end) const {
    const std::int64_t kept = std::min(end - begin, dims[level]);
    const Int64s ends = splits[level];
    if (level + 1 < splits.size()) {
      for (std::int64_t i = begin; i < begin + kept; ++i)
        Write(to, level + 1, ends[i], ends[i + 1]);
      for (std::int64_t i = kept; i < dims[level]; ++i) Write(to, level + 1, 0, 0);
      return;
    }
    const std::int64_t row_bytes = dims[level + 1] * entry_bytes;
    for (std::int64_t i = begin; i < begin + kept; ++i) {
      const std::int64_t bytes = std::min((ends[i + 1] - ends[i]) * entry_bytes, row_bytes);
      to.Append(values.subspan(ends[i] * entry_bytes), bytes);
      to.Append(blank_row, row_bytes - bytes);
    }
    for (std::int64_t i = kept; i < dims[level]; ++i) to.Append(blank_row, row_bytes);
  }

  std::vector<Int64s> splits;
  std::vector<std::int64_t> dims;
  std::int64_t entry_bytes = 0;
  // An innermost row of padding.
  std::vector<std::byte> blank_row;
  std::span<const std::byte> values;
};

// The inputs are the sizes asked for, values (n, width), one entry of padding, and the splits.
Tensors PadRows(HostInputs in) {
  const Tensor& values = in[1];
  Padder padder{.dims = {in[3].num_elements() - 1},
                .entry_bytes = static_cast<std::int64_t>(in[2].num_bytes()),
                .values = BytesOf(values)};
  for (std::size_t i = 3; i < in.size(); ++i) {
    const Int64s ends = padder.splits.emplace_back(in[i].values<std::int64_t>());
    CheckSplitsWithin(ends, i + 1 < in.size() ? in[i + 1].num_elements() - 1 : values.shape()[0]);
    if (ends.front() != 0) throw InvalidArgument("row splits must start at 0");
    padder.dims.push_back(LongestRow(ends));
  }
  const Int64s asked = in[0].values<std::int64_t>();
  for (std::size_t axis = 0; axis < asked.size(); ++axis) {
    if (asked[axis] >= 0) padder.dims[axis] = asked[axis];
  }
  padder.dims.push_back(values.shape()[1]);
  Tensor out = Tensor::Uninitialized(values.dtype(), padder.dims);
  if (out.num_elements() == 0) return {out};

  const auto* blank = static_cast<const std::byte*>(in[2].data());
  for (std::int64_t i = 0; i < padder.dims[padder.splits.size()]; ++i) {
    padder.blank_row.insert(padder.blank_row.end(), blank, blank + padder.entry_bytes);
  }
  padder.blank_row.resize(std::max(padder.blank_row.size(), RowCopier::kBlock));
  RowCopier to(out);
  padder.Write(to, 0, 0, in[3].num_elements() - 1);
  return {out};
}

Values ExpandRaggedToTensor(Expansion& op) {
  Builder& builder = op.builder();
  const Value& values = op.input(1);
  RequireRankAtLeast(values, 1, "the values");
  const Values splits = SplitsOf(op);
  const int outer = static_cast<int>(splits.size()) + 1;
  const int rank = outer + values.rank() - 1;
  // A scalar stands for an unknown shape.
  const Sizes asked = op.input(0).rank() == 0 ? Sizes(rank, Shape::kOpen)
                                              : ElementsOfVector(op.input(0), rank, "the shape");
  for (const Size size : asked) {
    builder.Require(LessEqual(-1, size), "sizes must be -1 or more: got {}", {asked});
  }
  const Sizes entry = SizesBetween(values, 1, values.rank());
  for (int axis = outer; axis < rank; ++axis) {
    builder.Require(Or(Less(asked[axis], 0), Equal(asked[axis], entry[axis - outer])),
                    "the shape {} must end with that of an entry, {}", {asked, entry});
  }
  const Value blank = BroadcastTo(op.input(2), entry);
  const Size width = Product(entry);
  Values inputs = {
      builder.FromSizes(DType::kInt64, {outer}, {asked.begin(), asked.begin() + outer}),
      Reshape(values, {values.size(0), width}), blank};
  inputs.insert(inputs.end(), splits.begin(), splits.end());

  Sizes shape = {Select(Less(asked[0], 0), splits[0].size(0) - 1, asked[0])};
  for (int axis = 1; axis < outer; ++axis) {
    shape.push_back(asked[axis].min() >= 0 ? asked[axis] : builder.DataDependentSize());
  }
  shape.push_back(width);
  const Value padded = builder.HostCall(inputs, {{values.dtype(), shape}}, PadRows)[0];
  shape.pop_back();
  shape.insert(shape.end(), entry.begin(), entry.end());
  return {Reshape(padded, shape)};
}

// Padding the elements' own numbers, with negative ones for the padding, tells where each went.
void RaggedToTensorGradient(Backprop& op) {
  const auto count = [&](int i) { return NumElements(op.input(i), {.dtype = DType::kInt64}); };
  const auto shaped = [&](const Output& flat, int i) {
    return sluice::Reshape(flat, ShapeOf(op.input(i)));
  };
  std::vector<Operand> inputs = {op.input(0), shaped(internal::CountUpTo(count(1)), 1),
                                 shaped(-1 - internal::CountUpTo(count(2)), 2)};
  for (int i = 3; i < op.input_count(); ++i) inputs.emplace_back(op.input(i));
  const Attrs attrs = {
      {"row_partition_types", op.attr<std::vector<std::string>>("row_partition_types")}};
  const Output sources = AddOp("RaggedTensorToTensor", inputs, attrs).output();
  for (const int i : {1, 2}) {
    if (!op.wants(i)) continue;
    const Output ids = i == 1 ? sources : -1 - sources;
    op.Give(i, shaped(UnsortedSegmentSum(op.gradient(), ids, count(i)), i));
  }
}

const internal::Registration kOps({
    {.name = "RaggedTensorToTensor",
     .inputs = {"shape: Tshape", "values: T", "default_value: T",
                "row_partition_tensors: num_row_partition_tensors * Tindex"},
     .outputs = {"result: T"},
     .attrs = {{"T", kTensorTypes}, {"Tindex", kIndices}, {"Tshape", kIndices}},
     .expand = ExpandRaggedToTensor,
     .gradient = RaggedToTensorGradient},
});

}  // namespace
}  // namespace sluice::ir
