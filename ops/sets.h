// Ops that treat a vector of real numbers, bools or strings as a set. NaN equals nothing.
#ifndef SLUICE_OPS_SETS_H_
#define SLUICE_OPS_SETS_H_

#include <string_view>

#include "sluice/graph/graph.h"
#include "sluice/ops/operand.h"

namespace sluice {

struct UniqueResult {
  // Each distinct element, in order of first appearance.
  Output values;
  // For each element of the input, its position in `values`, as an int32.
  Output indices;
  // How often each of `values` occurs, as an int32.
  Output counts;
};

// The distinct elements of `x`, which must be a vector. Differentiating through it is an error.
UniqueResult Unique(const Operand& x, std::string_view name = {});

struct DifferenceResult {
  Output values;
  // Where each of `values` is in the first operand, as an int32.
  Output indices;
};

// The elements of `x` that are not in `y`, in their order and with any repeats.
DifferenceResult ListDiff(const Operand& x, const Operand& y, std::string_view name = {});

}  // namespace sluice

#endif  // SLUICE_OPS_SETS_H_
