#include "sluice/ops/sorted_search.h"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "sluice/ops/arguments.h"
#include "sluice/ops/margins.h"
#include "sluice/ops/primitives/arithmetic.h"
#include "sluice/ops/primitives/layout.h"

namespace sluice::ir {
namespace {

// How many steps a binary search among `count` elements takes.
std::int64_t SearchSteps(Builder& builder, Size count) {
  const int most = std::ilogb(std::clamp<long double>(count.max(), 1, 0x1p39L)) + 1;
  Size steps = 0;
  for (int bit = 0; bit < most; ++bit) steps = steps + LessEqual(std::int64_t{1} << bit, count);
  // Asking for an open size would leave the node's shape unknown.
  return (builder.is_for_shapes() ? steps.constant() : builder.TryKnown(steps)).value_or(most);
}

}  // namespace

Value SearchSorted(const Value& sorted, const Value& values, bool after_equals) {
  // Up to this many, comparing with all costs less than fetching a few.
  constexpr int kShortRow = 32;
  Builder& builder = *sorted.builder;
  const auto precedes = [&](const Value& element, const Value& value) {
    return after_equals ? !(value < element) : element < value;
  };
  const Size count = sorted.size(1);
  const DType dtype = count.max() < 0x1p30 ? DType::kInt32 : DType::kInt64;
  Value found = BroadcastTo(builder.Scalar(dtype, 0), values.shape());
  if (count.max() <= kShortRow && count.is_constant()) {
    for (int i = 0; i < count.min(); ++i)
      found = found + Cast(precedes(Narrow(sorted, 1, i, 1), values), dtype);
    return found;
  }
  // One element more gives the probes that overshoot, also those into an empty row, a place to
  // land.
  const Value padded = Padded(sorted, 1, {{0, 1}}, ZerosOf(sorted));
  const Value limit = SizeValue(builder, dtype, count);
  for (std::int64_t bit = SearchSteps(builder, count) - 1; bit >= 0; --bit) {
    const Value next = found + (std::int64_t{1} << bit);
    const Value element = GatherAlong(padded, Min(next - 1, limit), 1, 1);
    found = Select((next <= limit) & precedes(element, values), next, found);
  }
  return found;
}

}  // namespace sluice::ir
