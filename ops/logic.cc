#include "sluice/ops/logic.h"

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sluice/ops/arguments.h"
#include "sluice/ops/elementwise.h"
#include "sluice/ops/primitives/layout.h"
#include "sluice/ops/registration.h"

namespace sluice::ir {
namespace {

Size CanBroadcast(const Value& x, const Value& y) {
  Size can = 1;
  for (int axis = -std::min(x.rank(), y.rank()); axis < 0; ++axis) {
    const Size a = x.size(axis);
    const Size b = y.size(axis);
    can = And(can, Or(Equal(a, b), Or(Equal(a, 1), Equal(b, 1))));
  }
  return can;
}

OpDef Equality(std::string name, bool negated) {
  return {.name = std::move(name),
          .inputs = {"x: T", "y: T"},
          .outputs = {"z: bool"},
          .attrs = {{"T", kTensorTypes}, {"incompatible_shape_error", true}},
          .expand = [negated](Expansion& op) -> Values {
            const Value& x = op.input(0);
            const Value& y = op.input(1);
            const bool comparable = op.attr<bool>("incompatible_shape_error") ||
                                    op.builder().Known(CanBroadcast(x, y)) != 0;
            const Value equal = comparable ? Equal(x, y) : op.builder().Constant(false);
            return {negated ? !equal : equal};
          },
          .gradient = ZeroGradient,
          .is_elementwise = true};
}

OpDef Ordering(std::string name, BinaryFormula formula) {
  return BinaryOp(std::move(name), kReals, std::move(formula), ZeroGradient, "z: bool");
}

OpDef Connective(std::string name, ScalarOp scalar_op) {
  return {.name = std::move(name),
          .inputs = {"x: bool", "y: bool"},
          .outputs = {"z: bool"},
          .expand = [scalar_op](Expansion& op) -> Values {
            return {Apply(scalar_op, {op.input(0), op.input(1)})};
          },
          .gradient = ZeroGradient,
          .is_elementwise = true};
}

// The older Select does not broadcast, but a scalar picks a whole branch and a vector picks rows.
Values ExpandSelect(Expansion& op) {
  const Values branches = WithSameShape({op.input(1), op.input(2)}, "the branches");
  const Value& first = branches[0];
  Value condition = op.input(0);
  if (condition.rank() == 1 && first.rank() > 1) {
    Sizes column(first.rank(), 1);
    column[0] = op.builder().RequireEqual(
        condition.size(0), first.size(0),
        "a condition of shape {} needs one entry for each row of the branches, of shape {}",
        {condition.shape(), first.shape()});
    condition = Reshape(condition, column);
  } else if (condition.rank() > 0) {
    condition = WithSameShape({condition, first}, "the condition and the branches")[0];
  }
  return {Select(condition, first, branches[1])};
}

void SelectGradient(Backprop& op) {
  const Output zeros = ZerosLike(op.gradient());
  for (const int branch : {1, 2}) {
    if (!op.wants(branch)) continue;
    std::vector<Operand> operands = {op.input(0), zeros, zeros};
    operands[branch] = op.gradient();
    const Output chosen = AddOp(op.operation().op(), operands).output();
    op.Give(branch, internal::Unbroadcast(chosen, op.input(branch), op.output()));
  }
}

const internal::Registration kOps({
    Equality("Equal", /*negated=*/false),
    Equality("NotEqual", /*negated=*/true),
    {.name = "ApproximateEqual",
     .inputs = {"x: T", "y: T"},
     .outputs = {"z: bool"},
     .attrs = {{"T", kFloats}, {"tolerance", 1e-5F}},
     .expand = [](Expansion& op) -> Values {
       const Values in = WithSameShape(op.inputs(), "the operands");
       return {Abs(in[0] - in[1]) <= op.attr<float>("tolerance")};
     },
     .gradient = ZeroGradient},
    Ordering("Less", Binary(ScalarOp::kLess)),
    Ordering("LessEqual", Binary(ScalarOp::kLessEqual)),
    Ordering("Greater", [](const Value& x, const Value& y) { return x > y; }),
    Ordering("GreaterEqual", [](const Value& x, const Value& y) { return x >= y; }),
    Connective("LogicalAnd", ScalarOp::kAnd),
    Connective("LogicalOr", ScalarOp::kOr),
    {.name = "LogicalNot",
     .inputs = {"x: bool"},
     .outputs = {"y: bool"},
     .expand = [](Expansion& op) -> Values { return {!op.input(0)}; },
     .gradient = ZeroGradient,
     .is_elementwise = true},
    BinaryOp("BitwiseAnd", kIntegers, Binary(ScalarOp::kAnd), ZeroGradient),
    BinaryOp("BitwiseOr", kIntegers, Binary(ScalarOp::kOr), ZeroGradient),
    BinaryOp("BitwiseXor", kIntegers, Binary(ScalarOp::kXor), ZeroGradient),
    UnaryOp("Invert", kIntegers, Unary(ScalarOp::kNot), ZeroGradient),
    {.name = "Select",
     .inputs = {"condition: bool", "t: T", "e: T"},
     .outputs = {"output: T"},
     .attrs = {{"T", kTensorTypes}},
     .expand = ExpandSelect,
     .gradient = SelectGradient},
    {.name = "SelectV2",
     .inputs = {"condition: bool", "t: T", "e: T"},
     .outputs = {"output: T"},
     .attrs = {{"T", kTensorTypes}},
     .expand = [](Expansion& op) -> Values {
       return {Select(op.input(0), op.input(1), op.input(2))};
     },
     .gradient = SelectGradient,
     .is_elementwise = true},
});

}  // namespace
}  // namespace sluice::ir

namespace sluice {

Output Equal(const Operand& x, const Operand& y, std::string_view name) {
  return AddOp("Equal", {x, y}, {}, name).output();
}

Output NotEqual(const Operand& x, const Operand& y, std::string_view name) {
  return AddOp("NotEqual", {x, y}, {}, name).output();
}

Output Less(const Operand& x, const Operand& y, std::string_view name) {
  return AddOp("Less", {x, y}, {}, name).output();
}

Output LessEqual(const Operand& x, const Operand& y, std::string_view name) {
  return AddOp("LessEqual", {x, y}, {}, name).output();
}

Output Greater(const Operand& x, const Operand& y, std::string_view name) {
  return AddOp("Greater", {x, y}, {}, name).output();
}

Output GreaterEqual(const Operand& x, const Operand& y, std::string_view name) {
  return AddOp("GreaterEqual", {x, y}, {}, name).output();
}

Output LogicalAnd(const Operand& x, const Operand& y, std::string_view name) {
  return AddOp("LogicalAnd", {x, y}, {}, name).output();
}

Output LogicalOr(const Operand& x, const Operand& y, std::string_view name) {
  return AddOp("LogicalOr", {x, y}, {}, name).output();
}

Output LogicalNot(const Operand& x, std::string_view name) {
  return AddOp("LogicalNot", {x}, {}, name).output();
}

Output BitwiseAnd(const Operand& x, const Operand& y, std::string_view name) {
  return AddOp("BitwiseAnd", {x, y}, {}, name).output();
}

Output BitwiseOr(const Operand& x, const Operand& y, std::string_view name) {
  return AddOp("BitwiseOr", {x, y}, {}, name).output();
}

Output BitwiseXor(const Operand& x, const Operand& y, std::string_view name) {
  return AddOp("BitwiseXor", {x, y}, {}, name).output();
}

Output Invert(const Operand& x, std::string_view name) {
  return AddOp("Invert", {x}, {}, name).output();
}

Output Select(const Operand& condition, const Operand& if_true, const Operand& if_false,
              std::string_view name) {
  return AddOp("SelectV2", {condition, if_true, if_false}, {}, name).output();
}

Output operator<(const Operand& x, const Operand& y) { return Less(x, y); }
Output operator<=(const Operand& x, const Operand& y) { return LessEqual(x, y); }
Output operator>(const Operand& x, const Operand& y) { return Greater(x, y); }
Output operator>=(const Operand& x, const Operand& y) { return GreaterEqual(x, y); }

Output operator&(const Operand& x, const Operand& y) {
  return internal::DTypeOf(x, y) == DType::kBool ? LogicalAnd(x, y) : BitwiseAnd(x, y);
}

Output operator|(const Operand& x, const Operand& y) {
  return internal::DTypeOf(x, y) == DType::kBool ? LogicalOr(x, y) : BitwiseOr(x, y);
}

Output operator^(const Operand& x, const Operand& y) {
  return internal::DTypeOf(x, y) == DType::kBool ? NotEqual(x, y) : BitwiseXor(x, y);
}

Output operator~(const Operand& x) {
  return internal::DTypeOf(x) == DType::kBool ? LogicalNot(x) : Invert(x);
}

Output operator!(const Operand& x) { return LogicalNot(x); }

}  // namespace sluice
