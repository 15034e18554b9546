// The ops of math.h that go from one dtype to another.

#include <cmath>
#include <complex>
#include <string>
#include <string_view>
#include <utility>

#include "sluice/graph/message.h"
#include "sluice/ops/arguments.h"
#include "sluice/ops/elementwise.h"
#include "sluice/ops/gradient_rules.h"
#include "sluice/ops/math.h"
#include "sluice/ops/primitives/arithmetic.h"
#include "sluice/ops/primitives/expansion.h"
#include "sluice/ops/registration.h"

namespace sluice::ir {
namespace {

constexpr DTypeSet kParts{DType::kFloat32, DType::kFloat64};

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

// Applies a formula between complex and real numbers, whose precisions must agree.
auto KeepingPrecision(Value (*formula)(const Values&)) {
  return [formula](Expansion& op) -> Values {
    const Value result = formula(op.inputs());
    if (const DType wanted = op.attr<DType>("Tout"); result.dtype() != wanted) {
      throw internal::InvalidArgument("Tout must be ", result.dtype(), " for an input of ",
                                      op.input(0).dtype(), ", not ", wanted);
    }
    return {result};
  };
}

template <ScalarOp kOp>
Value Applied(const Values& inputs) {
  return Apply(kOp, {inputs.begin(), inputs.end()});
}

Value Argument(const Values& z) {
  return Apply(ScalarOp::kAtan2, {Applied<ScalarOp::kImag>(z), Applied<ScalarOp::kReal>(z)});
}

// `slope` is the gradient for `z` where that of the result is 1.
OpDef ComplexToReal(std::string name, Value (*formula)(const Values&),
                    Output (*slope)(const Output& z), const char* input = "input: T",
                    const char* output = "output: Tout") {
  return {.name = std::move(name),
          .inputs = {input},
          .outputs = {output},
          .attrs = {{"T", kComplexes, DType::kComplex64}, {"Tout", kParts, DType::kFloat32}},
          .expand = KeepingPrecision(formula),
          .gradient =
              [slope](Backprop& op) { op.Give(0, Complex(op.gradient(), 0) * slope(op.input(0))); },
          .is_elementwise = true};
}

constexpr std::complex<double> kI(0, 1);

const internal::Registration kOps({
    {.name = "Cast",
     .inputs = {"x: SrcT"},
     .outputs = {"y: DstT"},
     .attrs = {{"SrcT", kTensorTypes}, {"DstT", kTensorTypes}, {"Truncate", false}},
     .expand = ExpandCast,
     .gradient = [](Backprop& op) { op.Give(0, Cast(op.gradient(), op.input(0).dtype())); },
     .is_elementwise = true},
    {.name = "Complex",
     .inputs = {"real: T", "imag: T"},
     .outputs = {"out: Tout"},
     .attrs = {{"T", kParts, DType::kFloat32}, {"Tout", kComplexes, DType::kComplex64}},
     .expand = KeepingPrecision(Applied<ScalarOp::kComplex>),
     .gradient = Chain([](const Point& p) { return Real(p.g); },
                       [](const Point& p) { return Imag(p.g); }),
     .is_elementwise = true},
    ComplexToReal(
        "ComplexAbs", Applied<ScalarOp::kAbs>, [](const Output& z) { return Sign(z); }, "x: T",
        "y: Tout"),
    ComplexToReal("Real", Applied<ScalarOp::kReal>, [](const Output& z) { return OnesLike(z); }),
    ComplexToReal("Imag", Applied<ScalarOp::kImag>,
                  [](const Output& z) { return OnesLike(z) * kI; }),
    ComplexToReal("Angle", Argument, [](const Output& z) { return kI / Conj(z); }),
    UnaryOp(
        "Conj", kComplexes, Conjugate, [](Backprop& op) { op.Give(0, Conj(op.gradient())); },
        "input: T", "output: T"),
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

Output Angle(const Operand& x, std::string_view name) { return RealFunction("Angle", x, name); }

Output Conj(const Operand& x, std::string_view name) {
  return AddOp("Conj", {x}, {}, name).output();
}

}  // namespace sluice
