#include "sluice/runtime/cpu/thread_pool.h"

#include <algorithm>
#include <atomic>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <latch>
#include <limits>
#include <set>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

namespace sluice::cpu {
namespace {

using Threads = std::set<std::filesystem::path>;

// The threads of this process that are not among `known`.
Threads ThreadsBeyond(const Threads& known) {
  Threads threads;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/task")) {
    if (!known.contains(entry.path())) threads.insert(entry.path());
  }
  return threads;
}

bool IsAsleep(const std::filesystem::path& thread) {
  std::string status;
  std::getline(std::ifstream(thread / "stat"), status);
  return status.find(") S ") != std::string::npos;
}

// Ends only if every thread of the pool takes part.
void RunOnEveryThread(ThreadPool& pool, ThreadPool::Task task) {
  std::latch all(pool.threads());
  pool.Run(pool.threads(), [&](int number, int thread) {
    all.arrive_and_wait();
    task(number, thread);
  });
}

bool RunsEachTaskOnce(ThreadPool& pool, int count) {
  std::vector<int> runs(count);
  std::vector<std::atomic_flag> in_use(pool.threads());
  pool.Run(count, [&](int task, int thread) {
    runs.at(task) += in_use.at(thread).test_and_set() ? 2 : 1;
    in_use[thread].clear();
  });
  return std::ranges::count(runs, 1) == count;
}

TEST_CASE("A pool runs each task once, under a thread number of its own", "[threads]") {
  ThreadPool pool(GENERATE(0, 1, 2, 5));
  for (int job = 0; job < 2000; ++job) REQUIRE(RunsEachTaskOnce(pool, job % 40));
}

TEST_CASE("A pool deals its tasks out in order", "[threads]") {
  ThreadPool pool(3);
  std::vector<int> threads(3);
  RunOnEveryThread(pool, [&](int task, int thread) { threads[task] = thread; });
  CHECK(threads == std::vector{0, 1, 2});
}

TEST_CASE("A pool throws what a task threw, and stays usable", "[threads]") {
  ThreadPool pool(GENERATE(1, 3));
  for (int thrower = 0; thrower < pool.threads(); ++thrower) {
    const auto task = [&](int /*number*/, int thread) {
      if (thread >= thrower) throw std::domain_error("failed");
    };
    CHECK_THROWS_AS(RunOnEveryThread(pool, task), std::domain_error);
    CHECK(RunsEachTaskOnce(pool, 10));
  }
}

TEST_CASE("A task can use the pool that runs it", "[threads]") {
  ThreadPool pool(3);
  std::atomic<int> right = 0;
  RunOnEveryThread(pool, [&](int, int) { right += RunsEachTaskOnce(pool, 7); });
  CHECK(right == 3);
}

TEST_CASE("Several threads can use one pool", "[threads]") {
  ThreadPool pool(3);
  std::atomic<int> right = 0;
  {
    std::vector<std::jthread> callers(4);
    for (std::jthread& caller : callers) {
      caller = std::jthread([&] {
        for (int job = 0; job < 500; ++job) right += RunsEachTaskOnce(pool, job % 20);
      });
    }
  }
  CHECK(right == 2000);
}

TEST_CASE("A pool starts no thread that it has no work for", "[threads]") {
  const Threads before = ThreadsBeyond({});
  ThreadPool single(1);
  ThreadPool unused(3);
  CHECK(RunsEachTaskOnce(single, 10));
  CHECK(RunsEachTaskOnce(unused, 1));
  CHECK(ThreadsBeyond(before).empty());
}

TEST_CASE("Idle workers sleep, and wake for the next job", "[threads]") {
  const Threads before = ThreadsBeyond({});
  ThreadPool pool(3);
  for (int job = 0; job < 3; ++job) {
    RunOnEveryThread(pool, [](int, int) {});
    const Threads workers = ThreadsBeyond(before);
    REQUIRE(workers.size() >= 2);
    bool asleep = false;
    for (int look = 0; look < 10'000 && !asleep; ++look) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
      asleep = std::ranges::all_of(workers, IsAsleep);
    }
    REQUIRE(asleep);
  }
}

TEST_CASE("Workers flush denormals", "[threads]") {
  ThreadPool pool(2);
  volatile float least = std::numeric_limits<float>::min();
  std::vector<float> halves(2);
  RunOnEveryThread(pool, [&](int /*task*/, int thread) { halves[thread] = least / 2; });
  CHECK(halves[1] == 0);
}

}  // namespace
}  // namespace sluice::cpu
