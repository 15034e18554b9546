#include "sluice/runtime/profiler.h"

#include <utility>

#include "sluice/runtime/recorder.h"

namespace sluice {

Profile ProfileRuns(const Graph& graph, const std::function<void()>& work) {
  Profile profile{.graph = graph};
  internal::Recorder recorder(profile);
  internal::Recorder* const outer = std::exchange(internal::Recorder::current, &recorder);
  const Scope recording([outer] { internal::Recorder::current = outer; });
  work();
  return profile;
}

}  // namespace sluice
