#include "sluice/runtime/cpu/dense/dense_kernels.h"

#include "sluice/runtime/cpu/dense/channelwise.h"
#include "sluice/runtime/cpu/dense/depthwise_gradient.h"
#include "sluice/runtime/cpu/dense/onednn_products.h"
#include "sluice/runtime/cpu/dense/operands.h"
#include "sluice/runtime/cpu/dense/pooling_gradient.h"
#include "sluice/runtime/cpu/dense/product.h"
#include "sluice/runtime/cpu/dense/tiled_product.h"
#include "sluice/runtime/cpu/dense/windows.h"
#include "sluice/runtime/cpu/dense/winograd.h"
#include "sluice/runtime/cpu/dense/winograd_tiles.h"

namespace sluice::cpu {

namespace {

using internal::BoundInstruction;
using internal::Kernel;

// On ordinary products both oneDNN and our tiles come within a few percent of the processor's peak.
// The tiles then win, since they take microseconds to set up where oneDNN takes milliseconds, and a
// tenth of its time to call. These are the cases where oneDNN is clearly ahead. Constant weights
// should go the same way at every batch size, so that they are packed once.

bool OnednnIsFaster(const dense::Product& product, const dense::Operands& operands) {
  const std::int64_t rows = Count(product.input_rows);
  const std::int64_t weights = Count(product.input_depth) * product.weights_columns.size;
  const double work = static_cast<double>(rows) * static_cast<double>(weights);
  const bool unpacked = !operands.constant_weights;
  // Tiles put columns across the lanes, which does not suit dot products.
  const bool dot_products = product.weights_columns.size == 1 ||
                            (unpacked && rows == 1 && product.weights_columns.stride != 1);
  return dot_products && work >= 1e4;
}

bool OnednnIsFaster(const dense::Windows& windows) {
  using dense::WindowAxis;
  const std::int64_t group_channels = windows.channels / windows.groups;
  const double work_per_image =
      static_cast<double>(windows.Volume(&WindowAxis::output)) *
      static_cast<double>(windows.Volume(&WindowAxis::extent) * group_channels * windows.filters);
  if (windows.groups > 1) return !windows.is_depthwise() && work_per_image >= 1e5;
  // oneDNN skips the padding, which tiles copy and multiply.
  double inside = 1;
  for (const WindowAxis& axis : windows.axes) {
    const auto outside = static_cast<double>(std::max<std::int64_t>(axis.reach() - axis.input, 0));
    inside *=
        1 - outside * outside / static_cast<double>(4 * axis.reach() * axis.extent * axis.dilation);
  }
  return inside < 0.85 && group_channels >= 16 && work_per_image >= 2e6;
}

}  // namespace

bool DenseKernels::TriesOnednn(DType dtype, bool is_faster) const {
  return dtype == DType::kFloat32 &&
         (choice_ == Choice::kFastest ? is_faster : choice_ == Choice::kOnednn);
}

std::int64_t DenseKernels::WinogradSide(const dense::Windows& windows, DType dtype,
                                        bool transforms_filters) const {
  if (dtype != DType::kFloat32) return 0;
  if (choice_ == Choice::kFastest) return BestWinogradSide(windows, transforms_filters);
  const std::int64_t side = choice_ == Choice::kWinograd2   ? 2
                            : choice_ == Choice::kWinograd4 ? 4
                                                            : 0;
  return SuitsWinograd(windows, side) ? side : 0;
}

std::unique_ptr<Kernel> DenseKernels::Bind(const ir::prim::Matmul& matmul,
                                           const BoundInstruction& instruction) {
  const dense::Operands operands(instruction, matmul.epilogue);
  const dense::Product product = dense::MatmulProduct(instruction.inputs[0], instruction.inputs[1]);
  if (TriesOnednn(operands.dtype, OnednnIsFaster(product, operands))) {
    if (auto kernel = dense::MakeOnednnMatmul(product, operands, pool_, weights_)) return kernel;
  }
  return dense::MakeTiledProduct(product, operands, pool_, weights_);
}

std::unique_ptr<Kernel> DenseKernels::Bind(const ir::prim::Convolution& convolution,
                                           const BoundInstruction& instruction) {
  const dense::Operands operands(instruction, convolution.epilogue);
  const dense::Windows windows(convolution.slides, instruction.sizes, instruction.inputs[0],
                               instruction.outputs[0], &instruction.inputs[1]);
  if (const auto side = WinogradSide(windows, operands.dtype, !operands.constant_weights)) {
    return dense::MakeWinogradConvolution(windows, side, operands, pool_, weights_);
  }
  if (TriesOnednn(operands.dtype, OnednnIsFaster(windows))) {
    if (auto kernel = dense::MakeOnednnConvolution(windows, operands, pool_, weights_))
      return kernel;
  }
  if (operands.dtype == DType::kFloat32 && windows.is_depthwise()) {
    return dense::MakeChannelwise(dense::Fold::kWeightedSum, windows, operands, pool_);
  }
  return dense::MakeTiledProduct(dense::ConvolutionProduct(windows), operands, pool_, weights_);
}

std::unique_ptr<Kernel> DenseKernels::Bind(const ir::prim::Pooling& pooling,
                                           const BoundInstruction& instruction) {
  return dense::MakeChannelwise(
      pooling.kind == ir::prim::Pooling::kMax ? dense::Fold::kMax : dense::Fold::kMean,
      dense::Windows(pooling.slides, instruction.sizes, instruction.inputs[0],
                     instruction.outputs[0]),
      dense::Operands(instruction, {}), pool_);
}

std::unique_ptr<Kernel> DenseKernels::Bind(const ir::prim::FilterGradient& gradient,
                                           const BoundInstruction& instruction) {
  const dense::Operands operands(instruction, {});
  const dense::Windows windows(gradient.slides, instruction.sizes, instruction.inputs[0],
                               instruction.inputs[1], instruction.outputs.data());
  if (const auto side = WinogradSide(windows, operands.dtype, /*transforms_filters=*/true)) {
    return dense::MakeWinogradFilterGradient(windows, side, operands, pool_);
  }
  if (windows.groups > 1 && windows.is_depthwise())
    return dense::MakeDepthwiseGradient(windows, operands, pool_);
  return dense::MakeTiledProduct(dense::FilterGradientProduct(windows), operands, pool_, weights_);
}

std::unique_ptr<Kernel> DenseKernels::Bind(const ir::prim::PoolingGradient& gradient,
                                           const BoundInstruction& instruction) {
  const dense::Windows windows(gradient.slides, instruction.sizes, instruction.outputs[0],
                               instruction.inputs[0]);
  return dense::MakePoolingGradient(gradient.kind, windows, dense::Operands(instruction, {}),
                                    pool_);
}

}  // namespace sluice::cpu
