// A line that shows how long work is going.
#ifndef SLUICE_TOOLS_CLI_PROGRESS_H_
#define SLUICE_TOOLS_CLI_PROGRESS_H_

#include <atomic>
#include <cstdint>
#include <stop_token>
#include <string>
#include <thread>

namespace sluice::cli {

// While it lives, and once half a second has passed, keeps a line such as "running: 120 of 500, 3
// s" on standard error. It erases that at the end, and does nothing unless that is a terminal. Only
// one may live at a time.
class Progress {
 public:
  // With a `total` above 1, the line has a count.
  explicit Progress(std::string activity, std::int64_t total = 0);

  void Set(std::int64_t done) { done_.store(done, std::memory_order_relaxed); }

 private:
  void Show(const std::stop_token& stop) const;

  std::string activity_;
  std::int64_t total_;
  std::atomic<std::int64_t> done_ = 0;
  // Last, so that it stops before the others go.
  std::jthread thread_;
};

// Calls `work` under a Progress.
template <typename Work>
auto WithProgress(const char* activity, const Work& work) {
  const Progress progress(activity);
  return work();
}

}  // namespace sluice::cli

#endif  // SLUICE_TOOLS_CLI_PROGRESS_H_
