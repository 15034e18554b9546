// Builds a bound instruction over random values, and runs its kernel.
#ifndef SLUICE_TESTS_RUNTIME_CPU_DENSE_BOUND_CASE_H_
#define SLUICE_TESTS_RUNTIME_CPU_DENSE_BOUND_CASE_H_

#include <complex>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <random>
#include <vector>

#include "sluice/runtime/cpu/dense/dense_kernels.h"
#include "sluice/runtime/device.h"

namespace sluice::cpu::testing {

using Choice = DenseKernels::Choice;
using Dims = std::vector<std::int64_t>;
// Holds an element of any dtype. The values in these tests are small integers, so that every order
// of summing gives exactly the same result.
using Number = std::complex<double>;

class Random {
 public:
  explicit Random(int seed) : engine_(seed) {}

  std::int64_t Between(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(engine_() % (high - low + 1));
  }
  bool OneIn(int n) { return Between(1, n) == 1; }
  template <typename T>
  T Pick(std::initializer_list<T> choices) {
    return choices.begin()[Between(0, std::ssize(choices) - 1)];
  }

 private:
  std::mt19937_64 engine_;
};

std::int64_t Volume(const Dims& shape);
Dims DenseStrides(const Dims& shape);
// Every index into `shape`, in row-major order.
std::vector<Dims> Indices(const Dims& shape);

class BoundCase {
 public:
  BoundCase(DType dtype, Random& random) : dtype_(dtype), random_(&random) {}

  // Adds a view of a new buffer of random values, which ends with the view's last element.
  void AddInput(const Dims& shape, const Dims& strides, bool constant = false);
  // Sets the output's shape, and adds the inputs that `epilogue` needs.
  void SetOutput(const Dims& shape, const ir::prim::Epilogue& epilogue = {});
  ir::prim::Epilogue RandomEpilogue();

  // The elements of an input's buffer, from the view's offset on.
  std::vector<Number> Values(int input) const;
  void SetFloat(int input, std::int64_t element, float value);
  // What the epilogue makes of `sums`.
  std::vector<Number> Finished(std::vector<Number> sums) const;

  std::unique_ptr<internal::Kernel> Bind(DenseKernels& kernels,
                                         const ir::Primitive& primitive) const;
  // Runs with an output and scratch memory of its own, which start out as NaN.
  Tensor Run(const internal::Kernel& kernel) const;

  std::vector<internal::BoundView> inputs;
  std::vector<std::shared_ptr<Tensor>> buffers;

 private:
  DType dtype_;
  Random* random_;
  Dims output_shape_;
  ir::prim::Epilogue epilogue_;
};

// The index of the first element that differs, where NaN equals NaN, or -1.
std::int64_t FirstDifference(const Tensor& actual, const std::vector<Number>& expected,
                             double tolerance = 0);

}  // namespace sluice::cpu::testing

#endif  // SLUICE_TESTS_RUNTIME_CPU_DENSE_BOUND_CASE_H_
