#include "sluice/ops/counted_buffers.h"

#include <cstddef>
#include <memory>
#include <new>
#include <utility>

#include "sluice/graph/memory_account.h"

namespace sluice::ir {
namespace {

using internal::MemoryAccount;

// A counted block starts with the pointer that owns it, since a container keeps only an address.
using Owner = std::shared_ptr<void>;
static_assert(sizeof(Owner) % alignof(std::max_align_t) == 0);

}  // namespace

void* AllocateCounted(std::size_t bytes) {
  if (bytes < MemoryAccount::kSmallestCounted) return operator new(bytes);
  Owner block = MemoryAccount::Allocate(sizeof(Owner) + bytes);
  auto* const start = static_cast<Owner*>(block.get());
  return std::construct_at(start, std::move(block)) + 1;
}

void FreeCounted(void* memory, std::size_t bytes) {
  if (bytes < MemoryAccount::kSmallestCounted) return operator delete(memory);
  Owner* const start = static_cast<Owner*>(memory) - 1;
  const Owner last = std::move(*start);
  std::destroy_at(start);
}

}  // namespace sluice::ir
