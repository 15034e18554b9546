// Sums several tensors over the workers in one message, while other work goes on.
#ifndef SLUICE_RUNTIME_WORKERS_BUCKET_H_
#define SLUICE_RUNTIME_WORKERS_BUCKET_H_

#include <string_view>
#include <vector>

#include "sluice/graph/graph.h"

namespace sluice::internal {

// Starts as soon as `tensors`, which have one dtype, and `after` have been computed. If
// `is_training`, it fails unless the variables have been broadcast.
Operation StartSum(const std::vector<Output>& tensors, const std::vector<Operation>& after,
                   bool is_training, std::string_view name = {});

// Waits for the sums.
std::vector<Output> FinishSum(const Operation& start, std::string_view name = {});

}  // namespace sluice::internal

#endif  // SLUICE_RUNTIME_WORKERS_BUCKET_H_
