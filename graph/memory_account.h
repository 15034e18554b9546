// Limits the host memory that tensors take. Internal to the library.
#ifndef SLUICE_GRAPH_MEMORY_ACCOUNT_H_
#define SLUICE_GRAPH_MEMORY_ACCOUNT_H_

#include <atomic>
#include <cstddef>
#include <memory>

namespace sluice::internal {

// Counts the large tensors that are allocated while it is a thread's current one, for as long as
// they live. Linux hands out more memory than it has, and kills the process that uses it, so a
// failed allocation cannot be relied on. Safe to use from several threads.
class MemoryAccount : public std::enable_shared_from_this<MemoryAccount> {
 public:
  // Smaller tensors are not counted, which keeps small runs quick.
  static constexpr std::size_t kSmallestCounted = 64 << 10;

  // Makes an account the calling thread's current one while this lives.
  class Use {
   public:
    explicit Use(MemoryAccount& account) { current = &account; }
    Use(const Use&) = delete;
    Use& operator=(const Use&) = delete;
    ~Use() { current = before_; }

   private:
    MemoryAccount* before_ = current;
  };

  // 0 stands for the memory of the machine.
  explicit MemoryAccount(std::size_t limit);

  // Memory on the current account, if there is one. Throws if that would pass its limit.
  static std::shared_ptr<void> Allocate(std::size_t bytes);

 private:
  static inline constinit thread_local MemoryAccount* current = nullptr;

  std::size_t limit_;
  std::atomic<std::size_t> used_ = 0;
};

}  // namespace sluice::internal

#endif  // SLUICE_GRAPH_MEMORY_ACCOUNT_H_
