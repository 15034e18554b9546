// Ops that summarize each window of a batch of images or volumes. Padding counts for nothing.
#ifndef SLUICE_OPS_POOLING_H_
#define SLUICE_OPS_POOLING_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "sluice/graph/graph.h"
#include "sluice/ops/convolution.h"
#include "sluice/ops/data_format.h"
#include "sluice/ops/operand.h"

namespace sluice {

// A list has one entry for each spatial axis, or one for all.
struct PoolOptions {
  std::vector<std::int64_t> window = {2};
  // If empty, the size of the window.
  std::vector<std::int64_t> strides;
  Padding padding;
  DataFormat format = DataFormat::kChannelsLast;
  std::string_view name;
};

// The largest value in each window, or NaN if any is NaN.
Output MaxPool(const Operand& x, const PoolOptions& options = {});
Output MaxPool3D(const Operand& x, const PoolOptions& options = {});

// The mean of each window of floating-point numbers.
Output AvgPool(const Operand& x, const PoolOptions& options = {});
Output AvgPool3D(const Operand& x, const PoolOptions& options = {});

}  // namespace sluice

#endif  // SLUICE_OPS_POOLING_H_
