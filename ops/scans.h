// Running sums and products of numbers.
#ifndef SLUICE_OPS_SCANS_H_
#define SLUICE_OPS_SCANS_H_

#include <string_view>

#include "sluice/graph/graph.h"
#include "sluice/ops/operand.h"

namespace sluice {

struct ScanOptions {
  int axis = 0;
  // Whether each element leaves itself out, so that the first result is 0 or 1.
  bool exclusive = false;
  // Whether to run from the end of the axis.
  bool reverse = false;
  std::string_view name;
};

// Each element combined with all those before it along an axis.
Output Cumsum(const Operand& x, const ScanOptions& options = {});
Output Cumprod(const Operand& x, const ScanOptions& options = {});

}  // namespace sluice

#endif  // SLUICE_OPS_SCANS_H_
