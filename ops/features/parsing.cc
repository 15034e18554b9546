// The ops that parse Examples.
#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sluice/ops/arguments.h"
#include "sluice/ops/backprop.h"
#include "sluice/ops/counted_buffers.h"
#include "sluice/ops/features/example.h"
#include "sluice/ops/host_kernels.h"
#include "sluice/ops/primitives/layout.h"
#include "sluice/ops/registration.h"

namespace sluice::ir {
namespace {

using internal::InvalidArgument;

// One feature of a batch.
struct Column {
  enum Form : std::uint8_t { kSparse, kFixed, kPadded, kRagged };

  std::int64_t count() const {
    return std::ssize(elements) / static_cast<std::int64_t>(SizeOf(dtype));
  }

  void AddRow(std::string_view message) {
    const bool is_present = internal::AppendValues(message, dtype, elements);
    if (form == kFixed && !is_present && width > 0) {
      if (fallback->num_elements() == 0) throw InvalidArgument("it is required, but is missing");
      elements.append(static_cast<const char*>(fallback->data()), fallback->num_bytes());
    }
    const std::int64_t added = count() - splits.back();
    if (form == kFixed ? added != width : added % width != 0) {
      throw InvalidArgument("it has ", added, " values, but needs ",
                            form == kFixed ? "" : "a multiple of ", width);
    }
    splits.push_back(count());
  }

  Tensor Values() const {
    Tensor values = Tensor::Uninitialized(dtype, {count()});
    std::ranges::copy(elements, static_cast<char*>(values.mutable_data()));
    return values;
  }

  Tensor Padded() const {
    const std::int64_t longest = LongestRow(splits);
    Tensor padded = Tensor::Uninitialized(dtype, {std::ssize(splits) - 1, longest / width, width});
    const std::size_t size = SizeOf(dtype);
    auto* next = static_cast<char*>(padded.mutable_data());
    for (std::size_t row = 1; row < splits.size(); ++row) {
      const std::int64_t length = splits[row] - splits[row - 1];
      next = std::copy_n(&elements[splits[row - 1] * size], length * size, next);
      for (std::int64_t i = length; i < longest; ++i) {
        next = std::copy_n(static_cast<const char*>(fallback->data()), size, next);
      }
    }
    return padded;
  }

  void AppendResults(Tensors& results) const {
    results.push_back(form == kPadded ? Padded() : Values());
    if (form == kRagged) results.push_back(TensorOf(splits));
    if (form != kSparse) return;
    results.push_back(PositionsInRows(splits));
    results.emplace_back(std::vector{std::ssize(splits) - 1, LongestRow(splits)});
  }

  Form form;
  DType dtype;
  // The number of values in a fixed feature, or in one entry of a padded one.
  std::int64_t width = 1;
  const Tensor* fallback = nullptr;
  CountedBytes elements;
  CountedVector<std::int64_t> splits = {0};
};

// The inputs are the Examples, each column's name, and each dense column's fallback.
Tensors Parse(std::vector<Column> columns, HostInputs in) {
  const auto names = in[1].values<std::string_view>();
  absl::flat_hash_map<std::string_view, std::size_t> numbers;
  std::vector<std::size_t> sources;
  auto fallback = in.begin() + 2;
  for (Column& column : columns) {
    sources.push_back(numbers.emplace(names[sources.size()], sources.size()).first->second);
    if (column.form == Column::kFixed || column.form == Column::kPadded)
      column.fallback = &*fallback++;
  }

  CountedVector<internal::NamedFeature> features;
  std::vector<std::string_view> messages;
  const auto examples = in[0].values<std::string_view>();
  for (std::size_t row = 0; row < examples.size(); ++row) {
    std::size_t column = columns.size();
    try {
      internal::ListFeatures(examples[row], features);
      messages.assign(columns.size(), {});
      for (const auto& [name, message] : features) {
        if (const auto found = numbers.find(name); found != numbers.end())
          messages[found->second] = message;
      }
      for (column = 0; column < columns.size(); ++column)
        columns[column].AddRow(messages[sources[column]]);
    } catch (const Error& error) {
      throw internal::Failure(
          error.code(), "example ", row,
          column < columns.size() ? internal::Message(", feature '", names[column], "'") : "", ": ",
          error.what());
    }
  }
  Tensors results;
  for (const Column& column : columns) column.AppendResults(results);
  return results;
}

Column DenseColumn(const Shape& shape, const Value& fallback) {
  const bool is_padded = shape.rank() > 0 && shape[0] == Shape::kOpen;
  const Shape entry = shape.has_rank() ? Shape(shape.dims().subspan(is_padded ? 1 : 0)) : shape;
  if (!entry.is_fully_known() || (is_padded && entry.num_elements() == 0)) {
    throw InvalidArgument("a dense feature cannot have shape ", shape);
  }
  const Size given = fallback.count();
  fallback.builder->Require(
      is_padded ? Equal(given, 1) : Or(Equal(given, 0), Equal(given, entry.num_elements())),
      internal::Message("a default of shape {} does not suit a feature of shape ", shape),
      {fallback.shape()});
  return {is_padded ? Column::kPadded : Column::kFixed, fallback.dtype(), entry.num_elements()};
}

// The columns that a node asks for: sparse ones, dense ones, and ragged ones.
std::vector<Column> ColumnsOf(const Expansion& op, const Values& fallbacks) {
  const auto& shapes = op.attr<std::vector<Shape>>("dense_shapes");
  if (shapes.size() != fallbacks.size())
    throw InvalidArgument("each dense feature needs one shape");
  std::vector<Column> columns;
  for (const DType dtype : op.attr<std::vector<DType>>("sparse_types")) {
    columns.push_back({Column::kSparse, dtype});
  }
  for (std::size_t i = 0; i < shapes.size(); ++i)
    columns.push_back(DenseColumn(shapes[i], fallbacks[i]));
  for (const DType dtype : op.attr<std::vector<DType>>("ragged_value_types")) {
    columns.push_back({Column::kRagged, dtype});
  }
  for (const Column& column : columns) {
    constexpr DTypeSet kHeld{DType::kFloat32, DType::kInt64, DType::kString};
    if (!kHeld.contains(column.dtype)) throw InvalidArgument("an Example holds only ", kHeld);
  }
  return columns;
}

// The types of what AppendResults() gives.
std::vector<Type> ResultTypes(const Column& column, Size rows, Builder& builder) {
  if (column.form == Column::kFixed) return {{column.dtype, {rows * column.width}}};
  const Size count = builder.DataDependentSize();
  if (column.form == Column::kPadded) return {{column.dtype, {rows, count, column.width}}};
  if (column.form == Column::kRagged) return {{column.dtype, {count}}, {DType::kInt64, {rows + 1}}};
  return {{column.dtype, {count}}, {DType::kInt64, {count, 2}}, {DType::kInt64, {2}}};
}

// `names` are the names of the columns, in any number of scalars and vectors.
Values ExpandParse(Expansion& op, const Values& names) {
  Builder& builder = op.builder();
  const Value& serialized = op.input(0);
  if (serialized.rank() > 1) throw InvalidArgument("the Examples must be a scalar or a vector");
  const auto dense_count = std::ssize(op.attr<std::vector<DType>>("Tdense"));
  const Values fallbacks(op.inputs().end() - dense_count, op.inputs().end());
  const std::vector<Column> columns = ColumnsOf(op, fallbacks);

  Values inputs = {serialized, AllElements(builder, DType::kString, names)};
  builder.Require(Equal(inputs[1].count(), std::ssize(columns)), "each feature needs one key");
  inputs.insert(inputs.end(), fallbacks.begin(), fallbacks.end());
  std::vector<Type> types;
  for (const Column& column : columns) {
    std::ranges::copy(ResultTypes(column, serialized.count(), builder), std::back_inserter(types));
  }
  const Values results = builder.HostCall(inputs, types, std::bind_front(Parse, columns));

  // By the op's order of outputs: sparse indices, values and shapes, dense values, ragged values
  // and splits. One Example on its own has no axis for the batch.
  std::array<Values, 6> groups;
  const int skipped = 1 - serialized.rank();
  auto next = results.begin();
  for (const Column& column : columns) {
    const Value& values = *next++;
    if (column.form == Column::kSparse) {
      groups[0].push_back(Narrow(*next++, 1, skipped, 2 - skipped));
      groups[1].push_back(values);
      groups[2].push_back(Narrow(*next++, 0, skipped, 2 - skipped));
    } else if (column.form == Column::kRagged) {
      const auto& dtypes = op.attr<std::vector<DType>>("ragged_split_types");
      if (groups[5].size() >= dtypes.size())
        throw InvalidArgument("a ragged feature has no splits");
      groups[4].push_back(values);
      // TensorFlow gives no splits for one Example.
      const Value splits = Narrow(*next++, 0, 0, skipped == 0 ? serialized.count() + 1 : 0);
      groups[5].push_back(Narrowed(splits, dtypes[groups[5].size()], values.count()));
    } else {
      Sizes shape = SizesOf(op.attr<std::vector<Shape>>("dense_shapes")[groups[3].size()]);
      if (column.form == Column::kPadded) shape[0] = values.size(1);
      shape.insert(shape.begin(), serialized.shape().begin(), serialized.shape().end());
      groups[3].push_back(Reshape(values, shape));
    }
  }
  Values outputs;
  for (const Values& group : groups) outputs.insert(outputs.end(), group.begin(), group.end());
  if (outputs.size() != op.node().outputs.size()) throw InvalidArgument("its attributes disagree");
  return outputs;
}

// The keys are the inputs between the Examples' names and the defaults.
Values ExpandWithKeyInputs(Expansion& op) {
  const auto dense_count = std::ssize(op.attr<std::vector<DType>>("Tdense"));
  return ExpandParse(op, {op.inputs().begin() + 2, op.inputs().end() - dense_count});
}

Values ExpandWithKeyAttrs(Expansion& op) {
  return ExpandParse(op, {op.builder().Constant(op.attr<std::vector<std::string>>("sparse_keys")),
                          op.builder().Constant(op.attr<std::vector<std::string>>("dense_keys"))});
}

const AttrDef kNothingRagged("ragged_value_types", std::vector<DType>());
constexpr const char* kNoGradient = "its defaults only stand in for data";

const internal::Registration kOps({
    {.name = "ParseExample",
     .inputs = {"serialized: string rank 1", "names: string", "sparse_keys: Nsparse * string",
                "dense_keys: Ndense * string", "dense_defaults: list Tdense"},
     .outputs = {"sparse_indices: Nsparse * int64", "sparse_values: list sparse_types",
                 "sparse_shapes: Nsparse * int64", "dense_values: list Tdense"},
     .attrs = {kNothingRagged},
     .expand = ExpandWithKeyInputs,
     .no_gradient = kNoGradient},
    {.name = "ParseExampleV2",
     .inputs = {"serialized: string", "names: string", "sparse_keys: string", "dense_keys: string",
                "ragged_keys: string", "dense_defaults: list Tdense"},
     .outputs = {"sparse_indices: num_sparse * int64", "sparse_values: list sparse_types",
                 "sparse_shapes: num_sparse * int64", "dense_values: list Tdense",
                 "ragged_values: list ragged_value_types",
                 "ragged_row_splits: list ragged_split_types"},
     .expand = ExpandWithKeyInputs,
     .no_gradient = kNoGradient},
    {.name = "ParseSingleExample",
     .inputs = {"serialized: string rank 0", "dense_defaults: list Tdense"},
     .outputs = {"sparse_indices: num_sparse * int64", "sparse_values: list sparse_types",
                 "sparse_shapes: num_sparse * int64", "dense_values: list Tdense"},
     .attrs = {kNothingRagged},
     .expand = ExpandWithKeyAttrs,
     .no_gradient = kNoGradient},
});

}  // namespace
}  // namespace sluice::ir
