// The functions of ops/tables.h.
#include <source_location>
#include <string>
#include <string_view>
#include <utility>

#include "sluice/ops/arguments.h"
#include "sluice/ops/identity.h"
#include "sluice/ops/tables.h"

namespace sluice {
namespace {

// TensorFlow's name for the collection.
constexpr std::string_view kInitializers = "table_initializer";

NodeSpec Declaration(std::string op, DType key, DType value, std::string_view name) {
  return {.op = std::move(op),
          .attrs = {{"key_dtype", key}, {"value_dtype", value}, {"use_node_name_sharing", true}},
          .name = std::string(name.empty() ? "table" : name)};
}

// Integers are int64 unless a tensor says otherwise, since that is what other ops give as ids.
DType HeldAs(const Operand& x) {
  const DType dtype = internal::DTypeOf(x);
  return x.is_literal() && kIntegers.contains(dtype) ? DType::kInt64 : dtype;
}

}  // namespace

LookupTable::LookupTable(const Graph& graph, NodeSpec declaration, Location location)
    : handle_(graph.AddNode(std::move(declaration), location).output()), initializer_(handle_) {}

void LookupTable::SetInitializer(Operation initializer) {
  initializer_ = std::move(initializer);
  handle_.graph().AddToCollection(kInitializers, initializer_);
}

Attrs LookupTable::DTypes(const char* key, const char* value) const {
  const Node& node = handle_.operation().node();
  Attrs attrs = {{key, node.attr<DType>("key_dtype")}};
  if (value != nullptr) attrs.emplace_back(value, node.attr<DType>("value_dtype"));
  return attrs;
}

LookupTable LookupTable::FromTensors(const Graph& graph, const Operand& keys, const Operand& values,
                                     std::string_view name) {
  LookupTable table(graph, Declaration("HashTableV2", HeldAs(keys), HeldAs(values), name),
                    keys.location());
  table.SetInitializer(AddOp("InitializeTableV2", {{table.handle_, keys.location()}, keys, values},
                             table.DTypes("Tkey", "Tval")));
  return table;
}

LookupTable LookupTable::FromFile(const Graph& graph, const Operand& path,
                                  const TableFileOptions& options) {
  LookupTable table(
      graph, Declaration("HashTableV2", options.key_dtype, options.value_dtype, options.name),
      path.location());
  const Attrs attrs = {{"key_index", options.key},
                       {"value_index", options.value},
                       {"vocab_size", options.lines},
                       {"delimiter", std::string(1, options.delimiter)}};
  table.SetInitializer(
      AddOp("InitializeTableFromTextFileV2", {{table.handle_, path.location()}, path}, attrs));
  return table;
}

LookupTable LookupTable::Mutable(const Graph& graph, DType key_dtype, DType value_dtype,
                                 const Shape& value_shape, std::string_view name,
                                 Location location) {
  const bool is_scalar = value_shape.rank() == 0;
  NodeSpec spec = Declaration(is_scalar ? "MutableHashTableV2" : "MutableHashTableOfTensorsV2",
                              key_dtype, value_dtype, name);
  if (!is_scalar) spec.attrs.emplace_back("value_shape", value_shape);
  return {graph, std::move(spec), location};
}

Output LookupTable::Find(const Operand& keys, const Operand& fallback,
                         std::string_view name) const {
  return AddOp("LookupTableFindV2", {{handle_, keys.location()}, keys, fallback},
               DTypes("Tin", "Tout"), name)
      .output();
}

Output LookupTable::Size(Location location) const {
  return AddOp("LookupTableSizeV2", {{handle_, location}}).output();
}

std::pair<Output, Output> LookupTable::Export(Location location) const {
  const Operation all =
      AddOp("LookupTableExportV2", {{handle_, location}}, DTypes("Tkeys", "Tvalues"));
  return {all.output(0), all.output(1)};
}

Operation LookupTable::Insert(const Operand& keys, const Operand& values) const {
  return AddOp("LookupTableInsertV2", {{handle_, keys.location()}, keys, values},
               DTypes("Tin", "Tout"));
}

Operation LookupTable::Remove(const Operand& keys) const {
  return AddOp("LookupTableRemoveV2", {{handle_, keys.location()}, keys}, DTypes("Tin", nullptr));
}

Operation TablesInitializer(const Graph& graph, std::source_location location) {
  return Group(graph, graph.CollectedOperations(kInitializers), "init_all_tables", location);
}

}  // namespace sluice
