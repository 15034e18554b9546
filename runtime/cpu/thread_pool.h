#ifndef SLUICE_RUNTIME_CPU_THREAD_POOL_H_
#define SLUICE_RUNTIME_CPU_THREAD_POOL_H_

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <exception>
#include <thread>
#include <vector>

#include "absl/functional/function_ref.h"

namespace sluice::cpu {

// A fork-join pool. The caller works too, and does all the work itself if no worker turns up.
// Workers start when first needed, spin briefly between jobs, and then sleep.
//
// A job's tasks are dealt out in consecutive shares, the first to the caller, and a thread helps
// the others once its own are done. So a task tends to find its data in the cache of the core that
// ran the same task last time.
class ThreadPool {
 public:
  // Gets a task's number, and the number in [0, threads()) of the thread that runs it. No two tasks
  // of one job run at once under the same thread number, so it can pick scratch memory.
  using Task = absl::FunctionRef<void(int task, int thread)>;

  // `threads` counts the caller. 0 means one for each core that the process may use.
  explicit ThreadPool(int threads);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  int threads() const { return threads_; }

  // Runs tasks 0 to count - 1, waits for them, and throws what one of them threw. While the pool is
  // busy, with another caller's job or the one that this call is made from, the caller runs them
  // all.
  void Run(int count, Task task);

  // Cuts [0, count) into ranges of `grain`, and runs `visit(begin, end, thread)` as a task for
  // each.
  template <typename Visit>
  void RunRanges(std::int64_t count, std::int64_t grain, const Visit& visit) {
    Run(static_cast<int>((count + grain - 1) / grain), [&](int task, int thread) {
      visit(task * grain, std::min(count, (task + 1) * grain), thread);
    });
  }

 private:
  struct Share;

  void StartWorkers();
  void Work(int thread);
  // Runs the tasks of the thread's own share, and then those left in the others.
  void RunTasks(int thread);

  const int threads_;
  // One for each thread.
  std::vector<Share> shares_;
  std::atomic<bool> stopping_ = false;

  alignas(64) std::atomic_flag busy_;
  std::vector<std::thread> workers_;
  std::atomic_flag failed_;
  std::exception_ptr failure_;
  std::atomic<bool> any_asleep_ = false;
  std::atomic<std::uint32_t> alarm_ = 0;

  alignas(64) std::atomic<int> unfinished_ = 0;
};

}  // namespace sluice::cpu

#endif  // SLUICE_RUNTIME_CPU_THREAD_POOL_H_
