// Rounding as an integer model will round, for training one in float32.
#ifndef SLUICE_OPS_QUANTIZATION_H_
#define SLUICE_OPS_QUANTIZATION_H_

#include <string_view>

#include "sluice/graph/graph.h"
#include "sluice/ops/operand.h"

namespace sluice {

struct QuantizeOptions {
  // From 2 to 16.
  int bits = 8;
  // Whether the lowest level is left unused, which makes the number of levels odd.
  bool narrow_range = false;
  std::string_view name;
};

// `x` clamped to [low, high] and rounded to one of 2^bits evenly spaced levels. The range is first
// shifted so that 0 is a level. The bounds are scalars, or vectors along the last axis of `x`. The
// gradient is that of the clamp alone.
Output FakeQuantize(const Operand& x, const Operand& low, const Operand& high,
                    const QuantizeOptions& options = {});

}  // namespace sluice

#endif  // SLUICE_OPS_QUANTIZATION_H_
