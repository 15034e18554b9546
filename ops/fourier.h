// Discrete Fourier transforms of any length, over the last one to three axes. The inverses divide
// by the number of points. A Session compiles a plan for each length.
#ifndef SLUICE_OPS_FOURIER_H_
#define SLUICE_OPS_FOURIER_H_

#include <string_view>

#include "sluice/graph/graph.h"
#include "sluice/ops/operand.h"

namespace sluice {

struct FourierOptions {
  // How many of the last axes to transform.
  int axes = 1;
  std::string_view name;
};

// The transform of complex numbers, and its inverse.
Output Fft(const Operand& x, const FourierOptions& options = {});
Output InverseFft(const Operand& x, const FourierOptions& options = {});

// The transform of float32s or float64s. `lengths` is an int32 vector with an entry for each axis,
// and `x` is cut to it. Of the n frequencies along the last axis only the first n / 2 + 1 are
// given, since the others are their conjugates.
Output RealFft(const Operand& x, const Operand& lengths, const FourierOptions& options = {});

// The real signal of `lengths` that has those frequencies.
Output InverseRealFft(const Operand& x, const Operand& lengths, const FourierOptions& options = {});

}  // namespace sluice

#endif  // SLUICE_OPS_FOURIER_H_
