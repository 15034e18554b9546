#ifndef SLUICE_RUNTIME_PROFILER_H_
#define SLUICE_RUNTIME_PROFILER_H_

#include <functional>

#include "sluice/graph/graph.h"
#include "sluice/graph/view/profile.h"

namespace sluice {

// Calls `work`, and records every step of the runs of `graph` that it makes on this thread, in any
// Session. Their results are the same as without it. Run once beforehand to leave out the cost of
// cold memory.
Profile ProfileRuns(const Graph& graph, const std::function<void()>& work);

}  // namespace sluice

#endif  // SLUICE_RUNTIME_PROFILER_H_
