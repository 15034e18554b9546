#ifndef SLUICE_OPS_TABLES_H_
#define SLUICE_OPS_TABLES_H_

#include <cstdint>
#include <source_location>
#include <string_view>
#include <utility>

#include "sluice/graph/dtype.h"
#include "sluice/graph/graph.h"
#include "sluice/graph/shape.h"
#include "sluice/ops/operand.h"

namespace sluice {

// Which part of a line of a text file to take: a column from 0 on, or one of these.
inline constexpr int kLineNumber = -1;
inline constexpr int kWholeLine = -2;

struct TableFileOptions {
  DType key_dtype = DType::kString;
  DType value_dtype = DType::kInt64;
  int key = kWholeLine;
  int value = kLineNumber;
  // What separates columns.
  char delimiter = '\t';
  // How many lines to read, which the file must have; -1 reads all.
  std::int64_t lines = -1;
  std::string_view name;
};

// A hash table from strings or integers to values, which a Session keeps as it does a variable,
// with the same order of reads and writes. This is a handle: a copy is the same table.
class LookupTable {
 public:
  using Location = std::source_location;

  // Tables that never change, and that can be used once initializer() has run. A key may occur
  // twice only with the same value.
  //
  // From two vectors of one length.
  static LookupTable FromTensors(const Graph& graph, const Operand& keys, const Operand& values,
                                 std::string_view name = {});
  // From the lines of a file. The default is a vocabulary: each line to its number.
  static LookupTable FromFile(const Graph& graph, const Operand& path,
                              const TableFileOptions& options = {});

  // An empty table that can be changed. Its values are scalars or vectors.
  static LookupTable Mutable(const Graph& graph, DType key_dtype, DType value_dtype,
                             const Shape& value_shape = {}, std::string_view name = {},
                             Location location = Location::current());

  // The resource tensor that the ops on tables take.
  const Output& handle() const { return handle_; }
  // Fills the table when it is run. A mutable table needs none, and gives its own node.
  const Operation& initializer() const { return initializer_; }

  // The value for each of `keys`, which may be ragged, or `fallback` where there is none.
  Output Find(const Operand& keys, const Operand& fallback, std::string_view name = {}) const;
  // The number of keys, as int64.
  Output Size(Location location = Location::current()) const;
  // All keys and their values, in no particular order.
  std::pair<Output, Output> Export(Location location = Location::current()) const;

  // For a mutable table. Of a key's values the last one counts, and removing a key that is not
  // there does nothing.
  Operation Insert(const Operand& keys, const Operand& values) const;
  Operation Remove(const Operand& keys) const;

 private:
  LookupTable(const Graph& graph, NodeSpec declaration, Location location);

  void SetInitializer(Operation initializer);
  Attrs DTypes(const char* key, const char* value) const;

  Output handle_;
  Operation initializer_;
};

// A node that runs the initializers of all the tables so far, also those of a loaded meta graph.
Operation TablesInitializer(const Graph& graph,
                            std::source_location location = std::source_location::current());

}  // namespace sluice

#endif  // SLUICE_OPS_TABLES_H_
