#include "sluice/runtime/cpu/dense/dense_kernels.h"

#include "sluice/runtime/cpu/dense/channelwise.h"
#include "sluice/runtime/cpu/dense/operands.h"
#include "sluice/runtime/cpu/dense/product.h"
#include "sluice/runtime/cpu/dense/tiled_product.h"
#include "sluice/runtime/cpu/dense/windows.h"

namespace sluice::cpu {

using internal::BoundInstruction;
using internal::Kernel;

std::unique_ptr<Kernel> DenseKernels::Bind(const ir::prim::Matmul& matmul,
                                           const BoundInstruction& instruction) {
  const dense::Operands operands(instruction, matmul.epilogue);
  const dense::Product product = dense::MatmulProduct(instruction.inputs[0], instruction.inputs[1]);
  return dense::MakeTiledProduct(product, operands, pool_, weights_);
}

std::unique_ptr<Kernel> DenseKernels::Bind(const ir::prim::Convolution& convolution,
                                           const BoundInstruction& instruction) {
  const dense::Operands operands(instruction, convolution.epilogue);
  const dense::Windows windows(convolution.slides, instruction);
  const std::int64_t group_channels = instruction.inputs[1].shape.end()[-2];
  if (operands.dtype == DType::kFloat32 && group_channels == 1 &&
      windows.filters == windows.channels) {
    return dense::MakeChannelwise(dense::Fold::kWeightedSum, windows, operands, pool_);
  }
  const dense::Product product = dense::ConvolutionProduct(windows, group_channels);
  return dense::MakeTiledProduct(product, operands, pool_, weights_);
}

std::unique_ptr<Kernel> DenseKernels::Bind(const ir::prim::Pooling& pooling,
                                           const BoundInstruction& instruction) {
  return dense::MakeChannelwise(
      pooling.kind == ir::prim::Pooling::kMax ? dense::Fold::kMax : dense::Fold::kMean,
      dense::Windows(pooling.slides, instruction), dense::Operands(instruction, {}), pool_);
}

}  // namespace sluice::cpu
