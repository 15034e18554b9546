// Ops that find elements, and fetch them by index.
#ifndef SLUICE_OPS_GATHERING_H_
#define SLUICE_OPS_GATHERING_H_

#include <string_view>

#include "sluice/graph/graph.h"
#include "sluice/ops/operand.h"

namespace sluice {

struct GatherOptions {
  int axis = 0;
  // How many leading axes `x` and the indices share: each entry there has indices of its own.
  // `axis` must come after them.
  int batch_dims = 0;
  std::string_view name;
};

// The entries of `x` at `indices` along an axis, which the shape of the indices replaces. An index
// that is negative or too large fails the run.
Output Gather(const Operand& x, const Operand& indices, const GatherOptions& options = {});

// The positions of the elements that are true or not zero, in row-major order: an int64 matrix with
// a row for each, and a column for each axis.
Output Where(const Operand& condition, std::string_view name = {});

}  // namespace sluice

#endif  // SLUICE_OPS_GATHERING_H_
