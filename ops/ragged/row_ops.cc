// TensorFlow's ops that make rows, pick them, and list their entries.
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "sluice/graph/row_splits.h"
#include "sluice/ops/arguments.h"
#include "sluice/ops/backprop.h"
#include "sluice/ops/host_kernels.h"
#include "sluice/ops/primitives/arithmetic.h"
#include "sluice/ops/primitives/layout.h"
#include "sluice/ops/ragged.h"
#include "sluice/ops/ragged/row_copier.h"
#include "sluice/ops/ragged/rows.h"
#include "sluice/ops/registration.h"
#include "sluice/ops/shapes.h"

namespace sluice::ir {
namespace {

using internal::InvalidArgument;

template <typename T>
std::int64_t RangeLength(T start, T limit, T step) {
  if (step == 0) throw InvalidArgument("the step must not be 0");
  if constexpr (std::is_integral_v<T>) {
    if (step == 1 && start >= 0) return std::max(start, limit) - start;
  }
  if (step > 0 ? limit <= start : limit >= start) return 0;
  if constexpr (std::is_integral_v<T>) {
    const std::int64_t span =
        CheckedSum(std::max(start, limit), CheckedProduct(std::min(start, limit), -1));
    return 1 + std::abs((span - 1) / step);
  } else {
    const T length = std::ceil(std::abs((limit - start) / step));
    if (!(length < static_cast<T>(SizeTable::kMaxDimension))) {
      throw InvalidArgument("the range from ", start, " to ", limit, " is too large");
    }
    return static_cast<std::int64_t>(length);
  }
}

// The inputs are starts, limits and steps, each a scalar or a vector of `rows`.
template <typename T>
Tensors Ranges(HostInputs in) {
  std::int64_t rows = 1;
  for (const Tensor& input : in) rows = input.shape().rank() == 0 ? rows : input.num_elements();
  const auto reader = [](const Tensor& input) {
    return [values = input.values<T>(), stride = input.shape().rank()](std::int64_t row) {
      return values[row * stride];
    };
  };
  const auto start = reader(in[0]);
  const auto limit = reader(in[1]);
  const auto step = reader(in[2]);
  const Fresh<std::int64_t> splits({rows + 1});
  splits.values[0] = 0;
  for (std::int64_t row = 0; row < rows; ++row) {
    splits.values[row + 1] =
        CheckedSum(splits.values[row], RangeLength(start(row), limit(row), step(row)));
  }
  const Fresh<T> out({splits.values[rows]});
  for (std::int64_t row = 0; row < rows; ++row) {
    const std::int64_t end = splits.values[row + 1];
    T value = start(row);
    if constexpr (std::is_integral_v<T>) {
      // A short row is written without a branch on its length, and the next overwrites the excess.
      constexpr std::int64_t kShort = 4;
      const std::int64_t begin = splits.values[row];
      if (end - begin <= kShort && begin + kShort <= std::ssize(out.values)) {
        const std::uint64_t stride = step(row);
        for (int i = 0; i < kShort; ++i) out.values[begin + i] = value + (i * stride);
        continue;
      }
    }
    for (std::int64_t i = splits.values[row]; i < end; value += ++i < end ? step(row) : 0) {
      out.values[i] = value;
    }
  }
  return {splits.tensor, out.tensor};
}

Values ExpandRaggedRange(Expansion& op) {
  const DType dtype = op.input(0).dtype();
  const DType wide = kIndices.contains(dtype) ? DType::kInt64 : Widen(op.input(0)).dtype();
  std::optional<Size> rows;
  Values inputs;
  for (const Value& input : op.inputs()) {
    if (input.rank() > 1)
      throw InvalidArgument("starts, limits and steps must be scalars or vectors");
    inputs.push_back(Cast(input, wide));
    if (input.rank() == 0) continue;
    rows = op.builder().RequireEqual(rows.value_or(input.size(0)), input.size(0),
                                     "starts, limits and steps must have the same length");
  }
  const Size count = op.builder().DataDependentSize();
  auto* kernel = wide == DType::kFloat32 ? Ranges<float> : Ranges<double>;
  const Values out =
      op.builder().HostCall(inputs, {{DType::kInt64, {rows.value_or(1) + 1}}, {wide, {count}}},
                            wide == DType::kInt64 ? Ranges<std::int64_t> : kernel);
  return {Narrowed(out[0], op.attr<DType>("Tsplits"), count), Cast(out[1], dtype)};
}

// The inputs are the splits, outermost first, the flat values, and a vector of row numbers.
Tensors PickRows(HostInputs in) {
  const std::size_t levels = in.size() - 2;
  const Tensor& values = in[levels];
  const Int64s picks = in.back().values<std::int64_t>();
  // The entries of the current level that each pick covers.
  std::vector<std::pair<std::int64_t, std::int64_t>> runs;
  runs.reserve(picks.size());
  const std::int64_t rows = in[0].num_elements() - 1;
  for (const std::int64_t pick : picks) {
    if (pick < 0 || pick >= rows)
      throw InvalidArgument("index ", pick, " is not in [0, ", rows, ")");
    runs.emplace_back(pick, pick + 1);
  }

  Tensors out;
  std::int64_t count = std::ssize(picks);
  for (std::size_t level = 0; level < levels; ++level) {
    const Int64s splits = in[level].values<std::int64_t>();
    CheckSplitsWithin(splits, in[level + 1].shape()[0] - (level + 1 < levels ? 1 : 0));
    const Fresh<std::int64_t> picked({CheckedSum(count, 1)});
    auto next = picked.values.begin();
    *next++ = count = 0;
    for (auto& [begin, end] : runs) {
      const std::int64_t shift = count - splits[begin];
      count = CheckedSum(count, splits[end] - splits[begin]);
      for (std::int64_t i = begin; i < end; ++i) *next++ = splits[i + 1] + shift;
      begin = splits[begin];
      end = splits[end];
    }
    out.push_back(picked.tensor);
  }

  const std::int64_t width = values.shape()[1];
  Tensor picked = Tensor::Uninitialized(values.dtype(), {count, width});
  const std::size_t entry_bytes = width * SizeOf(values.dtype());
  const auto from = BytesOf(values);
  RowCopier to(picked);
  for (const auto& [begin, end] : runs) {
    to.Append(from.subspan(begin * entry_bytes), (end - begin) * entry_bytes);
  }
  out.push_back(std::move(picked));
  return out;
}

Values SplitsAmong(const Expansion& op, std::size_t levels) {
  if (levels == 0) throw InvalidArgument("there must be at least one vector of row splits");
  Values splits(op.inputs().begin(), op.inputs().begin() + levels);
  std::ranges::transform(splits, splits.begin(), Int64);
  return splits;
}

Values ExpandRaggedGather(Expansion& op) {
  Builder& builder = op.builder();
  const auto levels = static_cast<int>(op.inputs().size() - 2);
  const Value& values = op.input(levels);
  const Value& indices = op.inputs().back();
  RequireRankAtLeast(values, 1, "the values");
  if (std::ssize(op.node().outputs) != levels + indices.rank()) {
    throw InvalidArgument("OUTPUT_RAGGED_RANK must be ", levels + indices.rank() - 1);
  }
  Sizes shape = values.shape();
  const Size width = Product(SizesBetween(values, 1, values.rank()));
  Values inputs = SplitsAmong(op, levels);
  inputs.push_back(Reshape(values, {shape[0], width}));
  inputs.push_back(Reshape(Int64(indices), {indices.count()}));
  std::vector<Type> types = {{DType::kInt64, {indices.count() + 1}}};
  for (int i = 1; i < levels; ++i) types.push_back({DType::kInt64, {builder.DataDependentSize()}});
  shape[0] = builder.DataDependentSize();
  types.push_back({values.dtype(), {shape[0], width}});
  const Values picked = builder.HostCall(inputs, types, PickRows);

  // The axes of the indices after the first become rows of equal length.
  Values out;
  for (int axis = 1; axis < indices.rank(); ++axis) {
    const Size rows = Product(SizesBetween(indices, 0, axis));
    out.push_back(builder.Iota(DType::kInt64, rows + 1) *
                  builder.FromSizes(DType::kInt64, {}, {indices.size(axis)}));
  }
  out.insert(out.end(), picked.begin() + (indices.rank() == 0 ? 1 : 0), picked.end() - 1);
  for (Value& splits : out) splits = Narrowed(splits, op.attr<DType>("Tsplits"), shape[0]);
  out.push_back(Reshape(picked.back(), shape));
  return out;
}

// Gathering the entries' own numbers tells where each came from.
void RaggedGatherGradient(Backprop& op) {
  const int values = op.input_count() - 2;
  std::vector<Operand> inputs;
  inputs.reserve(op.input_count());
  for (int i = 0; i < op.input_count(); ++i) inputs.emplace_back(op.input(i));
  inputs[values] = internal::CountUpTo(RowCount(op.input(values)));
  const int last = op.output_count() - 1;
  const Output sources = AddOp("RaggedGather", inputs, {{"OUTPUT_RAGGED_RANK", last}}).output(last);
  op.Give(values, Gradient{op.gradient(last), sources});
}

// The inputs are the splits and the flat values. Gives each element's position, and the shape.
Tensors ListPositions(HostInputs in) {
  const auto levels = std::ssize(in) - 1;
  const auto dims = in.back().shape().dims();
  const std::int64_t rank = levels + std::ssize(dims);
  std::vector<std::int64_t> shape = {in[0].num_elements() - 1};
  std::vector<Int64s> splits;
  for (int level = 0; level < levels; ++level) {
    const Int64s ends = splits.emplace_back(in[level].values<std::int64_t>());
    internal::CheckRowSplits(ends, in[level + 1].shape()[0] - (level + 1 < levels ? 1 : 0));
    shape.push_back(LongestRow(ends));
  }
  shape.insert(shape.end(), dims.begin() + 1, dims.end());

  const Fresh<std::int64_t> out({in.back().num_elements(), rank});
  std::vector<std::int64_t> rows(levels);
  std::vector<std::int64_t> position(rank);
  auto next = out.values.begin();
  for (std::int64_t entry = 0; next != out.values.end(); ++entry) {
    std::int64_t inner = entry;
    for (auto level = levels - 1; level >= 0; inner = rows[level--]) {
      while (splits[level][rows[level] + 1] <= inner) ++rows[level];
      position[level + 1] = inner - splits[level][rows[level]];
    }
    position[0] = inner;
    for (std::int64_t axis = rank; axis > levels;) {
      for (const std::int64_t index : position) *next++ = index;
      for (axis = rank - 1; axis > levels && ++position[axis] == shape[axis]; --axis) {
        position[axis] = 0;
      }
    }
  }
  return {out.tensor, shape};
}

Values ExpandRaggedToSparse(Expansion& op) {
  const Value& values = op.inputs().back();
  RequireRankAtLeast(values, 1, "the values");
  Values inputs = SplitsAmong(op, op.inputs().size() - 1);
  const Size rank = std::ssize(inputs) + values.rank();
  inputs.push_back(values);
  const Values out = op.builder().HostCall(
      inputs, {{DType::kInt64, {values.count(), rank}}, {DType::kInt64, {rank}}}, ListPositions);
  return {out[0], Reshape(values, {values.count()}), out[1]};
}

void RaggedToSparseGradient(Backprop& op) {
  const int values = op.input_count() - 1;
  op.Give(values, sluice::Reshape(op.gradient(1), ShapeOf(op.input(values))));
}

const AttrDef kSplits("Tsplits", kIndices, DType::kInt64);

const internal::Registration kOps({
    {.name = "RaggedRange",
     .inputs = {"starts: T", "limits: T", "deltas: T"},
     .outputs = {"rt_nested_splits: Tsplits rank 1", "rt_dense_values: T rank 1"},
     .attrs = {{"T", kIndices | kFloats, DType::kInt32}, kSplits},
     .expand = ExpandRaggedRange,
     .no_gradient = "the number of its values jumps as its inputs vary"},
    {.name = "RaggedGather",
     .inputs = {"params_nested_splits: PARAMS_RAGGED_RANK * Tsplits rank 1",
                "params_dense_values: Tvalues", "indices: Tindices"},
     .outputs = {"output_nested_splits: OUTPUT_RAGGED_RANK * Tsplits rank 1",
                 "output_dense_values: Tvalues"},
     .attrs = {{"Tvalues", kTensorTypes}, {"Tindices", kIndices}, kSplits},
     .expand = ExpandRaggedGather,
     .gradient = RaggedGatherGradient},
    {.name = "RaggedTensorToSparse",
     .inputs = {"rt_nested_splits: RAGGED_RANK * Tsplits rank 1", "rt_dense_values: T"},
     .outputs = {"sparse_indices: int64 rank 2", "sparse_values: T rank 1",
                 "sparse_dense_shape: int64 rank 1"},
     .attrs = {{"T", kTensorTypes}, kSplits},
     .expand = ExpandRaggedToSparse,
     .gradient = RaggedToSparseGradient},
});

}  // namespace
}  // namespace sluice::ir
