// Sessions. A run finds the call that was prepared for its feeds, fetches and targets.
#include "sluice/runtime/session.h"

#include <algorithm>
#include <filesystem>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "sluice/graph/formats/model_files.h"
#include "sluice/graph/graph_state.h"
#include "sluice/runtime/model.h"
#include "sluice/tools/c_api/fed_paths.h"
#include "sluice/tools/c_api/graph.h"
#include "sluice/tools/c_api/options.h"
#include "sluice/tools/c_api/status.h"
#include "sluice/tools/c_api/tensor.h"

namespace sl = sluice;
using sl::c_api::Array;
using sl::c_api::Failure;
using sl::c_api::Guarded;
using sl::c_api::Required;

namespace {

constexpr std::size_t kCallsCached = 128;
constexpr std::size_t kUsualFeeds = 4;

struct Request {
  std::span<const TF_Output> feeds;
  std::span<const TF_Output> fetches;
  std::span<const TF_Operation* const> targets;
};

struct CachedCall {
  bool Serves(const Request& request) const {
    const auto same = [](const TF_Output& a, const TF_Output& b) {
      return a.oper == b.oper && a.index == b.index;
    };
    return std::ranges::equal(fetches, request.fetches, same) &&
           std::ranges::equal(feeds, request.feeds, same) &&
           std::ranges::equal(targets, request.targets);
  }

  std::vector<TF_Output> feeds;
  std::vector<TF_Output> fetches;
  std::vector<const TF_Operation*> targets;
  sl::PreparedCall call;
};

sl::SessionOptions WithOwnVariables(const TF_SessionOptions* options) {
  sl::SessionOptions session = sl::c_api::OptionsOf(options);
  session.variables.emplace();
  return session;
}

}  // namespace

struct TF_Session {
 public:
  // `session` is a Session of the graph with those options, or null to make one at the first run:
  // until then, an import may still replace an empty graph.
  TF_Session(TF_Graph& graph, sl::SessionOptions options,
             std::shared_ptr<const sl::Session> session)
      : graph_(&graph, TF_DeleteGraph), options_(std::move(options)), session_(std::move(session)) {
    ++graph.users;
  }

  std::vector<sl::Tensor> Run(const Request& request, std::span<const sl::Tensor> values) {
    const std::optional<sl::PreparedCall> call = Find(request);
    try {
      return call ? (*call)(values) : std::vector<sl::Tensor>();
    } catch (const sl::Error& error) {
      if (error.code() != sl::ErrorCode::kPermissionDenied) throw;
    }
    return RunWithFedPaths(request, values);
  }

  void Close() {
    const std::scoped_lock lock(mutex_);
    is_closed_ = true;
    calls_.clear();
    options_.variables.reset();
    // The Session's destructor closes it.
    session_ = nullptr;
  }

 private:
  // None if there is nothing to run.
  std::optional<sl::PreparedCall> Find(const Request& request) {
    const std::scoped_lock lock(mutex_);
    RequireOpen();
    if (request.fetches.empty() && request.targets.empty()) return std::nullopt;
    const auto found =
        std::ranges::find_if(calls_, [&](const CachedCall& call) { return call.Serves(request); });
    if (found != calls_.end()) {
      calls_.splice(calls_.begin(), calls_, found);
    } else {
      const sl::Signature signature = SignatureOf(request);
      if (!session_) session_ = std::make_shared<sl::Session>(graph_->graph, options_);
      calls_.push_front({{request.feeds.begin(), request.feeds.end()},
                         {request.fetches.begin(), request.fetches.end()},
                         {request.targets.begin(), request.targets.end()},
                         session_->Prepare(signature)});
      if (calls_.size() > kCallsCached) calls_.pop_back();
    }
    return calls_.front().call;
  }

  // A Session's paths are fixed, so this takes one of its own over the same variables. The run that
  // was refused has changed none of them.
  std::vector<sl::Tensor> RunWithFedPaths(const Request& request,
                                          std::span<const sl::Tensor> values) try {
    std::unique_lock lock(mutex_);
    RequireOpen();
    sl::SessionOptions options = options_;
    lock.unlock();
    for (const auto& path : sl::c_api::FedPaths(graph_->graph, values))
      options.writable_paths.push_back(path);
    return sl::Session(graph_->graph, options).Prepare(SignatureOf(request))(values);
  } catch (const sl::Error& error) {
    if (error.code() != sl::ErrorCode::kPermissionDenied) throw;
    throw Failure(error.code(), error.what(),
                  ". Through the C API, feed the path, or list its folder in the environment "
                  "variable SLUICE_ALLOW_READ or SLUICE_ALLOW_WRITE");
  }

  sl::Signature SignatureOf(const Request& request) const {
    const std::scoped_lock lock(graph_->mutex);
    sl::Signature signature;
    for (const TF_Output& feed : request.feeds) signature.feeds.emplace_back(graph_->Resolve(feed));
    for (const TF_Output& fetch : request.fetches)
      signature.fetches.emplace_back(graph_->Resolve(fetch));
    for (const TF_Operation* target : request.targets)
      signature.targets.emplace_back(graph_->Resolve(target));
    return signature;
  }

  void RequireOpen() const {
    if (is_closed_)
      throw Failure(sl::ErrorCode::kFailedPrecondition, "the Session has been closed");
  }

  std::unique_ptr<TF_Graph, decltype(&TF_DeleteGraph)> graph_;
  std::mutex mutex_;
  bool is_closed_ = false;
  sl::SessionOptions options_;
  std::shared_ptr<const sl::Session> session_;
  // The most recently used comes first.
  std::list<CachedCall> calls_;
};

TF_Session* TF_NewSession(TF_Graph* graph, const TF_SessionOptions* options, TF_Status* status) {
  return Guarded(status, [&] {
    return new TF_Session(Required(graph, "the graph"), WithOwnVariables(options), nullptr);
  });
}

TF_Session* TF_LoadSessionFromSavedModel(const TF_SessionOptions* options,
                                         const TF_Buffer* /*run_options*/, const char* folder,
                                         const char* const* tags, int num_tags, TF_Graph* graph,
                                         TF_Buffer* meta_graph_def, TF_Status* status) {
  return Guarded(status, [&] {
    const std::scoped_lock lock(Required(graph, "the graph").mutex);
    if (!graph->operations.empty())
      throw sl::c_api::InvalidArgument("a SavedModel needs an empty graph");
    const std::filesystem::path path = &Required(folder, "the folder");
    sl::ModelOptions chosen{.session = WithOwnVariables(options)};
    for (const char* tag : Array(tags, num_tags)) chosen.tags.emplace_back(tag);
    const auto model = std::make_shared<const sl::Model>(path, chosen);
    if (meta_graph_def != nullptr) {
      sl::c_api::Fill(meta_graph_def,
                      sl::internal::SerializeMetaGraph(
                          model->graph(), sl::internal::SavedVariables(model->graph())));
    }
    graph->graph = model->graph();
    graph->Index(graph->graph.state().nodes());
    chosen.session.readable_paths.push_back(std::filesystem::absolute(path));
    return new TF_Session(*graph, std::move(chosen.session), {model, &model->session()});
  });
}

void TF_CloseSession(TF_Session* session, TF_Status* status) {
  Guarded(status, [&] { Required(session, "the Session").Close(); });
}

void TF_DeleteSession(TF_Session* session, TF_Status* status) {
  Guarded(status, [&] { delete session; });
}

void TF_ExtendSession(TF_Session* /*session*/, TF_Status* status) {
  TF_SetStatus(status, TF_OK, "");
}

void TF_SessionRun(TF_Session* session, const TF_Buffer* /*run_options*/, const TF_Output* feeds,
                   TF_Tensor* const* values, int num_feeds, const TF_Output* fetches,
                   TF_Tensor** results, int num_fetches, const TF_Operation* const* targets,
                   int num_targets, TF_Buffer* /*run_metadata*/, TF_Status* status) {
  Guarded(status, [&] {
    const std::span slots = Array(results, num_fetches);
    std::ranges::fill(slots, nullptr);
    absl::InlinedVector<sl::Tensor, kUsualFeeds> borrowed;
    for (const TF_Tensor* value : Array(values, num_feeds))
      borrowed.push_back(sl::c_api::Borrow(value));
    std::vector<sl::Tensor> fetched =
        Required(session, "the Session")
            .Run(
                {Array(feeds, num_feeds), Array(fetches, num_fetches), Array(targets, num_targets)},
                borrowed);
    try {
      for (auto slot = slots.begin(); sl::Tensor& tensor : fetched)
        *slot++ = new TF_Tensor(sl::c_api::Adopt(std::move(tensor)));
    } catch (...) {
      for (TF_Tensor*& slot : slots) delete std::exchange(slot, nullptr);
      throw;
    }
  });
}

TF_DeviceList* TF_SessionListDevices(TF_Session* /*session*/, TF_Status* status) {
  return Guarded(status, sl::c_api::NewDeviceList);
}
