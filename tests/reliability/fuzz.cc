#include "sluice/tests/reliability/fuzz.h"

#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <iostream>
#include <limits>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "sluice/tests/support/scratch_folder.h"

namespace sluice::fuzz {
namespace {

constexpr unsigned kHangSeconds = 20;
constexpr int kQuickTrials = 1500;

std::string& Announced() {
  static std::string description;
  return description;
}

void Report(int number) {
  const std::string& description = Announced();
  if (write(STDERR_FILENO, description.data(), description.size()) < 0) _exit(1);
  static_cast<void>(std::signal(number, SIG_DFL));
  static_cast<void>(std::raise(number));
}

// Returns how many trials gave no Error.
int Fuzz(const Trial& trial, std::uint64_t seed, const std::function<bool(int done)>& goes_on) {
  Random random(seed);
  int accepted = 0;
  int done = 0;
  for (; goes_on(done); ++done) {
    alarm(kHangSeconds);
    try {
      trial(random);
      ++accepted;
    } catch (const Error& error) {
      if (error.code() == ErrorCode::kInternal) throw;
    }
  }
  alarm(0);
  std::cout << done << " trials, " << accepted << " accepted\n";
  return accepted;
}

}  // namespace

std::int64_t Random::Integer() {
  if (!OneIn(6)) return Below(7) - 2;
  constexpr std::int64_t kMost = std::numeric_limits<std::int64_t>::max();
  return Pick<std::int64_t>(
      {8, 33, 255, 1 << 16, 0x7FFF'FFFF, -0x8000'0000LL, 1LL << 32, 1LL << 62, kMost, -kMost - 1});
}

void Announce(std::string description) {
  Announced() = "while trying:\n" + std::move(description) + "\n";
}

SessionOptions SmallSession() { return {.threads = 1, .memory_limit = 32 << 20}; }
RunOptions ShortRun() {
  return {.deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(100)};
}

void RunBriefly(const Graph& graph, const std::vector<Feed>& feeds) {
  std::vector<Endpoint> fetches;
  for (const Operation& operation : graph.operations()) {
    if (operation.name().starts_with('y') && operation.name().find('/') == std::string::npos)
      fetches.emplace_back(operation.name());
  }
  const Session session(graph, SmallSession());
  session.Run(GlobalVariablesInitializer(graph), {}, ShortRun());
  session.Run(fetches, feeds, ShortRun());
}

}  // namespace sluice::fuzz

// fuzz [TARGET SECONDS [SEED]]
int main(int argc, char** argv) {
  namespace fuzz = sluice::fuzz;
  const std::map<std::string, fuzz::Trial (*)(const std::filesystem::path&)> targets = {
      {"graph", fuzz::GraphTrial},
      {"checkpoint", fuzz::CheckpointTrial},
      {"saved_model", fuzz::SavedModelTrial},
      {"npy", fuzz::NpyTrial},
      {"example", fuzz::ExampleTrial},
      {"feed", fuzz::FeedTrial},
      {"ops", fuzz::OpTrial}};
  for (const int number : {SIGABRT, SIGALRM, SIGFPE, SIGSEGV})
    static_cast<void>(std::signal(number, fuzz::Report));
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  const sluice::testing::ScratchFolder scratch;
  if (arguments.size() >= 2) {
    const auto end =
        std::chrono::steady_clock::now() + std::chrono::seconds(std::stoi(arguments[1]));
    fuzz::Fuzz(targets.at(arguments[0])(scratch / "files"),
               arguments.size() > 2 ? std::stoull(arguments[2]) : 1,
               [&](int) { return std::chrono::steady_clock::now() < end; });
    return 0;
  }
  for (const auto& [name, prepare] : targets) {
    std::cout << name << ": ";
    // A target that accepts nothing has not got past the first check.
    if (fuzz::Fuzz(prepare(scratch / name), 1,
                   [](int done) { return done < fuzz::kQuickTrials; }) == 0)
      return 1;
  }
  return 0;
}
