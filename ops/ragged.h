// Ragged tensors, whose rows may differ in length. One is an Output like any other, and goes to the
// same functions and operators; docs/ragged.md lists them. These make one and take it apart.
#ifndef SLUICE_OPS_RAGGED_H_
#define SLUICE_OPS_RAGGED_H_

#include <optional>
#include <source_location>
#include <string_view>

#include "sluice/graph/dtype.h"
#include "sluice/graph/graph.h"
#include "sluice/graph/shape.h"
#include "sluice/ops/operand.h"

namespace sluice {

// A ragged tensor that must be fed. Axes 1 to `ragged_rank` of `shape` are ragged, and must be -1.
Output RaggedPlaceholder(const Graph& graph, DType dtype, const Shape& shape = {-1, -1},
                         int ragged_rank = 1, std::string_view name = {},
                         std::source_location location = std::source_location::current());

// Each cuts the first axis of `values`, which may be ragged too, into rows. A run fails unless the
// integer vector that says how accounts for every entry, in order.
//
// Row i is the entries splits[i] up to splits[i + 1].
Output FromRowSplits(const Operand& values, const Operand& splits, std::string_view name = {});
// Row i has lengths[i] entries.
Output FromRowLengths(const Operand& values, const Operand& lengths, std::string_view name = {});
// Entry j is in row ids[j], of `count` rows.
Output FromRowIds(const Operand& values, const Operand& ids, const Operand& count,
                  std::string_view name = {});

struct FromDenseOptions {
  // How many entries of each row to keep, clamped to those that it has.
  std::optional<Operand> lengths;
  // Or an entry, any run of which is cut from the end of each row.
  std::optional<Operand> padding;
  std::string_view name;
};

// Makes axis 1 of a dense tensor ragged.
Output FromDense(const Operand& x, const FromDenseOptions& options = {});

struct ToDenseOptions {
  // What fills up short rows: zero, false or the empty string unless given.
  std::optional<Operand> padding;
  // The result's shape, to which rows are padded or cut. An open size is the largest that occurs.
  // The axes after the ragged ones keep their sizes.
  Shape shape = Shape::Unknown();
  std::string_view name;
};

// Pads the rows of a ragged tensor to one length.
Output ToDense(const Operand& x, const ToDenseOptions& options = {});

// A row for each start: start, start + step... up to but not including its limit. Each operand is
// a vector or a scalar.
Output RaggedRange(const Operand& starts, const Operand& limits, const Operand& steps = 1,
                   std::string_view name = {});

// Keeps, in each innermost row, the entries where the ragged bool `mask` is true.
Output RaggedMask(const Operand& x, const Operand& mask, std::string_view name = {});

// The rows of a ragged tensor end to end, which has one ragged axis fewer.
Output RowValues(const Output& x);
// The int64 vectors from which FromRowSplits, FromRowLengths and FromRowIds would make `x`.
Output RowSplits(const Output& x);
Output RowLengths(const Output& x);
Output RowIds(const Output& x);
// The size of the first axis of any tensor, as an int64 scalar.
Output RowCount(const Output& x);
// The int64 shape of ToDense(x).
Output BoundingShape(const Output& x);

// The dense tensor under all the ragged axes, which for a dense tensor is itself.
Output FlatValues(const Output& x);
// The rows of `x` over other flat values, of which there must be as many. With it any function
// that works entry by entry takes a ragged tensor: WithFlatValues(x, f(FlatValues(x))).
Output WithFlatValues(const Output& x, const Output& values);

}  // namespace sluice

#endif  // SLUICE_OPS_RAGGED_H_
