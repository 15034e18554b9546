#include "sluice/runtime/cpu/dense/onednn_products.h"

#include <algorithm>
#include <ranges>
#include <span>
#include <vector>

#include "sluice/runtime/cpu/dense/onednn_kernel.h"

namespace sluice::cpu::dense {
namespace {

using Dims = dnnl::memory::dims;

// Empty if oneDNN cannot describe the array.
dnnl::memory::desc Describe(const std::vector<Axis>& axes) {
  Dims sizes;
  Dims strides;
  for (const Axis& axis : axes) {
    sizes.push_back(axis.size);
    strides.push_back(axis.stride);
  }
  return {sizes, dnnl::memory::data_type::f32, strides, /*allow_empty=*/true};
}

// Axes that repeat one matrix shrink to size 1, which oneDNN broadcasts.
std::vector<Axis> Matrices(std::vector<Axis> axes, Axis rows, Axis columns) {
  if (rows.size == 1) rows.stride = columns.stride == 1 ? columns.size : 1;
  if (columns.size == 1) columns.stride = rows.stride == 1 && rows.size > 1 ? rows.size : 1;
  std::int64_t span = std::max(rows.size * rows.stride, columns.size * columns.stride);
  for (Axis& axis : axes | std::views::reverse) {
    if (axis.stride == 0) axis = {1, span};
    span = std::max(span, axis.size * axis.stride);
  }
  axes.insert(axes.end(), {rows, columns});
  return axes;
}

// The spatial axes of a dense array, which has `inner` elements at each position.
std::vector<Axis> Spatial(std::span<const WindowAxis> axes, std::int64_t WindowAxis::* size,
                          std::int64_t inner) {
  std::vector<Axis> spatial;
  for (const WindowAxis& axis : axes | std::views::reverse) {
    spatial.insert(spatial.begin(), {axis.*size, inner});
    inner *= axis.*size;
  }
  return spatial;
}

// oneDNN lists the channels before the spatial axes, whatever their order in memory.
dnnl::memory::desc Images(std::int64_t batch, std::span<const WindowAxis> axes,
                          std::int64_t WindowAxis::* size, std::int64_t channels) {
  std::vector<Axis> image = Spatial(axes, size, channels);
  image.insert(image.begin(), {{batch, Count(image) * channels}, {channels, 1}});
  return Describe(image);
}

}  // namespace

std::unique_ptr<internal::Kernel> MakeOnednnMatmul(const Product& product, const Operands& operands,
                                                   ThreadPool& pool, WeightCache& cache) {
  const Axis rows = product.input_rows[0];
  const Axis depth = product.input_depth[0];
  const Axis columns = product.weights_columns;
  const auto input = Matrices(product.input_batch, rows, depth);
  const auto weights =
      Matrices(product.weights_batch, {depth.size, product.weights_depth_stride}, columns);
  const auto output = Matrices(product.output_batch, {rows.size, columns.size}, {columns.size, 1});
  if (product.input_rows.size() > 1 || rows.stride == 0 || depth.size == 0 ||
      output.size() > DNNL_MAX_NDIMS) {
    return nullptr;
  }
  std::vector<Axis> bias(output.size(), {1, columns.size});
  bias.back() = output.back();

  return MakeOnednnKernel(
      {Describe(input), Describe(weights), Describe(bias), Describe(output)},
      /*may_pack=*/operands.constant_weights && columns.size > 1,
      [](const dnnl::engine& engine, const Arrays& arrays, const dnnl::primitive_attr& attributes) {
        return dnnl::matmul::primitive_desc(engine, arrays.input, arrays.weights, arrays.bias,
                                            arrays.output, attributes, /*allow_empty=*/true);
      },
      operands, pool, cache);
}

std::unique_ptr<internal::Kernel> MakeOnednnConvolution(const Windows& windows,
                                                        const Operands& operands, ThreadPool& pool,
                                                        WeightCache& cache) {
  const bool flat = windows.axes[0] == WindowAxis{};
  const auto axes = std::span(windows.axes).subspan(flat ? 1 : 0);
  Dims strides;
  Dims gaps;
  Dims before;
  Dims after;
  for (const WindowAxis& axis : axes) {
    // Its optimized code is not meant for windows that miss the input.
    if (!axis.always_meets_input()) return nullptr;
    strides.push_back(axis.stride);
    gaps.push_back(axis.dilation - 1);
    before.push_back(axis.pad);
    after.push_back(std::max<std::int64_t>(axis.reach() - axis.pad - axis.input, 0));
  }
  if (windows.channels == 0) return nullptr;

  const std::int64_t group_channels = windows.channels / windows.groups;
  const std::int64_t group_filters = windows.filters / windows.groups;
  std::vector<Axis> weights = Spatial(axes, &WindowAxis::extent, group_channels * windows.filters);
  weights.insert(weights.begin(), {{group_filters, 1}, {group_channels, windows.filters}});
  if (windows.groups > 1) weights.insert(weights.begin(), {windows.groups, group_filters});

  return MakeOnednnKernel(
      {Images(windows.batch, axes, &WindowAxis::input, windows.channels), Describe(weights),
       Describe({{windows.filters, 1}}),
       Images(windows.batch, axes, &WindowAxis::output, windows.filters)},
      /*may_pack=*/true,
      [&](const dnnl::engine& engine, const Arrays& arrays,
          const dnnl::primitive_attr& attributes) {
        return dnnl::convolution_forward::primitive_desc(
            engine, dnnl::prop_kind::forward_inference, dnnl::algorithm::convolution_direct,
            arrays.input, arrays.weights, arrays.bias, arrays.output, strides, gaps, before, after,
            attributes, /*allow_empty=*/true);
      },
      operands, pool, cache);
}

}  // namespace sluice::cpu::dense
