// Checkpoints on a disk that fails, in a process that dies, and in files that have been damaged.

#include <sys/wait.h>
#include <unistd.h>

#include <catch2/catch_test_macros.hpp>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <functional>
#include <optional>
#include <random>
#include <string>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include "sluice/graph/formats/file_system.h"
#include "sluice/sluice.h"
#include "sluice/tests/support/expectations.h"
#include "sluice/tests/support/scratch_folder.h"

namespace sluice {
namespace {

namespace fs = std::filesystem;
using internal::FileSystem;
using testing::ScratchFolder;

// Counts the calls of one kind, or of all, and from the one numbered `first` on lets `fail` decide.
class FaultyFileSystem final : public FileSystem {
 public:
  enum Call : std::uint8_t { kAny, kWrite, kFsync, kRename, kLink, kUnlink };

  FaultyFileSystem(Call call, int first, std::function<int()> fail)
      : call_(call), left_(first), fail_(std::move(fail)) {
    Replace(this);
  }
  ~FaultyFileSystem() override { Replace(nullptr); }

  bool has_failed() const { return left_ < 0; }

  // Every write is a short one.
  ssize_t Write(int descriptor, std::string_view bytes) override {
    return IsDue(kWrite) ? fail_()
                         : FileSystem::Write(descriptor, bytes.substr(0, bytes.size() / 2 + 100));
  }
  // No power is cut here, so the disk need not be waited for.
  int Fsync(int /*descriptor*/) override { return IsDue(kFsync) ? fail_() : 0; }
  int Rename(const fs::path& from, const fs::path& to) override {
    return IsDue(kRename) ? fail_() : FileSystem::Rename(from, to);
  }
  int Link(const fs::path& from, const fs::path& to) override {
    return IsDue(kLink) ? fail_() : FileSystem::Link(from, to);
  }
  int Unlink(const fs::path& path) override {
    return IsDue(kUnlink) ? fail_() : FileSystem::Unlink(path);
  }

 private:
  bool IsDue(Call call) { return (call_ == kAny || call_ == call) && left_-- <= 0; }

  Call call_;
  int left_;
  std::function<int()> fail_;
};

std::function<int()> Failing(int number) {
  return [number] {
    errno = number;
    return -1;
  };
}

// Every element of both variables holds the number of the save.
struct Counted {
  Counted() { session.Run(GlobalVariablesInitializer(graph)); }

  void Save(const ScratchFolder& folder, int number, bool with_step) const {
    session.Run(set, {{value, number}});
    Saver(graph, {.keep = 1})
        .Save(session, folder / "model", with_step ? std::optional(number) : std::nullopt);
  }

  // The number of the latest checkpoint, which must be whole.
  static int Latest(const ScratchFolder& folder) {
    const Model model(folder.path(), {.session = {.threads = 1}});
    const int number = model.session().Run("small").scalar<int>();
    CHECK(model.session().Run("large") == Tensor(std::vector(kLarge, number)));
    return number;
  }

  static constexpr int kLarge = 20000;

  Graph graph;
  Variable small{graph, 0, {.name = "small"}};
  Variable large{Zeros(graph, DType::kInt32, {kLarge}), {.name = "large"}};
  Output value = Placeholder(graph, DType::kInt32, {});
  Operation set = Group(graph, {small.Assign(value), large.Assign(large * 0 + value)});
  Session session{graph, {.threads = 1}};
};

std::ptrdiff_t CountFiles(const ScratchFolder& folder) {
  return std::distance(fs::directory_iterator(folder.path()), {});
}

// Runs `action` in a new process, and returns its id.
pid_t Fork(const std::function<void()>& action) {
  const pid_t child = fork();
  if (child != 0) return child;
  try {
    action();
  } catch (const Error&) {
    _exit(1);
  }
  _exit(0);
}

// Whether the process was killed. Otherwise it must have succeeded.
bool WasKilled(pid_t child) {
  int status = 0;
  REQUIRE(waitpid(child, &status, 0) == child);
  CHECK((WIFSIGNALED(status) ? WTERMSIG(status) == SIGKILL : WEXITSTATUS(status) == 0));
  return WIFSIGNALED(status);
}

TEST_CASE_METHOD(Counted,
                 "a save whose write, sync, rename or link fails leaves a whole checkpoint") {
  using enum FaultyFileSystem::Call;
  for (const bool with_step : {false, true}) {
    for (const auto call : {kWrite, kFsync, kRename, kLink}) {
      for (int first = 0, has_failed = 1; has_failed != 0; ++first) {
        CAPTURE(with_step, call, first);
        const ScratchFolder folder;
        {
          const FaultyFileSystem sound(kLink, 1, Failing(0));
          Save(folder, 1, with_step);
        }
        const FaultyFileSystem disk(call, first, Failing(call == kWrite ? ENOSPC : EIO));
        try {
          Save(folder, 2, with_step);
          CHECK(Latest(folder) == 2);
        } catch (const Error& error) {
          CHECK(disk.has_failed());
          const int latest = Latest(folder);
          if (call == kWrite) {
            CHECK(error.code() == ErrorCode::kResourceExhausted);
            CHECK(latest == 1);
            CHECK(CountFiles(folder) == 4);
          }
        }
        has_failed = disk.has_failed();
      }
    }
  }
}

TEST_CASE_METHOD(
    Counted, "a save killed at any call leaves a whole checkpoint, and the next one clears up") {
  for (const bool with_step : {false, true}) {
    int last = 1;
    int kills = 0;
    for (bool killed = true; killed; ++kills) {
      CAPTURE(with_step, kills);
      const ScratchFolder folder;
      const FaultyFileSystem sound(FaultyFileSystem::kLink, 100, Failing(0));
      Save(folder, 1, with_step);
      killed = WasKilled(Fork([&] {
        const FaultyFileSystem disk(FaultyFileSystem::kAny, kills, [] { return raise(SIGKILL); });
        Save(folder, 2, with_step);
      }));
      const int latest = Latest(folder);
      CHECK(latest >= std::exchange(last, latest));
      Save(folder, 2, with_step);
      CHECK(Latest(folder) == 2);
      for (const auto& file : fs::directory_iterator(folder.path()))
        CHECK(file.path().extension() != ".tmp");
      if (!with_step) CHECK(CountFiles(folder) == 4);
    }
    CHECK(last == 2);
    CHECK(kills > 20);
  }
}

TEST_CASE_METHOD(Counted, "saves killed at random moments leave a whole checkpoint") {
  const ScratchFolder folder;
  std::mt19937 random(1);
  Save(folder, 1, false);
  for (int round = 0; round < 30; ++round) {
    const int before = Latest(folder);
    const pid_t child = Fork([&] {
      for (int number = before + 1;; ++number) Save(folder, number, round % 2 == 1);
    });
    std::this_thread::sleep_for(std::chrono::microseconds(random() % 20000));
    kill(child, SIGKILL);
    CHECK(WasKilled(child));
    CHECK(Latest(folder) >= before);
  }
}

TEST_CASE("a flipped bit or a cut file is reported, and never loaded") {
  const ScratchFolder folder;
  const Graph graph;
  const Variable numbers(graph, {0, 0, 0}, {.name = "numbers"});
  const Variable words(graph, {"", ""}, {.name = "words"});
  const Session session(graph);
  const Operation init = GlobalVariablesInitializer(graph);
  const std::vector<Tensor> saved = {{1, 2, 3}, {"two", "words"}};
  SaveCheckpoint({{"numbers", saved[0]}, {"words", saved[1]}}, folder / "model");

  for (const std::string file : {"model.index", "model.data-00000-of-00001"}) {
    const std::string bytes = folder.Read(file);
    const auto restores = [&](const std::string& damaged) {
      folder.Write(file, damaged);
      session.Run(init);
      const std::vector<Tensor> before = session.Run({numbers, words});
      try {
        Saver(graph).Restore(session, folder / "model");
      } catch (const Error& error) {
        CHECK(error.code() == ErrorCode::kDataLoss);
        CHECK(session.Run({numbers, words}) == before);
        return false;
      }
      CHECK(session.Run({numbers, words}) == saved);
      return true;
    };
    for (std::size_t position = 0; position < bytes.size(); ++position) {
      CAPTURE(file, position);
      CHECK_FALSE(restores(bytes.substr(0, position)));
      for (const int bit : {0x01, 0x80}) {
        std::string flipped = bytes;
        flipped[position] = static_cast<char>(flipped[position] ^ bit);
        // An index has padding, and a block that nothing reads.
        CHECK((!restores(flipped) || file == "model.index"));
      }
    }
    CHECK(restores(bytes));
  }
}

// How far `action` raises the resident memory of the process, at its peak.
std::int64_t PeakGrowth(const std::function<void()>& action) {
  const auto peak = [] {
    std::ifstream status("/proc/self/status");
    std::string word;
    while (status >> word && word != "VmHWM:") {
    }
    std::int64_t kilobytes = 0;
    status >> kilobytes;
    REQUIRE(kilobytes > 0);
    return kilobytes * 1024;
  };
  // Unless the peak is reset, an earlier and higher one hides any growth.
  std::ofstream reset("/proc/self/clear_refs");
  reset << "5" << std::flush;
  REQUIRE(reset.good());
  const std::int64_t before = peak();
  action();
  return peak() - before;
}

TEST_CASE("large variables are saved and restored with no second copy, and verified first") {
  constexpr std::int64_t kBytes = 40 << 20;
  const ScratchFolder folder;
  const Graph graph;
  const Variable large(Ones(graph, DType::kFloat32, {kBytes / 4}));
  const Session session(graph);
  session.Run(large.initializer());
  const FaultyFileSystem sound(FaultyFileSystem::kLink, 1, Failing(0));
  CHECK(PeakGrowth([&] { Saver(graph).Save(session, folder / "model"); }) < kBytes / 2);
  [[maybe_unused]] const std::int64_t growth =
      PeakGrowth([&] { Saver(graph).Restore(session, folder / "model"); });
#if !defined(__SANITIZE_ADDRESS__) && \
    !defined(__SANITIZE_THREAD__)  // They hold on to freed memory.
  CHECK(growth < kBytes / 2);
#endif
  // The measure does see a copy.
  CHECK(PeakGrowth([] { Tensor::Zeros(DType::kUint8, {kBytes}); }) > kBytes / 2);

  std::fstream(folder / "model.data-00000-of-00001", std::ios::in | std::ios::out).seekp(kBytes - 1)
      << 'x';
  testing::CheckFails([&] { Saver(graph).Restore(session, folder / "model"); },
                      {"'Variable'", "checksum"});
  CHECK(session.Run(ReduceMin(large)) == Tensor(1.F));
}

}  // namespace
}  // namespace sluice
