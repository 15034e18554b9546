// The discrete Fourier transform, as products with small matrices, so that a device needs nothing
// new for it. It takes O(n log n) time for every length.
#ifndef SLUICE_OPS_PRIMITIVES_FOURIER_TRANSFORM_H_
#define SLUICE_OPS_PRIMITIVES_FOURIER_TRANSFORM_H_

#include <optional>

#include "sluice/ops/primitives/builder.h"

namespace sluice::ir {

// Complex numbers as their float32 or float64 parts, which are of one shape.
struct Parts {
  Value real;
  // Zeros if there is none.
  std::optional<Value> imag;

  Value Imag() const;
};

// The transform along the last axis. `inverse` turns the other way, and does not scale. A plan is
// compiled for each length.
Parts FourierTransform(const Parts& x, bool inverse);

}  // namespace sluice::ir

#endif  // SLUICE_OPS_PRIMITIVES_FOURIER_TRANSFORM_H_
