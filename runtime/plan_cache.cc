#include "sluice/runtime/plan_cache.h"

#include <memory>
#include <mutex>

#include "sluice/runtime/compiler/compile.h"

namespace sluice::internal {

std::shared_ptr<const CompiledPlan> PlanCache::Get(PlanQuery& query) {
  const std::scoped_lock lock(mutex_);
  for (const auto& compiled : plans_) {
    if (compiled->Serves(query)) return compiled;
  }

  auto compiled = std::make_shared<CompiledPlan>();
  compiled->pattern = query.answers.empty()
                          ? std::make_shared<const compiler::Pattern>(subgraph_, query.arguments)
                          : query.pattern;
  compiled->answers = query.answers;
  compiled->module = compiler::Compile(subgraph_, *compiled->pattern, query.answers, *host_);
  compiled->plan = std::make_unique<executor::Plan>(
      compiled->module.program, *compiled->module.sizes,
      [this](const Node* node) -> Device& { return placement_.DeviceOf(node); });
  compiled->pattern->Match(query.arguments, query.symbols);

  if (plans_.size() == kCapacity) plans_.erase(plans_.begin());
  return plans_.emplace_back(std::move(compiled));
}

}  // namespace sluice::internal
