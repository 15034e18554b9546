// The discrete Fourier transform, in O(n log n) time for every length.
#ifndef SLUICE_OPS_PRIMITIVES_FOURIER_TRANSFORM_H_
#define SLUICE_OPS_PRIMITIVES_FOURIER_TRANSFORM_H_

#include "sluice/ops/primitives/builder.h"

namespace sluice::ir {

// The transform of complex numbers along the last axis. `inverse` turns the other way, and does not
// scale. A plan is compiled for each length.
Value FourierTransform(const Value& x, bool inverse);

}  // namespace sluice::ir

#endif  // SLUICE_OPS_PRIMITIVES_FOURIER_TRANSFORM_H_
