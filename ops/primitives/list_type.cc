#include "sluice/ops/primitives/list_type.h"

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "sluice/graph/message.h"

namespace sluice::ir {

bool SameKnowledge(const ListType& a, const ListType& b) {
  return a.dtype == b.dtype && a.shape == b.shape && a.is_blank == b.is_blank &&
         a.length == b.length && a.elements == b.elements &&
         (a.inner && b.inner ? SameKnowledge(*a.inner, *b.inner) : a.inner == b.inner);
}

ListType Covering(const ListType& a, const ListType& b, const SizeTable& table, int first_local) {
  if (a.dtype != b.dtype && a.dtype != DType::kUnknown && b.dtype != DType::kUnknown) {
    throw internal::InvalidArgument("a list cannot hold both ", a.dtype, " and ", b.dtype);
  }
  const auto is_kept = [&](Size x, Size y) {
    const std::vector<int> symbols = x.is_constant() ? std::vector<int>() : table.SymbolsIn({x});
    return x == y && (symbols.empty() || symbols.back() < first_local);
  };

  // A list with no items says nothing of the other's.
  const ListType& x = a.is_blank && !b.is_blank ? b : a;
  const ListType& y = b.is_blank && !a.is_blank ? a : b;
  ListType both{.dtype = a.dtype != DType::kUnknown ? a.dtype : b.dtype,
                .is_blank = x.is_blank,
                .grows = a.grows || b.grows,
                .accumulates = a.accumulates || b.accumulates};
  if (x.shape && y.shape && x.shape->size() == y.shape->size()) {
    Sizes& shape = both.shape.emplace(*x.shape);
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (!is_kept(shape[axis], (*y.shape)[axis])) shape[axis] = Shape::kOpen;
    }
  }
  if (a.length && b.length && is_kept(*a.length, *b.length)) both.length = a.length;
  const auto is_full = [](const ListType& list) {
    return !list.is_blank || list.length == Size(0);
  };
  if (x.elements && y.elements && is_full(a) && is_full(b) &&
      std::ranges::equal(*x.elements, *y.elements, is_kept)) {
    both.elements = x.elements;
  }
  if (x.inner && y.inner) {
    both.inner = std::make_shared<const ListType>(Covering(*x.inner, *y.inner, table, first_local));
  }
  return both;
}

}  // namespace sluice::ir
