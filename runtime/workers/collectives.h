// Ops that combine a tensor from every worker. All have gradients, for which the loss is the sum of
// the workers' losses.
//
// The workers must run the same collectives, from one thread each, and these happen in the order
// they were built. If the nodes, dtypes or shapes differ, every worker's run fails and says how.
#ifndef SLUICE_RUNTIME_WORKERS_COLLECTIVES_H_
#define SLUICE_RUNTIME_WORKERS_COLLECTIVES_H_

#include <string_view>

#include "sluice/graph/graph.h"
#include "sluice/ops/operand.h"

namespace sluice {

// The sum of the workers' numbers, with the same bits on all of them; and their mean, for floats.
Output AllReduceSum(const Operand& x, std::string_view name = {});
Output AllReduceMean(const Operand& x, std::string_view name = {});

// The numbers or bools that the worker `root` has for `x`.
Output Broadcast(const Operand& x, int root = 0, std::string_view name = {});

// The workers' numbers or bools in order of rank, joined along the first axis, which may differ in
// size.
Output AllGather(const Operand& x, std::string_view name = {});

}  // namespace sluice

#endif  // SLUICE_RUNTIME_WORKERS_COLLECTIVES_H_
