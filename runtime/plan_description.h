#ifndef SLUICE_RUNTIME_PLAN_DESCRIPTION_H_
#define SLUICE_RUNTIME_PLAN_DESCRIPTION_H_

#include <unordered_map>

#include "sluice/graph/view/profile.h"
#include "sluice/runtime/plan_cache.h"

namespace sluice::internal {

// Where each instruction of a plan is among a Profile's steps.
using StepNumbers = std::unordered_map<const ir::Instruction*, int>;

// Adds to `profile` the steps of `compiled`, which is one of `plans`, and the fates of its nodes.
StepNumbers DescribePlan(const PlanCache& plans, const CompiledPlan& compiled, Profile& profile);

}  // namespace sluice::internal

#endif  // SLUICE_RUNTIME_PLAN_DESCRIPTION_H_
