// What a Session and its prepared calls share.
#ifndef SLUICE_RUNTIME_SESSION_STATE_H_
#define SLUICE_RUNTIME_SESSION_STATE_H_

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <shared_mutex>
#include <span>
#include <utility>
#include <vector>

#include "sluice/graph/graph.h"
#include "sluice/graph/graph_state.h"
#include "sluice/graph/memory_account.h"
#include "sluice/runtime/compiler/place.h"
#include "sluice/runtime/plan_cache.h"
#include "sluice/runtime/ragged_signature.h"
#include "sluice/runtime/read_write_lock.h"
#include "sluice/runtime/runner.h"
#include "sluice/runtime/session.h"
#include "sluice/runtime/variable_store.h"

namespace sluice::internal {

// A Signature with its names looked up. An index may be kWholeNode.
struct CallKey {
  using Item = std::pair<const Node*, int>;

  std::vector<Item> feeds;
  std::vector<Item> fetches;
  std::vector<Item> targets;
  bool keep_on_device = false;

  friend auto operator<=>(const CallKey&, const CallKey&) = default;
};

class SessionState : public std::enable_shared_from_this<SessionState> {
 public:
  SessionState(Graph graph, const SessionOptions& options);

  const Graph& graph() const { return graph_; }

  std::shared_ptr<Call> NewCall(const CallKey& key);
  // One of the most recently used calls, or a new one.
  std::shared_ptr<Call> CachedCall(CallKey key);
  void Close();

  // Held by whatever uses the devices or the variables. Throws if the Session is closed.
  std::shared_lock<ReadWriteLock> Use();
  VariableStore& variables() const { return *variables_; }

 private:
  friend class Call;

  struct Cached {
    std::shared_ptr<Call> call;
    std::uint64_t last_use = 0;
  };

  Graph graph_;
  std::ostream* placement_log_;
  std::vector<std::filesystem::path> readable_paths_;
  std::vector<std::filesystem::path> writable_paths_;
  compiler::PlacementPolicy policy_;

  std::shared_ptr<MemoryAccount> memory_;
  ReadWriteLock in_use_;
  std::unique_ptr<compiler::DeviceList> devices_;
  // Null once the Session is closed.
  std::shared_ptr<VariableStore> variables_;

  std::mutex cache_mutex_;
  std::map<CallKey, Cached> cache_;
  std::uint64_t clock_ = 0;

  // Guards the set, and the start and end of what its members hold.
  std::mutex calls_mutex_;
  std::set<Call*> calls_;
};

// The plans of one signature, and a Runner for each thread that has run them at once.
class Call {
 public:
  Call(std::shared_ptr<SessionState> session, const CallKey& key);
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call();

  std::vector<Tensor> Run(std::span<const Tensor> feeds, const RunOptions* options = nullptr);
  std::vector<NodePlacement> placement() const;

 private:
  friend class SessionState;
  class Lease;

  // Frees all that depends on the Session's devices and variables.
  void Release();

  std::shared_ptr<SessionState> session_;
  // The places, in order, of the fetches that are whole nodes and so have no value.
  std::vector<int> gaps_;
  RaggedSignature ragged_;
  std::unique_ptr<PlanCache> plans_;

  std::mutex mutex_;
  std::vector<std::unique_ptr<Runner>> runners_;
  // The runners not in use. One of them can be taken without the mutex.
  std::atomic<Runner*> first_idle_ = nullptr;
  std::vector<Runner*> more_idle_;
};

}  // namespace sluice::internal

#endif  // SLUICE_RUNTIME_SESSION_STATE_H_
