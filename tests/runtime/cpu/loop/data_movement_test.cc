#include <cstdint>
#include <numeric>
#include <string>
#include <vector>

#include "catch2/catch_test_macros.hpp"
#include "catch2/matchers/catch_matchers.hpp"
#include "sluice/tests/runtime/cpu/loop/rig.h"

namespace sluice::cpu {
namespace {

using internal::BoundView;

// A tensor whose element i stands for `number(i)`.
template <typename Number>
Tensor Numbered(DType dtype, const Shape& shape, const Number& number) {
  std::vector<int> numbers(shape.num_elements());
  std::vector<std::string> strings;
  for (int i = 0; i < std::ssize(numbers); ++i) numbers[i] = number(i) % 127;
  if (dtype != DType::kString) return Tensor(numbers, shape).ConvertedTo(dtype);
  strings.reserve(numbers.size());
  for (const int value : numbers) strings.push_back(std::to_string(value));
  return {strings, shape};
}

BoundView Window(BoundView view, const Dims& shape, const Dims& strides, std::int64_t offset) {
  view.shape = shape;
  view.strides = strides;
  view.offset = offset;
  return view;
}

constexpr DType kEachSize[] = {DType::kInt8, DType::kFloat16, DType::kFloat32, DType::kInt64,
                               DType::kString};

TEST_CASE("Elements of each size are transposed and repeated") {
  constexpr int kRows = 131;
  constexpr int kColumns = 263;
  for (const DType dtype : kEachSize) {
    for (const int step : {0, 1}) {
      CAPTURE(dtype, step);
      Rig rig(3);
      const auto x = rig.Add(Numbered(dtype, {kColumns, kRows}, [](int i) { return i; }));
      const auto y = rig.Add(Tensor::Zeros(dtype, {kRows, kColumns}));
      rig.Run(ir::prim::Assemble(), {Window(x, y.shape, {1, step * kRows}, 0)}, {y});
      const auto source = [&](int i) { return i / kColumns + i % kColumns * step * kRows; };
      CHECK((rig.buffer(y) == Numbered(dtype, {kRows, kColumns}, source)));
    }
  }
}

TEST_CASE("Assemble lays later pieces on top, and skips empty ones") {
  Rig rig;
  const auto y = rig.Add(Tensor::Zeros(DType::kInt32, {2, 4}));
  const auto background = Window(rig.Add(9, true), {2, 4}, {0, 0}, 0);
  const auto nothing = rig.Add(Tensor::Zeros(DType::kInt32, {2, 0}));
  rig.Run(ir::prim::Assemble(), {background, rig.Add({{1, 2}, {3, 4}}), nothing},
          {y, Window(y, {2, 2}, {4, -2}, 3), Window(y, {2, 0}, {4, 1}, 4)});
  CHECK(rig.buffer(y) == Tensor{{9, 2, 9, 1}, {9, 4, 9, 3}});
}

TEST_CASE("Iota counts") {
  std::vector<int> numbers(100'003);
  std::iota(numbers.begin(), numbers.end(), 0);
  for (const DType dtype : {DType::kInt32, DType::kInt64}) {
    Rig rig(3);
    const auto y = rig.Add(Tensor::Zeros(dtype, {std::ssize(numbers)}));
    rig.Run(ir::prim::Iota(), {}, {y});
    CHECK((rig.buffer(y) == Tensor(numbers).ConvertedTo(dtype)));
  }
}

TEST_CASE("Gather picks slices with each batch's indices") {
  constexpr int kOuter = 3;
  constexpr int kChoices = 11;
  constexpr int kPicks = 1700;
  const auto pick = [](int i) { return i * 7 % 127 % kChoices; };
  for (const DType dtype : kEachSize) {
    for (const int inner : {0, 1, 3}) {
      CAPTURE(dtype, inner);
      Rig rig(3);
      const auto values = Numbered(dtype, {2, kOuter, kChoices, inner}, [](int i) { return i; });
      const auto indices = Numbered(inner == 1 ? DType::kInt32 : DType::kInt64, {2, kPicks}, pick);
      const auto y = rig.Add(Tensor::Zeros(dtype, {2, kOuter, kPicks, inner}));
      rig.Run(ir::prim::Gather(), {rig.Add(values), rig.Add(indices)}, {y});
      const auto source = [&](int i) {
        const int table = i / inner / kPicks;
        const int index = pick(table / kOuter * kPicks + i / inner % kPicks);
        return (table * kChoices + index) * inner + i % inner;
      };
      CHECK((rig.buffer(y) == Numbered(dtype, y.shape, source)));
    }
  }
}

TEST_CASE("Gather names an index that is out of range, even if it has nothing to copy") {
  for (const int index : {-1, 5}) {
    for (const int inner : {0, 2}) {
      Rig rig;
      const auto values = rig.Add(Tensor::Zeros(DType::kFloat32, {1, 1, 5, inner}));
      const auto indices = rig.Add(Tensor(std::vector{4, index}, {1, 2}));
      const auto y = rig.Add(Tensor::Zeros(DType::kFloat32, {1, 1, 2, inner}));
      CHECK_THROWS_WITH(rig.Run(ir::prim::Gather(), {values, indices}, {y}),
                        "index " + std::to_string(index) + " is not in [0, 5)");
    }
  }
}

}  // namespace
}  // namespace sluice::cpu
