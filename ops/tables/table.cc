#include "sluice/ops/tables/table.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <ranges>
#include <string_view>
#include <utility>
#include <vector>

#include "sluice/graph/message.h"

namespace sluice::internal {
namespace {

// Entries lie in layers, of which the newest that has a key counts. A write adds a layer, and
// merges it with those that are less than twice its size. So there are few layers, and an entry is
// copied a logarithmic number of times.
template <typename Key>
class LayeredTable final : public Table {
 public:
  explicit LayeredTable(const Kind& kind) : Table(kind) {}

  Tensor Find(const Tensor& keys, const Tensor& fallback) const override {
    RequireDTypes(keys, &fallback);
    if (!is_initialized()) {
      throw Failure(ErrorCode::kFailedPrecondition,
                    "the table has not been initialized; first run its initializer, or "
                    "TablesInitializer(graph)");
    }
    Tensor found = Tensor::Uninitialized(kind().value, {keys.num_elements(), kind().width});
    const bool is_shared = fallback.num_elements() == kind().width;
    if (!is_shared) RequireValueForEach(keys, fallback);
    const std::size_t bytes = value_bytes();
    const auto* otherwise = static_cast<Address>(fallback.data());
    auto* next = static_cast<std::byte*>(found.mutable_data());
    for (const Key& key : keys.values<Key>()) {
      const Address value = ValueOf(key);
      next = std::copy_n(value != nullptr ? value : otherwise, bytes, next);
      if (!is_shared) otherwise += bytes;
    }
    return found;
  }

  Tensor With(const Tensor& keys, const Tensor* values) const override {
    RequireDTypes(keys, values);
    if (values != nullptr) RequireValueForEach(keys, *values);
    Index changes;
    changes.reserve(keys.num_elements());
    std::int64_t count = size();
    const auto* value = values != nullptr ? static_cast<Address>(values->data()) : nullptr;
    for (const Key& key : keys.values<Key>()) {
      const auto [entry, is_new] = changes.try_emplace(key, value);
      if (is_new) count += (value != nullptr ? 1 : 0) - (ValueOf(key) != nullptr ? 1 : 0);
      if (!is_new && !kind().is_mutable && Borrowed(entry->second) != Borrowed(value)) {
        throw InvalidArgument("the key ", Tensor(key), " has two values, ", Borrowed(entry->second),
                              " and ", Borrowed(value));
      }
      entry->second = value;
      if (value != nullptr) value += value_bytes();
    }

    auto next = std::make_shared<LayeredTable>(kind());
    next->Resize(count);
    std::vector<std::shared_ptr<const Layer>>& layers = next->layers_ = layers_;
    for (; !layers.empty() && layers.back()->index.size() <= 2 * changes.size();
         layers.pop_back()) {
      changes.insert(layers.back()->index.begin(), layers.back()->index.end());
    }
    if (layers.empty()) absl::erase_if(changes, IsRemoval);
    if (!changes.empty()) layers.push_back(LayerOf(changes));
    return Tensor::Holding(std::move(next));
  }

  std::vector<Tensor> Export() const override {
    Index all;
    for (const auto& layer : layers_ | std::views::reverse) {
      all.insert(layer->index.begin(), layer->index.end());
    }
    absl::erase_if(all, IsRemoval);
    return CopyOf(all);
  }

 private:
  // Where a key's value is. Null says that the key was removed.
  using Address = const std::byte*;
  using Index = absl::flat_hash_map<Key, Address>;

  struct Layer {
    // The keys and values that the index refers to.
    std::vector<Tensor> storage;
    Index index;
  };

  static bool IsRemoval(const Index::value_type& entry) { return entry.second == nullptr; }

  std::size_t value_bytes() const { return kind().width * SizeOf(kind().value); }
  Tensor Borrowed(Address value) const { return Tensor::Borrow(kind().value, {}, value); }

  void RequireDTypes(const Tensor& keys, const Tensor* values) const {
    const DType value = values != nullptr ? values->dtype() : kind().value;
    if (keys.dtype() == kind().key && value == kind().value) return;
    throw InvalidArgument("the table is from ", kind().key, " to ", kind().value, ", not from ",
                          keys.dtype(), " to ", value);
  }

  void RequireValueForEach(const Tensor& keys, const Tensor& values) const {
    if (values.num_elements() / kind().width == keys.num_elements() &&
        values.num_elements() % kind().width == 0) {
      return;
    }
    throw InvalidArgument("values of shape ", values.shape(), " do not go with keys of shape ",
                          keys.shape());
  }

  Address ValueOf(const Key& key) const {
    for (const auto& layer : layers_ | std::views::reverse) {
      const auto found = layer->index.find(key);
      if (found != layer->index.end()) return found->second;
    }
    return nullptr;
  }

  std::vector<Tensor> CopyOf(const Index& entries) const {
    Tensor keys = Tensor::Uninitialized(kind().key, {std::ssize(entries)});
    Tensor values = Tensor::Zeros(kind().value, {std::ssize(entries), kind().width});
    auto next_key = keys.mutable_values<Key>().begin();
    auto* next_value = static_cast<std::byte*>(values.mutable_data());
    for (const auto& [key, value] : entries) {
      *next_key++ = key;
      if (value != nullptr) std::copy_n(value, value_bytes(), next_value);
      next_value += value_bytes();
    }
    return {keys.Owned(), values.Owned()};
  }

  std::shared_ptr<const Layer> LayerOf(const Index& entries) const {
    auto layer = std::make_shared<Layer>(Layer{.storage = CopyOf(entries)});
    layer->index.reserve(entries.size());
    auto key = layer->storage[0].template values<Key>().begin();
    const auto* value = static_cast<Address>(layer->storage[1].data());
    for (const auto& entry : entries) {
      layer->index.emplace(*key++, IsRemoval(entry) ? nullptr : value);
      value += value_bytes();
    }
    return layer;
  }

  std::vector<std::shared_ptr<const Layer>> layers_;
};

template <typename Key>
Tensor EmptyWith(const Table::Kind& kind) {
  return Tensor::Holding(std::make_shared<LayeredTable<Key>>(kind));
}

}  // namespace

Tensor Table::Empty(const Kind& kind) {
  if (kind.key == DType::kString) return EmptyWith<std::string_view>(kind);
  return kind.key == DType::kInt32 ? EmptyWith<std::int32_t>(kind) : EmptyWith<std::int64_t>(kind);
}

const Table& Table::In(const Tensor& variant) {
  const auto* table =
      variant.dtype() == DType::kVariant ? dynamic_cast<const Table*>(&variant.opaque()) : nullptr;
  if (table == nullptr) throw InvalidArgument("the handle is not that of a lookup table");
  return *table;
}

}  // namespace sluice::internal
