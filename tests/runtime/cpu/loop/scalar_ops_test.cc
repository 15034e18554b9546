// Every scalar operation, on every dtype that it lists.
#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <random>
#include <span>
#include <vector>

#include "catch2/catch_test_macros.hpp"
#include "sluice/graph/error.h"
#include "sluice/graph/message.h"
#include "sluice/tests/runtime/cpu/loop/rig.h"

namespace sluice::cpu {
namespace {

using enum ir::ScalarOp;
using enum DType;
using C = std::complex<double>;
using I32 = std::numeric_limits<std::int32_t>;
using I64 = std::numeric_limits<std::int64_t>;
using U32 = std::numeric_limits<std::uint32_t>;
using U64 = std::numeric_limits<std::uint64_t>;

constexpr double kInf = std::numeric_limits<double>::infinity();
constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

std::vector<DType> Members(DTypeSet dtypes) {
  std::vector<DType> members;
  for (int number = 0; number < 32; ++number) {
    if (dtypes.contains(static_cast<DType>(number))) members.push_back(static_cast<DType>(number));
  }
  return members;
}

// Inexact numbers may differ in their last few places, and any NaN is as good as another.
bool Matches(const Tensor& got, const Tensor& wanted) {
  if (!(kFloats | kComplexes).contains(got.dtype())) return got == wanted.ConvertedTo(got.dtype());
  const double tolerance = DTypeSet(kFloat64, kComplex128).contains(got.dtype()) ? 1e-14 : 1e-6;
  return std::ranges::equal(got.ConvertedTo(kComplex128).ToVector<C>(),
                            wanted.ConvertedTo(kComplex128).ToVector<C>(), [&](C a, C b) {
                              if (std::isnan(b.real())) return std::isnan(a.real());
                              if (std::isinf(b.real())) return a == b;
                              return std::abs(a - b) <= tolerance * std::abs(b);
                            });
}

// A case holds for those of the op's dtypes that are in `dtypes`.
struct Case {
  ir::ScalarOp op;
  DTypeSet dtypes;
  std::vector<Tensor> operands;
  Tensor result;
};

// Inexact results are Python's.
std::vector<Case> Cases() {
  const C z(0.5, -2);
  const C tiny(0x1p-30, 0x1p-31);
  const Tensor left = {false, false, true, true};
  const Tensor right = {false, true, false, true};
  return {
      {kNeg, kSigned | kFloats | kComplexes, {{0, 3, -4}}, {0, -3, 4}},
      {kNeg, kInt32, {I32::min()}, I32::min()},
      {kNeg, kUint32, {1}, U32::max()},
      {kNeg, kUint64, {1}, U64::max()},
      {kAbs, kSigned | kFloats, {{0, 3, -4}}, {0, 3, 4}},
      {kAbs, kUnsigned, {U32::max()}, U32::max()},
      {kAbs, kInt64, {I64::min()}, I64::min()},
      {kAbs, kComplexes, {C(3, -4)}, 5},
      {kAbs, kComplexes, {{C(3e30, 4e30), C(kNaN, -kInf), C(0, 1e-30)}}, {5e30, kInf, 1e-30}},
      {kFloor, kFloats, {{-1.5, 2.5, kInf, kNaN}}, {-2., 2., kInf, kNaN}},
      {kCeil, kFloats, {{-1.5, 2.5, kInf, kNaN}}, {-1., 3., kInf, kNaN}},
      {kRound, kFloats, {{-1.5, 2.5, 2.75, kNaN}}, {-2., 2., 3., kNaN}},
      {kSqrt, kFloats, {{4., -1., kInf}}, {2., kNaN, kInf}},
      {kSqrt, kComplexes, {C(-4, 0)}, C(0, 2)},
      {kRsqrt, kFloats, {{4., -1., 0., kInf}}, {0.5, kNaN, kInf, 0.}},
      {kRsqrt, kComplexes, {C(-4, 0)}, C(0, -0.5)},
      {kExp, kFloats, {{1., -kInf}}, {2.718281828459045, 0.}},
      {kExp, kComplexes, {z}, C(-0.6861101411498431, -1.4991780090003948)},
      {kExpm1, kFloats, {{0x1p-60, -kInf}}, {0x1p-60, -1.}},
      {kExpm1,
       kComplexes,
       {{z, tiny}},
       {C(-1.6861101411498431, -1.4991780090003948), tiny + tiny * tiny / 2.}},
      {kLog, kFloats, {{2., 0., -1.}}, {0.6931471805599453, -kInf, kNaN}},
      {kLog, kComplexes, {z}, C(0.7234594914681627, -1.3258176636680326)},
      {kLog1p, kFloats, {{0x1p-60, -1., -2.}}, {0x1p-60, -kInf, kNaN}},
      {kLog1p,
       kComplexes,
       {{z, tiny}},
       {C(0.9162907318741551, -0.9272952180016122), tiny - tiny * tiny / 2.}},
      {kSin, kFloats, {{1., kInf}}, {0.8414709848078965, kNaN}},
      {kSin, kComplexes, {z}, C(1.8036926955321817, -3.1828694483371494)},
      {kCos, kFloats, {{1., kInf}}, {0.5403023058681398, kNaN}},
      {kCos, kComplexes, {z}, C(3.3016373329140944, 1.7388095044743164)},
      {kTanh, kFloats, {{1., -100.}}, {0.7615941559557649, -1.}},
      {kTanh, kComplexes, {z}, C(1.3212865837711916, 0.8508781211449379)},
      {kErf, kFloats, {{1., -kInf}}, {0.8427007929497149, -1.}},
      {kNot, kBool, {right}, {true, false, true, false}},
      {kNot, kSigned, {{0, 5}}, {-1, -6}},
      {kNot, kUint32, {0}, U32::max()},
      {kNot, kUint64, {0}, U64::max()},
      {kReal, kComplexes, {z}, 0.5},
      {kImag, kComplexes, {z}, -2},
      {kAdd, kNumbers, {{1, 7}, {2, 0}}, {3, 7}},
      {kAdd, kInt32, {I32::max(), 1}, I32::min()},
      {kSub, kNumbers, {{5, 7}, {2, 0}}, {3, 7}},
      {kSub, kInt64, {I64::min(), 1}, I64::max()},
      {kMul, kNumbers, {{5, 7}, {2, 0}}, {10, 0}},
      {kMul, kInt32, {I32::max(), 2}, -2},
      {kMul, kComplexes, {z, C(0, 1)}, C(2, 0.5)},
      {kDiv, kIntegers, {{7, 7}, {2, 0}}, {3, 0}},
      {kDiv, kInt32, {{-7, I32::min()}, {2, -1}}, {-3, I32::min()}},
      {kDiv, kUint32, {5, U32::max()}, 0},
      {kDiv, kFloats, {{7, -1, 0}, {2, 0, 0}}, {3.5, -kInf, kNaN}},
      {kDiv, kComplexes, {z, C(0, 1)}, C(-2, -0.5)},
      {kRem, kIntegers, {{7, 7}, {4, 0}}, {3, 0}},
      {kRem, kSigned | kFloats, {{-7, 7}, {4, -4}}, {-3, 3}},
      {kRem, kInt64, {I64::min(), -1}, 0},
      {kRem, kFloats, {{5.5, 1.}, {2, 0}}, {1.5, kNaN}},
      {kPow, kNumbers, {{3, 0, 0}, {5, 0, 2}}, {243, 1, 0}},
      {kPow, kInt32, {{2, 2, -3}, {-1, 31, 3}}, {0, I32::min(), -27}},
      {kPow, kFloats, {{4., -8., kNaN}, {-0.5, 0.5, 0.}}, {0.5, kNaN, 1.}},
      {kAtan2, kFloats, {{0, -1}, {-1, 0}}, {3.141592653589793, -1.5707963267948966}},
      {kMax, kReals, {{1, 7}, {2, 0}}, {2, 7}},
      {kMax, kFloats, {{kNaN, 1., -kInf}, {1., kNaN, 2.}}, {kNaN, kNaN, 2.}},
      {kMin, kReals, {{1, 7}, {2, 0}}, {1, 0}},
      {kMin, kFloats, {{kNaN, 1., kInf}, {1., kNaN, 2.}}, {kNaN, kNaN, 2.}},
      {kAnd, kIntegers, {12, 10}, 8},
      {kAnd, kBool, {left, right}, {false, false, false, true}},
      {kOr, kIntegers, {12, 10}, 14},
      {kOr, kBool, {left, right}, {false, true, true, true}},
      {kXor, kIntegers, {12, 10}, 6},
      {kXor, kBool, {left, right}, {false, true, true, false}},
      {kEqual, kNumbers | kBool, {left, right}, {true, false, false, true}},
      {kEqual, kFloats, {{kNaN, 0.}, {kNaN, -0.}}, {false, true}},
      {kEqual, kString, {{"ab", "ab", ""}, {"ab", "ac", ""}}, {true, false, true}},
      {kLess, kReals, {left, right}, {false, true, false, false}},
      {kLess, kFloats, {{kNaN, 1.}, {1., kNaN}}, {false, false}},
      {kLess, kUnsigned, {1, U32::max()}, true},
      {kLessEqual, kReals, {left, right}, {true, true, false, true}},
      {kLessEqual, kFloats, {{kNaN, 1.}, {1., kNaN}}, {false, false}},
      {kComplex, kFloats, {0.5, -2}, z},
  };
}

DType ResultOf(ir::ScalarOp op, DType operand) {
  const auto result = Info(op).result;
  if (result == ir::ScalarOpInfo::kBool) return kBool;
  if (result == ir::ScalarOpInfo::kComplexPair)
    return operand == kFloat32 ? kComplex64 : kComplex128;
  if (result == ir::ScalarOpInfo::kSame || !kComplexes.contains(operand)) return operand;
  return operand == kComplex64 ? kFloat32 : kFloat64;
}

TEST_CASE("Each operation gives known values on each of its dtypes") {
  const std::vector<Case> cases = Cases();
  for (const std::int64_t target : InstructionSets()) {
    const UseInstructionSet use(target);
    for (auto number = static_cast<int>(kNeg); number < static_cast<int>(kSelect); ++number) {
      const auto op = static_cast<ir::ScalarOp>(number);
      for (const DType dtype : Members(Info(op).dtypes)) {
        CAPTURE(target, Info(op).name, dtype);
        int covered = 0;
        for (Case test : cases) {
          if (test.op != op || !test.dtypes.contains(dtype)) continue;
          for (Tensor& operand : test.operands) operand = operand.ConvertedTo(dtype);
          const Tensor got = Map(op, test.operands, ResultOf(op, dtype));
          INFO(internal::Message(got, " should be ", test.result));
          CHECK(Matches(got, test.result));
          ++covered;
        }
        CHECK(covered > 0);
      }
    }
  }
}

TEST_CASE("A divisor may be the result of the operation before") {
  using ir::prim::Term;
  Rig rig;
  const auto x = rig.Add({2.F, 8.F});
  const std::vector<Term> terms = {{Term::kLoad, {}, kFloat32},
                                   {Term::kMap, kMul, kFloat32, {0, 0}},
                                   {Term::kMap, kDiv, kFloat32, {0, 1}}};
  rig.Run(ir::prim::Loop{{2}, 0, terms, {2}}, {x}, {x});
  CHECK(rig.buffer(x) == Tensor{0.5F, 0.125F});
}

TEST_CASE("Select takes every dtype") {
  const Tensor condition = {true, false};
  for (const DType dtype : Members(kNumbers | kBool)) {
    const auto as = [&](const Tensor& x) { return x.ConvertedTo(dtype); };
    CHECK(Map(kSelect, {condition, as({1, 1}), as({0, 0})}, dtype) == as({1, 0}));
  }
  CHECK(Map(kSelect, {condition, {"a", "b"}, {"c", "d"}}, kString) == Tensor{"a", "d"});
}

TEST_CASE("Casts keep what both dtypes hold") {
  for (const DType from : Members(kNumbers | kBool)) {
    for (const DType to : Members(kNumbers | kBool)) {
      CAPTURE(from, to);
      const Tensor x = from == kBool ? Tensor{0, 1, 1} : Tensor{0, 1, 100};
      const Tensor y = to == kBool ? Tensor{0, 1, 1} : x;
      CHECK(Map(kCast, {x.ConvertedTo(from)}, to) == y.ConvertedTo(to));
    }
  }
}

TEST_CASE("Casts of floats truncate and saturate") {
  for (const DType from : {kFloat32, kFloat64}) {
    const Tensor x = Tensor{-2.75, 300.5, kNaN, 1e30, -kInf}.ConvertedTo(from);
    CHECK(Map(kCast, {x}, kInt32) == Tensor{-2, 300, 0, I32::max(), I32::min()});
    CHECK(Matches(Map(kCast, {x}, kInt64), {-2L, 300L, 0L, I64::max(), I64::min()}));
    CHECK(Matches(Map(kCast, {x}, kUint32), {0U, 300U, 0U, U32::max(), 0U}));
    CHECK(Matches(Map(kCast, {x}, kUint64), {0UL, 300UL, 0UL, U64::max(), 0UL}));
    CHECK(Matches(Map(kCast, {x}, kUint8), {254, 44, 0, 255, 0}));
    CHECK(Map(kCast, {x}, kBool) == Tensor{true, true, true, true, true});
  }
  CHECK(Map(kCast, {C(2.5, 7)}, kInt32) == Tensor(2));
  CHECK(Map(kCast, {C(0, 7)}, kBool) == Tensor(true));
}

TEST_CASE("Casts among short dtypes give the same with vectors as without") {
  const auto dtypes =
      Members({kBool, kInt8, kUint8, kInt16, kUint16, kInt32, kFloat16, kBFloat16, kFloat32});
  std::mt19937 random(1);
  for (const DType from : dtypes) {
    // Some whole blocks of vectors, single ones, and a part of one.
    Tensor x = Tensor::Zeros(from, {1019});
    for (std::uint8_t& byte :
         std::span(static_cast<std::uint8_t*>(x.mutable_data()), x.num_bytes())) {
      byte = random() % 3 == 0 ? 0 : random() % (from == kBool ? 2 : 256);
    }
    for (const DType to : dtypes) {
      std::vector<Tensor> results;
      for (const std::int64_t target : InstructionSets()) {
        const UseInstructionSet use(target);
        results.push_back(Map(kCast, {x}, to));
        CAPTURE(target, from, to);
        CHECK(std::ranges::equal(
            results.back().ConvertedTo(kFloat64).ToVector<double>(),
            results[0].ConvertedTo(kFloat64).ToVector<double>(),
            [](double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); }));
      }
    }
  }
}

TEST_CASE("Each reduction takes each of its dtypes, along either axis") {
  const Tensor numbers = {{1, 7, 3}, {6, 2, 6}};
  const Tensor flags = {{true, false, false}, {true, true, false}};
  const std::vector<Case> cases = {
      {kAdd, kNumbers, {numbers, {7, 9, 9}}, {11, 14}},
      {kMul, kNumbers, {numbers, {6, 14, 18}}, {21, 72}},
      {kMax, kReals, {numbers, {6, 7, 6}}, {7, 6}},
      {kMin, kReals, {numbers, {1, 2, 3}}, {1, 2}},
      {kAnd, kIntegers, {numbers, {0, 2, 2}}, {1, 2}},
      {kOr, kIntegers, {numbers, {7, 7, 7}}, {7, 6}},
      {kAnd, kBool, {flags, {true, false, false}}, {false, false}},
      {kOr, kBool, {flags, {true, true, false}}, {true, true}},
  };
  for (const auto& [op, dtypes, operands, of_rows] : cases) {
    for (const DType dtype : Members(Info(op).dtypes)) {
      if (!dtypes.contains(dtype)) continue;
      CAPTURE(Info(op).name, dtype);
      CHECK(Matches(Reduce(op, operands[0].ConvertedTo(dtype), 0), operands[1]));
      CHECK(Matches(Reduce(op, operands[0].ConvertedTo(dtype), 1), of_rows));
    }
  }
}

TEST_CASE("An empty row gives the identity") {
  const auto of = [](ir::ScalarOp op, DType dtype) {
    return Reduce(op, Tensor::Zeros(dtype, {1, 0}), 1);
  };
  CHECK(Matches(of(kAdd, kComplex64), 0));
  CHECK(Matches(of(kMul, kFloat64), 1));
  CHECK(Matches(of(kMax, kFloat32), -kInf));
  CHECK(Matches(of(kMin, kFloat32), kInf));
  CHECK(of(kMax, kInt32).scalar<std::int32_t>() == I32::min());
  CHECK(of(kMin, kUint64).scalar<std::uint64_t>() == U64::max());
  CHECK(of(kAnd, kBool).scalar<bool>());
  CHECK(!of(kOr, kBool).scalar<bool>());
}

TEST_CASE("An operation on a dtype that it does not list is an error") {
  CHECK_THROWS_AS(Map(kExp, {1}, kInt32), Error);
  CHECK_THROWS_AS(Reduce(kMax, Tensor::Zeros(kComplex64, {2, 2}), 1), Error);
}

}  // namespace
}  // namespace sluice::cpu
