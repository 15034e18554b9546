#include "sluice/runtime/cpu/dense/product.h"

#include <cstddef>
#include <ranges>

namespace sluice::cpu::dense {
namespace {

// The same offsets from as few axes as can give them, but at least one.
std::vector<Axis> Merged(const std::vector<Axis>& axes) {
  if (Count(axes) == 0) return {{0, 1}};
  std::vector<Axis> merged;
  for (const Axis& axis : axes) {
    if (axis.size == 1) continue;
    if (!merged.empty() && merged.back().stride == axis.size * axis.stride) {
      merged.back() = {merged.back().size * axis.size, axis.stride};
    } else {
      merged.push_back(axis);
    }
  }
  if (merged.empty()) merged.push_back({1, 1});
  return merged;
}

}  // namespace

std::int64_t Count(std::span<const Axis> axes) {
  std::int64_t count = 1;
  for (const Axis& axis : axes) count *= axis.size;
  return count;
}

std::int64_t Offset(std::span<const Axis> axes, std::int64_t position) {
  std::int64_t offset = 0;
  for (const Axis& axis : axes | std::views::reverse) {
    if (position < axis.size) return offset + position * axis.stride;
    offset += position % axis.size * axis.stride;
    position /= axis.size;
  }
  return offset;
}

Product MatmulProduct(const internal::BoundView& a, const internal::BoundView& b) {
  const auto axis = [](const internal::BoundView& view, std::size_t i) {
    return Axis{view.shape[i], view.strides[i]};
  };
  const std::size_t row_axis = a.shape.size() - 2;
  // Consecutive matrices that meet the same weights are just more rows.
  std::size_t batch_axes = row_axis;
  while (batch_axes > 0 && (b.strides[batch_axes - 1] == 0 || b.shape[batch_axes - 1] == 1)) {
    --batch_axes;
  }
  std::vector<Axis> rows;
  for (std::size_t i = batch_axes; i <= row_axis; ++i) rows.push_back(axis(a, i));

  Product product{.input_rows = Merged(rows),
                  .input_depth = Merged({axis(a, row_axis + 1)}),
                  .weights_depth_stride = b.strides[row_axis],
                  .weights_columns = axis(b, row_axis + 1),
                  .output_row_stride = b.shape.back()};
  std::int64_t output_stride = Count(rows) * b.shape.back();
  for (std::size_t i = batch_axes; i-- > 0; output_stride *= a.shape[i]) {
    if (a.shape[i] == 1) continue;
    product.input_batch.insert(product.input_batch.begin(), axis(a, i));
    product.weights_batch.insert(product.weights_batch.begin(), axis(b, i));
    product.output_batch.insert(product.output_batch.begin(), {a.shape[i], output_stride});
  }
  return product;
}

Product ConvolutionProduct(const Windows& windows) {
  const std::int64_t groups = windows.groups;
  const std::int64_t group_channels = windows.channels / groups;
  const std::int64_t group_filters = windows.filters / groups;
  Product product{.input_batch = {{groups, group_channels}},
                  .weights_batch = {{groups, group_filters}},
                  .output_batch = {{groups, group_filters}},
                  .weights_depth_stride = windows.filters,
                  .weights_columns = {group_filters, 1},
                  .output_row_stride = windows.filters};
  const bool reads_input = group_channels * windows.Volume(&WindowAxis::extent) > 0;
  if (reads_input && windows.overhangs()) product.padding = windows;

  std::vector<Axis> rows;
  std::vector<Axis> depth = {{group_channels, 1}};
  std::int64_t stride = reads_input ? windows.channels : 0;
  for (const WindowAxis& axis : windows.axes | std::views::reverse) {
    rows.insert(rows.begin(), {axis.output, axis.stride * stride});
    depth.insert(depth.begin(), {axis.extent, axis.dilation * stride});
    if (!product.padding) product.input_offset += axis.start(0) * stride;
    stride *= product.padding ? axis.reach() : axis.input;
  }
  rows.insert(rows.begin(), {windows.batch, stride});
  product.input_rows = Merged(rows);
  product.input_depth = Merged(depth);
  return product;
}

Product FilterGradientProduct(const Windows& windows) {
  Product product = ConvolutionProduct(windows);
  std::swap(product.input_rows, product.input_depth);
  if (Count(product.input_depth) == 0) product.padding.reset();
  return product;
}

}  // namespace sluice::cpu::dense
