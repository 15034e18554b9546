// Element-wise functions and conversions. Unless a comment says otherwise, a function takes
// floating-point and complex numbers, and means what it does in <cmath> and <complex>.
#ifndef SLUICE_OPS_MATH_H_
#define SLUICE_OPS_MATH_H_

#include <string_view>

#include "sluice/graph/dtype.h"
#include "sluice/graph/graph.h"
#include "sluice/ops/operand.h"

namespace sluice {

// The magnitude of a signed number. That of a complex number is real.
Output Abs(const Operand& x, std::string_view name = {});
// -1, 0 or 1 for a signed number, and NaN for NaN. For a complex number other than 0, x / |x|.
Output Sign(const Operand& x, std::string_view name = {});
// x * x, for any number.
Output Square(const Operand& x, std::string_view name = {});
// The square root, 1 over it, and 1 / x.
Output Sqrt(const Operand& x, std::string_view name = {});
Output Rsqrt(const Operand& x, std::string_view name = {});
Output Reciprocal(const Operand& x, std::string_view name = {});

// e^x and the natural logarithm; and e^x - 1 and log(1 + x), which stay accurate near 0.
Output Exp(const Operand& x, std::string_view name = {});
Output Log(const Operand& x, std::string_view name = {});
Output Expm1(const Operand& x, std::string_view name = {});
Output Log1p(const Operand& x, std::string_view name = {});

// x * log(y), x * log(1 + y) and x / y, each 0 where x is 0. The operands broadcast.
Output Xlogy(const Operand& x, const Operand& y, std::string_view name = {});
Output Xlog1py(const Operand& x, const Operand& y, std::string_view name = {});
Output Xdivy(const Operand& x, const Operand& y, std::string_view name = {});

// Angles are in radians.
Output Sin(const Operand& x, std::string_view name = {});
Output Cos(const Operand& x, std::string_view name = {});
Output Tan(const Operand& x, std::string_view name = {});
Output Asin(const Operand& x, std::string_view name = {});
Output Acos(const Operand& x, std::string_view name = {});
Output Atan(const Operand& x, std::string_view name = {});
// The angle of the point (x, y), in [-pi, pi], for floating-point numbers that broadcast.
Output Atan2(const Operand& y, const Operand& x, std::string_view name = {});

// The hyperbolic sine and cosine, and the inverse hyperbolic functions.
Output Sinh(const Operand& x, std::string_view name = {});
Output Cosh(const Operand& x, std::string_view name = {});
Output Asinh(const Operand& x, std::string_view name = {});
Output Acosh(const Operand& x, std::string_view name = {});
Output Atanh(const Operand& x, std::string_view name = {});

// The hyperbolic tangent, and 1 / (1 + e^-x).
Output Tanh(const Operand& x, std::string_view name = {});
Output Sigmoid(const Operand& x, std::string_view name = {});
// The error function of a floating-point number, and 1 minus it, which keeps its digits for large
// `x`, where Erf() rounds to 1.
Output Erf(const Operand& x, std::string_view name = {});
Output Erfc(const Operand& x, std::string_view name = {});

// The inverses of Erf() and of the standard normal distribution function.
Output Erfinv(const Operand& x, std::string_view name = {});
Output Ndtri(const Operand& x, std::string_view name = {});

// log |gamma(x)| for a floating-point number, and its derivative.
Output Lgamma(const Operand& x, std::string_view name = {});
Output Digamma(const Operand& x, std::string_view name = {});

// The modified Bessel functions of the first kind and of order 0 and 1, times e^-|x|.
Output BesselI0e(const Operand& x, std::string_view name = {});
Output BesselI1e(const Operand& x, std::string_view name = {});

// A floating-point number rounded down, up, or to the nearest whole number, with halves going to
// the even one. Round() is Rint() that also takes signed integers.
Output Floor(const Operand& x, std::string_view name = {});
Output Ceil(const Operand& x, std::string_view name = {});
Output Rint(const Operand& x, std::string_view name = {});
Output Round(const Operand& x, std::string_view name = {});

// Bools that classify floating-point numbers.
Output IsNan(const Operand& x, std::string_view name = {});
Output IsInf(const Operand& x, std::string_view name = {});
Output IsFinite(const Operand& x, std::string_view name = {});

// A number or bool as another. A float becomes an integer by truncation, an integer that does not
// fit wraps, a complex number loses its imaginary part, and anything but 0 is true.
Output Cast(const Operand& x, DType dtype, std::string_view name = {});

// Complex numbers from float32 or float64 parts, which broadcast.
Output Complex(const Operand& real, const Operand& imag, std::string_view name = {});
// The parts of a complex number, its angle in [-pi, pi], and its conjugate.
Output Real(const Operand& x, std::string_view name = {});
Output Imag(const Operand& x, std::string_view name = {});
Output Angle(const Operand& x, std::string_view name = {});
Output Conj(const Operand& x, std::string_view name = {});

}  // namespace sluice

#endif  // SLUICE_OPS_MATH_H_
