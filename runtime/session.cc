#include "sluice/runtime/session.h"

#include <memory>
#include <span>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/ops/variable.h"
#include "sluice/runtime/session_state.h"

namespace sluice {
namespace {

using internal::CallKey;
using internal::InvalidArgument;

CallKey::Item Resolve(const Graph& graph, const Operation& operation, int index) {
  if (operation.graph() != graph) {
    throw InvalidArgument(operation.node(), " is not in this Session's graph");
  }
  return {&operation.node(), index};
}

CallKey::Item Resolve(const Graph& graph, const Endpoint::Target& target) {
  if (const auto* output = std::get_if<Output>(&target)) {
    return Resolve(graph, output->operation(), output->edge().index);
  }
  if (const auto* operation = std::get_if<Operation>(&target)) {
    return Resolve(graph, *operation, internal::kWholeNode);
  }
  const auto& name = std::get<std::string>(target);
  if (name.find(':') == std::string::npos) {
    const Node* node = &graph.operation(name).node();
    return {node, node->def != nullptr && node->outputs.empty() ? internal::kWholeNode : 0};
  }
  return Resolve(graph, graph[name]);
}

CallKey::Item ResolveFeed(const Graph& graph, const Endpoint& endpoint) {
  const auto [node, index] = Resolve(graph, endpoint.target());
  if (index == internal::kWholeNode || Edge{node, index}.type().dtype == DType::kResource) {
    throw node->Blame(InvalidArgument("only a tensor can be fed, not an operation or a variable"));
  }
  return {node, index};
}

std::vector<CallKey::Item> ResolveAll(const Graph& graph, std::span<const Endpoint> endpoints) {
  std::vector<CallKey::Item> items;
  items.reserve(endpoints.size());
  for (const Endpoint& endpoint : endpoints) items.push_back(Resolve(graph, endpoint.target()));
  return items;
}

}  // namespace

Endpoint::Endpoint(Output output) : target_(std::move(output)) {}
Endpoint::Endpoint(Operation operation) : target_(std::move(operation)) {}
Endpoint::Endpoint(const Variable& variable) : target_(variable.handle()) {}

std::vector<Tensor> PreparedCall::operator()(std::span<const Tensor> feeds) const {
  return call_->Run(feeds);
}

std::vector<Tensor> PreparedCall::operator()(std::initializer_list<Tensor> feeds) const {
  return call_->Run(std::span(feeds.begin(), feeds.size()));
}

std::vector<Tensor> PreparedCall::operator()(const std::vector<Tensor>& feeds,
                                             const RunOptions& options) const {
  return call_->Run(feeds, &options);
}

std::vector<NodePlacement> PreparedCall::placement() const { return call_->placement(); }

VariableStore::VariableStore() : values_(std::make_shared<internal::VariableStore>()) {}

Session::Session(const Graph& graph, const SessionOptions& options)
    : state_(std::make_shared<internal::SessionState>(graph, options)) {}

Session& Session::operator=(Session&& other) noexcept {
  if (this != &other) {
    Close();
    state_ = std::move(other.state_);
  }
  return *this;
}

Session::~Session() { Close(); }

Tensor Session::Run(const Endpoint& fetch, const std::vector<Feed>& feeds,
                    const RunOptions& options) const {
  return std::move(Run(std::span(&fetch, 1), feeds, options)[0]);
}

std::vector<Tensor> Session::Run(std::span<const Endpoint> fetches, const std::vector<Feed>& feeds,
                                 const RunOptions& options) const {
  const Graph& graph = state().graph();
  CallKey key{.fetches = ResolveAll(graph, fetches)};
  std::vector<Tensor> values;
  key.feeds.reserve(feeds.size());
  values.reserve(feeds.size());
  for (const Feed& feed : feeds) {
    key.feeds.push_back(ResolveFeed(graph, feed.tensor));
    values.push_back(feed.value);
  }
  return state_->CachedCall(std::move(key))
      ->Run(values, options.deadline || options.stop.stop_possible() ? &options : nullptr);
}

std::vector<Tensor> Session::Run(std::initializer_list<Endpoint> fetches,
                                 const std::vector<Feed>& feeds, const RunOptions& options) const {
  return Run(std::span(fetches.begin(), fetches.size()), feeds, options);
}

PreparedCall Session::Prepare(const Signature& signature) const {
  const Graph& graph = state().graph();
  CallKey key{.fetches = ResolveAll(graph, signature.fetches),
              .targets = ResolveAll(graph, signature.targets),
              .keep_on_device = signature.keep_on_device};
  for (const Endpoint& feed : signature.feeds) key.feeds.push_back(ResolveFeed(graph, feed));
  return PreparedCall(state_->NewCall(key));
}

internal::SessionState& Session::state() const {
  if (state_) return *state_;
  throw internal::Failure(ErrorCode::kFailedPrecondition, "the Session was moved from");
}

void Session::Close() {
  if (state_) state_->Close();
}

}  // namespace sluice
