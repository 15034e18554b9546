// The `inspect` command.

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <ostream>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <unordered_set>
#include <utility>
#include <variant>
#include <vector>

#include "sluice/graph/formats/checkpoint.h"
#include "sluice/graph/formats/graph_file.h"
#include "sluice/graph/formats/model_files.h"
#include "sluice/graph/formats/signature.h"
#include "sluice/graph/graph_state.h"
#include "sluice/graph/message.h"
#include "sluice/runtime/model.h"
#include "sluice/tools/cli/commands.h"
#include "sluice/tools/cli/duplicates.h"
#include "sluice/tools/cli/first_command.h"
#include "sluice/tools/cli/progress.h"
#include "sluice/tools/cli/report.h"

namespace sluice::cli {
namespace {

using internal::IsVariable;
using internal::Message;
using Nodes = std::span<const Node* const>;
using Rows = std::vector<Row>;

bool IsInput(const Node& node) { return node.op.starts_with("Placeholder"); }

// Inputs and variables, as their attributes declare them.
Rows Declarations(Nodes nodes, bool (*wanted)(const Node&)) {
  Rows rows;
  for (const Node* node : nodes) {
    if (!wanted(*node)) continue;
    Row& row = rows.emplace_back(
        Row{.name = node->name, .is_tensor = true, .note = node->inputs.empty() ? "" : "optional"});
    if (const auto* dtype = std::get_if<DType>(node->FindAttr("dtype"))) row.dtype = *dtype;
    if (const auto* shape = std::get_if<Shape>(node->FindAttr("shape"))) row.shape = *shape;
  }
  return rows;
}

// A GraphDef does not mark its outputs, so these are the computed nodes that nothing uses.
std::vector<const Node*> Unused(Nodes nodes) {
  std::unordered_set<const Node*> used;
  for (const Node* node : nodes) {
    for (const Edge& input : node->inputs) used.insert(input.node);
    used.insert(node->control_inputs.begin(), node->control_inputs.end());
  }
  std::vector<const Node*> unused(nodes.begin(), nodes.end());
  std::erase_if(unused, [&](const Node* node) {
    return used.contains(node) || IsInput(*node) || IsVariable(*node);
  });
  return unused;
}

Rows Outputs(Nodes nodes) {
  Rows rows;
  for (const Node* node : nodes) {
    if (node->outputs.empty()) rows.push_back({.name = node->name, .note = node->op});
    for (int i = 0; const TensorType& output : node->outputs) {
      const std::string name = node->outputs.size() == 1 ? node->name : Edge{node, i++}.name();
      rows.push_back({.name = name,
                      .is_tensor = true,
                      .dtype = output.dtype,
                      .shape = output.shape,
                      .note = node->op});
    }
  }
  return rows;
}

Rows SignatureRows(const std::map<std::string, TensorInfo>& tensors) {
  Rows rows;
  for (const auto& [key, info] : tensors) {
    rows.push_back({.name = key,
                    .is_tensor = true,
                    .dtype = info.dtype,
                    .shape = info.shape,
                    .note = info.name});
  }
  return rows;
}

// The nodes of each op, the most used op first.
std::vector<std::vector<const Node*>> ByOp(Nodes nodes) {
  std::map<std::string_view, std::vector<const Node*>> by_name;
  for (const Node* node : nodes) by_name[node->op].push_back(node);
  std::vector<std::vector<const Node*>> groups;
  groups.reserve(by_name.size());
  for (auto& [op, group] : by_name) groups.push_back(std::move(group));
  std::ranges::stable_sort(groups, std::greater(), std::ranges::size);
  return groups;
}

std::string Count(std::size_t count, std::string_view noun) {
  return Message(count, " ", noun, count == 1 ? "" : "s");
}

// A row for nodes of one op, which names the first few.
Row Examples(Nodes group) {
  constexpr std::ptrdiff_t kMostNames = 3;
  const auto names = group | std::views::take(kMostNames) | std::views::transform(&Node::name);
  return {.name = group.front()->op,
          .count = group.size(),
          .note = Message(Count(group.size(), "node"), ": ", internal::Join(names),
                          std::ssize(group) > kMostNames ? ", ..." : "")};
}

Rows Duplicates(Nodes nodes) {
  constexpr std::ptrdiff_t kMostGroups = 20;
  const auto groups = FindDuplicates(nodes);
  Rows rows;
  for (const auto& group : groups | std::views::take(kMostGroups)) rows.push_back(Examples(group));
  if (groups.size() > rows.size())
    rows.push_back({.name = "...", .note = Count(groups.size() - rows.size(), "more group")});
  return rows;
}

// The nodes of the top level and of the functions, less their parameters.
std::vector<const Node*> AllNodes(const Graph& graph) {
  std::vector<const Node*> all = graph.state().nodes();
  for (const Function* function : graph.state().functions()) {
    const std::unordered_set parameters(function->parameters.begin(), function->parameters.end());
    for (const Node* node : function->nodes) {
      if (!parameters.contains(node)) all.push_back(node);
    }
  }
  return all;
}

Report OfModel(const Flags& flags) {
  const Progress progress("reading");
  const Graph graph = LoadGraph(Model::GraphPath(flags.model), flags.tags);
  const std::vector<const Node*> nodes = graph.state().nodes();
  const std::vector<const Node*> all = AllNodes(graph);
  const std::vector<const Node*> outputs = Unused(nodes);
  Report report{.headline = Message(flags.model, ": ", Count(all.size(), "node"), ", ",
                                    Count(graph.state().functions().size(), "function")),
                .command = FirstCommand(flags, graph, outputs)};
  std::vector<Section>& sections = report.sections;

  for (const auto& [name, signature] : Signatures(graph)) {
    const std::string title = "Signature '" + name + "'";
    sections.push_back(
        {{"signatures", name, "inputs"}, title + " takes", SignatureRows(signature.inputs)});
    sections.push_back(
        {{"signatures", name, "outputs"}, title + " gives", SignatureRows(signature.outputs)});
  }
  if (sections.empty()) {
    sections.push_back({{"inputs"}, "Inputs", Declarations(nodes, IsInput)});
    sections.push_back({{"outputs"}, "Outputs", Outputs(outputs)});
  }
  sections.push_back({{"variables"}, "Variables", Declarations(nodes, IsVariable)});

  Rows counts;
  Rows lacking;
  for (const auto& group : ByOp(all)) {
    counts.push_back({.name = group.front()->op, .count = group.size()});
    if (group.front()->def == nullptr) lacking.push_back(Examples(group));
  }
  sections.push_back({{"ops"}, "Ops", counts});
  sections.push_back({{"missing_ops"}, "Ops that Sluice cannot run", lacking});
  if (const Rows duplicates = Duplicates(nodes); !duplicates.empty()) {
    sections.push_back(
        {{"duplicates"}, "Duplicate nodes (the same op, inputs and attributes)", duplicates});
  }
  return report;
}

Report OfCheckpoint(const Checkpoint& checkpoint) {
  Rows rows;
  for (const auto& [name, dtype, shape] : checkpoint.entries()) {
    rows.push_back({.name = name, .is_tensor = true, .dtype = dtype, .shape = shape});
  }
  return {.headline = Message(checkpoint.prefix().string(), ": a checkpoint of ",
                              Count(rows.size(), "tensor")),
          .sections = {{{"tensors"}, "Tensors", rows}}};
}

// The checkpoint that `path` names, or the one in that folder, unless that is a SavedModel.
std::optional<Checkpoint> CheckpointAt(const std::filesystem::path& path) {
  if (Checkpoint::IsAt(path)) return Checkpoint(path);
  std::error_code ignored;
  if (!is_directory(path, ignored) || exists(path / "saved_model.pb", ignored) ||
      exists(path / "saved_model.pbtxt", ignored)) {
    return std::nullopt;
  }
  const auto is_index = [](const auto& file) { return file.path().extension() == ".index"; };
  const bool has_one =
      std::ranges::any_of(std::filesystem::directory_iterator(path, ignored), is_index);
  return has_one || LatestCheckpoint(path) ? std::optional(Checkpoint(path)) : std::nullopt;
}

}  // namespace

void Inspect(const Flags& flags, std::ostream& out) {
  const std::optional<Checkpoint> checkpoint = CheckpointAt(flags.model);
  (flags.json ? PrintJson : PrintText)(checkpoint ? OfCheckpoint(*checkpoint) : OfModel(flags),
                                       out);
}

}  // namespace sluice::cli
