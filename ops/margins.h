// Adding to the ends of axes, which several ops do. Internal to the library.
#ifndef SLUICE_OPS_MARGINS_H_
#define SLUICE_OPS_MARGINS_H_

#include <string_view>
#include <vector>

#include "sluice/ops/primitives/builder.h"

namespace sluice::ir {

// What to add or cut off at the two ends of an axis.
struct Margin {
  Size before;
  Size after;
};

// The margins in `matrix`, which must have `count` rows of two sizes.
std::vector<Margin> MarginsFrom(const Value& matrix, int count, std::string_view what);

// Adds `margins` of the scalar `filler` along the axes from `first_axis` on.
Value Padded(const Value& x, int first_axis, const std::vector<Margin>& margins,
             const Value& filler);

}  // namespace sluice::ir

#endif  // SLUICE_OPS_MARGINS_H_
