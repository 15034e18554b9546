// What gradient rules are written with: the ops that most of them use, and the steps that they
// share. Internal to the library.
//
// A rule adds only ops that TensorFlow has too, and works whatever the graph knows of shapes.
#ifndef SLUICE_OPS_GRADIENT_RULES_H_
#define SLUICE_OPS_GRADIENT_RULES_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

// IWYU pragma: begin_exports
#include "sluice/ops/arithmetic.h"
#include "sluice/ops/backprop.h"
#include "sluice/ops/filling.h"
#include "sluice/ops/gathering.h"
#include "sluice/ops/joining.h"
#include "sluice/ops/logic.h"
#include "sluice/ops/math.h"
#include "sluice/ops/rearranging.h"
#include "sluice/ops/reductions.h"
#include "sluice/ops/shapes.h"
#include "sluice/ops/slicing.h"
#include "sluice/ops/sources.h"
// IWYU pragma: end_exports

namespace sluice::internal {

using Rule = std::function<void(Backprop&)>;

// The conjugate of a complex `x`. Any other is returned as it is.
Output Conjugated(const Output& x);

// The elements of an integer tensor, if the graph knows them all.
std::optional<std::vector<std::int64_t>> KnownIntegers(const Output& x);

// The int32 shape of `x`. It is a constant if the graph knows it, so that `x` need not be kept.
Output ShapeVector(const Output& x);

// Zeros with the dtype of `like`, in the shape that the vector `shape` holds.
Output ZerosShaped(const Output& shape, const Output& like);

// Sums `gradient` back to the shape of `x`, which was broadcast against `other`.
Output Unbroadcast(const Output& gradient, const Output& x, const Output& other);

// The rule of an op that keeps the elements of input 0 in their order.
void ReshapeGradient(Backprop& op);

// Where an element-wise op is differentiated. Complex operands and results are conjugated, so a
// formula for real numbers serves for them too.
struct Point {
  // The gradient of the result.
  Output g;
  Output x;
  // The second operand, if there is one.
  Output y;
  Output result;
};

// Gives `g` times a derivative, in the shape of the result.
using Derivative = Output (*)(const Point&);

// The rule of a function of one operand, and of two that are broadcast together.
Rule Chain(Derivative for_x);
Rule Chain(Derivative for_x, Derivative for_y);

// Differentiates `formula`, which computes the node's first outputs from its inputs with other ops.
void DifferentiateFormula(
    Backprop& op, const std::function<std::vector<Output>(const std::vector<Output>&)>& formula);

}  // namespace sluice::internal

#endif  // SLUICE_OPS_GRADIENT_RULES_H_
