#include "sluice/ops/primitives/layout.h"

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/ops/primitives/arithmetic.h"

namespace sluice::ir {
namespace {

View Narrowed(View view, int axis, Size start, Size count, Size step) {
  view.offset = view.offset + (start * view.strides[axis]);
  view.shape[axis] = count;
  if (count.max() > 1) view.strides[axis] = view.strides[axis] * step;
  return view;
}

}  // namespace

int CheckedAxis(std::int64_t axis, int rank) {
  if (axis < -rank || axis >= rank) {
    throw internal::InvalidArgument("axis ", axis, " is out of range for a tensor of rank ", rank);
  }
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

std::vector<int> AllAxes(int rank) {
  std::vector<int> axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

Value Copy(const Value& x) {
  return x.builder->Emit(prim::Map{ScalarOp::kCast}, {x}, {{x.dtype(), x.shape()}})[0];
}

Value Dense(const Value& x) { return IsDense(x.view) ? x : Copy(x); }

Value Reshape(const Value& x, const Sizes& shape) {
  if (auto view = Reshaped(x.view, shape)) return {x.builder, *std::move(view)};
  return Reshape(Copy(x), shape);
}

Value Transpose(const Value& x, const std::vector<int>& order) {
  return {x.builder, Permuted(x.view, order)};
}

Value InsertAxis(const Value& x, int axis) {
  Value result = x;
  result.view.shape.insert(result.view.shape.begin() + axis, 1);
  result.view.strides.insert(result.view.strides.begin() + axis, 0);
  return result;
}

Value RemoveAxis(const Value& x, int axis) {
  Value result = x;
  result.view.shape.erase(result.view.shape.begin() + axis);
  result.view.strides.erase(result.view.strides.begin() + axis);
  return result;
}

Value Narrow(const Value& x, int axis, Size start, Size count, Size step) {
  return {x.builder, Narrowed(x.view, axis, start, count, step)};
}

Sizes BroadcastShapes(Builder& builder, const Sizes& a, const Sizes& b) {
  if (a == b) return a;
  Sizes shape(std::max(a.size(), b.size()));
  for (std::size_t i = 1; i <= shape.size(); ++i) {
    const Size x = i <= a.size() ? a[a.size() - i] : 1;
    const Size y = i <= b.size() ? b[b.size() - i] : 1;
    const Size x_repeats = Equal(x, 1);
    const Size y_repeats = Equal(y, 1);
    builder.Require(Or(Or(x_repeats, y_repeats), Equal(x, y)),
                    "shapes {} and {} cannot be broadcast together", {a, b});
    // A side that cannot be 1 is the result. If neither can, take the simpler.
    const bool y_decides = y_repeats == 0 && (x_repeats != 0 || y.length() < x.length());
    shape[shape.size() - i] = y_decides ? y : y == 1 ? x : Select(x_repeats, y, x);
  }
  return shape;
}

Value BroadcastTo(const Value& x, const Sizes& shape) {
  if (x.shape() == shape) return x;
  const int added = static_cast<int>(shape.size()) - x.rank();
  Size fits = added >= 0 ? 1 : 0;
  Value result = x;
  result.view.shape = shape;
  result.view.strides.assign(shape.size(), 0);
  for (int axis = 0; added >= 0 && axis < x.rank(); ++axis) {
    const Size size = x.size(axis);
    const Size repeats = size == shape[added + axis] ? 0 : Equal(size, 1);
    fits = And(fits, Or(repeats, Equal(size, shape[added + axis])));
    result.view.strides[added + axis] = Select(repeats, 0, x.view.strides[axis]);
  }
  x.builder->Require(fits, "shape {} cannot be broadcast to {}", {x.shape(), shape});
  return result;
}

Value Assemble(const Sizes& shape, const std::vector<Piece>& pieces) {
  Builder& builder = *pieces.at(0).value.builder;
  const View whole = builder.program().AddBuffer(pieces[0].value.dtype(), shape);
  Instruction instruction{.primitive = prim::Assemble{}};
  for (const Piece& piece : pieces) {
    View window = whole;
    for (int axis = 0; axis < whole.rank(); ++axis) {
      window = Narrowed(std::move(window), axis, piece.starts[axis], piece.value.size(axis),
                        piece.steps.empty() ? 1 : piece.steps[axis]);
    }
    instruction.inputs.push_back(piece.value.view);
    instruction.outputs.push_back(std::move(window));
  }
  builder.Append(std::move(instruction));
  return {&builder, whole};
}

Value Gather(const Value& values, const Value& indices) {
  const Sizes shape = {values.size(0), values.size(1), indices.size(1), values.size(3)};
  return values.builder->Emit(prim::Gather{}, {Dense(values), Dense(indices)},
                              {{values.dtype(), shape}})[0];
}

Value Scatter(ScalarOp op, const Value& values, const Value& indices, const Value& updates,
              bool distinct) {
  const Size inner = Product({values.shape().begin() + 1, values.shape().end()});
  const auto rows = [&](const Value& x, Size count) {
    return Dense(Reshape(op == ScalarOp::kCast ? x : Widen(x), {count, inner}));
  };
  const Value before = rows(values, values.size(0));
  const Value positions = Dense(Reshape(Widen(indices), {indices.count()}));
  const Value after = values.builder->Emit(prim::Scatter{op, distinct},
                                           {before, positions, rows(updates, indices.count())},
                                           {{before.dtype(), before.shape()}})[0];
  return Reshape(Cast(after, values.dtype()), values.shape());
}

}  // namespace sluice::ir
