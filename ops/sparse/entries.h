// What the ops on sparse tensors share. Internal to the library.
#ifndef SLUICE_OPS_SPARSE_ENTRIES_H_
#define SLUICE_OPS_SPARSE_ENTRIES_H_

#include <utility>

#include "sluice/ops/backprop.h"
#include "sluice/ops/primitives/expansion.h"

namespace sluice::ir {

// A sparse tensor: int64 indices (n, rank), values (n) and an int64 shape (rank).
struct Sparse {
  Size count() const { return indices.size(0); }
  Size rank() const { return indices.size(1); }

  Value indices;
  Value values;
  Value shape;
};

// Requires that the sizes of the three agree.
Sparse MakeSparse(const Value& indices, const Value& values, const Value& shape);

// The one that three inputs in a row make.
Sparse SparseAt(const Expansion& op, int first);

// The positions of the true elements of a vector.
Value PositionsWhere(const Value& flags);

// The row-major offset of each of the int64 `indices` in a tensor of `shape`. Fails the run for one
// that is outside it, and if `must_rise`, for one that is not after the one before.
Value Offsets(const Value& indices, const Value& shape, bool must_rise = false);

// The positions of the rows of `indices` in a stable row-major order.
Value RowMajorOrder(const Value& indices);

// The distinct rows of `indices` in row-major order, and for each row, which of those it is.
std::pair<Value, Value> DistinctRows(const Value& indices);

// A tensor of `shape` that is `value` everywhere.
Value Filled(const Value& like, const Sizes& shape, long double value);

// The gradient rule of an op whose outputs [first_output, first_output + outputs) only move the
// elements of its inputs [first_input, first_input + inputs), which are vectors or scalars. Running
// it on the elements' numbers tells where each went.
void GiveByTracing(Backprop& op, int first_input, int inputs, int first_output, int outputs = 1);

}  // namespace sluice::ir

#endif  // SLUICE_OPS_SPARSE_ENTRIES_H_
