#include "sluice/runtime/workers/communicator.h"

#include <sys/resource.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <exception>
#include <functional>
#include <mutex>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/runtime/workers/mpi_calls.h"

namespace sluice::internal {
namespace {

std::atomic<Communicator*>& Alive() {
  static std::atomic<Communicator*> alive = nullptr;
  return alive;
}

std::vector<std::string_view> Lines(std::string_view text) {
  std::vector<std::string_view> lines;
  for (const auto line : std::views::split(text, '\n'))
    lines.emplace_back(line.begin(), line.end());
  lines.emplace_back("nothing more");
  return lines;
}

Error Difference(const std::vector<std::string>& descriptions) {
  const auto other = std::ranges::find_if(
      descriptions, [&](const std::string& text) { return text != descriptions[0]; });
  const std::vector<std::string_view> first = Lines(descriptions[0]);
  const std::vector<std::string_view> second = Lines(*other);
  const auto [a, b] =
      std::mismatch(first.begin(), first.end() - 1, second.begin(), second.end() - 1);
  return Failure(ErrorCode::kFailedPrecondition, "the workers differ: worker 0 has ", *a,
                 ", but worker ", other - descriptions.begin(), " has ", *b);
}

}  // namespace

Communicator::Communicator(std::chrono::duration<double> timeout)
    : timeout_(timeout), exceptions_at_start_(std::uncaught_exceptions()) {
  std::tie(rank_, count_) = mpi::Join();
  thread_ = std::thread(&Communicator::Serve, this);
  Alive() = this;
}

Communicator::~Communicator() {
  Alive() = nullptr;
  if (std::uncaught_exceptions() > exceptions_at_start_) is_leaving_ = true;
  Start("reached the end of its program", [] { return std::vector<Tensor>(); }).wait();
  {
    const std::scoped_lock lock(mutex_);
    queue_.emplace_back();
  }
  wake_.notify_one();
  thread_.join();
  if (!breakdown_) mpi::Leave();
}

Communicator& Communicator::Current() {
  if (Communicator* alive = Alive()) return *alive;
  throw Failure(ErrorCode::kFailedPrecondition,
                "collectives need a Workers object; make one at the start of main()");
}

Communicator::Ticket Communicator::Start(std::string description, Work work) {
  // A worker whose run failed half way would otherwise go on with other values than the rest.
  description += Message("\nfinished ", finished_.load(),
                         " collectives, so one of the two had a run that failed");
  std::packaged_task<std::vector<Tensor>()> task(
      [this, description = std::move(description), work = std::move(work)] {
        Agree(description);
        return work();
      });
  Ticket ticket = task.get_future();
  {
    const std::scoped_lock lock(mutex_);
    queue_.push_back(std::move(task));
  }
  wake_.notify_one();
  return ticket;
}

std::vector<Tensor> Communicator::Finish(const Ticket& ticket) {
  std::vector<Tensor> results = ticket.get();
  ++finished_;
  return results;
}

void Communicator::Serve() {
  // MPI waits by polling, which would take half of a core that it shares with the backward pass. On
  // Linux this lowers the priority of the calling thread alone.
  constexpr int kNiceness = 15;
  setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + kNiceness);
  while (true) {
    std::unique_lock lock(mutex_);
    wake_.wait(lock, [&] { return !queue_.empty(); });
    auto task = std::move(queue_.front());
    queue_.pop_front();
    lock.unlock();
    if (!task.valid()) return;
    task();
  }
}

void Communicator::Agree(const std::string& description) {
  const auto deadline = std::chrono::steady_clock::now() + timeout_;
  const auto gives_up = [&] { return is_leaving_ || std::chrono::steady_clock::now() > deadline; };
  if (!breakdown_) {
    const std::optional<bool> is_same =
        is_leaving_ ? std::nullopt : mpi::AllHave(std::hash<std::string>()(description), gives_up);
    if (is_same == true) return;
    breakdown_ = is_same ? Difference(mpi::GatherText(description))
                         : Failure(ErrorCode::kFailedPrecondition, "worker ", rank_, " has ",
                                   Lines(description)[0], ", and has waited ", timeout_.count(),
                                   " s for the others");
  }
  throw Error(*breakdown_);
}

}  // namespace sluice::internal
