// Ops that shift and scale each channel of a batch.
#ifndef SLUICE_OPS_NORMALIZATION_H_
#define SLUICE_OPS_NORMALIZATION_H_

#include <string_view>

#include "sluice/graph/graph.h"
#include "sluice/ops/data_format.h"
#include "sluice/ops/operand.h"

namespace sluice {

struct BiasAddOptions {
  DataFormat format = DataFormat::kChannelsLast;
  std::string_view name;
};

// Adds a vector with one number for each channel to `x`, which has at least two axes.
Output BiasAdd(const Operand& x, const Operand& bias, const BiasAddOptions& options = {});

struct BatchNormOptions {
  // Added to the variance.
  float epsilon = 1e-4F;
  // Whether to normalize by the batch's own statistics, and not by those given.
  bool training = false;
  // In training, how far the returned statistics move from those given to the batch's. At 1 the
  // given ones are not used, and may be empty.
  float average_factor = 1;
  DataFormat format = DataFormat::kChannelsLast;
  std::string_view name;
};

struct BatchNormResult {
  Output y;
  // The statistics to keep for inference. A batch's variance has Bessel's correction here.
  Output mean;
  Output variance;
};

// (x - mean) / sqrt(variance + epsilon) * scale + offset. `x` has rank 4, or 5 if the graph knows
// that, and holds floats of up to 32 bits. The others are float32 vectors over the channels.
BatchNormResult FusedBatchNorm(const Operand& x, const Operand& scale, const Operand& offset,
                               const Operand& mean, const Operand& variance,
                               const BatchNormOptions& options = {});

}  // namespace sluice

#endif  // SLUICE_OPS_NORMALIZATION_H_
