// Matmul, convolution and pooling on Values. These take any layout and any width of number, and
// bring them into the form that primitives.h promises to devices. Callers check shapes first.
#ifndef SLUICE_OPS_PRIMITIVES_CONTRACTIONS_H_
#define SLUICE_OPS_PRIMITIVES_CONTRACTIONS_H_

#include <vector>

#include "sluice/ops/primitives/builder.h"

namespace sluice::ir {

// (batch..., m, k) times (batch..., k, n). Requires that the batch axes broadcast.
Value Matmul(const Value& a, const Value& b);

// `x` is (batch, spatial..., channels), and the result has the spatial sizes `positions`.
Value Convolve(const Value& x, const Value& filters, const std::vector<prim::Slide>& slides,
               const Sizes& positions);
Value Pool(prim::Pooling::Kind kind, const Value& x, const std::vector<prim::Slide>& slides,
           const Sizes& positions);

// Where each channel of `x` has a few filters of its own, repeats it for each of them, so that the
// convolution is depthwise. Otherwise gives `x`.
Value WithChannelForEachFilter(const Value& x, const Sizes& filters);

}  // namespace sluice::ir

#endif  // SLUICE_OPS_PRIMITIVES_CONTRACTIONS_H_
