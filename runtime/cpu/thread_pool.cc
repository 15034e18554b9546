#include "sluice/runtime/cpu/thread_pool.h"

#include <sched.h>
#include <xmmintrin.h>

#include <algorithm>
#include <chrono>
#include <exception>
#include <optional>
#include <thread>
#include <utility>

#include "sluice/runtime/cpu/flush_denormals.h"

namespace sluice::cpu {
namespace {

// Long enough to span the serial steps within a run, and short enough not to be missed when idle.
constexpr std::chrono::microseconds kSpinTime{200};

int UsableCores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

// Returns whether `done` came true within kSpinTime.
template <typename Done>
bool Spin(const Done& done) {
  std::chrono::steady_clock::time_point deadline;
  for (int round = 0; !done(); ++round) {
    _mm_pause();
    if (round % 64 != 63) continue;
    const auto now = std::chrono::steady_clock::now();
    if (round == 63) deadline = now + kSpinTime;
    if (now > deadline) return false;
  }
  return true;
}

}  // namespace

// One thread's tasks. All that a worker needs to start on them is in one cache line.
struct alignas(64) ThreadPool::Share {
  struct alignas(8) Range {
    int begin = 0;
    int end = 0;
  };

  bool empty() const {
    const Range left = unclaimed;
    return left.begin == left.end;
  }

  // The owner takes the first task and a helper the last, so each keeps to neighbouring data.
  std::optional<int> Claim(bool owner) {
    Range left = unclaimed.load(std::memory_order_relaxed);
    while (left.begin != left.end) {
      const Range rest = owner ? Range{left.begin + 1, left.end} : Range{left.begin, left.end - 1};
      if (unclaimed.compare_exchange_weak(left, rest)) return owner ? left.begin : rest.end;
    }
    return std::nullopt;
  }

  std::atomic<Range> unclaimed;
  // Read only after claiming a task, which keeps the job from ending.
  std::optional<Task> task;
};

ThreadPool::ThreadPool(int threads)
    : threads_(threads > 0 ? threads : UsableCores()), shares_(threads_) {}

ThreadPool::~ThreadPool() {
  stopping_ = true;
  ++alarm_;
  alarm_.notify_all();
  for (std::thread& worker : workers_) worker.join();
}

void ThreadPool::Run(int count, Task task) {
  if (count <= 1 || threads_ == 1 || busy_.test_and_set(std::memory_order_acquire)) {
    for (int i = 0; i < count; ++i) task(i, 0);
    return;
  }
  if (workers_.empty()) StartWorkers();

  unfinished_.store(count, std::memory_order_relaxed);
  const int sharers = std::min(count, threads_);
  const auto edge = [&](std::int64_t thread) { return static_cast<int>(count * thread / sharers); };
  for (int thread = sharers - 1; thread >= 0; --thread) {
    shares_[thread].task.emplace(task);
    shares_[thread].unclaimed = {edge(thread), edge(thread + 1)};
  }
  if (any_asleep_ && any_asleep_.exchange(false)) {
    ++alarm_;
    alarm_.notify_all();
  }
  RunTasks(0);
  // A worker that holds a task may have lost its core.
  while (!Spin([&] { return unfinished_.load(std::memory_order_acquire) == 0; })) {
    std::this_thread::yield();
  }

  const std::exception_ptr failure = std::exchange(failure_, nullptr);
  failed_.clear(std::memory_order_relaxed);
  busy_.clear(std::memory_order_release);
  if (failure) std::rethrow_exception(failure);
}

void ThreadPool::StartWorkers() {
  try {
    for (int thread = 1; thread < threads_; ++thread) {
      workers_.emplace_back([this, thread] { Work(thread); });
    }
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the threads we have will do.
  }
}

void ThreadPool::RunTasks(int thread) {
  int finished = 0;
  for (int i = 0; i < threads_; ++i) {
    Share& share = shares_[(thread + i) % threads_];
    while (const std::optional<int> number = share.Claim(/*owner=*/i == 0)) {
      try {
        (*share.task)(*number, thread);  // NOLINT(bugprone-unchecked-optional-access)
      } catch (...) {
        if (!failed_.test_and_set()) failure_ = std::current_exception();
      }
      ++finished;
    }
  }
  unfinished_.fetch_sub(finished, std::memory_order_release);
}

void ThreadPool::Work(int thread) {
  const FlushDenormals mode;
  const auto wanted = [&] { return !shares_[thread].empty() || stopping_; };
  while (!stopping_) {
    if (Spin(wanted)) {
      RunTasks(thread);
      continue;
    }
    const std::uint32_t alarm = alarm_;
    any_asleep_ = true;
    if (!wanted()) alarm_.wait(alarm);
  }
}

}  // namespace sluice::cpu
