// Scatter, Scan, Sort, Random and Fourier against plain references.
#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <functional>
#include <numbers>
#include <numeric>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "catch2/catch_test_macros.hpp"
#include "sluice/tests/runtime/cpu/loop/rig.h"

namespace sluice::cpu {
namespace {

using enum ir::ScalarOp;
namespace prim = ir::prim;

std::vector<int> Draw(std::int64_t count, int low, int high) {
  std::minstd_rand random(count);
  std::vector<int> values(count);
  std::ranges::generate(values, [&] { return std::uniform_int_distribution(low, high)(random); });
  return values;
}

Tensor Result(const ir::Primitive& primitive, const std::vector<Tensor>& inputs, DType dtype,
              const Shape& shape) {
  Rig rig(3);
  Views views;
  for (const Tensor& input : inputs) views.push_back(rig.Add(input));
  const auto output = rig.Add(Tensor::Zeros(dtype, shape));
  rig.Run(primitive, views, {output});
  return rig.buffer(output);
}

int Combined(ir::ScalarOp op, int a, int b) {
  if (op == kAdd) return a + b;
  if (op == kMul) return a * b;
  if (op == kMax) return std::max(a, b);
  return op == kMin ? std::min(a, b) : b;
}

TEST_CASE("Scatter combines rows in order, and skips indices that are out of range") {
  constexpr int kRows = 700;
  constexpr int kCount = 1500;
  const std::vector<int> indices = Draw(kCount, -5, kRows + 5);
  const struct {
    ir::ScalarOp op;
    DType dtype;
  } cases[] = {{kAdd, DType::kFloat32}, {kAdd, DType::kComplex64}, {kMul, DType::kInt64},
               {kMax, DType::kFloat64}, {kMin, DType::kInt32},     {kCast, DType::kFloat16},
               {kCast, DType::kInt8},   {kCast, DType::kFloat32}};
  for (const auto& [op, dtype] : cases) {
    for (const std::int64_t width : {1, 67}) {
      CAPTURE(Info(op).name, dtype, width);
      std::vector<int> values = Draw(kRows * width, -3, 3);
      const std::vector<int> updates = Draw(kCount * width, -3, 3);
      Rig rig(3);
      const Views inputs = {
          rig.Add(Tensor(values, {kRows, width}).ConvertedTo(dtype)),
          rig.Add(Tensor(indices).ConvertedTo(width == 1 ? DType::kInt32 : DType::kInt64)),
          rig.Add(Tensor(updates, {kCount, width}).ConvertedTo(dtype))};
      for (int i = 0; i < kCount * width; ++i) {
        if (indices[i / width] < 0 || indices[i / width] >= kRows) continue;
        int& value = values[indices[i / width] * width + i % width];
        value = Combined(op, value, updates[i]);
      }
      for (const auto& output : {rig.Add(Tensor::Zeros(dtype, {kRows, width})), inputs[0]}) {
        rig.Run(prim::Scatter{op}, inputs, {output});
        CHECK((rig.buffer(output) == Tensor(values, {kRows, width}).ConvertedTo(dtype)));
      }
    }
  }
  const Tensor words(std::vector<std::string>{"a", "b"}, {2, 1});
  CHECK(Result(prim::Scatter{kCast}, {words, Tensor{1, 0}, words}, DType::kString, {2, 1}) ==
        Tensor(std::vector<std::string>{"b", "a"}, {2, 1}));
}

TEST_CASE("Scatter shares many rows among threads") {
  constexpr int kRows = 2001;
  constexpr int kWidth = 64;
  std::vector<int> indices = {-1, kRows};
  for (int i = 0; i < 1500; ++i) indices.push_back(i * 7 % kRows);
  const auto count = std::ssize(indices);
  std::vector<int> values = Draw(kRows * kWidth, -9, 9);
  const std::vector<int> updates = Draw(count * kWidth, -9, 9);
  Rig rig(3);
  const Views inputs = {rig.Add(Tensor(values, {kRows, kWidth})), rig.Add(indices),
                        rig.Add(Tensor(updates, {count, kWidth}))};
  for (int i = 2 * kWidth; i < count * kWidth; ++i) {
    values[indices[i / kWidth] * kWidth + i % kWidth] = updates[i];
  }
  rig.Run(prim::Scatter{kCast}, inputs, {inputs[0]});
  CHECK((rig.buffer(inputs[0]) == Tensor(values, {kRows, kWidth})));
}

TEST_CASE("Scan runs along the middle axis") {
  for (const Shape& shape : {Shape{1, 1, 1}, Shape{90, 1000, 1}, Shape{5, 100, 301}}) {
    for (const ir::ScalarOp op : {kAdd, kMul}) {
      CAPTURE(shape, Info(op).name);
      std::vector<int> values = Draw(shape.num_elements(), 0, 1);
      for (int& value : values) value = 2 * value - 1;
      const DType dtype = op == kAdd ? DType::kFloat32 : DType::kInt64;
      const Tensor x = Tensor(values, shape).ConvertedTo(dtype);
      const std::int64_t inner = shape.dims()[2];
      for (int i = 0; i < std::ssize(values); ++i) {
        if (i / inner % shape.dims()[1] > 0) values[i] = Combined(op, values[i - inner], values[i]);
      }
      CHECK(
          (Result(prim::Scan{op}, {x}, dtype, shape) == Tensor(values, shape).ConvertedTo(dtype)));
    }
  }
}

TEST_CASE("Sort is stable in both directions") {
  constexpr int kRows = 9;
  for (const DType dtype : {DType::kFloat32, DType::kFloat64, DType::kInt32, DType::kInt64}) {
    for (const auto& [length, kept] :
         {std::pair(7L, 7L), {33, 1}, {1000, 3}, {5000, 70}, {1000, 900}}) {
      for (const bool descending : {false, true}) {
        CAPTURE(dtype, length, kept, descending);
        const std::vector<int> values = Draw(kRows * length, -300, 300);
        std::vector<std::int64_t> expected;
        for (int row = 0; row < kRows; ++row) {
          std::vector<std::int64_t> order(length);
          std::iota(order.begin(), order.end(), 0);
          std::ranges::stable_sort(order, {}, [&](std::int64_t i) {
            return values[row * length + i] * (descending ? -1 : 1);
          });
          expected.insert(expected.end(), order.begin(), order.begin() + kept);
        }
        const Tensor x = Tensor(values, {kRows, length}).ConvertedTo(dtype);
        CHECK((Result(prim::Sort{descending}, {x}, DType::kInt64, {kRows, kept}) ==
               Tensor(expected, {kRows, kept})));
      }
    }
  }
}

TEST_CASE("Sort puts NaN above infinity, and ties the zeros") {
  const Tensor x = {{0.F, -NAN, HUGE_VALF, -0.F, NAN, -HUGE_VALF}};
  CHECK(Result(prim::Sort{false}, {x}, DType::kInt64, {1, 6}) == Tensor{{5L, 0L, 3L, 2L, 1L, 4L}});
  CHECK(Result(prim::Sort{true}, {x}, DType::kInt64, {1, 6}) == Tensor{{1L, 4L, 2L, 0L, 3L, 5L}});

  // The same where only a few of a long row are kept.
  std::vector<float> row(100, NAN);
  row[50] = row[99] = 1;
  const Tensor mostly_nan(row, {1, 100});
  CHECK(Result(prim::Sort{false}, {mostly_nan}, DType::kInt64, {1, 3}) == Tensor{{50L, 99L, 0L}});
  std::iota(row.begin(), row.end(), 0.F);
  row[40] = NAN;
  const Tensor one_nan(row, {1, 100});
  CHECK(Result(prim::Sort{true}, {one_nan}, DType::kInt64, {1, 3}) == Tensor{{40L, 99L, 98L}});
}

template <typename T>
std::vector<T> Random(std::uint64_t key, std::uint64_t low, std::uint64_t high, int count) {
  const Tensor state = {static_cast<std::int64_t>(key), static_cast<std::int64_t>(low),
                        static_cast<std::int64_t>(high)};
  return Result(prim::Random(), {state}, kDTypeOf<T>, {count}).template ToVector<T>();
}

TEST_CASE("Random gives Random123's known answers for Philox4x32-10") {
  using Words = std::vector<std::uint32_t>;
  for (const std::int64_t target : InstructionSets()) {
    const UseInstructionSet use(target);
    CHECK(Random<std::uint32_t>(0, 0, 0, 4) ==
          Words{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8});
    CHECK(Random<std::uint32_t>(-1, -1, -1, 3) == Words{0x408f276d, 0x41c83b0e, 0xa20bc7c6});
    CHECK(Random<std::uint32_t>(0x299f31d0a4093822, 0x85a308d3243f6a88, 0x0370734413198a2e, 4) ==
          Words{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1});
    CHECK(Random<float>(0, 0, 0, 2) == std::vector{0x27e8d5p-23F, 0x69c58dp-23F});
    CHECK(Random<double>(0, 0, 0, 2) == std::vector{0x7e8d5e169c58dp-52, 0x7ac4c9b00dbd8p-52});
  }
}

TEST_CASE("Random counts through all 128 bits") {
  constexpr std::uint64_t kStart = -3003;
  for (const std::int64_t target : InstructionSets()) {
    const UseInstructionSet use(target);
    const std::vector<std::uint32_t> all = Random<std::uint32_t>(7, kStart, 5, 4 * 5001);
    for (const std::int64_t block : {0, 1, 9, 2048, 3002, 3003, 3004, 4096, 5000}) {
      CAPTURE(target, block);
      CHECK(Random<std::uint32_t>(7, kStart + block, block < 3003 ? 5 : 6, 4) ==
            std::vector(all.begin() + 4 * block, all.begin() + 4 * block + 4));
    }
  }
}

TEST_CASE("Fourier equals the plain sums, for any radices and rows") {
  using Complex = std::complex<double>;
  for (const Dims& radices : {Dims{2}, Dims{4, 4, 2}, Dims{3, 5, 4}, Dims{7, 2, 11}, Dims{6, 13}}) {
    const std::int64_t n = std::reduce(radices.begin(), radices.end(), 1L, std::multiplies());
    std::vector<Complex> roots(n);
    for (int k = 0; k < n; ++k)
      roots[k] = std::polar(1.0, -2 * std::numbers::pi * k / static_cast<double>(n));
    for (const std::int64_t rows : {1, 3, 43}) {
      std::vector<Complex> x(rows * n);
      std::vector<Complex> sums(x.size());
      for (int i = 0; i < rows * n; ++i) {
        x[i] = {std::sin(i * i), std::cos(3 * i)};
        for (int k = 0; k < n; ++k) sums[(i / n * n) + k] += x[i] * roots[i % n * k % n];
      }
      for (const std::int64_t target : InstructionSets()) {
        const UseInstructionSet use(target);
        for (const DType dtype : {DType::kComplex64, DType::kComplex128}) {
          CAPTURE(radices, rows, target, dtype);
          const Tensor got =
              Result(prim::Fourier{radices},
                     {Tensor(x, {rows, n}).ConvertedTo(dtype), Tensor(roots).ConvertedTo(dtype)},
                     dtype, {rows, n});
          CHECK(std::ranges::equal(got.ConvertedTo(DType::kComplex128).ToVector<Complex>(), sums,
                                   [&](Complex a, Complex b) {
                                     return std::abs(a - b) <
                                            (dtype == DType::kComplex64 ? 1e-4 : 1e-12);
                                   }));
        }
      }
    }
  }
}

}  // namespace
}  // namespace sluice::cpu
