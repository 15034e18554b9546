// What each scalar operation computes, for one element of any type. This text is also part of every
// CUDA kernel, so it may use only those parts of the library that runtime/cuda/kernels/ repeats.
#ifndef SLUICE_RUNTIME_SCALAR_FORMULAS_H_
#define SLUICE_RUNTIME_SCALAR_FORMULAS_H_

#include <cmath>
#include <complex>
#include <concepts>
#include <cstdint>
#include <functional>
#include <limits>
#include <type_traits>
#include <utility>

#include "sluice/graph/dtype.h"
#include "sluice/graph/visit_dtype.h"

namespace sluice::formulas {

// Applies an arithmetic operator, to signed integers through their unsigned type.
template <typename Operator>
struct Wrapping {
  template <typename T, typename... More>
  T operator()(T a, More... more) const {
    if constexpr (std::signed_integral<T>) {
      using Unsigned = std::make_unsigned_t<T>;
      return static_cast<T>(Operator()(static_cast<Unsigned>(a), static_cast<Unsigned>(more)...));
    } else {
      return Operator()(a, more...);
    }
  }
};

inline constexpr Wrapping<std::negate<>> kNeg;
inline constexpr Wrapping<std::plus<>> kAdd;
inline constexpr Wrapping<std::minus<>> kSub;
inline constexpr Wrapping<std::multiplies<>> kMul;

inline constexpr auto kAbs = []<typename T>(T x) {
  if constexpr (std::integral<T>) {
    return std::cmp_less(x, 0) ? kNeg(x) : x;
  } else {
    return std::abs(x);
  }
};

inline constexpr auto kRsqrt = []<typename T>(T x) { return T(1) / std::sqrt(x); };

inline constexpr auto kExpm1 = []<typename T>(T x) {
  if constexpr (std::floating_point<T>) {
    return std::expm1(x);
  } else {
    if (!(std::abs(x) < 1)) return std::exp(x) - T(1);
    const auto half_sine = std::sin(x.imag() / 2);
    return T(std::expm1(x.real()) * std::cos(x.imag()) - 2 * half_sine * half_sine,
             std::exp(x.real()) * std::sin(x.imag()));
  }
};

inline constexpr auto kLog1p = []<typename T>(T x) {
  if constexpr (std::floating_point<T>) {
    return std::log1p(x);
  } else {
    if (!(2 * std::abs(x) < 1)) return std::log(x + T(1));
    return T(std::log1p(x.real() * (2 + x.real()) + x.imag() * x.imag()) / 2, std::arg(x + T(1)));
  }
};

inline constexpr auto kNot = []<typename T>(T x) {
  if constexpr (std::same_as<T, bool>) {
    return !x;
  } else {
    return ~x;
  }
};

inline constexpr auto kDiv = []<typename T>(T a, T b) -> T {
  if constexpr (std::integral<T>) {
    if (b == 0) return 0;
    if (std::cmp_equal(b, -1)) return kNeg(a);
  }
  return a / b;
};

inline constexpr auto kRem = []<typename T>(T a, T b) -> T {
  if constexpr (std::integral<T>) {
    return b == 0 || std::cmp_equal(b, -1) ? 0 : a % b;
  } else {
    return std::fmod(a, b);
  }
};

inline constexpr auto kPow = []<typename T>(T base, T power) -> T {
  if constexpr (std::integral<T>) {
    T result = std::cmp_less(power, 0) ? 0 : 1;
    for (; power > 0; power /= 2, base = kMul(base, base)) {
      if (power % 2 != 0) result = kMul(result, base);
    }
    return result;
  } else {
    // For complex numbers the library gives 0 to the power of 0 as 0 or NaN.
    return power == T(0) ? T(1) : std::pow(base, power);
  }
};

inline constexpr auto kMax = []<typename T>(T a, T b) { return a > b || std::isnan(a) ? a : b; };
inline constexpr auto kMin = []<typename T>(T a, T b) { return a < b || std::isnan(a) ? a : b; };
inline constexpr auto kAnd = []<typename T>(T a, T b) { return static_cast<T>(a & b); };
inline constexpr auto kOr = []<typename T>(T a, T b) { return static_cast<T>(a | b); };
inline constexpr auto kXor = []<typename T>(T a, T b) { return static_cast<T>(a ^ b); };

template <typename To, typename From>
To Cast(From x) {
  using internal::Is;
  if constexpr (std::same_as<To, From>) {
    return x;
  } else if constexpr (Is<From>(kHalves)) {
    return Cast<To>(static_cast<float>(x));
  } else if constexpr (std::same_as<To, bool>) {
    return x != From(0);
  } else if constexpr (Is<From>(kComplexes) && Is<To>(kComplexes)) {
    return To(x);
  } else if constexpr (Is<From>(kComplexes)) {
    return Cast<To>(x.real());
  } else if constexpr (Is<To>(kComplexes)) {
    return To(static_cast<To::value_type>(x));
  } else if constexpr (Is<To>(kHalves)) {
    return To(static_cast<float>(x));
  } else if constexpr (std::integral<From> || std::floating_point<To>) {
    return static_cast<To>(x);
  } else if constexpr (sizeof(To) < sizeof(std::int32_t)) {
    return static_cast<To>(Cast<std::int32_t>(x));
  } else {
    using Limits = std::numeric_limits<To>;
    if (x >= static_cast<From>(Limits::max())) return Limits::max();
    if (x <= static_cast<From>(Limits::min())) return Limits::min();
    return std::isnan(x) ? 0 : static_cast<To>(x);
  }
}

}  // namespace sluice::formulas

#endif  // SLUICE_RUNTIME_SCALAR_FORMULAS_H_
