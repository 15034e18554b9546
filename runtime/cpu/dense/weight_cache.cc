#include "sluice/runtime/cpu/dense/weight_cache.h"

#include <sys/mman.h>

#include <cstdlib>

#include "sluice/graph/message.h"
#include "sluice/runtime/cpu/dense/shares.h"

namespace sluice::cpu {
namespace {

constexpr std::size_t kHugePage = 2 << 20;

struct Packed {
  Packed(Tensor source, std::size_t bytes) : source(std::move(source)) {
    void* memory = nullptr;
    if (posix_memalign(&memory, bytes < kHugePage ? dense::kCacheLine : kHugePage, bytes) != 0) {
      throw internal::Failure(ErrorCode::kResourceExhausted, "cannot allocate ", bytes,
                              " bytes for packed weights");
    }
    data.reset(static_cast<std::byte*>(memory));
    // Huge pages are quicker both to fill and to stream through. It is only a hint.
    if (bytes >= kHugePage) madvise(memory, bytes - bytes % kHugePage, MADV_HUGEPAGE);
  }

  // Keeps other weights from taking the address that these are filed under.
  Tensor source;
  std::unique_ptr<std::byte, decltype([](std::byte* memory) { std::free(memory); })> data;
};

}  // namespace

std::shared_ptr<const std::byte> WeightCache::Get(const Tensor& source, const std::byte* first,
                                                  Layout layout, std::size_t bytes,
                                                  absl::FunctionRef<void(std::byte*)> pack) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(entries_, [](const auto& entry) { return entry.second.expired(); });
  std::weak_ptr<const std::byte>& entry = entries_[{first, std::move(layout)}];
  if (auto known = entry.lock()) return known;

  const auto packed = std::make_shared<Packed>(source, bytes);
  pack(packed->data.get());
  std::shared_ptr<const std::byte> data(packed, packed->data.get());
  entry = data;
  return data;
}

}  // namespace sluice::cpu
