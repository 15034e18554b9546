// Matmul and convolution as one problem: matrix products whose left operand is read in place,
// through nested strides.
#ifndef SLUICE_RUNTIME_CPU_DENSE_PRODUCT_H_
#define SLUICE_RUNTIME_CPU_DENSE_PRODUCT_H_

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "sluice/runtime/cpu/dense/windows.h"
#include "sluice/runtime/device.h"

namespace sluice::cpu::dense {

// Strides are in elements.
struct Axis {
  std::int64_t size;
  std::int64_t stride;
};

// The number of positions along nested axes, and the offset of one of them, counted in row-major
// order.
std::int64_t Count(std::span<const Axis> axes);
std::int64_t Offset(std::span<const Axis> axes, std::int64_t position);

// output[batch, row, column] = sum over depth of input[batch, row, depth] * weights[batch, depth,
// column]. Each of those indices but the column may run over several axes.
struct Product {
  // The same axes, as each operand steps along them.
  std::vector<Axis> input_batch, weights_batch, output_batch;

  // Neither is an empty list.
  std::vector<Axis> input_rows, input_depth;
  std::int64_t input_offset = 0;
  // If set, the strides above are those of a copy of the input with zeros around it, which is as
  // large as the reach of these windows.
  std::optional<Windows> padding;

  std::int64_t weights_depth_stride;
  Axis weights_columns;
  // Its columns are dense.
  std::int64_t output_row_stride;
};

Product MatmulProduct(const internal::BoundView& a, const internal::BoundView& b);
// A row is an output position, the depth is its window, and the batch is the groups.
Product ConvolutionProduct(const Windows& windows);

// The same with the rows and the depth swapped, and the gradient of the output as the weights.
Product FilterGradientProduct(const Windows& windows);

}  // namespace sluice::cpu::dense

#endif  // SLUICE_RUNTIME_CPU_DENSE_PRODUCT_H_
