#include "sluice/tools/cli/progress.h"

#include <unistd.h>

#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <iostream>
#include <mutex>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"

namespace sluice::cli {

Progress::Progress(std::string activity, std::int64_t total)
    : activity_(std::move(activity)), total_(total) {
  const char* terminal = std::getenv("TERM");
  if (isatty(STDERR_FILENO) == 0 || (terminal != nullptr && std::string_view(terminal) == "dumb"))
    return;
  thread_ = std::jthread([this](const std::stop_token& stop) { Show(stop); });
}

void Progress::Show(const std::stop_token& stop) const {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::milliseconds kInterval(500);
  constexpr std::string_view kErase = "\r\033[K";
  const Clock::time_point start = Clock::now();
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any alarm;
  bool is_shown = false;
  while (!alarm.wait_for(lock, stop, kInterval, [&] { return stop.stop_requested(); })) {
    const auto elapsed = std::chrono::duration_cast<std::chrono::seconds>(Clock::now() - start);
    const std::string count = total_ > 1 ? absl::StrCat(done_.load(), " of ", total_, ", ") : "";
    std::cerr << absl::StrCat(kErase, activity_, ": ", count, elapsed.count(), " s");
    is_shown = true;
  }
  if (is_shown) std::cerr << kErase;
}

}  // namespace sluice::cli
