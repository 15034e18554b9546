// Functions of floats against double precision, and the rounding of long sums.
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <random>
#include <vector>

#include "catch2/catch_test_macros.hpp"
#include "sluice/tests/runtime/cpu/loop/rig.h"

namespace sluice::cpu {
namespace {

using enum ir::ScalarOp;
using Limits = std::numeric_limits<float>;

// Floats of every exponent, more of moderate size, and the neighbours of where functions change.
std::vector<float> Arguments() {
  std::vector<float> xs = {0, Limits::infinity(), Limits::quiet_NaN(), Limits::min(),
                           Limits::max()};
  for (auto bits = std::bit_cast<std::uint32_t>(Limits::min()); bits < 0x7F800000; bits += 40009) {
    xs.push_back(std::bit_cast<float>(bits));
  }
  for (int i = 1; i < 60000; ++i) xs.push_back(static_cast<float>(i) / 4999);
  for (const float edge : {0.5F, 0.693147F, 1.0F, 2.5F, 4.0F, 9.0F, 87.33654F, 88.72283F, 0x1p23F,
                           1.5707964F, 3.1415927F, 252.89821F, 52516.434F, 0x1p16F, 0x1p20F}) {
    for (int i = -40; i <= 40; ++i)
      xs.push_back(std::bit_cast<float>(std::bit_cast<int>(edge) + i));
  }
  for (const float x : std::vector(xs)) xs.push_back(-x);
  return xs;
}

// The error in units in the last place. Special values must be exact.
double Ulps(float got, double exact) {
  const auto rounded = static_cast<float>(exact);
  if (std::isnan(exact) || std::isnan(got))
    return std::isnan(exact) == std::isnan(got) ? 0 : HUGE_VAL;
  if (std::signbit(got) != std::signbit(exact)) return HUGE_VAL;
  if (std::isinf(rounded) || std::abs(rounded) < Limits::min()) {
    return got == (std::isinf(rounded) ? rounded : 0) ? 0 : HUGE_VAL;
  }
  return std::abs(got - exact) / std::ldexp(Limits::epsilon(), std::ilogb(rounded));
}

TEST_CASE("Functions of float32 hold over the whole range") {
  const struct {
    ir::ScalarOp op;
    double (*exact)(double);
    double ulps;
  } functions[] = {
      {kExp, std::exp, 2},     {kExpm1, std::expm1, 4},
      {kLog, std::log, 2},     {kLog1p, std::log1p, 4},
      {kTanh, std::tanh, 7},   {kErf, std::erf, 7},
      {kSin, std::sin, 3},     {kCos, std::cos, 3},
      {kSqrt, std::sqrt, 0.5}, {kRsqrt, [](double x) { return 1 / std::sqrt(x); }, 1.5},
      {kFloor, std::floor, 0}, {kCeil, std::ceil, 0},
      {kRound, std::rint, 0},
  };
  const std::vector<float> xs = Arguments();
  for (const std::int64_t target : InstructionSets()) {
    const UseInstructionSet use(target);
    for (const auto& [op, exact, ulps] : functions) {
      const std::vector<float> ys = Map(op, {xs}, DType::kFloat32).ToVector<float>();
      std::vector<double> errors(xs.size());
      for (std::size_t i = 0; i < xs.size(); ++i) errors[i] = Ulps(ys[i], exact(xs[i]));
      const auto worst = std::ranges::max_element(errors) - errors.begin();
      CAPTURE(target, Info(op).name, xs[worst], ys[worst]);
      CHECK(errors[worst] <= ulps);
    }
    const Tensor far = {100.F, -100.F, Limits::infinity(), -Limits::infinity()};
    CHECK(Map(kTanh, {far}, DType::kFloat32) == Tensor{1.F, -1.F, 1.F, -1.F});
    CHECK(Map(kErf, {far}, DType::kFloat32) == Tensor{1.F, -1.F, 1.F, -1.F});
    CHECK(Map(kExp, {Tensor{0.F, -0.F}}, DType::kFloat32) == Tensor{1.F, 1.F});
  }
}

TEST_CASE("The angle of a float32 point holds in every direction") {
  std::vector<float> sides = {
      0, 1, Limits::min(), Limits::max(), Limits::infinity(), Limits::quiet_NaN()};
  for (int i = 1; i < 200; ++i) sides.push_back(static_cast<float>(i * i) / 997);
  for (const float side : std::vector(sides)) sides.push_back(-side);
  for (const std::int64_t target : InstructionSets()) {
    const UseInstructionSet use(target);
    for (const float x : sides) {
      const Tensor angles = Map(kAtan2, {sides, std::vector(sides.size(), x)}, DType::kFloat32);
      CAPTURE(target, x);
      CHECK(std::ranges::equal(sides, angles.values<float>(), [&](double y, float got) {
        return Ulps(got, std::atan2(y, x)) <= 3;
      }));
    }
  }
}

TEST_CASE("Functions of float64, and powers, are close to the library's") {
  const struct {
    ir::ScalarOp op;
    double (*exact)(double);
  } functions[] = {{kExp, std::exp},   {kExpm1, std::expm1}, {kLog, std::log}, {kLog1p, std::log1p},
                   {kTanh, std::tanh}, {kSin, std::sin},     {kCos, std::cos}};
  const std::vector<float> floats = Arguments();
  std::vector<double> xs = {700, 709.7, 709.8, -708, -746, 1e300, 1e-300};
  for (const float x : floats) xs.push_back(x * (1 + 1e-9));
  std::vector<float> powers(floats.size());
  for (std::size_t i = 0; i < powers.size(); ++i) powers[i] = static_cast<float>(i % 23) / 4 - 2;

  for (const std::int64_t target : InstructionSets()) {
    const UseInstructionSet use(target);
    for (const auto& [op, exact] : functions) {
      const std::vector<double> ys = Map(op, {xs}, DType::kFloat64).ToVector<double>();
      const auto [x, y] = std::ranges::mismatch(xs, ys, [&](double from, double got) {
        const double want = exact(from);
        return got == want || (std::isnan(got) && std::isnan(want)) ||
               std::abs(got - want) <= 1e-15 * std::abs(want) + std::numeric_limits<double>::min();
      });
      CAPTURE(target, Info(op).name, x == xs.end() ? 0 : *x);
      CHECK(x == xs.end());
    }
    const std::vector<float> ys = Map(kPow, {floats, powers}, DType::kFloat32).ToVector<float>();
    double worst = 0;
    for (std::size_t i = 0; i < ys.size(); ++i) {
      worst = std::max(worst, Ulps(ys[i], std::pow(double{floats[i]}, powers[i])));
    }
    CHECK(worst <= 1);
  }
}

// Sums `rows` rows of `length` copies of `value`. Rows that are adjacent in memory get summed
// across.
template <typename T>
std::vector<T> SumOfCopies(T value, std::int64_t rows, std::int64_t length, int threads) {
  using ir::prim::Term;
  Rig rig(threads);
  auto input = rig.Add(std::vector<T>(rows, value));
  input.shape = {rows, length};
  input.strides = {1, 0};
  const auto output = rig.Add(std::vector<T>(rows));
  const std::vector<Term> terms = {{Term::kLoad, {}, kDTypeOf<T>},
                                   {Term::kReduce, kAdd, kDTypeOf<T>}};
  rig.Run(ir::prim::Loop{{rows, length}, 1, terms, {1}}, {input}, {output});
  return rig.buffer(output).template ToVector<T>();
}

TEST_CASE("The error of a sum does not grow with its length") {
  constexpr std::int64_t kLength = 1 << 25;
  for (const int threads : {1, 3}) {
    for (const int rows : {1, 2}) {
      CAPTURE(threads, rows);
      CHECK(SumOfCopies(1.F, rows, kLength, threads).back() == kLength);
      CHECK(std::abs(SumOfCopies(0.1F, rows, kLength, threads).back() / kLength - 0.1F) < 3e-7);
      CHECK(std::abs(SumOfCopies(0.1, rows, kLength / 8, threads).back() / kLength * 8 - 0.1) <
            6e-16);
    }
  }
}

TEST_CASE("A sum that threads share has the same bits every time") {
  std::minstd_rand random(1);
  std::vector<double> values(1 << 20);
  std::ranges::generate(values, [&] { return std::normal_distribution(0.0, 1e3)(random); });
  const Tensor x(values, {1, std::ssize(values)});
  const Tensor first = Reduce(kAdd, x, 1, 3);
  for (int i = 0; i < 10; ++i) CHECK(Reduce(kAdd, x, 1, 3) == first);
}

TEST_CASE("Reductions keep a NaN wherever it is") {
  for (const std::int64_t target : InstructionSets()) {
    const UseInstructionSet use(target);
    for (const std::int64_t size : {1, 5, 83, 200}) {
      std::vector<float> diagonal(size * size, 1);
      for (int i = 0; i < size; ++i) diagonal[i * size + i] = Limits::quiet_NaN();
      for (const ir::ScalarOp op : {kMax, kMin, kAdd}) {
        for (const int axis : {0, 1}) {
          CAPTURE(target, size, Info(op).name, axis);
          const Tensor result = Reduce(op, Tensor(diagonal, {size, size}), axis);
          CHECK(std::ranges::all_of(result.values<float>(), [](float x) { return std::isnan(x); }));
        }
      }
    }
  }
}

}  // namespace
}  // namespace sluice::cpu
