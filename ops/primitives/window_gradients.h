// The gradients of convolution and pooling, on Values of any layout and any floating-point dtype.
// Images are (batch, spatial..., channels), and `gradient` is that of the result. Callers check
// shapes first.
#ifndef SLUICE_OPS_PRIMITIVES_WINDOW_GRADIENTS_H_
#define SLUICE_OPS_PRIMITIVES_WINDOW_GRADIENTS_H_

#include <vector>

#include "sluice/ops/primitives/builder.h"

namespace sluice::ir {

// The gradient of Convolve() for its input, which has `shape`.
Value InputGradient(const Sizes& shape, const Value& filters, const Value& gradient,
                    const std::vector<prim::Slide>& slides);

// The gradient of Convolve() for its filters, which have `shape`.
Value FilterGradient(const Value& x, const Sizes& shape, const Value& gradient,
                     const std::vector<prim::Slide>& slides);

// The gradient of Pool() for `x`. For a mean, only the shape of `x` matters.
Value PoolGradient(prim::Pooling::Kind kind, const Value& x, const Value& gradient,
                   const std::vector<prim::Slide>& slides);

// For each window, the element of `values` at the place of the first largest, or the first NaN, of
// `x`. The two have one shape.
Value AtLargest(const Value& x, const Value& values, const std::vector<prim::Slide>& slides,
                const Sizes& positions);

}  // namespace sluice::ir

#endif  // SLUICE_OPS_PRIMITIVES_WINDOW_GRADIENTS_H_
