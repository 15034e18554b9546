#include "sluice/ops/losses.h"

#include <functional>
#include <string_view>

#include "sluice/graph/message.h"
#include "sluice/ops/activations.h"
#include "sluice/ops/arguments.h"
#include "sluice/ops/arithmetic.h"
#include "sluice/ops/composite.h"
#include "sluice/ops/filling.h"
#include "sluice/ops/joining.h"
#include "sluice/ops/logic.h"
#include "sluice/ops/math.h"
#include "sluice/ops/reductions.h"
#include "sluice/ops/shapes.h"
#include "sluice/ops/slicing.h"

namespace sluice {
namespace {

using Formula = std::function<Output(const Output& labels, const Output& predictions)>;

Output Loss(std::string_view kind, const Operand& labels, const Operand& predictions,
            const LossOptions& options, const Formula& formula) {
  const internal::Composite op(kind, {predictions, labels}, options.name);
  const bool is_class_number =
      kind == "SoftmaxCrossEntropy" && kIntegers.contains(internal::DTypeOf(labels));
  const Output given = op.Input(predictions);
  const Output wanted = is_class_number ? op.Input(labels) : op.Input(labels, given.dtype());
  // Broadcasting (n) against (n, 1) is a common mistake, and trains without complaint.
  if (!is_class_number && !wanted.shape().IsCompatibleWith(given.shape())) {
    throw op.Blame(internal::InvalidArgument("the labels have shape ", wanted.shape(),
                                             ", but the predictions have shape ", given.shape()));
  }
  Output each = formula(wanted, given);
  if (options.weights) each = each * op.Input(*options.weights, each.dtype());
  return op.Result(options.mean ? ReduceMean(each) : each);
}

// The same as `labels - predictions`, but it fails the run where that would broadcast.
Output Miss(const Output& labels, const Output& predictions) {
  const bool is_checked = labels.shape().is_fully_known() && predictions.shape().is_fully_known();
  return is_checked ? labels - predictions : AddN({labels, -predictions});
}

Output CrossEntropy(const Output& labels, const Output& logits) {
  const bool is_class_number = kIntegers.contains(labels.dtype());
  const char* op =
      is_class_number ? "SparseSoftmaxCrossEntropyWithLogits" : "SoftmaxCrossEntropyWithLogits";
  const Output wanted =
      is_class_number && !kIndices.contains(labels.dtype()) ? Cast(labels, DType::kInt64) : labels;
  if (logits.shape().rank() == 2) return AddOp(op, {logits, wanted}).output();

  const Output shape = ShapeOf(logits);
  const Output matrix = Stack({-1, shape[-1]});
  const Output rows = is_class_number ? Reshape(wanted, {-1}) : Reshape(wanted, matrix);
  return Reshape(AddOp(op, {Reshape(logits, matrix), rows}).output(), shape[Slice{.end = -1}]);
}

}  // namespace

Output MeanSquaredError(const Operand& labels, const Operand& predictions,
                        const LossOptions& options) {
  return Loss("MeanSquaredError", labels, predictions, options,
              [](const Output& y, const Output& x) { return Square(Miss(y, x)); });
}

Output MeanAbsoluteError(const Operand& labels, const Operand& predictions,
                         const LossOptions& options) {
  return Loss("MeanAbsoluteError", labels, predictions, options,
              [](const Output& y, const Output& x) { return Abs(Miss(y, x)); });
}

Output HuberLoss(const Operand& labels, const Operand& predictions, double delta,
                 const LossOptions& options) {
  return Loss("HuberLoss", labels, predictions, options, [&](const Output& y, const Output& x) {
    const Output error = Abs(Miss(y, x));
    const Output curved = Minimum(error, delta);
    return 0.5 * Square(curved) + delta * (error - curved);
  });
}

Output SigmoidCrossEntropy(const Operand& labels, const Operand& logits,
                           const LossOptions& options) {
  return Loss("SigmoidCrossEntropy", labels, logits, options, [](const Output& y, const Output& x) {
    // Either sign keeps the exponential small, and both give the right gradient at 0.
    const Output is_positive = x >= 0;
    return Select(is_positive, -Miss(y, OnesLike(x)), -y) * x +
           Log1p(Exp(Select(is_positive, -x, x)));
  });
}

Output HingeLoss(const Operand& labels, const Operand& logits, const LossOptions& options) {
  return Loss("HingeLoss", labels, logits, options, [](const Output& y, const Output& x) {
    return Relu(1 - (2 * Miss(y, OnesLike(x)) + 1) * x);
  });
}

Output SoftmaxCrossEntropy(const Operand& labels, const Operand& logits,
                           const LossOptions& options) {
  return Loss("SoftmaxCrossEntropy", labels, logits, options, CrossEntropy);
}

}  // namespace sluice
