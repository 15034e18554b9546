#include "sluice/runtime/cpu/loop/reducers.h"

#include <algorithm>
#include <complex>
#include <cstdint>
#include <limits>
#include <optional>
#include <type_traits>

#include "sluice/graph/message.h"
#include "sluice/graph/visit_dtype.h"
#include "sluice/runtime/scalar/formulas.h"

namespace sluice::cpu {
namespace {

using internal::Is;
using ir::ScalarOp;

// The type in which a sum of T is kept.
template <typename T>
struct Sum : std::type_identity<T> {};
template <>
struct Sum<float> : std::type_identity<double> {};
template <>
struct Sum<double> : std::type_identity<long double> {};
template <typename T>
struct Sum<std::complex<T>> : std::type_identity<std::complex<typename Sum<T>::type>> {};

template <typename T>
constexpr T Identity(ScalarOp op) {
  using Limits = std::numeric_limits<T>;
  if constexpr (Limits::has_infinity) {
    if (op == ScalarOp::kMax) return -Limits::infinity();
    if (op == ScalarOp::kMin) return Limits::infinity();
  } else if constexpr (Limits::is_integer) {
    if (op == ScalarOp::kMax) return Limits::min();
    if (op == ScalarOp::kMin) return Limits::max();
    if (op == ScalarOp::kAnd) return static_cast<T>(-1);
  }
  return op == ScalarOp::kMul ? T(1) : T(0);
}

template <ScalarOp kOp, const auto& kCombine, typename T, typename Total = T>
struct Reduction {
  static void FoldEachLine(const Step& step, Bases bases, Extent extent) {
    T* results = step.operands[0].Line<T>(bases, 0);
    for (std::int64_t line = 0; line < extent.lines; ++line) {
      const T* values = step.operands[1].Line<T>(bases, line);
      Total total = values[0];
      for (std::int64_t i = 1; i < extent.lanes; ++i) total = kCombine(total, Total(values[i]));
      results[line] = static_cast<T>(total);
    }
  }

  static void FoldEachLane(const Step& step, Bases bases, Extent extent) {
    T* results = step.operands[0].Line<T>(bases, 0);
    std::copy_n(step.operands[1].Line<T>(bases, 0), extent.lanes, results);
    for (std::int64_t line = 1; line < extent.lines; ++line) {
      Combine<T, T>(results, step.operands[1].Line(bases, line), nullptr, nullptr, extent.lanes);
    }
  }

  static void Clear(void* totals, const void* /*a*/, const void* /*b*/, const void* /*c*/,
                    std::int64_t count) {
    std::fill_n(static_cast<Total*>(totals), count, Identity<Total>(kOp));
  }

  template <typename To, typename From>
  static void Combine(void* totals, const void* values, const void* /*b*/, const void* /*c*/,
                      std::int64_t count) {
    auto* to = static_cast<To*>(totals);
    const auto* from = static_cast<const From*>(values);
#pragma omp simd
    for (std::int64_t i = 0; i < count; ++i) to[i] = kCombine(to[i], To(from[i]));
  }

  static void Finish(void* results, const void* totals, const void* /*b*/, const void* /*c*/,
                     std::int64_t count) {
    const auto* from = static_cast<const Total*>(totals);
    std::transform(from, from + count, static_cast<T*>(results),
                   [](Total total) { return static_cast<T>(total); });
  }

  static constexpr Reducer kReducer = {
      {FoldEachLine, FoldEachLane}, sizeof(Total), Clear, Combine<Total, T>,
      Combine<Total, Total>,        Finish};
};

template <typename T>
std::optional<Reducer> Find(ScalarOp op) {
  using enum ScalarOp;
  constexpr bool kWide = sizeof(T) >= sizeof(float);
  if constexpr (kWide && Is<T>(kNumbers)) {
    if (op == kAdd) return Reduction<kAdd, formulas::kAdd, T, typename Sum<T>::type>::kReducer;
    if (op == kMul) return Reduction<kMul, formulas::kMul, T>::kReducer;
  }
  if constexpr (kWide && Is<T>(kReals)) {
    if (op == kMax) return Reduction<kMax, formulas::kMax, T>::kReducer;
    if (op == kMin) return Reduction<kMin, formulas::kMin, T>::kReducer;
  }
  if constexpr ((kWide && Is<T>(kIntegers)) || Is<T>(DType::kBool)) {
    if (op == kAnd) return Reduction<kAnd, formulas::kAnd, T>::kReducer;
    if (op == kOr) return Reduction<kOr, formulas::kOr, T>::kReducer;
  }
  return std::nullopt;
}

}  // namespace

Reducer FindReducer(ScalarOp op, DType dtype) {
  const auto reducer = internal::VisitDType(dtype, [&]<typename T> { return Find<T>(op); });
  if (!reducer) {
    throw internal::Failure(ErrorCode::kUnimplemented, "the CPU cannot reduce ", dtype, " with ",
                            Info(op).name);
  }
  return *reducer;
}

}  // namespace sluice::cpu
