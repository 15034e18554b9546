#include "sluice/ops/item_list.h"

#include <array>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <utility>

#include "sluice/graph/message.h"

namespace sluice::internal {
namespace {

using Tree = std::shared_ptr<const void>;

constexpr int kBitsPerLevel = 3;
constexpr std::int64_t kWidth = 1 << kBitsPerLevel;
using Branch = std::array<Tree, kWidth>;

std::int64_t Capacity(int height) { return std::int64_t{1} << (kBitsPerLevel * height); }
const Branch& BranchOf(const void* tree) { return *static_cast<const Branch*>(tree); }

Tree With(const Tree& tree, int height, std::int64_t index, Tree item) {
  if (height == 0) return item;
  auto branch = tree ? std::make_shared<Branch>(BranchOf(tree.get())) : std::make_shared<Branch>();
  Tree& child = (*branch)[index / Capacity(height - 1) % kWidth];
  child = With(child, height - 1, index, std::move(item));
  return branch;
}

void Walk(const Tree& tree, int height, std::int64_t first, std::int64_t begin,
          const std::function<void(std::int64_t, const Tensor&)>& visit) {
  if (!tree || first + Capacity(height) <= begin) return;
  if (height == 0) {
    visit(first, *static_cast<const Tensor*>(tree.get()));
    return;
  }
  for (const Tree& child : BranchOf(tree.get())) {
    Walk(child, height - 1, first, begin, visit);
    first += Capacity(height - 1);
  }
}

}  // namespace

const ItemList& ItemList::In(const Tensor& variant) {
  if (const auto* list = dynamic_cast<const ItemList*>(&variant.opaque())) return *list;
  throw InvalidArgument("it needs a list");
}

void ItemList::CheckIndex(std::int64_t index) const {
  if (index < 0 || index >= length_) {
    throw InvalidArgument("index ", index, " is not in a list of length ", length_);
  }
}

const Tensor* ItemList::Find(std::int64_t index) const {
  CheckIndex(index);
  const void* tree = root_.get();
  for (int height = height_; height > 0 && tree != nullptr; --height) {
    tree = BranchOf(tree)[index / Capacity(height - 1) % kWidth].get();
  }
  return static_cast<const Tensor*>(tree);
}

void ItemList::Put(std::int64_t index, Item item) {
  if (item && !item_shape_.IsCompatibleWith(item->shape())) {
    throw InvalidArgument("the list is for items of shape ", item_shape_, ", not ", item->shape());
  }
  count_ += (item ? 1 : 0) - (Find(index) != nullptr ? 1 : 0);
  root_ = With(root_, height_, index, std::move(item));
}

ItemList ItemList::Zeros() const {
  ItemList zeros(item_shape_);
  zeros.Resize(length_);
  zeros.original_ = original_ ? original_ : std::make_shared<const ItemList>(*this);
  return zeros;
}

const Shape& ItemList::ShapeOf(std::int64_t index) const {
  if (const Tensor* item = Find(index)) return item->shape();
  return original_ && index < original_->length() ? original_->ShapeOf(index) : item_shape_;
}

void ItemList::Resize(std::int64_t length) {
  constexpr std::int64_t kLongest = std::numeric_limits<std::int32_t>::max();
  if (length < 0 || length > kLongest) {
    throw InvalidArgument("the length of a list must be in [0, 2^31), not ", length);
  }
  if (length < length_) {
    ItemList(*this).ForEach([&](std::int64_t index, const Tensor&) { Put(index, nullptr); },
                            length);
  }
  for (length_ = length; Capacity(height_) < length; ++height_) {
    if (root_) root_ = std::make_shared<Branch>(Branch{root_});
  }
}

void ItemList::ForEach(const std::function<void(std::int64_t, const Tensor&)>& visit,
                       std::int64_t begin) const {
  Walk(root_, height_, 0, begin, visit);
}

}  // namespace sluice::internal
