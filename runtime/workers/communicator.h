// Runs collectives, one after another, on a thread of its own.
#ifndef SLUICE_RUNTIME_WORKERS_COMMUNICATOR_H_
#define SLUICE_RUNTIME_WORKERS_COMMUNICATOR_H_

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <future>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "sluice/graph/error.h"
#include "sluice/graph/tensor.h"

namespace sluice::internal {

class Communicator {
 public:
  // What a collective does once all the workers have reached it. It may call
  // runtime/workers/mpi_calls.h.
  using Work = std::function<std::vector<Tensor>()>;
  using Ticket = std::shared_future<std::vector<Tensor>>;

  // Throws if the process has had one before.
  explicit Communicator(std::chrono::duration<double> timeout);
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  ~Communicator();

  // The one that is alive. Throws if there is none.
  static Communicator& Current();

  int rank() const { return rank_; }
  int count() const { return count_; }

  // Queues `work`. It is done only if every worker gives the same `description`; otherwise Finish()
  // throws, on all of them, with the first line that differs.
  Ticket Start(std::string description, Work work);
  std::vector<Tensor> Finish(const Ticket& ticket);
  std::vector<Tensor> Run(std::string description, Work work) {
    return Finish(Start(std::move(description), std::move(work)));
  }

  // Whether the variables have been broadcast.
  std::atomic<bool> has_shared_variables = false;

 private:
  void Serve();
  void Agree(const std::string& description);

  std::chrono::duration<double> timeout_;
  int rank_ = 0;
  int count_ = 1;
  int exceptions_at_start_;
  std::atomic<std::int64_t> finished_ = 0;
  // Set when this process is failing, so that it waits for no one.
  std::atomic<bool> is_leaving_ = false;
  // Why the workers may be at different points. Every later collective fails with it.
  std::optional<Error> breakdown_;

  std::mutex mutex_;
  std::condition_variable wake_;
  // An empty task ends the thread.
  std::deque<std::packaged_task<std::vector<Tensor>()>> queue_;
  std::thread thread_;
};

}  // namespace sluice::internal

#endif  // SLUICE_RUNTIME_WORKERS_COMMUNICATOR_H_
