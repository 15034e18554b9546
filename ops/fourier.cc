#include "sluice/ops/fourier.h"

#include <string>
#include <string_view>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/ops/arguments.h"
#include "sluice/ops/gradient_rules.h"
#include "sluice/ops/margins.h"
#include "sluice/ops/primitives/arithmetic.h"
#include "sluice/ops/primitives/expansion.h"
#include "sluice/ops/primitives/fourier_transform.h"
#include "sluice/ops/primitives/layout.h"
#include "sluice/ops/registration.h"

namespace sluice::ir {
namespace {

using internal::ShapeVector;

// Transforms along the axes from `first` up to `end`.
Value Along(Value x, int first, int end, bool inverse) {
  const int last = x.rank() - 1;
  for (int axis = first; axis < end; ++axis) {
    x = MoveAxis(FourierTransform(MoveAxis(x, axis, last), inverse), last, axis);
  }
  return x;
}

Value OverPoints(const Value& x, int axes) {
  const Size points = Product(SizesBetween(x, x.rank() - axes, x.rank()));
  return x * Cast(1 / SizeValue(*x.builder, DType::kFloat64, points), x.dtype());
}

Values ExpandComplex(Expansion& op, int axes, bool inverse) {
  const Value& x = op.input(0);
  RequireRankAtLeast(x, axes, "the input");
  const Value result = Along(x, x.rank() - axes, x.rank(), inverse);
  return {inverse ? OverPoints(result, axes) : result};
}

Size Frequencies(Size length) { return Min(FloorDiv(length, 2) + 1, length); }

Sizes LengthsOf(const Expansion& op, int axes) {
  if (2 * SizeOf(op.attr<DType>("Treal")) != SizeOf(op.attr<DType>("Tcomplex"))) {
    throw internal::InvalidArgument("Treal and Tcomplex must have one precision");
  }
  RequireRankAtLeast(op.input(0), axes, "the input");
  return CheckedSizes(op.builder(), ElementsOfVector(op.input(1), axes, "the lengths"),
                      "the lengths");
}

Value CutTo(Value x, const Sizes& sizes) {
  for (int axis = x.rank() - static_cast<int>(sizes.size()); const Size size : sizes) {
    x.builder->Require(LessEqual(size, x.size(axis)),
                       "the last axes of shape {} must be at least {}", {x.shape(), sizes});
    x = Narrow(x, axis++, 0, size);
  }
  return x;
}

Values ExpandReal(Expansion& op, int axes) {
  const Sizes lengths = LengthsOf(op, axes);
  const Value all = FourierTransform(Cast(CutTo(op.input(0), lengths), op.attr<DType>("Tcomplex")),
                                     /*inverse=*/false);
  const int last = all.rank() - 1;
  return {Along(CutTo(all, {Frequencies(all.size(-1))}), last + 1 - axes, last, /*inverse=*/false)};
}

// A frequency whose conjugate was left out counts twice, and then only real parts matter.
Values ExpandInverseReal(Expansion& op, int axes) {
  Builder& builder = op.builder();
  Sizes sizes = LengthsOf(op, axes);
  const Size length = builder.Known(sizes.back());
  sizes.back() = Frequencies(length);
  const int last = op.input(0).rank() - 1;
  const Value half = Along(CutTo(op.input(0), sizes), last + 1 - axes, last, /*inverse=*/true);
  const Value twice = 2 * builder.Iota(DType::kInt64, sizes.back());
  const Value is_paired = (twice > 0) & (twice < SizeValue(builder, DType::kInt64, length));
  const Value filled = Padded(half * Cast(Cast(is_paired, DType::kInt32) + 1, half.dtype()), last,
                              {{0, length - sizes.back()}}, ZerosOf(half));
  return {OverPoints(Apply(ScalarOp::kReal, {FourierTransform(filled, /*inverse=*/true)}), axes)};
}

// The number of points that `signal` has along its last axes, in its dtype.
Output Points(const Output& signal, int axes) {
  return Cast(ReduceProd(ShapeVector(signal)[Slice{-axes}]), signal.dtype());
}

// `x` with zeros after it, up to `shape`.
Output GrownTo(const Output& x, const Output& shape) {
  const Output missing = shape - ShapeVector(x);
  return Pad(x, Stack({ZerosLike(missing), missing}, 1));
}

void RealGradient(Backprop& op, int axes) {
  const Output shape = Concat({ShapeVector(op.output())[Slice{.end = -axes}], op.input(1)}, 0);
  const Output signal = Real(InverseFft(GrownTo(op.gradient(), shape), {.axes = axes}));
  op.Give(0, GrownTo(signal * Points(signal, axes), ShapeVector(op.input(0))));
}

void InverseRealGradient(Backprop& op, int axes) {
  const Output spectrum =
      RealFft(op.gradient() / Points(op.output(), axes), op.input(1), {.axes = axes});
  const Output twice = 2 * Range(0, ShapeVector(spectrum)[-1]);
  const Output is_paired = (twice > 0) & (twice < op.input(1)[-1]);
  op.Give(0, GrownTo(Select(is_paired, 2 * spectrum, spectrum), ShapeVector(op.input(0))));
}

std::string Named(std::string_view stem, int axes) {
  if (axes < 1 || axes > 3)
    throw internal::InvalidArgument("a Fourier transform has 1 to 3 axes, not ", axes);
  return axes == 1 ? std::string(stem) : internal::Message(stem, axes, "D");
}

std::vector<OpDef> Transforms(int axes) {
  const AttrDef complex("Tcomplex", kComplexes, DType::kComplex64);
  const AttrDef real("Treal", DTypeSet{DType::kFloat32, DType::kFloat64}, DType::kFloat32);
  return {
      {.name = Named("FFT", axes),
       .inputs = {"input: Tcomplex"},
       .outputs = {"output: Tcomplex"},
       .attrs = {complex},
       .expand = [axes](Expansion& op) { return ExpandComplex(op, axes, /*inverse=*/false); },
       .gradient =
           [axes](Backprop& op) {
             op.Give(0, InverseFft(op.gradient(), {.axes = axes}) * Points(op.output(), axes));
           }},
      {.name = Named("IFFT", axes),
       .inputs = {"input: Tcomplex"},
       .outputs = {"output: Tcomplex"},
       .attrs = {complex},
       .expand = [axes](Expansion& op) { return ExpandComplex(op, axes, /*inverse=*/true); },
       .gradient =
           [axes](Backprop& op) {
             op.Give(0, Fft(op.gradient(), {.axes = axes}) / Points(op.output(), axes));
           }},
      {.name = Named("RFFT", axes),
       .inputs = {"input: Treal", "fft_length: int32 rank 1"},
       .outputs = {"output: Tcomplex"},
       .attrs = {complex, real},
       .expand = [axes](Expansion& op) { return ExpandReal(op, axes); },
       .gradient = [axes](Backprop& op) { RealGradient(op, axes); }},
      {.name = Named("IRFFT", axes),
       .inputs = {"input: Tcomplex", "fft_length: int32 rank 1"},
       .outputs = {"output: Treal"},
       .attrs = {complex, real},
       .expand = [axes](Expansion& op) { return ExpandInverseReal(op, axes); },
       .gradient = [axes](Backprop& op) { InverseRealGradient(op, axes); }},
  };
}

const internal::Registration kLines(Transforms(1));
const internal::Registration kPlanes(Transforms(2));
const internal::Registration kVolumes(Transforms(3));

}  // namespace
}  // namespace sluice::ir

namespace sluice {
namespace {

Output AddRealTransform(std::string_view stem, const Operand& x, const Operand& lengths,
                        const FourierOptions& options) {
  const bool wide = DTypeSet{DType::kFloat64, DType::kComplex128}.contains(internal::DTypeOf(x));
  const Attrs attrs = {{"Treal", wide ? DType::kFloat64 : DType::kFloat32},
                       {"Tcomplex", wide ? DType::kComplex128 : DType::kComplex64}};
  return AddOp(ir::Named(stem, options.axes), {x, lengths}, attrs, options.name).output();
}

}  // namespace

Output Fft(const Operand& x, const FourierOptions& options) {
  return AddOp(ir::Named("FFT", options.axes), {x}, {}, options.name).output();
}

Output InverseFft(const Operand& x, const FourierOptions& options) {
  return AddOp(ir::Named("IFFT", options.axes), {x}, {}, options.name).output();
}

Output RealFft(const Operand& x, const Operand& lengths, const FourierOptions& options) {
  return AddRealTransform("RFFT", x, lengths, options);
}

Output InverseRealFft(const Operand& x, const Operand& lengths, const FourierOptions& options) {
  return AddRealTransform("IRFFT", x, lengths, options);
}

}  // namespace sluice
