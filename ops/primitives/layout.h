// Values that hold the elements of others in another arrangement. Most cost nothing: they are
// views, and a copy is made only where strides cannot express the result. Callers check their
// arguments first, unless a function says that it does.
#ifndef SLUICE_OPS_PRIMITIVES_LAYOUT_H_
#define SLUICE_OPS_PRIMITIVES_LAYOUT_H_

#include <cstdint>
#include <vector>

#include "sluice/ops/primitives/builder.h"

namespace sluice::ir {

// `axis` as a number in [0, rank). Throws unless it is in [-rank, rank).
int CheckedAxis(std::int64_t axis, int rank);
// 0, 1, ... rank - 1.
std::vector<int> AllAxes(int rank);

// A new dense buffer with the elements of `x`.
Value Copy(const Value& x);
// `x` if its elements are in row-major order, and otherwise a copy.
Value Dense(const Value& x);

// `shape` must have as many elements as `x`.
Value Reshape(const Value& x, const Sizes& shape);
// Axis i of the result is axis `order[i]` of `x`.
Value Transpose(const Value& x, const std::vector<int>& order);
Value InsertAxis(const Value& x, int axis);
// The axis must have size 1.
Value RemoveAxis(const Value& x, int axis);
// The `count` entries along `axis` at start, start + step... The step may be negative.
Value Narrow(const Value& x, int axis, Size start, Size count, Size step = 1);

// The shape that NumPy's rules give. Requires that there is one.
Sizes BroadcastShapes(Builder& builder, const Sizes& a, const Sizes& b);
// Requires that `x` can be broadcast to `shape`.
Value BroadcastTo(const Value& x, const Sizes& shape);

// A part of an assembled tensor: `value` goes to index starts + i * steps (1 if left out).
struct Piece {
  Value value;
  Sizes starts;
  Sizes steps;
};

// A tensor made of `pieces`, which have its rank and dtype and cover it. Later ones lie on top.
Value Assemble(const Sizes& shape, const std::vector<Piece>& pieces);

// The gather primitive, whose shapes primitives.h gives.
Value Gather(const Value& values, const Value& indices);

// `values` with `updates` combined into the entries of its first axis at `indices`, as the scatter
// primitive says, for any layout and width. `updates` has as many elements as those entries.
Value Scatter(ScalarOp op, const Value& values, const Value& indices, const Value& updates,
              bool distinct = false);

}  // namespace sluice::ir

#endif  // SLUICE_OPS_PRIMITIVES_LAYOUT_H_
