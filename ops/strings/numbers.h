#ifndef SLUICE_OPS_STRINGS_NUMBERS_H_
#define SLUICE_OPS_STRINGS_NUMBERS_H_

#include "sluice/graph/dtype.h"
#include "sluice/graph/tensor.h"

namespace sluice::ir {

// The numbers that `strings` spell, whatever the locale. Throws if one is not a value of `dtype`,
// or if that is not a real dtype of 32 or 64 bits.
Tensor ParseNumbers(const Tensor& strings, DType dtype);

}  // namespace sluice::ir

#endif  // SLUICE_OPS_STRINGS_NUMBERS_H_
