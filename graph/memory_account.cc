#include "sluice/graph/memory_account.h"

#include <unistd.h>

#include <cstddef>
#include <memory>
#include <new>

#include "sluice/graph/message.h"

namespace sluice::internal {
namespace {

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
  void* const memory = is_allowed ? operator new(bytes, std::nothrow) : nullptr;
  if (memory == nullptr) {
    account->used_ -= bytes;
    throw Failure(ErrorCode::kResourceExhausted, "out of memory: ", bytes,
                  " bytes are needed, with ", before, " in use",
                  is_allowed ? "" : Message(" and a limit of ", account->limit_));
  }
  return {memory, [account, bytes](void* freed) {
            operator delete(freed);
            account->used_ -= bytes;
          }};
}

}  // namespace sluice::internal
