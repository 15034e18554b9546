// The operations that element-wise expressions are made of.
#ifndef SLUICE_OPS_PRIMITIVES_SCALAR_OP_H_
#define SLUICE_OPS_PRIMITIVES_SCALAR_OP_H_

#include <cstdint>
#include <string_view>

#include "sluice/graph/dtype.h"

namespace sluice::ir {

// Every operation is defined for all values, so none can fail or trap. Integers wrap. Functions of
// floats are as in <cmath> and <complex>, to within a few units in the last place.
enum class ScalarOp : std::uint8_t {
  // To any number or bool, from any. A float is truncated to an integer and saturates, with NaN
  // giving 0; to fewer than 32 bits it goes through int32. A complex loses its imaginary part.
  // Anything but 0 is true.
  kCast,
  kNeg,
  kAbs,  // Of a complex, its real magnitude.
  kFloor,
  kCeil,
  kRound,  // Halves go to the even neighbour.
  kSqrt,
  kRsqrt,  // 1 / kSqrt.
  kExp,
  kExpm1,
  kLog,
  kLog1p,
  kSin,
  kCos,
  kTanh,
  kErf,
  kNot,  // Logical for bool, bitwise for integers; likewise kAnd, kOr and kXor.
  kReal,
  kImag,
  kAdd,
  kSub,
  kMul,
  kDiv,  // For integers it truncates, and x / 0 is 0.
  kRem,  // Has the dividend's sign. For integers x % 0 is 0.
  kPow,  // For integers a negative power is 0.
  kAtan2,
  kMax,  // NaN if either is NaN; likewise kMin.
  kMin,
  kAnd,
  kOr,
  kXor,
  kEqual,
  kLess,
  kLessEqual,
  kComplex,  // From real and imaginary parts.
  kSelect,   // The second operand where the first, a bool, is true, and else the third.
};

struct ScalarOpInfo {
  enum Result : std::uint8_t { kSame, kBool, kRealPart, kComplexPair };

  std::string_view name;
  int arity;
  // The operand dtypes that a device must implement. Except for kCast and kSelect, these have at
  // least 32 bits or are bool: the builder widens the others.
  DTypeSet dtypes;
  Result result = kSame;
};

const ScalarOpInfo& Info(ScalarOp op);

}  // namespace sluice::ir

#endif  // SLUICE_OPS_PRIMITIVES_SCALAR_OP_H_
