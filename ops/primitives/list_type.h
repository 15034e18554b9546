// What a program knows of a list of tensors.
#ifndef SLUICE_OPS_PRIMITIVES_LIST_TYPE_H_
#define SLUICE_OPS_PRIMITIVES_LIST_TYPE_H_

#include <memory>
#include <optional>

#include "sluice/graph/dtype.h"
#include "sluice/ops/primitives/builder.h"
#include "sluice/ops/primitives/size.h"

namespace sluice::ir {

struct ListType {
  // That of the items. It is kUnknown for an empty optional, which goes with any list.
  DType dtype = DType::kUnknown;
  // Their shape, with Shape::kOpen for a size that only a run knows. Nothing if the rank is
  // unknown.
  std::optional<Sizes> shape;
  // Whether no item has been put in, so that `shape` is only what was declared.
  bool is_blank = true;
  std::optional<Size> length;
  // Whether a write beyond the end lengthens the list, and whether a write adds to the item.
  bool grows = false;
  bool accumulates = false;
  // For a list of lists, what is known of those.
  std::shared_ptr<const ListType> inner;
  // If every item is set, and is the same short integer tensor, its elements. This is how a loop's
  // gradient knows the shapes and axes that the loop recorded.
  std::optional<Sizes> elements;
  // All the items as one tensor, if the program has that. Reading them then needs no list.
  std::optional<Value> stacked;
};

// Whether the two say the same, apart from `stacked`.
bool SameKnowledge(const ListType& a, const ListType& b);

// What holds for both lists, with no size that depends on a symbol numbered `first_local` or above.
// Throws if their dtypes differ.
ListType Covering(const ListType& a, const ListType& b, const SizeTable& table, int first_local);

}  // namespace sluice::ir

#endif  // SLUICE_OPS_PRIMITIVES_LIST_TYPE_H_
