// Formulas on Values, as in `1 / (1 + Exp(-x))`. Operands are broadcast against one another, and
// each operation means what scalar_op.h says. The compiler fuses them, so a long formula is still
// one pass over memory.
#ifndef SLUICE_OPS_PRIMITIVES_ARITHMETIC_H_
#define SLUICE_OPS_PRIMITIVES_ARITHMETIC_H_

#include <concepts>
#include <type_traits>
#include <utility>
#include <vector>

#include "sluice/ops/primitives/builder.h"
#include "sluice/ops/primitives/scalar_op.h"

namespace sluice::ir {

// A Value, or a number that takes the dtype of the Value beside it.
struct Arg {
  Arg(Value value) : value(std::move(value)) {}
  template <typename T>
    requires std::is_arithmetic_v<T>
  Arg(T number) : number(number) {}

  Value value;
  long double number = 0;
};

// Applies `op`. Types of fewer than 32 bits are widened for it, and the result is narrowed again.
Value Apply(ScalarOp op, std::vector<Arg> args);

Value Cast(const Value& x, DType dtype);
// `x` in the type of at least 32 bits that arithmetic on it uses. A formula that starts with this
// and ends with a Cast back rounds once, not at each step.
Value Widen(const Value& x);

// Combines `x` along `axes`, which are distinct and in [0, rank), with kAdd, kMul, kMax, kMin, kAnd
// or kOr. The result keeps them, with size 1.
Value Reduce(ScalarOp op, const Value& x, const std::vector<int>& axes);

// One operand must be a Value, which keeps these from competing with arithmetic on sizes.
template <typename A, typename B>
concept Operands = std::convertible_to<A, Arg> && std::convertible_to<B, Arg> &&
                   (std::same_as<A, Value> || std::same_as<B, Value>);

// clang-format off
inline Value operator-(const Value& x) { return Apply(ScalarOp::kNeg, {x}); }
inline Value operator!(const Value& x) { return Apply(ScalarOp::kNot, {x}); }
inline Value Abs(const Value& x) { return Apply(ScalarOp::kAbs, {x}); }
inline Value Floor(const Value& x) { return Apply(ScalarOp::kFloor, {x}); }
inline Value Sqrt(const Value& x) { return Apply(ScalarOp::kSqrt, {x}); }
inline Value Rsqrt(const Value& x) { return Apply(ScalarOp::kRsqrt, {x}); }
inline Value Exp(const Value& x) { return Apply(ScalarOp::kExp, {x}); }
inline Value Log(const Value& x) { return Apply(ScalarOp::kLog, {x}); }

template <typename A, Operands<A> B> Value operator+(const A& a, const B& b) { return Apply(ScalarOp::kAdd, {a, b}); }
template <typename A, Operands<A> B> Value operator-(const A& a, const B& b) { return Apply(ScalarOp::kSub, {a, b}); }
template <typename A, Operands<A> B> Value operator*(const A& a, const B& b) { return Apply(ScalarOp::kMul, {a, b}); }
template <typename A, Operands<A> B> Value operator/(const A& a, const B& b) { return Apply(ScalarOp::kDiv, {a, b}); }
template <typename A, Operands<A> B> Value operator%(const A& a, const B& b) { return Apply(ScalarOp::kRem, {a, b}); }
template <typename A, Operands<A> B> Value operator&(const A& a, const B& b) { return Apply(ScalarOp::kAnd, {a, b}); }
template <typename A, Operands<A> B> Value operator|(const A& a, const B& b) { return Apply(ScalarOp::kOr, {a, b}); }
template <typename A, Operands<A> B> Value operator^(const A& a, const B& b) { return Apply(ScalarOp::kXor, {a, b}); }
template <typename A, Operands<A> B> Value operator<(const A& a, const B& b) { return Apply(ScalarOp::kLess, {a, b}); }
template <typename A, Operands<A> B> Value operator>(const A& a, const B& b) { return Apply(ScalarOp::kLess, {b, a}); }
template <typename A, Operands<A> B> Value operator<=(const A& a, const B& b) { return Apply(ScalarOp::kLessEqual, {a, b}); }
template <typename A, Operands<A> B> Value operator>=(const A& a, const B& b) { return Apply(ScalarOp::kLessEqual, {b, a}); }
template <typename A, Operands<A> B> Value Equal(const A& a, const B& b) { return Apply(ScalarOp::kEqual, {a, b}); }
template <typename A, Operands<A> B> Value Max(const A& a, const B& b) { return Apply(ScalarOp::kMax, {a, b}); }
template <typename A, Operands<A> B> Value Min(const A& a, const B& b) { return Apply(ScalarOp::kMin, {a, b}); }
template <typename A, Operands<A> B> Value Select(const Value& condition, const A& a, const B& b) { return Apply(ScalarOp::kSelect, {condition, a, b}); }
// clang-format on

}  // namespace sluice::ir

#endif  // SLUICE_OPS_PRIMITIVES_ARITHMETIC_H_
