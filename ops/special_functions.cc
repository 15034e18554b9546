// The error functions of math.h.

#include <numbers>
#include <string_view>

#include "sluice/ops/elementwise.h"
#include "sluice/ops/gradient_rules.h"
#include "sluice/ops/math.h"
#include "sluice/ops/registration.h"

namespace sluice::ir {
namespace {

// 1 - erf(x) loses all its digits in the tail. There, Laplace's continued fraction converges fast:
// erfc(x) = e^(-x^2) / sqrt(pi) / (x + (1/2) / (x + (2/2) / (x + ...))). Its even part takes two
// of those steps at a time.
Value Complement(const Value& x) {
  const bool is_double = x.dtype() == DType::kFloat64;
  const Value a = Min(x, 30);
  const Value square = a * a;
  const int depth = is_double ? 28 : 12;
  Value fraction = square + ((2 * depth) + 0.5);
  for (int k = depth; k > 0; --k) fraction = square + ((2 * k) - 1.5) - (k * (k - 0.5) / fraction);
  const Value tail = Exp(-square) * (std::numbers::inv_sqrtpi * a / fraction);
  return Select(x > (is_double ? 2 : 1.25), tail, 1 - Apply(ScalarOp::kErf, {x}));
}

Output ErfSlope(const Point& p) { return p.g * (2 * std::numbers::inv_sqrtpi) * Exp(-Square(p.x)); }

const internal::Registration kOps({
    UnaryOp("Erf", kFloats, Unary(ScalarOp::kErf), Chain(ErfSlope)),
    UnaryOp("Erfc", kFloats, Complement, Chain([](const Point& p) { return -ErfSlope(p); })),
});

}  // namespace
}  // namespace sluice::ir

namespace sluice {

Output Erf(const Operand& x, std::string_view name) { return AddOp("Erf", {x}, {}, name).output(); }

Output Erfc(const Operand& x, std::string_view name) {
  return AddOp("Erfc", {x}, {}, name).output();
}

}  // namespace sluice
