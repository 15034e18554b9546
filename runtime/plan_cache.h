#ifndef SLUICE_RUNTIME_PLAN_CACHE_H_
#define SLUICE_RUNTIME_PLAN_CACHE_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "sluice/runtime/compiler/expand.h"
#include "sluice/runtime/compiler/pattern.h"
#include "sluice/runtime/compiler/place.h"
#include "sluice/runtime/compiler/prune.h"
#include "sluice/runtime/executor/plan.h"

namespace sluice::internal {

// Which plan a run needs next. Most runs need one; one that needs probes (see compiler::Module)
// needs a plan for each, and then the plan for their answers.
struct PlanQuery {
  compiler::Arguments arguments;
  // For each variable, the edition that the plan is to hold as a constant, or 0; see VariableStore.
  // Empty if the call folds none.
  std::vector<std::uint64_t> editions;
  // The pattern of the probes so far, and their results.
  std::shared_ptr<const compiler::Pattern> pattern;
  std::vector<std::int64_t> answers;
  // The values of the pattern's symbols, once a plan has been found.
  std::vector<std::int64_t> symbols;
};

// A subgraph compiled for one pattern of arguments and one set of answers.
struct CompiledPlan {
  std::shared_ptr<const compiler::Pattern> pattern;
  std::vector<std::int64_t> answers;
  std::vector<std::uint64_t> editions;
  compiler::Module module;
  std::unique_ptr<executor::Plan> plan;

  bool Serves(PlanQuery& query) const {
    return answers == query.answers && editions == query.editions &&
           (answers.empty() ? pattern->Match(query.arguments, query.symbols)
                            : pattern == query.pattern);
  }
};

// The most recent plans of one subgraph. Safe to use from several threads.
class PlanCache {
 public:
  static constexpr std::size_t kCapacity = 64;

  PlanCache(compiler::Subgraph subgraph, const compiler::PlacementPolicy& policy)
      : subgraph_(std::move(subgraph)), placement_(subgraph_, policy) {}

  const compiler::Subgraph& subgraph() const { return subgraph_; }
  const compiler::Placement& placement() const { return placement_; }

  // A plan that serves `query`, compiled now if need be. It must not outlive the cache.
  std::shared_ptr<const CompiledPlan> Get(PlanQuery& query);

 private:
  compiler::Subgraph subgraph_;
  compiler::Placement placement_;
  std::mutex mutex_;
  std::vector<std::shared_ptr<const CompiledPlan>> plans_;
};

}  // namespace sluice::internal

#endif  // SLUICE_RUNTIME_PLAN_CACHE_H_
