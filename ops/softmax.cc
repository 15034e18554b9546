// Softmax, which activations.h declares, and the cross-entropies that the losses are built on.

#include <string_view>

#include "sluice/ops/activations.h"
#include "sluice/ops/arguments.h"
#include "sluice/ops/gradient_rules.h"
#include "sluice/ops/primitives/arithmetic.h"
#include "sluice/ops/primitives/expansion.h"
#include "sluice/ops/primitives/layout.h"
#include "sluice/ops/registration.h"

namespace sluice::ir {
namespace {

Value RowSums(const Value& x) { return Reduce(ScalarOp::kAdd, x, {x.rank() - 1}); }

// Each row is shifted so that its largest element is 0, and no power of e overflows.
struct Distribution {
  explicit Distribution(const Value& logits) {
    RequireRankAtLeast(logits, 1, "the logits");
    const Value wide = Widen(logits);
    shifted = wide - Reduce(ScalarOp::kMax, wide, {wide.rank() - 1});
    powers = Exp(shifted);
    totals = RowSums(powers);
  }

  Value Probabilities() const { return powers * (1 / totals); }
  Value LogProbabilities() const { return shifted - Log(totals); }

  Value shifted;
  Value powers;
  Value totals;
};

Values ExpandCrossEntropy(Expansion& op) {
  const DType dtype = op.input(0).dtype();
  const Sizes shape = BroadcastShapes(op.builder(), op.input(0).shape(), op.input(1).shape());
  op.builder().Require(shape.size() == 2 ? 1 : 0,
                       "the logits and labels must make a matrix, not {}", {shape});
  const Distribution model(BroadcastTo(op.input(0), shape));
  const Value labels = Widen(op.input(1));
  const Value loss = -RowSums(labels * model.LogProbabilities());
  return {RemoveAxis(Cast(loss, dtype), 1), Cast(model.Probabilities() - labels, dtype)};
}

Values ExpandSparseCrossEntropy(Expansion& op) {
  Builder& builder = op.builder();
  const Value& logits = op.input(0);
  const Size rows = builder.RequireEqual(
      logits.size(0), op.input(1).size(0),
      "logits of shape {} need a label for each row, but the labels have shape {}",
      {logits.shape(), op.input(1).shape()});
  const Size classes = logits.size(1);
  builder.Require(Less(0, classes), "there must be at least one class");
  builder.CheckIndices(op.input(1), classes, "label");
  // Labels as narrow as the logits let the whole row run in vectors of one width.
  const DType index = classes.max() < 0x1p31 ? DType::kInt32 : op.input(1).dtype();
  const Value is_label =
      Equal(Reshape(Cast(op.input(1), index), {rows, 1}), builder.Iota(index, classes));
  const Distribution model(WithSize(logits, 0, rows));
  const Value loss = Log(model.totals) - RowSums(Select(is_label, model.shifted, 0));
  const Value probabilities = model.Probabilities();
  const Value slope = Select(is_label, probabilities - 1, probabilities);
  return {RemoveAxis(Cast(loss, logits.dtype()), 1), Cast(slope, logits.dtype())};
}

Output RowSums(const Output& x) { return ReduceSum(x, {.axes = -1, .keep_dims = true}); }

Output ThroughSoftmax(const Output& gradient, const Output& probabilities) {
  return (gradient - RowSums(gradient * probabilities)) * probabilities;
}

// The second output of a cross-entropy is the gradient of the first for the logits.
Output ForLogits(Backprop& op, const Output& logits) {
  const Output first = ExpandDims(op.gradient(0), -1) * op.output(1);
  return op.arriving(1) ? first + ThroughSoftmax(op.gradient(1), Softmax(logits)) : first;
}

void CrossEntropyGradient(Backprop& op) {
  const Output logits = BroadcastTo(op.input(0), internal::ShapeVector(op.output(1)));
  if (op.wants(0))
    op.Give(0, internal::Unbroadcast(ForLogits(op, logits), op.input(0), op.input(1)));
  if (!op.wants(1)) return;
  Output sum = ExpandDims(op.gradient(0), -1) * LogSoftmax(logits);
  if (op.arriving(1)) sum = sum + op.gradient(1);
  op.Give(1, internal::Unbroadcast(-sum, op.input(1), op.input(0)));
}

const internal::Registration kOps({
    {.name = "Softmax",
     .inputs = {"logits: T"},
     .outputs = {"softmax: T"},
     .attrs = {{"T", kFloats}},
     .expand = [](Expansion& op) -> Values {
       return {Cast(Distribution(op.input(0)).Probabilities(), op.input(0).dtype())};
     },
     .gradient = [](Backprop& op) { op.Give(0, ThroughSoftmax(op.gradient(), op.output())); }},
    {.name = "LogSoftmax",
     .inputs = {"logits: T"},
     .outputs = {"logsoftmax: T"},
     .attrs = {{"T", kFloats}},
     .expand = [](Expansion& op) -> Values {
       return {Cast(Distribution(op.input(0)).LogProbabilities(), op.input(0).dtype())};
     },
     .gradient =
         [](Backprop& op) {
           op.Give(0, op.gradient() - (RowSums(op.gradient()) * Exp(op.output())));
         }},
    {.name = "SoftmaxCrossEntropyWithLogits",
     .inputs = {"features: T", "labels: T"},
     .outputs = {"loss: T", "backprop: T"},
     .attrs = {{"T", kFloats}},
     .expand = ExpandCrossEntropy,
     .gradient = CrossEntropyGradient},
    {.name = "SparseSoftmaxCrossEntropyWithLogits",
     .inputs = {"features: T rank 2", "labels: Tlabels rank 1"},
     .outputs = {"loss: T", "backprop: T"},
     .attrs = {{"T", kFloats}, {"Tlabels", kIndices, DType::kInt64}},
     .expand = ExpandSparseCrossEntropy,
     .gradient = [](Backprop& op) { op.Give(0, ForLogits(op, op.input(0))); }},
});

}  // namespace
}  // namespace sluice::ir

namespace sluice {

Output Softmax(const Operand& x, std::string_view name) {
  return AddOp("Softmax", {x}, {}, name).output();
}

Output LogSoftmax(const Operand& x, std::string_view name) {
  return AddOp("LogSoftmax", {x}, {}, name).output();
}

}  // namespace sluice
