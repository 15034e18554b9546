#include "sluice/runtime/runner.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <utility>
#include <variant>
#include <vector>

#include "sluice/graph/formats/model_files.h"
#include "sluice/graph/op_def.h"
#include "sluice/runtime/canceller.h"
#include "sluice/runtime/cpu/flush_denormals.h"
#include "sluice/runtime/executor/frame.h"
#include "sluice/runtime/executor/instruction_traits.h"
#include "sluice/runtime/recorder.h"

namespace sluice::internal {

using Update = compiler::Module::Update;

namespace {

// Whether `subgraph` has loaded variables and seems to write none, so that folding them will pay.
bool OnlyReadsLoadedVariables(const compiler::Subgraph& subgraph) {
  const auto writes = [](const Node* node) {
    const auto is_call = [](const auto& attr) {
      return std::holds_alternative<FunctionName>(attr.second);
    };
    const auto is_variable = [](const Edge& input) {
      return input.type().dtype == DType::kResource || IsVariable(*input.node);
    };
    return node->def->has_effect && std::ranges::none_of(node->attrs, is_call) &&
           std::ranges::any_of(node->inputs, is_variable);
  };
  const auto is_loaded = [](const auto& variable) {
    return variable.declaration->location.line() == 0;
  };
  const auto body_writes = [&](const auto& body) {
    return std::ranges::any_of(body.second.nodes, writes);
  };
  return std::ranges::any_of(subgraph.variables, is_loaded) &&
         std::ranges::none_of(subgraph.nodes, writes) &&
         std::ranges::none_of(subgraph.bodies, body_writes);
}

}  // namespace

struct Runner::Instance {
  explicit Instance(std::shared_ptr<const CompiledPlan> plan)
      : compiled(std::move(plan)),
        sizes(*compiled->module.sizes),
        frame(*compiled->plan, sizes),
        staged(compiled->module.updates.size()) {}

  std::shared_ptr<const CompiledPlan> compiled;
  ir::SizeValues sizes;
  executor::Frame frame;
  // New values of variables, until the run has succeeded; and a probe's result.
  std::vector<Tensor> staged;
  Tensor answer;
};

class Runner::Locks {
 public:
  Locks(const std::vector<Variable>& variables, bool exclusive) : variables_(variables) {
    for (const auto& [slot, is_written, home] : variables_) {
      is_written || exclusive ? slot->lock.lock() : slot->lock.lock_shared();
    }
  }
  Locks(const Locks&) = delete;
  Locks& operator=(const Locks&) = delete;
  ~Locks() {
    for (const Variable& variable : variables_) variable.slot->lock.unlock();
  }

 private:
  std::span<const Variable> variables_;
};

inline bool Runner::IsAway(const Variable& variable) const {
  const auto& [slot, is_written, home] = variable;
  if (!slot->value || slot->value->space() == home) return false;
  // What a plan folds is read on the host, and goes to the GPU with the other constants.
  const bool is_folded = !query_.editions.empty() && slot->edition != 0 && !is_written;
  return !is_folded && executor::kGpuTypes.contains(slot->value->dtype());
}

Runner::Runner(PlanCache& plans, VariableStore& store) : plans_(&plans) {
  for (const auto& [name, declaration] : plans.subgraph().variables) {
    VariableStore::Slot& slot = store[name];
    variables_.push_back({&slot});
    if (!declaration->def->initial_state) continue;
    const std::scoped_lock lock(slot.lock);
    if (!slot.value) slot.value = declaration->def->initial_state(*declaration);
  }
  const compiler::Placement& placement = plans.placement();
  for (std::size_t i = 0; i < variables_.size(); ++i) {
    const int device = placement.DeviceOf(plans.subgraph().variables[i].declaration);
    variables_[i].home = placement.devices()[device].space();
  }
  arguments_.resize(plans.subgraph().request.feeds.size() + variables_.size());
  query_.arguments = arguments_;
  if (OnlyReadsLoadedVariables(plans.subgraph())) query_.editions.resize(variables_.size());
}

Runner::~Runner() = default;

void Runner::Run(std::span<const Tensor> feeds, std::span<Tensor> fetches,
                 const RunOptions* options) {
  const cpu::FlushDenormals mode;
  options_ = options;
  // Only a plan tells which variables are written, and only their values tell which plan. So a run
  // that finds it holds too weak a lock starts again.
  for (bool is_locked = false, moves = false; !is_locked;) {
    const Locks locks(variables_, moves);
    if (std::ranges::any_of(variables_, [&](const Variable& v) { return IsAway(v); })) {
      if (!std::exchange(moves, true)) continue;
      for (const Variable& variable : variables_) {
        if (IsAway(variable)) variable.slot->value = variable.slot->value->In(variable.home);
      }
    }
    auto argument = arguments_.begin();
    for (const Tensor& feed : feeds) *argument++ = &feed;
    for (const auto& [slot, is_written, home] : variables_)
      *argument++ = slot->value ? &*slot->value : nullptr;

    for (std::size_t i = 0; i < variables_.size(); ++i) {
      VariableStore::Slot& slot = *variables_[i].slot;
      if (variables_[i].is_written) slot.Unsettle();
      if (!query_.editions.empty())
        query_.editions[i] = slot.value && slot.value->space() == nullptr ? slot.edition : 0;
    }

    Instance& instance = Resolve();
    is_locked = true;
    for (const Update& update : instance.compiled->module.updates) {
      is_locked &= std::exchange(variables_[update.variable].is_written, true);
    }
    if (is_locked) Execute(instance, fetches);
  }
}

Runner::Instance& Runner::Resolve() {
  query_.answers.clear();
  while (true) {
    Instance& instance = Next();
    for (int i = 0; i < std::ssize(query_.symbols); ++i) instance.sizes.Set(i, query_.symbols[i]);
    for (std::size_t i = 0; i < arguments_.size(); ++i) {
      if (arguments_[i] != nullptr) instance.frame.SetParameter(i, arguments_[i]->address());
    }
    if (!instance.compiled->module.is_probe) return instance;
    instance.frame.SetResult(0, instance.answer);
    RunFrame(instance);
    query_.pattern = instance.compiled->pattern;
    query_.answers.push_back(instance.answer.scalar<std::int64_t>());
  }
}

Runner::Instance& Runner::Next() {
  for (const auto& instance : instances_) {
    if (instance->compiled->Serves(query_)) return *instance;
  }
  std::erase_if(instances_,
                [&](const auto& stale) { return stale->compiled->editions != query_.editions; });
  auto instance = std::make_unique<Instance>(plans_->Get(query_));
  if (instances_.size() == PlanCache::kCapacity) instances_.erase(instances_.begin());
  return *instances_.emplace_back(std::move(instance));
}

inline void Runner::RunFrame(Instance& instance) const {
  std::optional<Canceller> canceller;
  if (options_ != nullptr) canceller.emplace(*options_, instance.compiled->module);
  executor::Observer* const observer = canceller ? &*canceller : nullptr;
  if (Recorder* recorder = Recorder::current;
      recorder != nullptr && !instance.compiled->module.is_probe) {
    recorder->Run(*plans_, instance.compiled, instance.frame, observer);
  } else {
    instance.frame.Run(observer);
  }
}

void Runner::Execute(Instance& instance, std::span<Tensor> fetches) {
  const std::vector<Update>& updates = instance.compiled->module.updates;
  std::size_t result = 0;
  for (Tensor& fetch : fetches) instance.frame.SetResult(result++, fetch);
  for (std::size_t i = 0; i < updates.size(); ++i) {
    std::optional<Tensor>& value = variables_[updates[i].variable].slot->value;
    instance.frame.SetResult(result++, updates[i].in_place && value ? *value : instance.staged[i]);
  }
  RunFrame(instance);
  for (std::size_t i = 0; i < updates.size(); ++i) {
    if (updates[i].in_place) continue;
    variables_[updates[i].variable].slot->value = std::exchange(instance.staged[i], {});
  }
}

}  // namespace sluice::internal
