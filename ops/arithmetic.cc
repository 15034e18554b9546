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
         },
     .is_elementwise = true},
    {.name = "ClipByValue",
     .inputs = {"t: T", "clip_value_min: T", "clip_value_max: T"},
     .outputs = {"output: T"},
     .attrs = {{"T", kReals}},
     .expand = ExpandClipByValue,
     .gradient = ClipGradient,
     .is_elementwise = true},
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

}  // namespace sluice
