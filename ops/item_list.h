// What a list of tensors is while a plan runs. Internal to the library.
#ifndef SLUICE_OPS_ITEM_LIST_H_
#define SLUICE_OPS_ITEM_LIST_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <utility>

#include "sluice/graph/shape.h"
#include "sluice/graph/tensor.h"

namespace sluice::internal {

// A list in which any item may be unset. It is a tree whose nodes never change, so a copy costs
// nothing, and changing an item of a copy takes logarithmic time and leaves the original as it was.
class ItemList final : public Opaque {
 public:
  using Item = std::shared_ptr<const Tensor>;

  // Every item must fit `item_shape`.
  explicit ItemList(Shape item_shape) : item_shape_(std::move(item_shape)) {}

  // The list that a variant scalar holds. Throws if it holds something else.
  static const ItemList& In(const Tensor& variant);
  Tensor ToVariant() && {
    return Tensor::Holding(std::make_shared<const ItemList>(std::move(*this)));
  }

  const Shape& item_shape() const { return item_shape_; }
  std::int64_t length() const { return length_; }
  // The number of items that are set.
  std::int64_t count() const { return count_; }

  // Null stands for an unset item. Both throw unless the index is in [0, length).
  const Tensor* Find(std::int64_t index) const;
  void Put(std::int64_t index, Item item);

  // As many items, all unset, which remember the shapes of these.
  ItemList Zeros() const;
  // The shape of an item; for an unset one, as far as it is known.
  const Shape& ShapeOf(std::int64_t index) const;

  // Drops items from the end, or adds unset ones.
  void Resize(std::int64_t length);

  // Visits the items that are set, in order, from `begin` on.
  void ForEach(const std::function<void(std::int64_t, const Tensor&)>& visit,
               std::int64_t begin = 0) const;

 private:
  void CheckIndex(std::int64_t index) const;

  Shape item_shape_;
  std::int64_t length_ = 0;
  std::int64_t count_ = 0;
  // A tree of height 0 is an item.
  int height_ = 0;
  std::shared_ptr<const void> root_;
  // The list that this is the zeros of, if any.
  std::shared_ptr<const ItemList> original_;
};

}  // namespace sluice::internal

#endif  // SLUICE_OPS_ITEM_LIST_H_
