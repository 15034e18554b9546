#include "sluice/runtime/saver.h"

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "sluice/graph/formats/graph_file.h"
#include "sluice/graph/graph_state.h"
#include "sluice/graph/message.h"
#include "sluice/graph/op_def.h"
#include "sluice/ops/variable_ops.h"
#include "sluice/runtime/checkpoint_transfer.h"
#include "sluice/runtime/session_state.h"

namespace sluice {
namespace {

namespace fs = std::filesystem;
using internal::CheckpointWriter;
using internal::InvalidArgument;
using internal::SavedVariable;

const Node& Declaration(const Graph& graph, const Endpoint& endpoint) {
  const Operation operation = std::visit(
      [&]<typename T>(const T& target) -> Operation {
        if constexpr (std::is_same_v<T, std::string>) {
          return graph[target];
        } else {
          return target;
        }
      },
      endpoint.target());
  if (operation.graph() != graph ||
      !(internal::IsVariable(operation.node()) || internal::IsMutableTable(operation.node()))) {
    throw InvalidArgument(operation.node(), " is not a variable of the Saver's graph");
  }
  return operation.node();
}

// The hidden variables that a checkpoint can hold: the counters of random ops.
std::vector<SavedVariable> HiddenVariables(const Graph& graph) {
  std::map<std::string, const Node*> by_name;
  const auto add = [&](const Node* node) {
    if (node->def == nullptr || !node->def->initial_state) return;
    if (kTensorTypes.contains(node->def->initial_state(*node).dtype()))
      by_name.emplace(*internal::VariableName(*node), node);
  };
  std::ranges::for_each(graph.state().nodes(), add);
  for (const Function* function : graph.state().functions())
    std::ranges::for_each(function->nodes, add);
  std::vector<SavedVariable> variables;
  for (const auto& [name, node] : by_name) variables.push_back({node, {name}});
  return variables;
}

}  // namespace

struct Saver::State {
  // Those that TensorFlow knows of.
  std::vector<SavedVariable> Declared() const {
    return chosen.empty() ? internal::SavedVariables(graph) : chosen;
  }

  std::vector<SavedVariable> WithHidden(std::vector<SavedVariable> variables) const {
    if (chosen.empty()) std::ranges::copy(HiddenVariables(graph), std::back_inserter(variables));
    return variables;
  }

  Graph graph;
  std::vector<SavedVariable> chosen;
  int keep;
  bool write_meta;
};

Saver::Saver(Graph graph, const SaverOptions& options) {
  if (options.keep < 0)
    throw InvalidArgument("a Saver keeps 1 checkpoint or more, or 0 for all, not ", options.keep);
  std::map<const Node*, internal::CheckpointKey> loaded_keys;
  if (!options.variables.empty()) {
    for (const auto& [declaration, key] : internal::SavedVariables(graph))
      loaded_keys.emplace(declaration, key);
  }
  std::vector<SavedVariable> chosen;
  for (const Endpoint& variable : options.variables) {
    const Node& node = Declaration(graph, variable);
    chosen.push_back(
        {&node, loaded_keys.try_emplace(&node, internal::CheckpointKey{node.name}).first->second});
  }
  for (const auto& [name, variable] : options.renamed)
    chosen.push_back({&Declaration(graph, variable), {name}});
  state_ = std::make_shared<const State>(
      State{std::move(graph), std::move(chosen), options.keep, options.write_meta});
}

fs::path Saver::Save(const Session& session, const fs::path& prefix,
                     std::optional<std::int64_t> step) const {
  if (step && *step < 0) throw InvalidArgument("a checkpoint's step is 0 or more, not ", *step);
  fs::path path =
      step && prefix.has_filename() ? fs::path(absl::StrCat(prefix.native(), "-", *step)) : prefix;
  const std::vector<SavedVariable> declared = state_->Declared();
  CheckpointWriter writer(path);
  writer.StageTensors([&](const auto& add) {
    const auto use = session.state().Use();
    internal::AddVariables(session.state().variables(), state_->WithHidden(declared), add);
  });
  if (state_->write_meta)
    writer.StageFile(path.native() + ".meta",
                     internal::SerializeMetaGraph(state_->graph, declared));
  writer.StageAsLatest(state_->keep);
  writer.Commit();
  return path;
}

void Saver::Restore(const Session& session, const fs::path& path) const {
  const auto use = session.state().Use();
  internal::RestoreVariables(Checkpoint(path), state_->WithHidden(state_->Declared()),
                             session.state().variables());
}

void Saver::Export(const Session& session, const fs::path& folder,
                   const ExportOptions& options) const {
  const std::vector<SavedVariable> declared = state_->Declared();
  const std::vector<SavedVariable> variables = state_->WithHidden(declared);
  internal::WriteSavedModel(state_->graph, declared, options.tags, options.signatures, folder,
                            [&](const auto& add) {
                              const auto use = session.state().Use();
                              internal::AddVariables(session.state().variables(), variables, add);
                            });
}

Graph Freeze(const Session& session, const std::vector<Operation>& outputs) {
  if (outputs.empty()) throw InvalidArgument("freezing needs at least one output to keep");
  const Graph& graph = outputs[0].graph();
  std::vector<Edge> roots;
  for (const Operation& output : outputs) {
    if (output.graph() != graph) throw InvalidArgument(output.node(), " belongs to another graph");
    roots.push_back({&output.node(), internal::kWholeNode});
  }
  return ParseGraph(
      internal::SerializeFrozenGraph(graph, roots, [&](const std::vector<const Node*>& variables) {
        std::vector<Endpoint> fetches;
        for (const Node* variable : variables)
          fetches.emplace_back(Operation(graph, variable).output());
        return session.Run(fetches);
      }));
}

}  // namespace sluice
