// Feeds Sluice damaged files and wrong graphs. A finding is a crash, a hang or a sanitizer's
// report.
#ifndef SLUICE_TESTS_RELIABILITY_FUZZ_H_
#define SLUICE_TESTS_RELIABILITY_FUZZ_H_

#include <cstdint>
#include <filesystem>
#include <functional>
#include <initializer_list>
#include <random>
#include <string>
#include <vector>

#include "sluice/sluice.h"

namespace sluice::fuzz {

class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  std::int64_t Below(std::int64_t count) { return static_cast<std::int64_t>(engine_() % count); }
  bool OneIn(int count) { return Below(count) == 0; }
  template <typename Range>
  auto Pick(const Range& range) {
    return std::begin(range)[Below(std::ssize(range))];
  }
  template <typename T>
  T Pick(std::initializer_list<T> list) {
    return list.begin()[Below(std::ssize(list))];
  }

  // Mostly small, and sometimes at the edge of a type.
  std::int64_t Integer();

 private:
  std::mt19937_64 engine_;
};

// Tries one input. It may throw an Error, which is the right answer to most.
using Trial = std::function<void(Random&)>;

// Says what is being tried, for the report of a finding.
void Announce(std::string description);

// Runs the outputs of `graph` that are called "y...", within small limits of time and memory.
void RunBriefly(const Graph& graph, const std::vector<Feed>& feeds);
SessionOptions SmallSession();
RunOptions ShortRun();

// Each prepares a target, with `folder` for its files.
Trial GraphTrial(const std::filesystem::path& folder);
Trial CheckpointTrial(const std::filesystem::path& folder);
Trial SavedModelTrial(const std::filesystem::path& folder);
Trial NpyTrial(const std::filesystem::path& folder);
Trial ExampleTrial(const std::filesystem::path& folder);
Trial FeedTrial(const std::filesystem::path& folder);
Trial OpTrial(const std::filesystem::path& folder);

}  // namespace sluice::fuzz

#endif  // SLUICE_TESTS_RELIABILITY_FUZZ_H_
