#ifndef SLUICE_RUNTIME_RUNNER_H_
#define SLUICE_RUNTIME_RUNNER_H_

#include <memory>
#include <span>
#include <vector>

#include "sluice/graph/tensor.h"
#include "sluice/runtime/plan_cache.h"
#include "sluice/runtime/session.h"
#include "sluice/runtime/variable_store.h"

namespace sluice::internal {

// Runs one subgraph, for one thread at a time: locks its variables, picks the plan, runs it, and
// stores the new values. It keeps the memory of its runs for the next.
class Runner {
 public:
  // Both must outlive the runner.
  Runner(PlanCache& plans, VariableStore& store);
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;
  ~Runner();

  // The spans have a tensor for each of the subgraph's feeds and fetches. `options` may be null.
  void Run(std::span<const Tensor> feeds, std::span<Tensor> fetches, const RunOptions* options);

 private:
  struct Instance;
  struct Variable {
    VariableStore::Slot* slot;
    // Whether any plan so far has written it.
    bool is_written = false;
    // The memory that the plans expect it in.
    MemorySpace* home = nullptr;
  };
  class Locks;

  // Whether a restore, or a Session that shares the store, has left it in other memory.
  bool IsAway(const Variable& variable) const;
  // The plan for the arguments, with its parameters set. It runs any probes that this takes.
  Instance& Resolve();
  Instance& Next();
  void Execute(Instance& instance, std::span<Tensor> fetches);

  void RunFrame(Instance& instance) const;

  PlanCache* plans_;
  const RunOptions* options_ = nullptr;
  std::vector<Variable> variables_;
  std::vector<const Tensor*> arguments_;
  PlanQuery query_;
  std::vector<std::unique_ptr<Instance>> instances_;
};

}  // namespace sluice::internal

#endif  // SLUICE_RUNTIME_RUNNER_H_
