// The processes of one job, which Open MPI's mpirun starts. See docs/workers.md.
#ifndef SLUICE_RUNTIME_WORKERS_WORKERS_H_
#define SLUICE_RUNTIME_WORKERS_WORKERS_H_

#include <chrono>
#include <memory>

namespace sluice {

namespace internal {
class Communicator;
}  // namespace internal

struct WorkersOptions {
  // How long to wait for the other workers to reach a collective, before giving up with an Error.
  std::chrono::duration<double> timeout = std::chrono::minutes(10);
};

// Joins this process to its job, for as long as it lives. A program makes one, once, at the start
// of main(). Without mpirun, the job has one worker.
class Workers {
 public:
  explicit Workers(const WorkersOptions& options = {});
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;

  // Waits for the others to finish too. One that is at a collective instead gets an Error. If an
  // exception is on its way, it waits for nothing, and mpirun ends the job when this process ends.
  ~Workers();

  // This worker's number, from 0, and how many there are.
  int rank() const;
  int count() const;

 private:
  std::unique_ptr<internal::Communicator> communicator_;
};

}  // namespace sluice

#endif  // SLUICE_RUNTIME_WORKERS_WORKERS_H_
