// Ops that work out how two shapes broadcast. Gradients use them, and users need no builders.

#include <algorithm>
#include <array>
#include <cstddef>

#include "sluice/ops/arguments.h"
#include "sluice/ops/gradient_rules.h"
#include "sluice/ops/primitives/expansion.h"
#include "sluice/ops/primitives/layout.h"
#include "sluice/ops/registration.h"

namespace sluice::ir {
namespace {

// The two shapes, with ones put before the shorter.
std::array<Sizes, 2> AlignedShapes(const Expansion& op) {
  std::array shapes = {ShapeFrom(op.input(0)), ShapeFrom(op.input(1))};
  const std::size_t rank = std::max(shapes[0].size(), shapes[1].size());
  for (Sizes& shape : shapes) shape.insert(shape.begin(), rank - shape.size(), 1);
  return shapes;
}

Value AsVector(const Expansion& op, const Sizes& elements) {
  return op.builder().FromSizes(op.input(0).dtype(), {std::ssize(elements)}, elements);
}

Values ExpandBroadcastArgs(Expansion& op) {
  const auto [a, b] = AlignedShapes(op);
  return {AsVector(op, BroadcastShapes(op.builder(), a, b))};
}

// Whether `size` is 1 and so repeats to match `other`. If it can be 1 only when `other` is too,
// summing over it would change nothing, so the answer is not worth a plan of its own.
bool Repeats(Builder& builder, Size size, Size other) {
  if (size.is_constant() || size == other || other == 1) return size == 1;
  if (const auto is_one = builder.TryKnown(Equal(size, 1))) return *is_one != 0;
  builder.Require(Or(Equal(size, other), Not(Equal(size, 1))),
                  "a gradient in a branch or loop needs to know before the run that a size of {} "
                  "is broadcast to {}; give that axis a fixed size of 1",
                  {size, other});
  return false;
}

Values ExpandBroadcastGradientArgs(Expansion& op) {
  Builder& builder = op.builder();
  const std::array<Sizes, 2> shapes = AlignedShapes(op);
  BroadcastShapes(builder, shapes[0], shapes[1]);
  std::array<Sizes, 2> axes;
  for (int side = 0; side < 2; ++side) {
    for (int axis = 0; axis < std::ssize(shapes[0]); ++axis) {
      if (Repeats(builder, shapes[side][axis], shapes[1 - side][axis]))
        axes[side].emplace_back(axis);
    }
  }
  // Of two equal shapes, TensorFlow lists not even the axes of size 1.
  if (axes[0] == axes[1]) axes = {};
  return {AsVector(op, axes[0]), AsVector(op, axes[1])};
}

const internal::Registration kOps({
    {.name = "BroadcastArgs",
     .inputs = {"s0: T rank 1", "s1: T rank 1"},
     .outputs = {"r0: T"},
     .attrs = {{"T", kIndices, DType::kInt32}},
     .expand = ExpandBroadcastArgs,
     .gradient = ZeroGradient},
    {.name = "BroadcastGradientArgs",
     .inputs = {"s0: T rank 1", "s1: T rank 1"},
     .outputs = {"r0: T", "r1: T"},
     .attrs = {{"T", kIndices, DType::kInt32}},
     .expand = ExpandBroadcastGradientArgs,
     .gradient = ZeroGradient},
});

}  // namespace
}  // namespace sluice::ir
