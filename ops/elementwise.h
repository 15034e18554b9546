// What the families of element-wise ops share. Internal to the library.
#ifndef SLUICE_OPS_ELEMENTWISE_H_
#define SLUICE_OPS_ELEMENTWISE_H_

#include <functional>
#include <string>

#include "sluice/graph/op_def.h"
#include "sluice/ops/gradient_rules.h"
#include "sluice/ops/primitives/arithmetic.h"

namespace sluice::ir {

inline constexpr DTypeSet kInexact = kFloats | kComplexes;

// A formula sees operands of at least 32 bits, and its result is narrowed once, at the end.
using UnaryFormula = std::function<Value(const Value&)>;
using BinaryFormula = std::function<Value(const Value&, const Value&)>;

// Ops from "x: T" to "y: T", and from "x: T" and "y: T", broadcast together, to "z: T".
OpDef UnaryOp(std::string name, DTypeSet dtypes, UnaryFormula formula, internal::Rule gradient,
              const char* input = "x: T", const char* output = "y: T");
OpDef BinaryOp(std::string name, DTypeSet dtypes, BinaryFormula formula, internal::Rule gradient,
               const char* output = "z: T");

using internal::Chain;
using internal::Point;

// The formulas that are one scalar operation.
UnaryFormula Unary(ScalarOp op);
BinaryFormula Binary(ScalarOp op);

// Checks a condition on the second operand, unless there is no `x` to use it on.
void CheckWhereUsed(const Value& x, const Value& condition, const char* message);

// The complex conjugate, which for a real `x` is `x`.
Value Conjugate(const Value& x);

}  // namespace sluice::ir

#endif  // SLUICE_OPS_ELEMENTWISE_H_
