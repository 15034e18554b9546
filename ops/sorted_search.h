// Binary search, written with primitives. Internal to the library.
#ifndef SLUICE_OPS_SORTED_SEARCH_H_
#define SLUICE_OPS_SORTED_SEARCH_H_

#include "sluice/ops/primitives/builder.h"

namespace sluice::ir {

// For each of the (rows, m) `values`, how many of its row of the (rows, n) `sorted` come before it,
// as an int32 or int64.
Value SearchSorted(const Value& sorted, const Value& values, bool after_equals);

}  // namespace sluice::ir

#endif  // SLUICE_OPS_SORTED_SEARCH_H_
