#include "sluice/ops/math.h"

#include <cmath>
#include <limits>
#include <string>
#include <string_view>
#include <utility>

#include "sluice/graph/message.h"
#include "sluice/ops/arguments.h"
#include "sluice/ops/elementwise.h"
#include "sluice/ops/primitives/expansion.h"
#include "sluice/ops/registration.h"

namespace sluice::ir {
namespace {

constexpr DTypeSet kInexact = kFloats | kComplexes;
constexpr DTypeSet kParts{DType::kFloat32, DType::kFloat64};
constexpr double kInfinity = std::numeric_limits<double>::infinity();

Value Signum(const Value& x) {
  if (!kComplexes.contains(x.dtype())) return Select(x > 0, 1, Select(x < 0, -1, x));
  const Value magnitude = Abs(x);
  const Value unit = Apply(ScalarOp::kComplex, {Apply(ScalarOp::kReal, {x}) / magnitude,
                                                Apply(ScalarOp::kImag, {x}) / magnitude});
  return Select(Equal(magnitude, 0), 0, unit);
}

Value Rounded(const Value& x) {
  return kIntegers.contains(x.dtype()) ? x : Apply(ScalarOp::kRound, {x});
}

// The bits of precision of a floating-point or complex dtype.
int Precision(DType dtype) {
  if (kHalves.contains(dtype)) return dtype == DType::kFloat16 ? 11 : 8;
  return dtype == DType::kFloat32 || dtype == DType::kComplex64 ? 24 : 53;
}

// Casts to a less precise float, toward zero. Where rounding to nearest goes the other way, taking
// between a half and a whole step off `x` makes it round to the neighbour below.
Value Truncated(const Value& x, DType dtype) {
  const Value rounded_up = Abs(Cast(Cast(x, dtype), x.dtype())) > Abs(x);
  return Cast(Select(rounded_up, x * (1 - std::ldexp(1.0, -Precision(dtype))), x), dtype);
}

Values ExpandCast(Expansion& op) {
  const Value& x = op.input(0);
  const DType dtype = op.attr<DType>("DstT");
  if (x.dtype() == dtype) return {x};
  if (x.dtype() == DType::kString || dtype == DType::kString) {
    throw internal::InvalidArgument("cannot cast ", x.dtype(), " to ", dtype);
  }
  if (op.attr<bool>("Truncate") && Precision(dtype) < Precision(x.dtype())) {
    if (kParts.contains(x.dtype()) && kFloats.contains(dtype)) return {Truncated(x, dtype)};
    if (x.dtype() == DType::kComplex128 && dtype == DType::kComplex64) {
      return {Apply(ScalarOp::kComplex, {Truncated(Apply(ScalarOp::kReal, {x}), DType::kFloat32),
                                         Truncated(Apply(ScalarOp::kImag, {x}), DType::kFloat32)})};
    }
  }
  return {Cast(x, dtype)};
}

// Applies an operation between complex and real numbers, whose precisions must agree.
auto KeepingPrecision(ScalarOp scalar_op) {
  return [scalar_op](Expansion& op) -> Values {
    const Value result = Apply(scalar_op, {op.inputs().begin(), op.inputs().end()});
    if (const DType wanted = op.attr<DType>("Tout"); result.dtype() != wanted) {
      throw internal::InvalidArgument("Tout must be ", result.dtype(), " for an input of ",
                                      op.input(0).dtype(), ", not ", wanted);
    }
    return {result};
  };
}

OpDef ComplexToReal(std::string name, ScalarOp op, const char* input, const char* output) {
  return {.name = std::move(name),
          .inputs = {input},
          .outputs = {output},
          .attrs = {{"T", kComplexes}, {"Tout", kParts, DType::kFloat32}},
          .expand = KeepingPrecision(op)};
}

OpDef Classification(std::string name, UnaryFormula formula) {
  return UnaryOp(std::move(name), kFloats, std::move(formula), "x: T", "y: bool");
}

const internal::Registration kOps({
    UnaryOp("Abs", kFloats | kSigned, Unary(ScalarOp::kAbs)),
    UnaryOp("Sign", kInexact | kSigned, Signum),
    UnaryOp("Square", kNumbers, [](const Value& x) { return x * x; }),
    UnaryOp("Sqrt", kInexact, Unary(ScalarOp::kSqrt)),
    UnaryOp("Rsqrt", kInexact, [](const Value& x) { return 1 / Sqrt(x); }),
    UnaryOp("Reciprocal", kInexact, [](const Value& x) { return 1 / x; }),
    UnaryOp("Exp", kInexact, Unary(ScalarOp::kExp)),
    UnaryOp("Expm1", kInexact, Unary(ScalarOp::kExpm1)),
    UnaryOp("Log", kInexact, Unary(ScalarOp::kLog)),
    UnaryOp("Log1p", kInexact, Unary(ScalarOp::kLog1p)),
    UnaryOp("Sin", kInexact, Unary(ScalarOp::kSin)),
    UnaryOp("Cos", kInexact, Unary(ScalarOp::kCos)),
    BinaryOp("Atan2", kFloats, Binary(ScalarOp::kAtan2)),
    UnaryOp("Tanh", kInexact, Unary(ScalarOp::kTanh)),
    UnaryOp("Sigmoid", kInexact, [](const Value& x) { return 1 / (1 + Exp(-x)); }),
    UnaryOp("Erf", kFloats, Unary(ScalarOp::kErf)),
    UnaryOp("Floor", kFloats, Unary(ScalarOp::kFloor)),
    UnaryOp("Ceil", kFloats, Unary(ScalarOp::kCeil)),
    UnaryOp("Rint", kFloats, Rounded),
    UnaryOp("Round", kFloats | kSigned, Rounded),
    Classification("IsNan", [](const Value& x) { return !Equal(x, x); }),
    Classification("IsInf", [](const Value& x) { return Equal(Abs(x), kInfinity); }),
    Classification("IsFinite", [](const Value& x) { return Abs(x) < kInfinity; }),
    {.name = "Cast",
     .inputs = {"x: SrcT"},
     .outputs = {"y: DstT"},
     .attrs = {{"SrcT", kTensorTypes}, {"DstT", kTensorTypes}, {"Truncate", false}},
     .expand = ExpandCast},
    {.name = "Complex",
     .inputs = {"real: T", "imag: T"},
     .outputs = {"out: Tout"},
     .attrs = {{"T", kParts}, {"Tout", kComplexes, DType::kComplex64}},
     .expand = KeepingPrecision(ScalarOp::kComplex)},
    ComplexToReal("ComplexAbs", ScalarOp::kAbs, "x: T", "y: Tout"),
    ComplexToReal("Real", ScalarOp::kReal, "input: T", "output: Tout"),
    ComplexToReal("Imag", ScalarOp::kImag, "input: T", "output: Tout"),
    UnaryOp("Conj", kComplexes, Conjugate, "input: T", "output: T"),
});

}  // namespace
}  // namespace sluice::ir

namespace sluice {
namespace {

Output RealFunction(std::string_view op, const Operand& x, std::string_view name) {
  const bool wide = internal::DTypeOf(x) == DType::kComplex128;
  return AddOp(op, {x}, {{"Tout", wide ? DType::kFloat64 : DType::kFloat32}}, name).output();
}

}  // namespace

Output Abs(const Operand& x, std::string_view name) {
  if (kComplexes.contains(internal::DTypeOf(x))) return RealFunction("ComplexAbs", x, name);
  return AddOp("Abs", {x}, {}, name).output();
}

Output Sign(const Operand& x, std::string_view name) {
  return AddOp("Sign", {x}, {}, name).output();
}

Output Square(const Operand& x, std::string_view name) {
  return AddOp("Square", {x}, {}, name).output();
}

Output Sqrt(const Operand& x, std::string_view name) {
  return AddOp("Sqrt", {x}, {}, name).output();
}

Output Rsqrt(const Operand& x, std::string_view name) {
  return AddOp("Rsqrt", {x}, {}, name).output();
}

Output Reciprocal(const Operand& x, std::string_view name) {
  return AddOp("Reciprocal", {x}, {}, name).output();
}

Output Exp(const Operand& x, std::string_view name) { return AddOp("Exp", {x}, {}, name).output(); }

Output Log(const Operand& x, std::string_view name) { return AddOp("Log", {x}, {}, name).output(); }

Output Expm1(const Operand& x, std::string_view name) {
  return AddOp("Expm1", {x}, {}, name).output();
}

Output Log1p(const Operand& x, std::string_view name) {
  return AddOp("Log1p", {x}, {}, name).output();
}

Output Sin(const Operand& x, std::string_view name) { return AddOp("Sin", {x}, {}, name).output(); }

Output Cos(const Operand& x, std::string_view name) { return AddOp("Cos", {x}, {}, name).output(); }

Output Atan2(const Operand& y, const Operand& x, std::string_view name) {
  return AddOp("Atan2", {y, x}, {}, name).output();
}

Output Tanh(const Operand& x, std::string_view name) {
  return AddOp("Tanh", {x}, {}, name).output();
}

Output Sigmoid(const Operand& x, std::string_view name) {
  return AddOp("Sigmoid", {x}, {}, name).output();
}

Output Erf(const Operand& x, std::string_view name) { return AddOp("Erf", {x}, {}, name).output(); }

Output Floor(const Operand& x, std::string_view name) {
  return AddOp("Floor", {x}, {}, name).output();
}

Output Ceil(const Operand& x, std::string_view name) {
  return AddOp("Ceil", {x}, {}, name).output();
}

Output Rint(const Operand& x, std::string_view name) {
  return AddOp("Rint", {x}, {}, name).output();
}

Output Round(const Operand& x, std::string_view name) {
  return AddOp("Round", {x}, {}, name).output();
}

Output IsNan(const Operand& x, std::string_view name) {
  return AddOp("IsNan", {x}, {}, name).output();
}

Output IsInf(const Operand& x, std::string_view name) {
  return AddOp("IsInf", {x}, {}, name).output();
}

Output IsFinite(const Operand& x, std::string_view name) {
  return AddOp("IsFinite", {x}, {}, name).output();
}

Output Cast(const Operand& x, DType dtype, std::string_view name) {
  return AddOp("Cast", {x}, {{"DstT", dtype}}, name).output();
}

Output Complex(const Operand& real, const Operand& imag, std::string_view name) {
  const bool wide = internal::DTypeOf(real, imag) == DType::kFloat64;
  const DType dtype = wide ? DType::kComplex128 : DType::kComplex64;
  return AddOp("Complex", {real, imag}, {{"Tout", dtype}}, name).output();
}

Output Real(const Operand& x, std::string_view name) { return RealFunction("Real", x, name); }
Output Imag(const Operand& x, std::string_view name) { return RealFunction("Imag", x, name); }

Output Conj(const Operand& x, std::string_view name) {
  return AddOp("Conj", {x}, {}, name).output();
}

}  // namespace sluice
