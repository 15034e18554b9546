// The usual losses. Each takes the right answers first, and gives the mean over all examples.
#ifndef SLUICE_OPS_LOSSES_H_
#define SLUICE_OPS_LOSSES_H_

#include <optional>
#include <string_view>

#include "sluice/graph/graph.h"
#include "sluice/ops/operand.h"

namespace sluice {

struct LossOptions {
  // Multiplies the loss of each example, and is broadcast against them.
  std::optional<Output> weights;
  // If false, the result is the loss of each example, and not their mean.
  bool mean = true;
  std::string_view name;
};

// Of each element's error: its square; its magnitude; and half its square up to `delta`, going on
// in a straight line beyond. Here and below, labels and predictions must have the same shape.
Output MeanSquaredError(const Operand& labels, const Operand& predictions,
                        const LossOptions& options = {});
Output MeanAbsoluteError(const Operand& labels, const Operand& predictions,
                         const LossOptions& options = {});
Output HuberLoss(const Operand& labels, const Operand& predictions, double delta = 1,
                 const LossOptions& options = {});

// For yes-or-no labels, 0 or 1, of each element. Logits are what Sigmoid() would be applied to.
Output SigmoidCrossEntropy(const Operand& labels, const Operand& logits,
                           const LossOptions& options = {});
Output HingeLoss(const Operand& labels, const Operand& logits, const LossOptions& options = {});

// For classes along the last axis of `logits`, which are what Softmax() would be applied to.
// Integer labels are class numbers, and one out of range fails the run. Floating-point labels have
// a probability for each class.
Output SoftmaxCrossEntropy(const Operand& labels, const Operand& logits,
                           const LossOptions& options = {});

}  // namespace sluice

#endif  // SLUICE_OPS_LOSSES_H_
