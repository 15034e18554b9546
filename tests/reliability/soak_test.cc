// Eight threads use one graph and one variable store in every way at once. It lasts for a second,
// or for as many as SLUICE_SOAK_SECONDS says.
#include <atomic>
#include <catch2/catch_test_macros.hpp>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <functional>
#include <random>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "sluice/sluice.h"
#include "sluice/tests/support/expectations.h"
#include "sluice/tests/support/scratch_folder.h"

namespace sluice {
namespace {

using Clock = std::chrono::steady_clock;
using Random = std::mt19937;

constexpr int kWidth = 16;
// The graph only ever grows, so this many nodes are added early on.
constexpr int kMostGrowths = 100;

// A training step lowers each weight by the number of rows, and adds that number to `rows_seen`.
class Soak {
 public:
  explicit Soak(std::filesystem::path folder) : folder_(std::move(folder)) {
    session_.Run(GlobalVariablesInitializer(g_));
  }

  // Does something at random, and returns whether the result was right.
  bool Act(Random& random) {
    const int rows = static_cast<int>(random() % 300);
    const std::vector<Feed> feeds = {
        {x_, Tensor(std::vector<double>(std::size_t{kWidth} * rows, 1.0), {rows, kWidth})},
        {index_, 0}};
    switch (random() % 64) {
      case 0:
        return SaveAndRestore();
      case 1:
        return Session(g_, {.threads = 2, .variables = store_}).Run(balance_) == Tensor(0.0);
      case 2:
        return ++growths_ > kMostGrowths || session_.Run(balance_ + rows) == Tensor(1.0 * rows);
      case 3:
        return Fails(feeds[0]);
      default:
        break;
    }
    if (random() % 2 == 0) {
      session_.Run(step_, feeds);
      rows_trained_ += rows;
      return true;
    }
    return session_.Run(residue_, feeds) == Tensor::Zeros(DType::kFloat64, {rows, kWidth});
  }

  bool HasLostNoUpdate() const {
    return session_.Run(rows_seen_) == Tensor(static_cast<double>(rows_trained_));
  }

 private:
  bool SaveAndRestore() const {
    const Saver saver(g_, {.write_meta = false});
    const std::filesystem::path own =
        folder_ / std::to_string(std::hash<std::thread::id>()(std::this_thread::get_id()));
    const Session fresh(g_, {.threads = 1});
    saver.Restore(fresh, saver.Save(session_, own / "model"));
    return fresh.Run(balance_) == Tensor(0.0);
  }

  bool Fails(const Feed& rows) const try {
    session_.Run(step_, {rows, {index_, 7}});
    return false;
  } catch (const Error& error) {
    return error.code() == ErrorCode::kInvalidArgument;
  }

  std::filesystem::path folder_;
  Graph g_;
  Output x_ = Placeholder(g_, DType::kFloat64, {-1, kWidth});
  Output index_ = Placeholder(g_, DType::kInt32, {});
  Variable weights_{Zeros(g_, DType::kFloat64, {kWidth, kWidth})};
  Variable rows_seen_{g_, 0.0, {.trainable = false}};
  Output y_ = MatMul(x_, weights_) * Gather(Constant(g_, {1.0}), index_);
  Operation step_ =
      Group(g_, {GradientDescent(1).Minimize(y_), rows_seen_.AssignAdd(ReduceSum(x_) / kWidth)});
  Output residue_ = Abs(y_ + rows_seen_ * kWidth);
  Output balance_ = ReduceMax(Abs(weights_ + rows_seen_));
  VariableStore store_;
  Session session_{g_, {.threads = 2, .variables = store_}};
  std::atomic<int> growths_ = 0;
  std::atomic<std::int64_t> rows_trained_ = 0;
};

TEST_CASE("Threads that run, train, build, save, open and fail at once get right results",
          "[threads]") {
  const char* given = std::getenv("SLUICE_SOAK_SECONDS");  // NOLINT(concurrency-mt-unsafe)
  const std::chrono::duration<double> length(given != nullptr ? std::stod(given) : 1);
  const testing::ScratchFolder scratch;
  Soak soak(scratch / "soak");
  std::atomic<int> wrong = 0;
  std::vector<std::int64_t> bytes;
  for (unsigned round = 0; round < 4; ++round) {
    const auto end = Clock::now() + length / 4;
    std::vector<std::jthread> threads;
    for (unsigned seed = 8 * round; threads.size() < 8; ++seed) {
      threads.emplace_back([&, seed] {
        for (Random random(seed); Clock::now() < end;) wrong += soak.Act(random) ? 0 : 1;
      });
    }
    threads.clear();
    bytes.push_back(testing::AllocatedBytes());
  }
  CHECK(wrong == 0);
  CHECK(soak.HasLostNoUpdate());
  // The caches need some seconds to fill.
  if (length > std::chrono::seconds(30)) CHECK(bytes[3] - bytes[1] < 1'000'000);
}

}  // namespace
}  // namespace sluice
