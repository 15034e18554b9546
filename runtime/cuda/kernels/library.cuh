// NVRTC has no standard library. This is as much of it, and of Sluice's own headers, as
// runtime/scalar/formulas.h uses. Code in namespace sluice finds this `std` first.

namespace sluice {
namespace std {

using int32_t = int;

template <typename A, typename B>
inline constexpr bool is_same_v = false;
template <typename T>
inline constexpr bool is_same_v<T, T> = true;
template <typename A, typename B>
concept same_as = is_same_v<A, B>;
template <typename T, typename... Choices>
concept OneOf = (same_as<T, Choices> || ...);
template <typename T>
concept floating_point = OneOf<T, float, double>;
template <typename T>
concept signed_integral = OneOf<T, signed char, short, int, long long>;
template <typename T>
concept integral = signed_integral<T> ||
                   OneOf<T, bool, unsigned char, unsigned short, unsigned, unsigned long long>;

// Arithmetic is never done on fewer than 32 bits.
unsigned UnsignedOf(int);
unsigned long long UnsignedOf(long long);
template <typename T>
using make_unsigned_t = decltype(UnsignedOf(T()));

// Unlike the real one, it takes the low bytes of a larger value, or adds zeros to a smaller.
template <typename To, typename From>
To bit_cast(const From& from) {
  To to{};
  memcpy(&to, &from, sizeof(To) < sizeof(From) ? sizeof(To) : sizeof(From));
  return to;
}

template <typename T>
struct numeric_limits {
  static constexpr T max() { return ~0ULL >> (64 - 8 * sizeof(T) + signed_integral<T>); }
  static constexpr T min() { return signed_integral<T> ? -max() - 1 : 0; }
};

template <typename T>
bool cmp_less(T a, int b) {
  if constexpr (signed_integral<T>) return a < b;
  return b > 0 && a < T(b);
}
template <typename T>
bool cmp_equal(T a, int b) {
  return (signed_integral<T> || b >= 0) && a == T(b);
}

#define OPERATOR(name, expression, ...) \
  template <typename = void>            \
  struct name {                         \
    template <typename T>               \
    T operator()(__VA_ARGS__) const {   \
      return expression;                \
    }                                   \
  };
OPERATOR(negate, -a, T a)
OPERATOR(plus, a + b, T a, T b)
OPERATOR(minus, a - b, T a, T b)
OPERATOR(multiplies, a* b, T a, T b)

#define UNARY(name, c_name)                              \
  inline float name(float x) { return ::c_name##f(x); } \
  inline double name(double x) { return ::c_name(x); }
#define BINARY(name)                                               \
  inline float name(float x, float y) { return ::name##f(x, y); } \
  inline double name(double x, double y) { return ::name(x, y); }
// clang-format off
UNARY(abs, fabs) UNARY(floor, floor) UNARY(ceil, ceil) UNARY(rint, rint) UNARY(sqrt, sqrt)
UNARY(exp, exp) UNARY(expm1, expm1) UNARY(log, log) UNARY(log1p, log1p) UNARY(sin, sin)
UNARY(cos, cos) UNARY(sinh, sinh) UNARY(cosh, cosh) UNARY(tanh, tanh) UNARY(erf, erf)
BINARY(pow) BINARY(fmod) BINARY(atan2) BINARY(hypot) BINARY(copysign)

template <typename T>
bool isnan(T x) { return x != x; }
// clang-format on

template <typename T>
struct alignas(2 * sizeof(T)) complex {
  using value_type = T;

  complex() = default;
  complex(T real, T imag = 0) : re(real), im(imag) {}
  template <typename U>
  explicit complex(complex<U> other) : re(other.re), im(other.im) {}

  T real() const { return re; }
  T imag() const { return im; }

  friend bool operator==(complex a, complex b) { return a.re == b.re && a.im == b.im; }
  friend complex operator-(complex a) { return {-a.re, -a.im}; }
  friend complex operator+(complex a, complex b) { return {a.re + b.re, a.im + b.im}; }
  friend complex operator-(complex a, complex b) { return {a.re - b.re, a.im - b.im}; }
  friend complex operator*(complex a, complex b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
  }
  // Smith's method, which does not square the divisor and so does not overflow early.
  friend complex operator/(complex a, complex b) {
    if (b.im == 0) return {a.re / b.re, a.im / b.re};
    if (abs(b.re) < abs(b.im)) {
      a = {a.im, -a.re};
      b = {b.im, -b.re};
    }
    const T ratio = b.im / b.re;
    const T scale = b.re + b.im * ratio;
    return {(a.re + a.im * ratio) / scale, (a.im - a.re * ratio) / scale};
  }

  T re;
  T im;
};

template <typename T>
T abs(complex<T> z) {
  return hypot(z.re, z.im);
}
template <typename T>
T arg(complex<T> z) {
  return atan2(z.im, z.re);
}
template <typename T>
complex<T> exp(complex<T> z) {
  const T radius = exp(z.re);
  return {radius * cos(z.im), z.im == 0 ? z.im : radius * sin(z.im)};
}
template <typename T>
complex<T> log(complex<T> z) {
  return {log(abs(z)), arg(z)};
}
template <typename T>
complex<T> pow(complex<T> base, complex<T> power) {
  return base == complex<T>(0) && power.re > 0 ? base : exp(power * log(base));
}
template <typename T>
complex<T> sqrt(complex<T> z) {
  if (z == complex<T>(0)) return {0, z.im};
  const T larger = sqrt(abs(z) / 2 + abs(z.re) / 2);
  const T smaller = abs(z.im) / (2 * larger);
  return {z.re < 0 ? smaller : larger, copysign(z.re < 0 ? larger : smaller, z.im)};
}
template <typename T>
complex<T> sin(complex<T> z) {
  return {sin(z.re) * cosh(z.im), cos(z.re) * sinh(z.im)};
}
template <typename T>
complex<T> cos(complex<T> z) {
  return {cos(z.re) * cosh(z.im), -sin(z.re) * sinh(z.im)};
}
template <typename T>
complex<T> tanh(complex<T> z) {
  // Beyond this the squares could overflow, and the result is within rounding of its limit.
  if (abs(z.re) > 20) return {copysign(T(1), z.re), 2 * sin(2 * z.im) * exp(-2 * abs(z.re))};
  const T scale = sinh(z.re) * sinh(z.re) + cos(z.im) * cos(z.im);
  return {sinh(z.re) * cosh(z.re) / scale, sin(z.im) * cos(z.im) / scale};
}

}  // namespace std

#ifdef __CUDA_ARCH__
inline unsigned short HalfFromFloat(float value) {
  unsigned short bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  return bits;
}
inline float FloatFromHalf(unsigned short bits) {
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
  return value;
}
#endif

struct Float16 {
  Float16() = default;
  explicit Float16(float value) : bits(HalfFromFloat(value)) {}
  explicit operator float() const { return FloatFromHalf(bits); }

  unsigned short bits;
};

struct BFloat16 {
  BFloat16() = default;
  explicit BFloat16(float value) {
    const auto wide = std::bit_cast<unsigned>(value);
    bits = std::isnan(value) ? wide >> 16 | 0x40 : (wide + 0x7FFF + (wide >> 16 & 1)) >> 16;
  }
  explicit operator float() const { return std::bit_cast<float>(unsigned{bits} << 16); }

  unsigned short bits;
};

enum DTypeSet { kHalves, kComplexes };

namespace internal {

template <typename T>
constexpr bool Is(DTypeSet dtypes) {
  return dtypes == kHalves ? std::OneOf<T, Float16, BFloat16>
                           : std::OneOf<T, std::complex<float>, std::complex<double>>;
}

}  // namespace internal
}  // namespace sluice
