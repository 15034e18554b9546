#include "sluice/runtime/cpu/dense/weight_cache.h"

namespace sluice::cpu {
namespace {

struct Packed {
  // Keeps other weights from taking the address that these are filed under.
  Tensor source;
  Tensor data;
};

}  // namespace

std::shared_ptr<const std::byte> WeightCache::Get(const Tensor& source, const std::byte* first,
                                                  Layout layout, std::size_t bytes,
                                                  absl::FunctionRef<void(std::byte*)> pack) {
  const std::scoped_lock lock(mutex_);
  if (entries_.size() > 2 * swept_size_) {
    std::erase_if(entries_, [](const auto& entry) { return entry.second.expired(); });
    swept_size_ = entries_.size();
  }
  std::weak_ptr<const std::byte>& entry = entries_[{first, std::move(layout)}];
  if (auto known = entry.lock()) return known;

  const auto packed = std::make_shared<Packed>(
      source, Tensor::Uninitialized(DType::kUint8, {static_cast<std::int64_t>(bytes)}));
  auto* const start = static_cast<std::byte*>(packed->data.mutable_data());
  pack(start);
  std::shared_ptr<const std::byte> data(packed, start);
  entry = data;
  return data;
}

}  // namespace sluice::cpu
