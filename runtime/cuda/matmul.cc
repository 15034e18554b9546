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

// The matrices from `first` on, but at most `count`.
Array Slice(Array array, std::int64_t first, std::int64_t count) {
  array.start.offset += first * array.strides[0] * static_cast<std::int64_t>(SizeOf(array.dtype));
  array.shape[0] = std::min(count, array.shape[0] - first);
  return array;
}

void AddBatch(Steps& steps, const Array& a, const Array& b, const Array& output,
              Epilogue epilogue) {
  const bool adds = epilogue.work.bias || epilogue.work.residual;
  if (AddCublasMatmul(steps, a, b, output, epilogue)) {
    // cuBLASLt does not promise that its ReLU keeps NaN.
    epilogue.work.bias = epilogue.work.residual = false;
    epilogue.Apply(steps, output);
  } else if (adds && AddCublasMatmul(steps, a, b, output, {{}, {}})) {
    epilogue.Apply(steps, output);
  } else {
    steps.Call("Matmul", {TypeName(output.dtype)},
               epilogue.After({a.start, b.start, output.start, output.count(), a.shape[1],
                               a.shape[2], b.shape[2], a.strides, b.strides}),
               output.count(), std::max(a.reach(), b.reach()));
  }
}

}  // namespace

void AddMatmul(Steps& steps, const Array& a, const Array& b, const Array& output,
               Epilogue epilogue) {
  // Some of cuBLASLt's kernels take at most 65,535. A multiple of 4 keeps the slices aligned.
  constexpr std::int64_t kLargestBatch = 65532;
  const Array left = Batched(steps, a);
  const Array right = Batched(steps, b);
  const Array product(output.dtype, output.start, {left.shape[0], left.shape[1], right.shape[2]});
  for (std::int64_t first = 0; first < product.shape[0]; first += kLargestBatch) {
    const Array part = Slice(product, first, kLargestBatch);
    AddBatch(steps, Slice(left, first, kLargestBatch), Slice(right, first, kLargestBatch), part,
             epilogue);
    if (epilogue.work.residual) epilogue.residual.offset += part.bytes();
  }
}

}  // namespace sluice::cuda
