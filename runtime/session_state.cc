#include "sluice/runtime/session_state.h"

#include <algorithm>
#include <cstddef>
#include <memory>
#include <mutex>
#include <new>
#include <shared_mutex>
#include <span>
#include <utility>
#include <vector>

#include "sluice/graph/graph_state.h"
#include "sluice/graph/message.h"
#include "sluice/runtime/find_devices.h"

namespace sluice::internal {
namespace {

constexpr std::size_t kCallsCached = 128;
constexpr int kMaxThreads = 4096;

std::vector<NodePlacement> PlacementOf(const PlanCache& plans) {
  const compiler::Placement& placement = plans.placement();
  std::vector<NodePlacement> entries;
  const auto add = [&](const Node* node) {
    entries.push_back({node->name, node->op, placement.devices()[placement.DeviceOf(node)].name(),
                       placement.ReasonFor(node)});
  };
  std::ranges::for_each(plans.subgraph().nodes, add);
  for (const auto& [name, body] : plans.subgraph().bodies) std::ranges::for_each(body.nodes, add);
  return entries;
}

}  // namespace

SessionState::SessionState(Graph graph, const SessionOptions& options)
    : graph_(std::move(graph)),
      placement_log_(options.placement_log),
      readable_paths_(options.readable_paths),
      writable_paths_(options.writable_paths),
      memory_(std::make_shared<MemoryAccount>(options.memory_limit)),
      variables_(options.variables.value_or(sluice::VariableStore()).values_) {
  readable_paths_.insert(readable_paths_.end(), writable_paths_.begin(), writable_paths_.end());
  if (options.threads < 0 || options.threads > kMaxThreads) {
    throw InvalidArgument("a Session takes 0 to ", kMaxThreads, " threads, not ", options.threads);
  }
  devices_ = FindDevices(options.threads, options.allow_tf32);
  policy_.devices = devices_.get();
  if (!compiler::ShortDeviceName(options.device).empty()) {
    policy_.preferred = devices_->Require(options.device);
  }
  policy_.strict = options.strict_placement;
}

std::shared_lock<ReadWriteLock> SessionState::Use() {
  std::shared_lock lock(in_use_);
  if (!variables_) throw Failure(ErrorCode::kFailedPrecondition, "the Session has been closed");
  return lock;
}

std::shared_ptr<Call> SessionState::NewCall(const CallKey& key) {
  const auto use = Use();
  return std::make_shared<Call>(shared_from_this(), key);
}

std::shared_ptr<Call> SessionState::CachedCall(CallKey key) {
  const std::scoped_lock lock(cache_mutex_);
  auto found = cache_.find(key);
  if (found == cache_.end()) {
    std::shared_ptr<Call> call = NewCall(key);
    if (cache_.size() == kCallsCached) {
      const auto last_use = [](const auto& entry) { return entry.second.last_use; };
      cache_.erase(std::ranges::min_element(cache_, {}, last_use));
    }
    found = cache_.emplace(std::move(key), Cached{std::move(call)}).first;
  }
  found->second.last_use = ++clock_;
  return found->second.call;
}

void SessionState::Close() {
  const std::scoped_lock cache_lock(cache_mutex_);
  const std::unique_lock last_use(in_use_);
  cache_.clear();
  const std::scoped_lock calls_lock(calls_mutex_);
  for (Call* call : calls_) call->Release();
  variables_ = nullptr;
  devices_ = nullptr;
}

class Call::Lease {
 public:
  explicit Lease(Call& call) : call_(&call), runner_(call.first_idle_.exchange(nullptr)) {
    if (runner_ != nullptr) return;
    const std::scoped_lock lock(call.mutex_);
    if (call.more_idle_.empty()) {
      call.more_idle_.reserve(call.runners_.size() + 1);
      call.runners_.push_back(std::make_unique<Runner>(*call.plans_, *call.session_->variables_));
      runner_ = call.runners_.back().get();
    } else {
      runner_ = call.more_idle_.back();
      call.more_idle_.pop_back();
    }
  }
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  ~Lease() {
    Runner* displaced = call_->first_idle_.exchange(runner_);
    if (displaced == nullptr) return;
    const std::scoped_lock lock(call_->mutex_);
    call_->more_idle_.push_back(displaced);
  }

  Runner* operator->() const { return runner_; }

 private:
  Call* call_;
  Runner* runner_;
};

Call::Call(std::shared_ptr<SessionState> session, const CallKey& key)
    : session_(std::move(session)) {
  compiler::Request request{.readable_paths = session_->readable_paths_,
                            .writable_paths = session_->writable_paths_,
                            .keep_on_device = key.keep_on_device};
  for (const auto& [node, index] : key.feeds) request.feeds.push_back({node, index});
  for (const auto& [node, index] : key.targets) request.targets.push_back(node);
  for (const auto& [node, index] : key.fetches) {
    if (index == kWholeNode) {
      gaps_.push_back(static_cast<int>(request.fetches.size() + gaps_.size()));
      request.targets.push_back(node);
    } else {
      request.fetches.push_back({node, index});
    }
  }
  ragged_ = {request.feeds, request.fetches};
  compiler::Subgraph subgraph = compiler::Prune(session_->graph_.state(), std::move(request));
  const std::scoped_lock lock(session_->calls_mutex_);
  plans_ = std::make_unique<PlanCache>(std::move(subgraph), session_->policy_);
  if (std::ostream* log = session_->placement_log_) {
    for (const auto& [node, op, device, reason] : PlacementOf(*plans_)) {
      *log << node << " (" << op << "): " << device << ", " << reason << '\n';
    }
  }
  session_->calls_.insert(this);
}

Call::~Call() {
  const std::scoped_lock lock(session_->calls_mutex_);
  Release();
  session_->calls_.erase(this);
}

std::vector<NodePlacement> Call::placement() const {
  const auto use = session_->Use();
  return PlacementOf(*plans_);
}

void Call::Release() {
  runners_.clear();
  plans_ = nullptr;
}

std::vector<Tensor> Call::Run(std::span<const Tensor> feeds, const RunOptions* options) try {
  const auto use = session_->Use();
  const MemoryAccount::Use memory(*session_->memory_);
  const compiler::Request& request = plans_->subgraph().request;
  if (feeds.size() != ragged_.feed_count()) {
    throw InvalidArgument("the call takes ", ragged_.feed_count(), " feeds, but got ",
                          feeds.size());
  }
  std::vector<Tensor> results;
  results.reserve(request.fetches.size() + gaps_.size());
  results.resize(request.fetches.size());
  if (ragged_.is_dense() && std::ranges::none_of(feeds, &Tensor::ragged_rank)) {
    Lease(*this)->Run(feeds, results, options);
  } else {
    const std::vector<Tensor> parts = ragged_.TakeApart(feeds);
    Lease(*this)->Run(parts, results, options);
    results = ragged_.PutTogether(feeds, std::move(results));
  }
  for (const int gap : gaps_) results.emplace(results.begin() + gap);
  return results;
} catch (const std::bad_alloc&) {
  throw Failure(ErrorCode::kResourceExhausted, "out of memory");
}

}  // namespace sluice::internal
