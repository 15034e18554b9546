// Layers that regularize training. Where one differs between training and inference, `training` is
// a bool, or a bool scalar tensor such as a placeholder.
#ifndef SLUICE_OPS_LAYERS_H_
#define SLUICE_OPS_LAYERS_H_

#include <cstdint>
#include <optional>
#include <string_view>

#include "sluice/graph/graph.h"
#include "sluice/ops/operand.h"
#include "sluice/ops/variable.h"

namespace sluice {

struct DropoutOptions {
  Operand training = true;
  // As in ops/random.h.
  std::optional<std::int64_t> seed;
  std::string_view name;
};

// In training, sets each element to 0 with probability `rate`, which is in [0, 1), and divides the
// others by 1 - rate.
Output Dropout(const Operand& x, const Operand& rate, const DropoutOptions& options = {});

struct LayerNormOptions {
  double epsilon = 1e-5;
  std::string_view name;
};

// (x - mean) / sqrt(variance + epsilon) * scale + offset, with statistics along the last axis.
Output LayerNorm(const Operand& x, const Operand& scale, const Operand& offset,
                 const LayerNormOptions& options = {});

// The variables of a batch normalization, each a vector over the channels.
struct BatchNormVariables {
  Variable scale;
  Variable offset;
  Variable moving_mean;
  Variable moving_variance;
};

// Gets those from GetVariable(), in a variable scope called `name`.
BatchNormVariables GetBatchNormVariables(const Graph& graph, std::string_view name,
                                         std::int64_t channels, DType dtype = DType::kFloat32);

struct BatchNormLayerOptions {
  Operand training = true;
  // The share of the moving statistics that a training step keeps.
  double momentum = 0.99;
  double epsilon = 1e-3;
  std::string_view name;
};

// The same formula with statistics for each channel, along the last axis. In training they are the
// batch's, and computing the result also updates the moving ones. Otherwise they are the moving
// ones.
Output BatchNorm(const Operand& x, const BatchNormVariables& variables,
                 const BatchNormLayerOptions& options = {});

}  // namespace sluice

#endif  // SLUICE_OPS_LAYERS_H_
