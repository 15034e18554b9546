#include "sluice/ops/gradient_rules.h"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "sluice/ops/backward_pass.h"
#include "sluice/ops/identity.h"

namespace sluice::internal {
namespace {

// The axes of the result along which `x` repeats, if their shapes in the graph tell.
std::optional<std::vector<int>> RepeatedAxes(const Shape& x, const Shape& other) {
  if (other.rank() == 0) return std::vector<int>();
  if (!x.has_rank() || !other.has_rank()) return std::nullopt;
  const int rank = std::max(x.rank(), other.rank());
  std::vector<int> axes;
  for (int axis = -rank; axis < 0; ++axis) {
    const bool is_new = axis < -x.rank();
    if (!is_new && (axis < -other.rank() || other[axis] == 1)) continue;
    if (!is_new && x[axis] == Shape::kOpen) return std::nullopt;
    if (is_new || x[axis] == 1) axes.push_back(axis + rank);
  }
  return axes;
}

Point PointOf(Backprop& op) {
  return {.g = op.gradient(),
          .x = Conjugated(op.input(0)),
          .y = op.input_count() > 1 ? Conjugated(op.input(1)) : Output(),
          .result = Conjugated(op.output())};
}

}  // namespace

Output Conjugated(const Output& x) { return kComplexes.contains(x.dtype()) ? Conj(x) : x; }

std::optional<std::vector<std::int64_t>> KnownIntegers(const Output& x) {
  const TensorType& type = x.edge().type();
  std::vector<std::int64_t> known;
  for (const std::optional<std::int64_t>& element : type.elements) {
    if (element) known.push_back(*element);
  }
  const bool is_whole =
      type.shape.is_fully_known() && type.shape.num_elements() == std::ssize(known);
  return is_whole ? std::optional(known) : std::nullopt;
}

Output ShapeVector(const Output& x) {
  if (!x.shape().is_fully_known()) return ShapeOf(x);
  const std::vector<std::int64_t> sizes(x.shape().dims().begin(), x.shape().dims().end());
  return Constant(x.graph(), Tensor(sizes).ConvertedTo(DType::kInt32));
}

Output ZerosShaped(const Output& shape, const Output& like) {
  return Fill(shape, Tensor::Zeros(like.dtype(), {}));
}

Output Unbroadcast(const Output& gradient, const Output& x, const Output& other) {
  if (x == other) return gradient;
  if (x.shape().rank() == 0 && other.shape().rank() != 0) return ReduceSum(gradient);
  const std::optional<std::vector<int>> axes = RepeatedAxes(x.shape(), other.shape());
  if (axes && axes->empty()) return gradient;
  const Output shape = ShapeVector(x);
  const Axes summed =
      axes ? Axes(*axes) : AddOp("BroadcastGradientArgs", {shape, ShapeVector(other)}).output();
  return Reshape(ReduceSum(gradient, {.axes = summed}), shape);
}

void ReshapeGradient(Backprop& op) { op.Give(0, Reshape(op.gradient(), ShapeVector(op.input(0)))); }

Rule Chain(Derivative for_x) {
  return [for_x](Backprop& op) { op.Give(0, for_x(PointOf(op))); };
}

Rule Chain(Derivative for_x, Derivative for_y) {
  return [for_x, for_y](Backprop& op) {
    const Point point = PointOf(op);
    if (op.wants(0)) op.Give(0, Unbroadcast(for_x(point), op.input(0), op.input(1)));
    if (op.wants(1)) op.Give(1, Unbroadcast(for_y(point), op.input(1), op.input(0)));
  };
}

void DifferentiateFormula(
    Backprop& op, const std::function<std::vector<Output>(const std::vector<Output>&)>& formula) {
  // The copies keep an input's gradient apart from those of the inputs that follow from it.
  std::vector<Output> inputs;
  std::vector<Edge> wanted;
  for (int i = 0; i < op.input_count(); ++i) {
    inputs.push_back(op.wants(i) ? Identity(op.input(i)) : op.input(i));
    if (op.wants(i)) wanted.push_back(inputs.back().edge());
  }
  std::vector<std::pair<Edge, Gradient>> seeds;
  for (int i = 0; const Output& output : formula(inputs)) {
    if (const std::optional<Gradient>& seed = op.arriving(i++)) {
      seeds.emplace_back(output.edge(), *seed);
    }
  }
  const auto gradients = Backpropagate(op.operation().graph(), seeds, wanted);
  auto next = gradients.begin();
  for (int i = 0; i < op.input_count(); ++i) {
    if (!op.wants(i)) continue;
    if (const std::optional<Gradient>& gradient = *next++) op.Give(i, *gradient);
  }
}

}  // namespace sluice::internal
