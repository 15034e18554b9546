#include "sluice/runtime/cpu/loop/line_functions.h"

#include <cmath>
#include <complex>
#include <cstdint>
#include <functional>
#include <type_traits>

#include "sluice/graph/message.h"
#include "sluice/graph/visit_dtype.h"
#include "sluice/runtime/cpu/loop/vector_steps.h"
#include "sluice/runtime/scalar/formulas.h"

namespace sluice::cpu {
namespace {

using internal::Is;
using internal::VisitDType;
using ir::ScalarOp;

// The compiler vectorises loops over bytes, but not over bools.
template <typename T>
using InMemory = std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T>;

template <typename T>
T At(const void* elements, std::int64_t i) {
  return static_cast<T>(static_cast<const InMemory<T>*>(elements)[i]);
}

template <typename T, typename Formula>
void MapLine(void* result, const void* a, [[maybe_unused]] const void* b,
             [[maybe_unused]] const void* c, std::int64_t count) {
  const auto element = [&](std::int64_t i) {
    if constexpr (std::is_invocable_v<Formula, bool, T, T>) {
      return Formula()(At<bool>(a, i), At<T>(b, i), At<T>(c, i));
    } else if constexpr (std::is_invocable_v<Formula, T, T>) {
      return Formula()(At<T>(a, i), At<T>(b, i));
    } else {
      return Formula()(At<T>(a, i));
    }
  };
  auto* results = static_cast<InMemory<decltype(element(0))>*>(result);
#pragma omp simd
  for (std::int64_t i = 0; i < count; ++i) results[i] = element(i);
}

// The types that an operation is compiled for. Info() says the same of dtypes.
template <typename... T>
struct Types {};
template <typename... A, typename... B>
constexpr Types<A..., B...> operator|(Types<A...> /*a*/, Types<B...> /*b*/) {
  return {};
}

constexpr Types<bool> kBool;
constexpr Types<float, double> kFloat;
constexpr Types<std::complex<float>, std::complex<double>> kComplexNumber;
constexpr Types<std::int32_t, std::int64_t, std::uint32_t, std::uint64_t> kInteger;
constexpr Types<Float16, BFloat16, std::int8_t, std::int16_t, std::uint8_t, std::uint16_t> kNarrow;
constexpr Types<std::string_view> kString;
constexpr auto kRealNumber = kFloat | kInteger;
constexpr auto kInexact = kFloat | kComplexNumber;
constexpr auto kNumber = kRealNumber | kComplexNumber;
constexpr auto kBits = kInteger | kBool;

template <typename... T, typename Formula>
LineFunction Pick(DType dtype, Types<T...> /*types*/, Formula /*formula*/) {
  LineFunction found = nullptr;
  ((found = dtype == kDTypeOf<T> ? &MapLine<T, Formula> : found), ...);
  return found;
}

LineFunction FindCast(DType from, DType to) {
  return VisitDType(to, [&]<typename To>() -> LineFunction {
    if constexpr (Is<To>(DType::kString)) {
      return Pick(from, kString, [](auto x) { return x; });
    } else {
      return Pick(from, kNumber | kNarrow | kBool, [](auto x) { return formulas::Cast<To>(x); });
    }
  });
}

LineFunction Find(ScalarOp op, DType t, DType result) {
  using enum ScalarOp;
  // clang-format off
  switch (op) {
    case kCast: return FindCast(t, result);
    case kNeg: return Pick(t, kNumber, [](auto x) { return formulas::kNeg(x); });
    case kAbs: return Pick(t, kNumber, formulas::kAbs);
    case kFloor: return Pick(t, kFloat, [](auto x) { return std::floor(x); });
    case kCeil: return Pick(t, kFloat, [](auto x) { return std::ceil(x); });
    case kRound: return Pick(t, kFloat, [](auto x) { return std::rint(x); });
    case kSqrt: return Pick(t, kInexact, [](auto x) { return std::sqrt(x); });
    case kRsqrt: return Pick(t, kInexact, formulas::kRsqrt);
    case kExp: return Pick(t, kInexact, [](auto x) { return std::exp(x); });
    case kExpm1: return Pick(t, kInexact, formulas::kExpm1);
    case kLog: return Pick(t, kInexact, [](auto x) { return std::log(x); });
    case kLog1p: return Pick(t, kInexact, formulas::kLog1p);
    case kSin: return Pick(t, kInexact, [](auto x) { return std::sin(x); });
    case kCos: return Pick(t, kInexact, [](auto x) { return std::cos(x); });
    case kTanh: return Pick(t, kInexact, [](auto x) { return std::tanh(x); });
    case kErf: return Pick(t, kFloat, [](auto x) { return std::erf(x); });
    case kNot: return Pick(t, kBits, formulas::kNot);
    case kReal: return Pick(t, kComplexNumber, [](auto x) { return x.real(); });
    case kImag: return Pick(t, kComplexNumber, [](auto x) { return x.imag(); });
    case kAdd: return Pick(t, kNumber, [](auto a, auto b) { return formulas::kAdd(a, b); });
    case kSub: return Pick(t, kNumber, [](auto a, auto b) { return formulas::kSub(a, b); });
    case kMul: return Pick(t, kNumber, [](auto a, auto b) { return formulas::kMul(a, b); });
    case kDiv: return Pick(t, kNumber, formulas::kDiv);
    case kRem: return Pick(t, kRealNumber, formulas::kRem);
    case kPow: return Pick(t, kNumber, formulas::kPow);
    case kAtan2: return Pick(t, kFloat, [](auto y, auto x) { return std::atan2(y, x); });
    case kMax: return Pick(t, kRealNumber, formulas::kMax);
    case kMin: return Pick(t, kRealNumber, formulas::kMin);
    case kAnd: return Pick(t, kBits, formulas::kAnd);
    case kOr: return Pick(t, kBits, formulas::kOr);
    case kXor: return Pick(t, kBits, formulas::kXor);
    case kEqual: return Pick(t, kNumber | kBool | kString, std::equal_to());
    case kLess: return Pick(t, kRealNumber, std::less());
    case kLessEqual: return Pick(t, kRealNumber, std::less_equal());
    case kComplex: return Pick(t, kFloat, [](auto re, auto im) { return std::complex(re, im); });
    case kSelect: return Pick(t, kNumber | kNarrow | kBool | kString, [](bool c, auto a, auto b) { return c ? a : b; });
  }
  // clang-format on
  return nullptr;
}

}  // namespace

LineFunction FindLineFunction(ScalarOp op, DType operand, DType result) {
  if (const LineFunction function = FindVectorFunction(op, operand, result)) return function;
  const LineFunction function = Find(op, operand, result);
  if (function == nullptr) {
    throw internal::Failure(ErrorCode::kUnimplemented, "the CPU cannot compute ", Info(op).name,
                            " of ", operand);
  }
  return function;
}

void RunLines(const Step& step, Bases bases, Extent extent) {
  const auto& [result, a, b, c] = step.operands;
  for (std::int64_t line = 0; line < extent.lines; ++line) {
    step.line_function(result.Line(bases, line), a.Line(bases, line), b.Line(bases, line),
                       c.Line(bases, line), extent.lanes);
  }
}

}  // namespace sluice::cpu
