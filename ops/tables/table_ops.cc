// The ops on lookup tables, with TensorFlow 1's handles and with resources.
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <numeric>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sluice/ops/backprop.h"
#include "sluice/ops/host_kernels.h"
#include "sluice/ops/primitives/layout.h"
#include "sluice/ops/registration.h"
#include "sluice/ops/strings/numbers.h"
#include "sluice/ops/tables.h"
#include "sluice/ops/tables/table.h"

namespace sluice::ir {
namespace {

using internal::InvalidArgument;
using internal::Table;

const Shape& ValueShape(const Node& declaration) {
  const auto& shape = declaration.attr<Shape>("value_shape");
  if (shape.is_fully_known() && shape.rank() <= 1 && shape.num_elements() > 0) return shape;
  throw InvalidArgument("a table's values must be scalars or vectors, not of shape ", shape);
}

// A handle has the shape of one value.
Values ExpandDeclaration(Expansion& op) {
  Value handle = op.environment().Handle(op.node());
  handle.view.shape = SizesOf(ValueShape(op.node()));
  return {handle};
}

Sizes WithValueAxes(Sizes shape, const Value& handle) {
  shape.insert(shape.end(), handle.shape().begin(), handle.shape().end());
  return shape;
}

// Declarations that have one name share a table, whose values have the shape that the first gave.
const Table& TableOfWidth(const Tensor& variant, std::optional<std::int64_t> width) {
  const Table& table = Table::In(variant);
  if (!width || *width == table.kind().width) return table;
  throw InvalidArgument("the table is declared with two value_shapes, of ", table.kind().width,
                        " and of ", *width, " elements; give the two tables different names");
}

Values ExpandFind(Expansion& op) {
  const Value& handle = op.input(0);
  const Value& keys = op.input(1);
  const Value found =
      op.builder().HostCall({op.environment().Read(handle), keys, op.input(2)},
                            {{op.input(2).dtype(), {keys.count(), handle.count()}}},
                            [width = handle.count().constant()](HostInputs in) -> Tensors {
                              return {TableOfWidth(in[0], width).Find(in[1], in[2])};
                            })[0];
  return {Reshape(found, WithValueAxes(keys.shape(), handle))};
}

void InferFind(Node& node) {
  const Shape& value = node.inputs[0].type().shape;
  const Shape& keys = node.inputs[1].type().shape;
  if (!value.has_rank() || !keys.has_rank()) return;
  std::vector<std::int64_t> dims(keys.dims().begin(), keys.dims().end());
  dims.insert(dims.end(), value.dims().begin(), value.dims().end());
  node.outputs[0].shape = dims;
}

Values ExpandSize(Expansion& op) {
  return op.builder().HostCall({op.environment().Read(op.input(0))}, {{DType::kInt64, {}}},
                               [](HostInputs in) -> Tensors { return {Table::In(in[0]).size()}; });
}

Values ExpandExport(Expansion& op) {
  const Value& handle = op.input(0);
  const Size count = op.builder().DataDependentSize();
  const auto key = op.attr<DType>("Tkeys");
  const auto value = op.attr<DType>("Tvalues");
  const auto kernel = [key, value, width = handle.count().constant()](HostInputs in) {
    const Table& table = TableOfWidth(in[0], width);
    if (table.kind().key == key && table.kind().value == value) return table.Export();
    throw InvalidArgument("the table is from ", table.kind().key, " to ", table.kind().value);
  };
  const Values out = op.builder().HostCall(
      {op.environment().Read(handle)}, {{key, {count}}, {value, {count, handle.count()}}}, kernel);
  return {out[0], Reshape(out[1], WithValueAxes({count}, handle))};
}

void InferExport(Node& node) {
  node.outputs[0].shape = {Shape::kOpen};
  const Shape& value = node.inputs[0].type().shape;
  if (value.rank() == 0) node.outputs[1].shape = {Shape::kOpen};
  if (value.rank() == 1) node.outputs[1].shape = {Shape::kOpen, value[0]};
}

// Gives the next table, from the table and the op's inputs.
using Change = std::function<Tensor(const Table& table, HostInputs in)>;

Values Write(Expansion& op, Change change) {
  Values inputs = op.inputs();
  inputs[0] = op.environment().ReadLatest(op.input(0));
  const auto kernel = [change = std::move(change)](HostInputs in) -> Tensors {
    return {change(Table::In(in[0]), in)};
  };
  op.environment().Write(op.input(0),
                         op.builder().HostCall(inputs, {{DType::kVariant, {}}}, kernel)[0]);
  return {};
}

// Inserts, or without values, removes.
Values ExpandEdit(Expansion& op) {
  return Write(op, [](const Table& table, HostInputs in) {
    if (!table.kind().is_mutable) throw InvalidArgument("this table cannot be changed");
    return table.With(in[1], in.size() > 2 ? &in[2] : nullptr);
  });
}

Values ExpandImport(Expansion& op) {
  return Write(op, [](const Table& table, HostInputs in) {
    return Table::In(Table::Empty(table.kind())).With(in[1], &in[2]);
  });
}

// Reads the keys and values of a table from the lines of a file.
struct TextFile {
  // One column of `lines`, as `dtype`.
  Tensor Column(const std::vector<std::string_view>& lines, std::int64_t column,
                DType dtype) const {
    if (column == kLineNumber) {
      std::vector<std::int64_t> numbers(lines.size());
      std::iota(numbers.begin(), numbers.end(), offset);
      return Tensor(numbers).ConvertedTo(dtype);
    }
    const Fresh<std::string_view> fields({std::ssize(lines)});
    for (std::size_t i = 0; i < lines.size(); ++i) {
      fields.values[i] = lines[i];
      if (column == kWholeLine) continue;
      const std::vector<std::string_view> all = absl::StrSplit(lines[i], delimiter);
      if (column >= std::ssize(all))
        throw InvalidArgument("line ", i + 1, " has no column ", column);
      fields.values[i] = all[column];
    }
    return dtype == DType::kString ? fields.tensor : ParseNumbers(fields.tensor, dtype);
  }

  Tensor Fill(const Table& table, std::string_view text) const {
    absl::ConsumePrefix(&text, "\xEF\xBB\xBF");
    std::vector<std::string_view> lines;
    while (!text.empty() && std::ssize(lines) != most_lines) {
      const std::size_t end = std::min(text.find('\n'), text.size());
      lines.push_back(absl::StripSuffix(text.substr(0, end), "\r"));
      if (lines.back().empty()) throw InvalidArgument("line ", lines.size(), " is empty");
      text.remove_prefix(std::min(end + 1, text.size()));
    }
    if (std::ssize(lines) < most_lines) {
      throw InvalidArgument("it has ", lines.size(), " lines, not ", most_lines);
    }
    const Tensor values = Column(lines, value_column, table.kind().value);
    return Table::In(Table::Empty(table.kind()))
        .With(Column(lines, key_column, table.kind().key), &values);
  }

  std::int64_t key_column;
  std::int64_t value_column;
  std::int64_t most_lines;
  std::int64_t offset;
  char delimiter;
};

TextFile TextFileOf(const Node& node) {
  constexpr std::int64_t kLargestOffset = SizeTable::kMaxDimension;
  const auto& delimiter = node.attr<std::string>("delimiter");
  if (delimiter.size() != 1) throw InvalidArgument("the delimiter must be one character");
  const TextFile file{node.attr<std::int64_t>("key_index"), node.attr<std::int64_t>("value_index"),
                      node.attr<std::int64_t>("vocab_size"), node.attr<std::int64_t>("offset"),
                      delimiter[0]};
  if (std::min(file.key_column, file.value_column) < kWholeLine || file.offset > kLargestOffset) {
    throw InvalidArgument("a column must be -2 or more, and the offset at most 2^56");
  }
  return file;
}

Values ExpandFromFile(Expansion& op) {
  return Write(op, [file = TextFileOf(op.node()), read = op.environment().FileReader()](
                       const Table& table, HostInputs in) {
    const auto path = in[1].scalar<std::string_view>();
    const std::string text = read(path);
    try {
      return file.Fill(table, text);
    } catch (const Error& error) {
      throw internal::Failure(error.code(), path, ": ", error.what());
    }
  });
}

OpDef Declaration(std::string name, const char* handle, bool is_mutable) {
  return {.name = std::move(name),
          .outputs = {handle},
          .attrs = {{"key_dtype", kIndices | DType::kString},
                    {"value_dtype", kTensorTypes},
                    {"value_shape", Shape()},
                    {"shared_name", std::string()}},
          .expand = ExpandDeclaration,
          .infer = [](Node& node) { node.outputs[0].shape = ValueShape(node); },
          .gradient = ZeroGradient,
          .initial_state =
              [is_mutable](const Node& node) {
                internal::CheckDTypeAttrs(node);
                return Table::Empty({node.attr<DType>("key_dtype"), node.attr<DType>("value_dtype"),
                                     ValueShape(node).num_elements(), is_mutable});
              }};
}

OpDef Writing(std::string name, std::vector<ArgDef> inputs, Values (*expand)(Expansion&)) {
  return {.name = std::move(name),
          .inputs = std::move(inputs),
          .expand = expand,
          .infer = [](Node& /*node*/) {},
          .has_effect = true,
          .gradient = ZeroGradient};
}

// The ops whose names end in `version`, and whose handles are `handle`.
std::vector<OpDef> TableOps(const std::string& version, const char* handle) {
  OpDef from_file = Writing("InitializeTableFromTextFile" + version, {handle, "filename: string"},
                            ExpandFromFile);
  from_file.attrs = {{"vocab_size", -1}, {"delimiter", std::string("\t")}, {"offset", 0}};
  from_file.infer = TextFileOf;
  return {
      Declaration("HashTable" + version, handle, /*is_mutable=*/false),
      Declaration("MutableHashTable" + version, handle, /*is_mutable=*/true),
      Declaration("MutableHashTableOfTensors" + version, handle, /*is_mutable=*/true),
      from_file,
      Writing("InitializeTable" + version, {handle, "keys: Tkey rank 1", "values: Tval rank 1"},
              ExpandImport),
      Writing("LookupTableImport" + version, {handle, "keys: Tin", "values: Tout"}, ExpandImport),
      Writing("LookupTableInsert" + version, {handle, "keys: Tin", "values: Tout"}, ExpandEdit),
      {.name = "LookupTableFind" + version,
       .inputs = {handle, "keys: Tin", "default_value: Tout"},
       .outputs = {"values: Tout"},
       .expand = ExpandFind,
       .infer = InferFind,
       .no_gradient = "a table's values are not trained; look up ids, and gather from a variable"},
      {.name = "LookupTableSize" + version,
       .inputs = {handle},
       .outputs = {"size: int64"},
       .expand = ExpandSize,
       .infer = internal::InferScalar,
       .gradient = ZeroGradient},
      {.name = "LookupTableExport" + version,
       .inputs = {handle},
       .outputs = {"keys: Tkeys", "values: Tvalues"},
       .expand = ExpandExport,
       .infer = InferExport,
       .gradient = ZeroGradient},
  };
}

constexpr const char* kResource = "table_handle: resource";

const internal::Registration kOldOps(TableOps("", "table_handle: ref string"));
const internal::Registration kOps(TableOps("V2", kResource));
const internal::Registration kResourceOnlyOps({
    Writing("LookupTableRemoveV2", {kResource, "keys: Tin"}, ExpandEdit),
});

}  // namespace
}  // namespace sluice::ir
