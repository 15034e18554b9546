#include "sluice/runtime/model.h"

#include <filesystem>
#include <map>
#include <ranges>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "sluice/graph/formats/checkpoint.h"
#include "sluice/graph/formats/graph_file.h"
#include "sluice/graph/formats/model_files.h"
#include "sluice/graph/message.h"
#include "sluice/runtime/saver.h"

namespace sluice {
namespace {

namespace fs = std::filesystem;
using internal::Failure;
using internal::Join;

bool Exists(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

}  // namespace

struct Model::Files {
  Files(const fs::path& path, const ModelOptions& options) {
    const fs::path file = GraphPath(path);
    graph = LoadGraph(file, options.tags);
    setup = internal::SetupOf(graph);
    const fs::path own = !setup.folder.empty()         ? setup.folder / "variables" / "variables"
                         : file.extension() == ".meta" ? fs::path(file).replace_extension()
                                                       : fs::path();
    if (!options.checkpoint.empty()) {
      checkpoint = Checkpoint(options.checkpoint).prefix();
    } else if (!own.empty() && Checkpoint::IsAt(own)) {
      checkpoint = own;
    } else if (!setup.folder.empty() && !internal::SavedVariables(graph).empty() &&
               internal::FindSaver(graph)) {
      throw Failure(ErrorCode::kNotFound, "the SavedModel has variables, but '", own.string(),
                    ".index' is missing");
    }
  }

  SessionOptions Allowing(SessionOptions options) const {
    if (!setup.folder.empty()) options.readable_paths.push_back(setup.folder);
    if (!checkpoint.empty()) options.readable_paths.emplace_back(checkpoint.native() + ".index");
    return options;
  }

  Graph graph;
  internal::ModelSetup setup;
  // Empty if there is none.
  fs::path checkpoint;
};

fs::path Model::GraphPath(const fs::path& path) {
  std::error_code ignored;
  const bool is_run = fs::is_directory(path, ignored) && !Exists(path / "saved_model.pb") &&
                      !Exists(path / "saved_model.pbtxt") && LatestCheckpoint(path);
  if (!is_run && !Checkpoint::IsAt(path)) return path;
  fs::path meta = Checkpoint(path).prefix().native() + ".meta";
  if (Exists(meta)) return meta;
  throw Failure(ErrorCode::kNotFound, "'", path.string(),
                "' is a checkpoint with no graph, since '", meta.string(),
                "' is missing; name the graph's file, and this as its checkpoint");
}

Model::Model(const fs::path& path, const ModelOptions& options)
    : Model(Files(path, options), options.session) {}

Model::Model(const Files& files, SessionOptions options)
    : graph_(files.graph),
      session_(graph_, files.Allowing(std::move(options))),
      signatures_(Signatures(graph_)) {
  std::vector<Feed> assets;
  for (const auto& [tensor, path] : files.setup.assets) assets.push_back({tensor, path.string()});
  if (!files.checkpoint.empty()) {
    if (const auto saver = internal::FindSaver(graph_); saver && saver->does_more) {
      std::vector<Feed> feeds = assets;
      feeds.push_back({saver->prefix_tensor, files.checkpoint.string()});
      session_.Run(Operation(graph_, saver->restore_op), feeds);
    }
    Saver(graph_).Restore(session_, files.checkpoint);
  }
  if (!files.setup.init_op.empty()) session_.Run(files.setup.init_op, assets);
}

const SignatureDef& Model::signature(std::string_view name) const {
  if (name.empty() && signatures_.size() == 1) return signatures_.begin()->second;
  if (name.empty()) name = kDefaultSignature;
  if (const auto found = signatures_.find(name); found != signatures_.end()) return found->second;
  throw Failure(ErrorCode::kNotFound, "the model has no signature called '", name, "'; it has ",
                signatures_.empty() ? "none" : Join(signatures_ | std::views::keys));
}

std::map<std::string, Tensor> Model::Run(const std::map<std::string, Tensor>& inputs,
                                         std::string_view signature_name) const {
  const SignatureDef& called = signature(signature_name);
  std::vector<Feed> feeds;
  for (const auto& [key, value] : inputs) {
    const auto input = called.inputs.find(key);
    if (input == called.inputs.end()) {
      throw Failure(ErrorCode::kNotFound, "the signature has no input called '", key, "'; it has ",
                    Join(called.inputs | std::views::keys));
    }
    feeds.push_back({input->second.name, value});
  }
  for (const auto& [key, input] : called.inputs) {
    if (input.fallback && !inputs.contains(key)) feeds.push_back({input.name, *input.fallback});
  }
  std::vector<Endpoint> fetches;
  for (const auto& [key, output] : called.outputs) fetches.emplace_back(output.name);
  std::vector<Tensor> results = session_.Run(fetches, feeds);

  std::map<std::string, Tensor> outputs;
  for (const auto& [key, output] : called.outputs)
    outputs.emplace(key, std::move(results[outputs.size()]));
  return outputs;
}

PreparedCall Model::Prepare(std::string_view signature_name) const {
  const SignatureDef& called = signature(signature_name);
  Signature call;
  for (const auto& [key, input] : called.inputs) call.feeds.emplace_back(input.name);
  for (const auto& [key, output] : called.outputs) call.fetches.emplace_back(output.name);
  return session_.Prepare(call);
}

}  // namespace sluice
