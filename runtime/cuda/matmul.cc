#include "sluice/runtime/cuda/matmul.h"

#include <algorithm>
#include <cstdint>
#include <optional>

#include "sluice/runtime/cuda/cublas.h"
#include "sluice/runtime/cuda/loops.h"

namespace sluice::cuda {
namespace {

// `array` with exactly one batch axis, if one stride can go through all its matrices.
std::optional<Array> WithOneBatchAxis(Array array) {
  const auto rank = std::ssize(array.shape);
  std::int64_t count = 1;
  std::int64_t stride = 0;
  for (auto axis = rank - 3; axis >= 0; --axis) {
    if (array.shape[axis] == 1) continue;
    if (count == 1) stride = array.strides[axis];
    if (array.strides[axis] != stride * count) return std::nullopt;
    count *= array.shape[axis];
  }
  array.shape = {count, array.shape[rank - 2], array.shape[rank - 1]};
  array.strides = {stride, array.strides[rank - 2], array.strides[rank - 1]};
  return array;
}

Array Batched(Steps& steps, const Array& array) {
  const std::optional<Array> batched = WithOneBatchAxis(array);
  return batched ? *batched : *WithOneBatchAxis(DenseCopy(steps, array));
}

}  // namespace

void AddMatmul(Steps& steps, const Array& a, const Array& b, const Array& output,
               Epilogue epilogue) {
  const Array left = Batched(steps, a);
  const Array right = Batched(steps, b);
  const Array product(output.dtype, output.start, {left.shape[0], left.shape[1], right.shape[2]});
  if (AddCublasMatmul(steps, left, right, product, epilogue)) {
    // cuBLASLt does not promise that its ReLU keeps NaN.
    epilogue.work.bias = epilogue.work.residual = false;
    epilogue.Apply(steps, product);
    return;
  }
  steps.Call("Matmul", {TypeName(output.dtype)},
             epilogue.After({left.start, right.start, product.start, product.count(), left.shape[1],
                             left.shape[2], right.shape[2], left.strides, right.strides}),
             product.count(), std::max(left.reach(), right.reach()));
}

}  // namespace sluice::cuda
