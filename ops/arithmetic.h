// Element-wise arithmetic. Two operands must have one dtype, and are broadcast against each other
// as in NumPy. Integers wrap, and dividing one by zero fails the run.
#ifndef SLUICE_OPS_ARITHMETIC_H_
#define SLUICE_OPS_ARITHMETIC_H_

#include <string_view>
#include <vector>

#include "sluice/graph/graph.h"
#include "sluice/ops/operand.h"

namespace sluice {

// x + y. Strings are joined.
Output Add(const Operand& x, const Operand& y, std::string_view name = {});
// The sum of one or more tensors of the same shape.
Output AddN(const std::vector<Operand>& terms, std::string_view name = {});
// x - y.
Output Sub(const Operand& x, const Operand& y, std::string_view name = {});
// x * y.
Output Mul(const Operand& x, const Operand& y, std::string_view name = {});
// x * y, or 0 where y is 0, whatever x is.
Output MulNoNan(const Operand& x, const Operand& y, std::string_view name = {});

// -x.
Output Neg(const Operand& x, std::string_view name = {});

// x / y in the operands' dtype, so integers round toward zero.
Output Div(const Operand& x, const Operand& y, std::string_view name = {});
// x / y, meant for floating-point and complex numbers.
Output RealDiv(const Operand& x, const Operand& y, std::string_view name = {});
// x / y, or 0 where y is 0.
Output DivNoNan(const Operand& x, const Operand& y, std::string_view name = {});
// The quotient rounded down, and the remainder that goes with it, which has the sign of y.
Output FloorDiv(const Operand& x, const Operand& y, std::string_view name = {});
Output FloorMod(const Operand& x, const Operand& y, std::string_view name = {});
// The quotient rounded toward zero, and the remainder that goes with it, which has the sign of x.
Output TruncateDiv(const Operand& x, const Operand& y, std::string_view name = {});
Output TruncateMod(const Operand& x, const Operand& y, std::string_view name = {});

// x to the power y. For integers, a negative power fails the run.
Output Pow(const Operand& x, const Operand& y, std::string_view name = {});
// The square of the magnitude of x - y.
Output SquaredDifference(const Operand& x, const Operand& y, std::string_view name = {});
// The larger and the smaller of two real numbers, or NaN if either is NaN.
Output Maximum(const Operand& x, const Operand& y, std::string_view name = {});
Output Minimum(const Operand& x, const Operand& y, std::string_view name = {});
// `x` brought into [lower, upper]. Each bound is a scalar or has the shape of `x`.
Output ClipByValue(const Operand& x, const Operand& lower, const Operand& upper,
                   std::string_view name = {});

// The operators mean what they do in Python, and not in C++.
Output operator+(const Operand& x, const Operand& y);
Output operator-(const Operand& x, const Operand& y);
Output operator*(const Operand& x, const Operand& y);
Output operator-(const Operand& x);
// True division: 7 / 2 is 3.5. Integers of up to 16 bits give float32, and wider ones float64.
// FloorDiv() keeps them integers.
Output operator/(const Operand& x, const Operand& y);
// FloorMod(): -7 % 2 is 1.
Output operator%(const Operand& x, const Operand& y);

}  // namespace sluice

#endif  // SLUICE_OPS_ARITHMETIC_H_
