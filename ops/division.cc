// The quotients and remainders of arithmetic.h.

#include <string_view>

#include "sluice/ops/arguments.h"
#include "sluice/ops/arithmetic.h"
#include "sluice/ops/elementwise.h"
#include "sluice/ops/gradient_rules.h"
#include "sluice/ops/primitives/arithmetic.h"
#include "sluice/ops/registration.h"

namespace sluice::ir {
namespace {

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
  return quotient - Cast(WasRoundedUp(x - (quotient * y), y), x.dtype());
}

Value FlooredRemainder(const Value& x, const Value& y) {
  const Value remainder = Remainder(x, y);
  return Select(WasRoundedUp(remainder, y), remainder + y, remainder);
}

internal::Rule QuotientGradient() {
  return Chain([](const Point& p) { return p.g / p.y; },
               [](const Point& p) { return -(p.g * p.result / p.y); });
}

Output RemainderForDivisor(const Point& p) { return -(p.g * TruncateDiv(p.x, p.y)); }

Output ForDividend(const Point& p) { return p.g; }

const internal::Registration kOps({
    BinaryOp("Div", kNumbers, Quotient, QuotientGradient()),
    BinaryOp("RealDiv", kNumbers, Quotient, QuotientGradient()),
    BinaryOp(
        "DivNoNan", kFloats | kComplexes,
        [](const Value& x, const Value& y) { return Select(Equal(y, 0), 0, x / y); },
        Chain([](const Point& p) { return DivNoNan(p.g, p.y); },
              [](const Point& p) { return -DivNoNan(p.g * p.result, p.y); })),
    BinaryOp("FloorDiv", kReals, FlooredQuotient, ZeroGradient),
    BinaryOp("FloorMod", kReals, FlooredRemainder,
             Chain(ForDividend, [](const Point& p) { return -(p.g * FloorDiv(p.x, p.y)); })),
    BinaryOp("TruncateDiv", kReals, TruncatedQuotient, ZeroGradient),
    BinaryOp("TruncateMod", kFloats | kIndices, Remainder, Chain(ForDividend, RemainderForDivisor)),
    BinaryOp("Mod", kFloats | kIndices, Remainder, Chain(ForDividend, RemainderForDivisor)),
});

}  // namespace
}  // namespace sluice::ir

namespace sluice {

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
