#include "sluice/ops/scans.h"

#include <string>
#include <string_view>
#include <utility>

#include "sluice/ops/arguments.h"
#include "sluice/ops/gradient_rules.h"
#include "sluice/ops/primitives/arithmetic.h"
#include "sluice/ops/primitives/expansion.h"
#include "sluice/ops/primitives/layout.h"
#include "sluice/ops/registration.h"

namespace sluice::ir {
namespace {

Values ExpandScan(Expansion& op, ScalarOp combine) {
  Builder& builder = op.builder();
  const Value& input = op.input(0);
  const int axis = AxisFrom(op.input(1), input.rank());
  const Size count = input.size(axis);
  const auto in_order = [&](const Value& x) {
    return op.attr<bool>("reverse") ? Narrow(x, 1, Max(count - 1, 0), count, -1) : x;
  };
  const Sizes shape = {Product(SizesBetween(input, 0, axis)), count,
                       Product(SizesBetween(input, axis + 1, input.rank()))};
  Value x = in_order(Reshape(Widen(input), shape));
  if (op.attr<bool>("exclusive")) {
    const Value neutral =
        BroadcastTo(builder.Scalar(x.dtype(), combine == ScalarOp::kMul ? 1 : 0), shape);
    x = Assemble(shape, {{.value = Narrow(neutral, 1, 0, Min(count, 1)), .starts = {0, 0, 0}},
                         {.value = Narrow(x, 1, 0, Max(count - 1, 0)), .starts = {0, 1, 0}}});
  }
  const Value running = builder.Emit(prim::Scan{combine}, {Dense(x)}, {{x.dtype(), shape}})[0];
  return {Reshape(Cast(in_order(running), input.dtype()), input.shape())};
}

// The scan `name` along the axis of `op`, in its direction or against it.
Output Along(const Backprop& op, const char* name, const Output& x, bool exclusive, bool against) {
  const Attrs attrs = {{"exclusive", exclusive}, {"reverse", op.attr<bool>("reverse") != against}};
  return AddOp(name, {x, op.input(1)}, attrs).output();
}

// For each element, the sum of `terms` over the results that it is part of.
Output OverResults(const Backprop& op, const Output& terms) {
  return Along(op, "Cumsum", terms, op.attr<bool>("exclusive"), /*against=*/true);
}

// A result over one of its factors, except for a zero. The first zero is the only one that has an
// effect, and its effect is the product without it.
void CumprodGradient(Backprop& op) {
  const Output x = internal::Conjugated(op.input(0));
  const Output is_zero = Equal(x, 0);
  const Output zeros_so_far =
      Along(op, "Cumsum", Cast(is_zero, DType::kInt32), /*exclusive=*/false, /*against=*/false);
  const Output is_first = is_zero & Equal(zeros_so_far, 1);
  const Output without =
      Along(op, "Cumprod", Select(is_first, 1, x), op.attr<bool>("exclusive"), /*against=*/false);
  const Output quotient =
      OverResults(op, op.gradient() * internal::Conjugated(op.output())) / Select(is_zero, 1, x);
  op.Give(0, Select(is_first, OverResults(op, op.gradient() * without), quotient));
}

OpDef Scan(std::string name, ScalarOp combine, internal::Rule gradient) {
  return {.name = std::move(name),
          .inputs = {"x: T", "axis: Tidx rank 0"},
          .outputs = {"out: T"},
          .attrs = {{"T", kNumbers},
                    {"Tidx", kIndices, DType::kInt32},
                    {"exclusive", false},
                    {"reverse", false}},
          .expand = [combine](Expansion& op) { return ExpandScan(op, combine); },
          .gradient = std::move(gradient)};
}

const internal::Registration kOps({
    Scan("Cumsum", ScalarOp::kAdd,
         [](Backprop& op) { op.Give(0, OverResults(op, op.gradient())); }),
    Scan("Cumprod", ScalarOp::kMul, CumprodGradient),
});

}  // namespace
}  // namespace sluice::ir

namespace sluice {
namespace {

Output AddScan(std::string_view op, const Operand& x, const ScanOptions& options) {
  const Attrs attrs = {{"exclusive", options.exclusive}, {"reverse", options.reverse}};
  return AddOp(op, {x, options.axis}, attrs, options.name).output();
}

}  // namespace

Output Cumsum(const Operand& x, const ScanOptions& options) {
  return AddScan("Cumsum", x, options);
}

Output Cumprod(const Operand& x, const ScanOptions& options) {
  return AddScan("Cumprod", x, options);
}

}  // namespace sluice
