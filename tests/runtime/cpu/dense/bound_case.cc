#include "sluice/tests/runtime/cpu/dense/bound_case.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <functional>
#include <numeric>
#include <type_traits>

#include "sluice/graph/visit_dtype.h"
#include "sluice/runtime/cpu/flush_denormals.h"

namespace sluice::cpu::testing {
namespace {

template <typename T>
constexpr bool kIsWide = internal::Is<T>(kNumbers) && sizeof(T) >= 4;

std::vector<Number> NumbersIn(const Tensor& tensor) {
  return internal::VisitDType(tensor.dtype(), [&]<typename T> {
    std::vector<Number> numbers;
    if constexpr (kIsWide<T>) {
      for (const T value : tensor.values<T>()) numbers.emplace_back(value);
    }
    return numbers;
  });
}

Tensor AllOnes(DType dtype, const Shape& shape) {
  Tensor tensor = Tensor::Uninitialized(dtype, shape);
  std::fill_n(static_cast<std::uint8_t*>(tensor.mutable_data()), tensor.num_bytes(), 0xff);
  return tensor;
}

}  // namespace

std::int64_t Volume(const Dims& shape) {
  return std::reduce(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies());
}

Dims DenseStrides(const Dims& shape) {
  Dims strides(shape.size());
  std::exclusive_scan(shape.rbegin(), shape.rend(), strides.rbegin(), std::int64_t{1},
                      std::multiplies());
  return strides;
}

std::vector<Dims> Indices(const Dims& shape) {
  const Dims strides = DenseStrides(shape);
  std::vector<Dims> indices(Volume(shape), shape);
  for (std::int64_t i = 0; i < std::ssize(indices); ++i) {
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      indices[i][axis] = i / strides[axis] % shape[axis];
    }
  }
  return indices;
}

void BoundCase::AddInput(const Dims& shape, const Dims& strides, bool constant) {
  const std::int64_t offset = random_->Between(0, 3);
  std::int64_t size = offset;
  if (Volume(shape) > 0) {
    for (std::size_t i = 0; i < shape.size(); ++i) size += (shape[i] - 1) * strides[i];
    ++size;
  }
  auto buffer = std::make_shared<Tensor>(Tensor::Uninitialized(dtype_, {size}));
  internal::VisitDType(dtype_, [&]<typename T> {
    if constexpr (kIsWide<T>) {
      const auto draw = [&] { return random_->Between(std::is_unsigned_v<T> ? 0 : -4, 4); };
      for (T& value : buffer->mutable_values<T>()) {
        value = static_cast<T>(draw());
        if constexpr (internal::Is<T>(kComplexes)) value.imag(draw());
      }
    }
  });
  inputs.push_back({static_cast<int>(buffers.size()), dtype_, shape, strides, offset,
                    constant ? buffer : nullptr});
  buffers.push_back(buffer);
}

void BoundCase::SetOutput(const Dims& shape, const ir::prim::Epilogue& epilogue) {
  output_shape_ = shape;
  epilogue_ = epilogue;
  if (epilogue.bias) AddInput({shape.back()}, {1}, random_->OneIn(2));
  if (epilogue.residual) AddInput(shape, DenseStrides(shape));
}

ir::prim::Epilogue BoundCase::RandomEpilogue() {
  ir::prim::Epilogue epilogue;
  if (dtype_ != DType::kFloat32) return epilogue;
  epilogue.bias = random_->OneIn(2);
  epilogue.residual = random_->OneIn(2);
  epilogue.lower = random_->Pick({epilogue.lower, 0.F, -2.5F});
  epilogue.upper = random_->Pick({epilogue.upper, epilogue.upper, 6.F});
  return epilogue;
}

std::vector<Number> BoundCase::Values(int input) const {
  const std::vector<Number> numbers = NumbersIn(*buffers[input]);
  return {numbers.begin() + inputs[input].offset, numbers.end()};
}

void BoundCase::SetFloat(int input, std::int64_t element, float value) {
  buffers[input]->mutable_values<float>()[inputs[input].offset + element] = value;
}

std::vector<Number> BoundCase::Finished(std::vector<Number> sums) const {
  for (int input = 2; input < std::ssize(inputs); ++input) {
    const std::vector<Number> addend = Values(input);
    for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += addend[i % addend.size()];
  }
  for (Number& sum : sums) {
    if (sum.real() < epilogue_.lower) sum = epilogue_.lower;
    if (sum.real() > epilogue_.upper) sum = epilogue_.upper;
  }
  return sums;
}

std::unique_ptr<internal::Kernel> BoundCase::Bind(DenseKernels& kernels,
                                                  const ir::Primitive& primitive) const {
  const ir::SizeTable table;
  const ir::SizeValues sizes(table);
  const internal::BoundView output{static_cast<int>(buffers.size()), dtype_, output_shape_,
                                   DenseStrides(output_shape_), 0};
  const internal::BoundInstruction instruction{primitive, inputs, {output}, sizes};
  return std::visit(
      [&](const auto& chosen) -> std::unique_ptr<internal::Kernel> {
        if constexpr (requires { kernels.Bind(chosen, instruction); }) {
          return kernels.Bind(chosen, instruction);
        } else {
          return nullptr;
        }
      },
      primitive);
}

Tensor BoundCase::Run(const internal::Kernel& kernel) const {
  Tensor output = AllOnes(dtype_, output_shape_);
  Tensor scratch = AllOnes(DType::kUint8, {static_cast<std::int64_t>(kernel.scratch_bytes()) + 63});
  void* aligned = scratch.mutable_data();
  std::size_t room = scratch.num_bytes();
  std::align(64, kernel.scratch_bytes(), aligned, room);

  std::vector<void*> starts;
  starts.reserve(buffers.size() + 1);
  for (const auto& buffer : buffers) starts.push_back(const_cast<void*>(buffer->data()));
  starts.push_back(output.mutable_data());
  const FlushDenormals mode;
  kernel.Run({starts.data(), static_cast<std::byte*>(aligned)});
  return output;
}

std::int64_t FirstDifference(const Tensor& actual, const std::vector<Number>& expected,
                             double tolerance) {
  const std::vector<Number> numbers = NumbersIn(actual);
  const auto [at, expected_at] = std::ranges::mismatch(numbers, expected, [&](Number a, Number b) {
    return a == b || std::abs(a - b) <= tolerance || (std::isnan(a.real()) && std::isnan(b.real()));
  });
  return at == numbers.end() && expected_at == expected.end() ? -1 : at - numbers.begin();
}

}  // namespace sluice::cpu::testing
