#include <atomic>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <cmath>
#include <limits>
#include <numeric>
#include <thread>

#include "sluice/tests/runtime/cpu/dense/bound_case.h"

namespace sluice::cpu::testing {
namespace {

// Either rows or columns are dense, perhaps with gaps, and batch axes may repeat one matrix.
Dims RandomStrides(const Dims& shape, Random& random) {
  Dims strides(shape.size());
  const std::size_t dense = shape.size() - random.Pick({1, 1, 2});
  const std::size_t other = 2 * shape.size() - 3 - dense;
  strides[dense] = 1;
  strides[other] = shape[dense] + random.Pick({0, 0, 3});
  std::int64_t stride = strides[other] * shape[other];
  for (std::size_t i = shape.size() - 2; i-- > 0;) {
    if (random.OneIn(3)) continue;
    strides[i] = stride + random.Pick({0, 0, 5});
    stride = strides[i] * shape[i];
  }
  return strides;
}

Dims Matrices(Dims batch, std::int64_t rows, std::int64_t columns) {
  batch.insert(batch.end(), {rows, columns});
  return batch;
}

std::vector<Number> Reference(const BoundCase& bound) {
  const internal::BoundView& a = bound.inputs[0];
  const internal::BoundView& b = bound.inputs[1];
  const std::vector<Number> a_values = bound.Values(0);
  const std::vector<Number> b_values = bound.Values(1);
  const std::size_t rank = a.shape.size();
  std::vector<Number> sums;
  for (const Dims& batch : Indices({a.shape.begin(), a.shape.end() - 2})) {
    const auto start = [&](const internal::BoundView& view) {
      return std::inner_product(batch.begin(), batch.end(), view.strides.begin(), std::int64_t{0});
    };
    for (std::int64_t i = 0; i < a.shape[rank - 2]; ++i) {
      for (std::int64_t j = 0; j < b.shape[rank - 1]; ++j) {
        const std::int64_t row = start(a) + i * a.strides[rank - 2];
        const std::int64_t column = start(b) + j * b.strides[rank - 1];
        Number sum = 0;
        for (std::int64_t k = 0; k < a.shape[rank - 1]; ++k) {
          sum +=
              a_values[row + k * a.strides[rank - 1]] * b_values[column + k * b.strides[rank - 2]];
        }
        sums.push_back(sum);
      }
    }
  }
  return bound.Finished(sums);
}

ir::prim::Matmul AddOperands(BoundCase& bound, Random& random, const Dims& batch, std::int64_t m,
                             std::int64_t k, std::int64_t n, bool constant) {
  bound.AddInput(Matrices(batch, m, k), RandomStrides(Matrices(batch, m, k), random));
  bound.AddInput(Matrices(batch, k, n), RandomStrides(Matrices(batch, k, n), random), constant);
  const ir::prim::Matmul matmul{bound.RandomEpilogue()};
  bound.SetOutput(Matrices(batch, m, n), matmul.epilogue);
  return matmul;
}

TEST_CASE("Matmul equals a plain reference") {
  ThreadPool pool(GENERATE(1, 3));
  const auto choice = GENERATE(Choice::kHighway, Choice::kOnednn);
  DenseKernels kernels(pool, choice);
  for (int seed = 0; seed < 500; ++seed) {
    Random random(seed);
    const DType dtype =
        seed % 4 != 0 ? DType::kFloat32
                      : random.Pick({DType::kFloat64, DType::kInt32, DType::kInt64, DType::kUint32,
                                     DType::kUint64, DType::kComplex64, DType::kComplex128});
    Dims batch(random.Between(0, 2));
    for (std::int64_t& size : batch) size = random.Between(1, 3);
    const std::int64_t m = random.Between(1, random.Pick({1, 8, 20, 120}));
    const std::int64_t k = random.Between(0, random.Pick({1, 8, 40, 600}));
    const std::int64_t n = random.Between(1, random.Pick({1, 16, 70, 300}));
    if (Volume(batch) * m * k * n > 1'000'000) batch.clear();
    BoundCase bound(dtype, random);
    const auto matmul = AddOperands(bound, random, batch, m, k, n, random.OneIn(2));
    if (dtype == DType::kFloat32 && k > 0 && random.OneIn(2)) {
      bound.SetFloat(static_cast<int>(random.Between(0, std::ssize(bound.inputs) - 1)), 0, NAN);
    }
    CAPTURE(pool.threads(), choice, seed, dtype, batch, m, k, n);
    REQUIRE(FirstDifference(bound.Run(*bound.Bind(kernels, matmul)), Reference(bound)) == -1);
  }
}

TEST_CASE("Integer matmul wraps around") {
  ThreadPool pool(1);
  DenseKernels kernels(pool);
  Random random(0);
  BoundCase bound(DType::kInt32, random);
  const auto matmul = AddOperands(bound, random, {}, 1, 1, 1, false);
  bound.buffers[0]->mutable_values<int>().back() = std::numeric_limits<int>::max();
  bound.buffers[1]->mutable_values<int>().back() = 2;
  CHECK(bound.Run(*bound.Bind(kernels, matmul)).scalar<int>() == -2);
}

TEST_CASE("Threads can run one matmul kernel at once, each on its own values", "[threads]") {
  ThreadPool pool(3);
  DenseKernels kernels(pool, GENERATE(Choice::kHighway, Choice::kOnednn));
  const std::int64_t size = GENERATE(20, 150);
  Random random(1);
  BoundCase shared(DType::kFloat32, random);
  const auto matmul = AddOperands(shared, random, {}, size, size, size, GENERATE(false, true));
  const auto kernel = shared.Bind(kernels, matmul);

  std::atomic<int> wrong = 0;
  {
    std::vector<std::jthread> callers;
    callers.reserve(4);
    for (int caller = 0; caller < 4; ++caller) {
      callers.emplace_back([&, caller] {
        BoundCase own = shared;
        own.buffers[0] = std::make_shared<Tensor>(shared.buffers[0]->Clone());
        own.SetFloat(0, 0, static_cast<float>(10 * caller));
        const std::vector<Number> expected = Reference(own);
        for (int i = 0; i < 30; ++i) wrong += FirstDifference(own.Run(*kernel), expected) != -1;
      });
    }
  }
  CHECK(wrong == 0);
}

TEST_CASE("Kernels of different batch sizes share packed weights, while any of them lives") {
  ThreadPool pool(1);
  DenseKernels kernels(pool, GENERATE(Choice::kHighway, Choice::kOnednn));
  Random random(2);
  const auto with_rows = [&](std::int64_t rows) {
    BoundCase bound(DType::kFloat32, random);
    bound.AddInput({rows, 40}, {40, 1});
    bound.AddInput({40, 50}, {50, 1}, /*constant=*/true);
    bound.SetOutput({rows, 50});
    return bound;
  };
  const BoundCase first = with_rows(20);
  BoundCase second = with_rows(30);
  second.inputs[1] = first.inputs[1];
  second.buffers[1] = first.buffers[1];
  auto first_kernel = first.Bind(kernels, ir::prim::Matmul{});
  const std::vector<Number> before = Reference(second);

  // Changing the constant behind the cache's back shows whether it is read again.
  const_cast<float&>(first.buffers[1]->values<float>().back()) = 1000;
  REQUIRE(Reference(second) != before);
  CHECK(FirstDifference(second.Run(*second.Bind(kernels, ir::prim::Matmul{})), before) == -1);
  first_kernel.reset();
  CHECK(FirstDifference(second.Run(*second.Bind(kernels, ir::prim::Matmul{})), Reference(second)) ==
        -1);
}

}  // namespace
}  // namespace sluice::cpu::testing
