#include "sluice/ops/backprop.h"

#include "sluice/graph/message.h"
#include "sluice/ops/filling.h"
#include "sluice/ops/operand.h"
#include "sluice/ops/shapes.h"
#include "sluice/ops/slicing.h"
#include "sluice/ops/variable_ops.h"

namespace sluice {

Output Densify(const Gradient& gradient, const Output& of) {
  if (!gradient.rows) return gradient.values;
  const Output shape = ShapeOf(internal::ValueOf(of));
  const Output sums =
      AddOp("UnsortedSegmentSum", {gradient.values, *gradient.rows, shape[0]}).output();
  return Reshape(sums, shape);
}

Output Backprop::input(int index) const {
  const Edge& edge = operation_.node().inputs.at(index);
  return {Operation(operation_.graph(), edge.node), edge.index};
}

Output Backprop::gradient(int output) {
  std::optional<Gradient>& gradient = arriving_.at(output);
  const Output of = operation_.output(output);
  gradient = {gradient ? Densify(*gradient, of) : ZerosLike(internal::ValueOf(of))};
  return gradient->values;
}

void Backprop::Give(int input, const Gradient& gradient) {
  if (!wants(input)) return;
  const TensorType& type = operation_.node().inputs[input].type();
  const DType dtype = type.dtype == DType::kResource ? type.held_dtype : type.dtype;
  const Output& values = gradient.values;
  if ((values.dtype() != dtype && dtype != DType::kUnknown) ||
      (!gradient.rows && !values.shape().IsCompatibleWith(type.shape))) {
    throw internal::InvalidArgument("input ", input, " is ", dtype, " of shape ", type.shape,
                                    ", but its gradient is ", values.dtype(), " of shape ",
                                    values.shape());
  }
  given_[input] = gradient;
}

void ZeroGradient(Backprop& /*op*/) {}

void PassGradient(Backprop& op) {
  for (int i = 0; i < op.output_count(); ++i) {
    if (op.arriving(i)) op.Give(i, *op.arriving(i));
  }
}

}  // namespace sluice
