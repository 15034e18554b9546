#include "sluice/graph/memory_account.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <new>

#include "sluice/graph/message.h"

namespace sluice::internal {
namespace {

constexpr std::size_t kHugePage = 2 << 20;

std::size_t MachineBytes() {
  return static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
}

}  // namespace

MemoryAccount::MemoryAccount(std::size_t limit) : limit_(limit > 0 ? limit : MachineBytes()) {}

std::shared_ptr<void> MemoryAccount::Allocate(std::size_t bytes) {
  // What is allocated outside a run is limited one tensor at a time.
  const auto account =
      current != nullptr ? current->shared_from_this() : std::make_shared<MemoryAccount>(0);
  const std::size_t before = account->used_.fetch_add(bytes);
  const bool is_allowed = before + bytes <= account->limit_;
  // Huge pages are quicker to fill and to find. A last one is used if it would be mostly full.
  const std::size_t huge_bytes = (bytes + (kHugePage / 4)) / kHugePage * kHugePage;
  const std::size_t slack = huge_bytes > 0 ? kHugePage : 0;
  std::size_t space = std::max(bytes, huge_bytes) + slack;
  void* const memory = is_allowed ? operator new(space, std::nothrow) : nullptr;
  if (memory == nullptr) {
    account->used_ -= bytes;
    throw Failure(ErrorCode::kResourceExhausted, "out of memory: ", bytes,
                  " bytes are needed, with ", before, " in use",
                  is_allowed ? "" : Message(" and a limit of ", account->limit_));
  }
  void* start = memory;
  if (huge_bytes > 0) {
    std::align(kHugePage, bytes, start, space);
    madvise(start, huge_bytes, MADV_HUGEPAGE);  // It is only a hint.
  }
  return {start, [account, bytes, memory](void* /*start*/) {
            operator delete(memory);
            account->used_ -= bytes;
          }};
}

}  // namespace sluice::internal
