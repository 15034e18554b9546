#include "sluice/runtime/plan_cache.h"

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>

#include "sluice/runtime/compiler/compile.h"

namespace sluice::internal {
namespace {

std::shared_ptr<const compiler::Pattern> PatternOf(const compiler::Subgraph& subgraph,
                                                   const PlanQuery& query) {
  auto pattern = std::make_shared<compiler::Pattern>(subgraph, query.arguments);
  for (std::size_t position = subgraph.request.feeds.size();
       const std::uint64_t edition : query.editions) {
    if (edition != 0) pattern->Fix(position, *query.arguments[position]);
    ++position;
  }
  return pattern;
}

}  // namespace

std::shared_ptr<const CompiledPlan> PlanCache::Get(PlanQuery& query) {
  const std::scoped_lock lock(mutex_);
  for (const auto& compiled : plans_) {
    if (compiled->Serves(query)) return compiled;
  }

  // An edition never comes back, and its plans would keep its values in memory.
  std::erase_if(plans_, [&](const auto& stale) { return stale->editions != query.editions; });
  auto compiled = std::make_shared<CompiledPlan>();
  compiled->editions = query.editions;
  compiled->pattern = query.answers.empty() ? PatternOf(subgraph_, query) : query.pattern;
  compiled->answers = query.answers;
  compiled->module = compiler::Compile(subgraph_, *compiled->pattern, query.answers, placement_);
  compiled->plan = std::make_unique<executor::Plan>(
      compiled->module.program, *compiled->module.sizes,
      [this](int device) -> Device& { return placement_.devices()[device]; });
  compiled->pattern->Match(query.arguments, query.symbols);

  if (plans_.size() == kCapacity) plans_.erase(plans_.begin());
  return plans_.emplace_back(std::move(compiled));
}

}  // namespace sluice::internal
