#include "sluice/ops/arithmetic.h"

#include <cstddef>
#include <numeric>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/ops/arguments.h"
#include "sluice/ops/elementwise.h"
#include "sluice/ops/list_values.h"
#include "sluice/ops/math.h"
#include "sluice/ops/primitives/layout.h"
#include "sluice/ops/registration.h"

namespace sluice::ir {
namespace {

std::vector<Tensor> JoinStrings(std::span<const Tensor> inputs) {
  const auto left = inputs[0].values<std::string>();
  const auto right = inputs[1].values<std::string>();
  std::vector<std::string> joined(left.begin(), left.end());
  for (std::size_t i = 0; i < joined.size(); ++i) joined[i] += right[i];
  return {Tensor(joined, inputs[0].shape())};
}

Value Sum(const Value& x, const Value& y) {
  if (x.dtype() != DType::kString) return x + y;
  const Sizes shape = BroadcastShapes(*x.builder, x.shape(), y.shape());
  return x.builder->HostCall({BroadcastTo(x, shape), BroadcastTo(y, shape)},
                             {{DType::kString, shape}}, JoinStrings)[0];
}

Values ExpandAddN(Expansion& op) {
  const Values terms = WithSameShape(op.inputs(), "the terms");
  if (terms[0].dtype() == DType::kVariant) {
    return {std::accumulate(op.inputs().begin() + 1, op.inputs().end(), op.input(0), AddLists)};
  }
  Value sum = Widen(terms[0]);
  for (const Value& term : std::span(terms).subspan(1)) sum = sum + Widen(term);
  return {Cast(sum, terms[0].dtype())};
}

// Checks a condition on the second operand, unless there is no `x` to use it on.
void CheckWhereUsed(const Value& x, const Value& condition, const char* message) {
  Builder& builder = *x.builder;
  const Size unused = Equal(x.count(), 0);
  builder.Check(unused == 0 ? condition : condition | builder.FromSizes(DType::kBool, {}, {unused}),
                message);
}

void CheckDivisor(const Value& x, const Value& y) {
  if (kIntegers.contains(y.dtype())) CheckWhereUsed(x, !Equal(y, 0), "integer division by zero");
}

Value Quotient(const Value& x, const Value& y) {
  CheckDivisor(x, y);
  return x / y;
}

Value Remainder(const Value& x, const Value& y) {
  CheckDivisor(x, y);
  return x % y;
}

Value TruncatedQuotient(const Value& x, const Value& y) {
  Value quotient = Quotient(x, y);
  if (!kFloats.contains(x.dtype())) return quotient;
  return Select(quotient < 0, Apply(ScalarOp::kCeil, {quotient}), Floor(quotient));
}

// Where the exact quotient is negative and not whole, so that truncating it rounded it up.
Value WasRoundedUp(const Value& remainder, const Value& y) {
  return (!Equal(remainder, 0)) & ((remainder < 0) ^ (y < 0));
}

Value FlooredQuotient(const Value& x, const Value& y) {
  const Value quotient = Quotient(x, y);
  if (kFloats.contains(x.dtype())) return Floor(quotient);
  return quotient - Cast(WasRoundedUp(x % y, y), x.dtype());
}

Value FlooredRemainder(const Value& x, const Value& y) {
  const Value remainder = Remainder(x, y);
  return Select(WasRoundedUp(remainder, y), remainder + y, remainder);
}

// The value of `x`, if it is a real scalar constant.
std::optional<double> ConstantScalar(const Value& x) {
  const auto& constant = x.builder->program().buffers[x.view.buffer].constant;
  if (constant == nullptr || x.rank() > 0 || constant->num_elements() != 1 ||
      !kFloats.contains(x.dtype())) {
    return std::nullopt;
  }
  return constant->ConvertedTo(DType::kFloat64).scalar<double>();
}

Value Power(const Value& x, const Value& y) {
  if (kSigned.contains(y.dtype())) {
    CheckWhereUsed(x, y >= 0, "an integer cannot be raised to a negative power");
  }
  // Variances and GELU are written with these powers, and products cost far less.
  const std::optional<double> exponent = ConstantScalar(y);
  if (exponent == 1) return x;
  if (exponent == 2) return x * x;
  if (exponent == 3) return x * x * x;
  return Apply(ScalarOp::kPow, {x, y});
}

Value SquaredDistance(const Value& x, const Value& y) {
  const Value difference = x - y;
  return Conjugate(difference) * difference;
}

Values ExpandClipByValue(Expansion& op) {
  const Value& x = op.input(0);
  const auto bound = [&](const Value& given) {
    return given.rank() == 0 ? given : WithSameShape({x, given}, "the input and a bound")[1];
  };
  const Value lower = bound(op.input(1));
  return {Max(Min(x, bound(op.input(2))), lower)};
}

Output Same(const Point& p) { return p.g; }

internal::Rule QuotientGradient() {
  return Chain([](const Point& p) { return p.g / p.y; },
               [](const Point& p) { return -(p.g * p.result / p.y); });
}

Output RemainderForDivisor(const Point& p) { return -(p.g * TruncateDiv(p.x, p.y)); }

// The slope in x is 0 where y is, also at x = 0, so that every derivative of a polynomial is
// finite.
Output PowerForBase(const Point& p) {
  // A constant exponent stays one, which Power() may turn into products.
  if (const Operation& y = p.y.operation(); y.op() == "Const" && p.y.shape().rank() == 0) {
    const auto power = y.node().attr<Tensor>("value").ConvertedTo(DType::kFloat64).scalar<double>();
    return p.g * power * Pow(p.x, power == 0 ? 0 : power - 1);
  }
  return p.g * p.y * Pow(p.x, Select(Equal(p.y, 0), 1, p.y - 1));
}

// As in TensorFlow, it is 0 where the base has no logarithm.
Output PowerForExponent(const Point& p) {
  const Output has_log = kComplexes.contains(p.x.dtype()) ? NotEqual(p.x, 0) : p.x > 0;
  return p.g * p.result * Log(Select(has_log, p.x, 1));
}

// |x - y|^2 is real, so only the real part of a complex gradient counts.
Output DistanceForX(const Point& p) {
  const Output twice = kComplexes.contains(p.g.dtype()) ? p.g + Conj(p.g) : 2 * p.g;
  return twice * internal::Conjugated(p.x - p.y);
}

void ClipGradient(Backprop& op) {
  const Output x = op.input(0);
  const Output below = Minimum(x, op.input(2)) < op.input(1);
  const Output above = (x > op.input(2)) & !below;
  op.Give(0, Select(below | above, 0, op.gradient()));
  for (const int bound : {1, 2}) {
    if (!op.wants(bound)) continue;
    op.Give(bound, internal::Unbroadcast(Select(bound == 1 ? below : above, op.gradient(), 0),
                                         op.input(bound), x));
  }
}

const internal::Registration kOps({
    BinaryOp("Add", kNumbers | DType::kString, Sum, Chain(Same, Same)),
    BinaryOp("AddV2", kNumbers | DType::kString, Sum, Chain(Same, Same)),
    BinaryOp("Sub", kNumbers, Binary(ScalarOp::kSub),
             Chain(Same, [](const Point& p) { return -p.g; })),
    BinaryOp("Mul", kNumbers, Binary(ScalarOp::kMul),
             Chain([](const Point& p) { return p.g * p.y; },
                   [](const Point& p) { return p.g * p.x; })),
    BinaryOp(
        "MulNoNan", kFloats | kComplexes,
        [](const Value& x, const Value& y) { return Select(Equal(y, 0), 0, x * y); },
        Chain([](const Point& p) { return MulNoNan(p.g, p.y); },
              [](const Point& p) { return MulNoNan(p.x, p.g); })),
    UnaryOp("Neg", kFloats | kSigned | kComplexes, Unary(ScalarOp::kNeg),
            Chain([](const Point& p) { return -p.g; })),
    BinaryOp("Div", kNumbers, Quotient, QuotientGradient()),
    BinaryOp("RealDiv", kNumbers, Quotient, QuotientGradient()),
    BinaryOp(
        "DivNoNan", kFloats | kComplexes,
        [](const Value& x, const Value& y) { return Select(Equal(y, 0), 0, x / y); },
        Chain([](const Point& p) { return DivNoNan(p.g, p.y); },
              [](const Point& p) { return -DivNoNan(p.g * p.result, p.y); })),
    BinaryOp("FloorDiv", kReals, FlooredQuotient, ZeroGradient),
    BinaryOp("FloorMod", kReals, FlooredRemainder,
             Chain(Same, [](const Point& p) { return -(p.g * FloorDiv(p.x, p.y)); })),
    BinaryOp("TruncateDiv", kReals, TruncatedQuotient, ZeroGradient),
    BinaryOp("TruncateMod", kFloats | kIndices, Remainder, Chain(Same, RemainderForDivisor)),
    BinaryOp("Mod", kFloats | kIndices, Remainder, Chain(Same, RemainderForDivisor)),
    BinaryOp("Pow", kFloats | kSigned | kComplexes, Power, Chain(PowerForBase, PowerForExponent)),
    BinaryOp("SquaredDifference", kFloats | kIndices | kComplexes, SquaredDistance,
             Chain(DistanceForX, [](const Point& p) { return -DistanceForX(p); })),
    BinaryOp("Maximum", kReals, Binary(ScalarOp::kMax),
             Chain([](const Point& p) { return Select(p.x >= p.y, p.g, 0); },
                   [](const Point& p) { return Select(p.x >= p.y, 0, p.g); })),
    BinaryOp("Minimum", kReals, Binary(ScalarOp::kMin),
             Chain([](const Point& p) { return Select(p.x <= p.y, p.g, 0); },
                   [](const Point& p) { return Select(p.x <= p.y, 0, p.g); })),
    {.name = "AddN",
     .inputs = {"inputs: N * T"},
     .outputs = {"sum: T"},
     .attrs = {{"T", kNumbers | DType::kVariant}},
     .expand = ExpandAddN,
     .gradient =
         [](Backprop& op) {
           for (int i = 0; i < op.input_count(); ++i) op.Give(i, op.gradient());
         }},
    {.name = "ClipByValue",
     .inputs = {"t: T", "clip_value_min: T", "clip_value_max: T"},
     .outputs = {"output: T"},
     .attrs = {{"T", kReals}},
     .expand = ExpandClipByValue,
     .gradient = ClipGradient},
});

}  // namespace
}  // namespace sluice::ir

namespace sluice {

Output Add(const Operand& x, const Operand& y, std::string_view name) {
  // TensorFlow reads only the older op for strings.
  const bool joins = internal::DTypeOf(x, y) == DType::kString;
  return AddOp(joins ? "Add" : "AddV2", {x, y}, {}, name.empty() ? "add" : name).output();
}

Output AddN(const std::vector<Operand>& terms, std::string_view name) {
  return AddOp("AddN", terms, {}, name).output();
}

Output Sub(const Operand& x, const Operand& y, std::string_view name) {
  return AddOp("Sub", {x, y}, {}, name.empty() ? "sub" : name).output();
}

Output Mul(const Operand& x, const Operand& y, std::string_view name) {
  return AddOp("Mul", {x, y}, {}, name.empty() ? "mul" : name).output();
}

Output MulNoNan(const Operand& x, const Operand& y, std::string_view name) {
  return AddOp("MulNoNan", {x, y}, {}, name).output();
}

Output Neg(const Operand& x, std::string_view name) { return AddOp("Neg", {x}, {}, name).output(); }

Output Div(const Operand& x, const Operand& y, std::string_view name) {
  return AddOp("Div", {x, y}, {}, name).output();
}

Output RealDiv(const Operand& x, const Operand& y, std::string_view name) {
  return AddOp("RealDiv", {x, y}, {}, name).output();
}

Output DivNoNan(const Operand& x, const Operand& y, std::string_view name) {
  return AddOp("DivNoNan", {x, y}, {}, name).output();
}

Output FloorDiv(const Operand& x, const Operand& y, std::string_view name) {
  return AddOp("FloorDiv", {x, y}, {}, name).output();
}

Output FloorMod(const Operand& x, const Operand& y, std::string_view name) {
  return AddOp("FloorMod", {x, y}, {}, name).output();
}

Output TruncateDiv(const Operand& x, const Operand& y, std::string_view name) {
  return AddOp("TruncateDiv", {x, y}, {}, name).output();
}

Output TruncateMod(const Operand& x, const Operand& y, std::string_view name) {
  return AddOp("TruncateMod", {x, y}, {}, name).output();
}

Output Pow(const Operand& x, const Operand& y, std::string_view name) {
  return AddOp("Pow", {x, y}, {}, name).output();
}

Output SquaredDifference(const Operand& x, const Operand& y, std::string_view name) {
  return AddOp("SquaredDifference", {x, y}, {}, name).output();
}

Output Maximum(const Operand& x, const Operand& y, std::string_view name) {
  return AddOp("Maximum", {x, y}, {}, name).output();
}

Output Minimum(const Operand& x, const Operand& y, std::string_view name) {
  return AddOp("Minimum", {x, y}, {}, name).output();
}

Output ClipByValue(const Operand& x, const Operand& lower, const Operand& upper,
                   std::string_view name) {
  return AddOp("ClipByValue", {x, lower, upper}, {}, name).output();
}

Output operator+(const Operand& x, const Operand& y) { return Add(x, y); }
Output operator-(const Operand& x, const Operand& y) { return Sub(x, y); }
Output operator*(const Operand& x, const Operand& y) { return Mul(x, y); }
Output operator-(const Operand& x) { return Neg(x); }
Output operator%(const Operand& x, const Operand& y) { return FloorMod(x, y); }

Output operator/(const Operand& x, const Operand& y) {
  const DType dtype = internal::DTypeOf(x, y);
  const bool mismatched = !y.is_literal() && internal::DTypeOf(y) != dtype;
  if (!kIntegers.contains(dtype) || mismatched) return RealDiv(x, y);

  const DType real = SizeOf(dtype) <= 2 ? DType::kFloat32 : DType::kFloat64;
  const auto promoted = [&](const Operand& operand) -> Operand {
    if (operand.output() != nullptr) return {Cast(operand, real), operand.location()};
    return {operand.value()->ConvertedTo(dtype).ConvertedTo(real), operand.location()};
  };
  const Operand dividend = promoted(x);
  return RealDiv(dividend, promoted(y));
}

}  // namespace sluice
