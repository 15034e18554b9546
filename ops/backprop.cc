#include "sluice/ops/backprop.h"

#include <utility>

#include "sluice/graph/message.h"
#include "sluice/ops/filling.h"
#include "sluice/ops/operand.h"
#include "sluice/ops/output_at.h"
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

Backprop::Backprop(Operation operation, std::vector<std::optional<Gradient>> arriving,
                   std::vector<bool> wanted)
    : operation_(std::move(operation)),
      arriving_(std::move(arriving)),
      wanted_(std::move(wanted)),
      given_(wanted_.size()) {}

int Backprop::input_count() const { return static_cast<int>(wanted_.size()); }
const std::optional<Gradient>& Backprop::arriving(int output) const { return arriving_.at(output); }
bool Backprop::wants(int input) const { return wanted_.at(input); }
void Backprop::Give(int input, const Output& gradient) { Give(input, Gradient{gradient}); }

Output Backprop::input(int index) const {
  return internal::OutputAt(operation_.graph(), operation_.node().inputs.at(index));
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
