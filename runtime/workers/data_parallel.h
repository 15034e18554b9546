// Trains one model on several workers, each with its own part of every batch:
//
//   Workers workers;
//   Operation step = DataParallel(Adam(0.01)).Minimize(loss);
//   if (workers.rank() == 0) session.Run(GlobalVariablesInitializer(graph));  // or restore
//   session.Run(BroadcastVariables(graph));
#ifndef SLUICE_RUNTIME_WORKERS_DATA_PARALLEL_H_
#define SLUICE_RUNTIME_WORKERS_DATA_PARALLEL_H_

#include <concepts>
#include <memory>
#include <source_location>
#include <utility>
#include <vector>

#include "sluice/graph/graph.h"
#include "sluice/ops/optimizers.h"
#include "sluice/runtime/workers/workers.h"

namespace sluice {

// Makes an optimizer step by the mean of the workers' gradients, so that they keep the same values.
// With parts of equal size, and a loss that is a mean, that is the step for the whole batch.
class DataParallel {
 public:
  template <std::derived_from<Optimizer> Rule>
  explicit DataParallel(Rule optimizer)
      : optimizer_(std::make_shared<const Rule>(std::move(optimizer))) {}

  // As Optimizer::Minimize(). Every worker must call it at the same point: it throws if their
  // graphs or variables differ. Variables that computing the loss changes, such as the moving
  // statistics of a batch normalization, get worker 0's values.
  Operation Minimize(const Operand& loss, const MinimizeOptions& options = {}) const;

 private:
  std::shared_ptr<const Optimizer> optimizer_;
};

// The mean of each gradient over the workers. Dense ones travel in a few large messages, each as
// soon as it has been computed, and sparse ones stay sparse.
std::vector<VariableGradient> AverageGradients(std::vector<VariableGradient> gradients);

// A node that gives all the variables so far the values that worker 0 has. The others need not have
// initialized them, unless their shapes are open.
Operation BroadcastVariables(const Graph& graph,
                             std::source_location location = std::source_location::current());

}  // namespace sluice

#endif  // SLUICE_RUNTIME_WORKERS_DATA_PARALLEL_H_
