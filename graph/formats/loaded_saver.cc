// Works out which variable a loaded graph restores from which key. Doing that by hand, instead of
// running the nodes, lets a restore check everything first and hold no second copy.

#include <algorithm>
#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "sluice/graph/dependency_order.h"
#include "sluice/graph/formats/envelope.h"
#include "sluice/graph/formats/model_files.h"
#include "sluice/graph/op_def.h"

namespace sluice::internal {
namespace {

bool IsOneOf(const Node& node, std::initializer_list<std::string_view> ops) {
  return std::ranges::count(ops, node.op) > 0;
}

class Tracer {
 public:
  Tracer(const GraphState& graph, LoadedSaver& saver) : graph_(&graph), saver_(&saver) {}

  void Trace(const std::vector<const Node*>& nodes) {
    for (const Node* node : nodes) {
      if (IsOneOf(*node, {"Assign", "AssignVariableOp"})) {
        saver_->does_more |= !TraceAssignment(*node);
      } else if (IsOneOf(*node, {"PartitionedCall", "StatefulPartitionedCall"})) {
        saver_->does_more |= !TraceCall(*node);
      } else if (IsOneOf(*node, {"LookupTableImport", "LookupTableImportV2"})) {
        saver_->does_more |= !TraceImport(*node);
      } else if (node->def != nullptr && node->def->has_effect) {
        saver_->does_more = true;
      }
    }
  }

 private:
  // Where the tensor at `edge` comes from, through Identity nodes and out of calls.
  Edge Source(Edge edge) const {
    while (true) {
      if (const auto argument = arguments_.find(edge.node); argument != arguments_.end()) {
        edge = argument->second;
      } else if (edge.node->op == "Identity" && !edge.node->inputs.empty()) {
        edge = edge.node->inputs[0];
      } else {
        return edge;
      }
    }
  }

  // Element `index` of input `input` of `node`, if that is a constant string.
  std::optional<std::string> StringAt(const Node& node, int input, int index) const {
    if (input >= std::ssize(node.inputs)) return std::nullopt;
    const Node& source = *Source(node.inputs[input]).node;
    const auto* value =
        source.op == "Const" ? std::get_if<Tensor>(source.FindAttr("value")) : nullptr;
    if (value == nullptr || value->dtype() != DType::kString || index >= value->num_elements())
      return std::nullopt;
    return std::string(value->values<std::string_view>()[index]);
  }

  // The key that the tensor at `edge` is read from, if it comes straight from a checkpoint.
  std::optional<CheckpointKey> KeyOf(const Edge& edge) const {
    const auto [restore, index] = Source(edge);
    if (!IsOneOf(*restore, {"RestoreV2", "Restore", "RestoreSlice"})) return std::nullopt;
    const auto name = StringAt(*restore, 1, index);
    const auto slice = restore->op == "Restore" ? "" : StringAt(*restore, 2, index);
    return name && slice ? std::optional(CheckpointKey{*name, *slice}) : std::nullopt;
  }

  bool TraceAssignment(const Node& node) {
    if (node.inputs.size() != 2) return false;
    const Node& variable = *Source(node.inputs[0]).node;
    const std::optional<CheckpointKey> key = KeyOf(node.inputs[1]);
    if (!IsVariable(variable) || !key) return false;
    saver_->variables.push_back({&variable, *key});
    return true;
  }

  bool TraceImport(const Node& node) {
    if (node.inputs.size() != 3) return false;
    const Node& table = *Source(node.inputs[0]).node;
    const std::optional<CheckpointKey> keys = KeyOf(node.inputs[1]);
    if (!IsMutableTable(table) || !keys) return false;
    const std::string name(absl::StripSuffix(keys->name, kTableKeys));
    if (name == keys->name ||
        KeyOf(node.inputs[2]) != CheckpointKey{absl::StrCat(name, kTableValues)})
      return false;
    saver_->variables.push_back({&table, {name}});
    return true;
  }

  // A function is entered once only, so each parameter has one argument.
  bool TraceCall(const Node& node) {
    const auto* name = std::get_if<FunctionName>(node.FindAttr("f"));
    const Function* function = name != nullptr ? graph_->FindFunction(name->name) : nullptr;
    if (function == nullptr || function->parameters.size() != node.inputs.size() ||
        entered_.size() == kMostCalls || !entered_.insert(function).second) {
      return false;
    }
    for (std::size_t i = 0; i < node.inputs.size(); ++i)
      arguments_[function->parameters[i]] = node.inputs[i];
    Trace(function->nodes);
    return true;
  }

  // Bounds the recursion.
  static constexpr std::size_t kMostCalls = 1000;

  const GraphState* graph_;
  LoadedSaver* saver_;
  std::set<const Function*> entered_;
  std::map<const Node*, Edge> arguments_;
};

}  // namespace

bool IsVariable(const Node& node) {
  return IsOneOf(node, {"VarHandleOp", "VariableV2", "Variable"});
}

bool IsMutableTable(const Node& node) {
  return IsOneOf(node, {"MutableHashTable", "MutableHashTableV2", "MutableHashTableOfTensors",
                        "MutableHashTableOfTensorsV2"});
}

std::optional<LoadedSaver> FindSaver(const Graph& graph) {
  const GraphState& state = graph.state();
  const proto::FileEnvelope envelope = EnvelopeOf(state);
  const proto::SaverDef& names = envelope.meta_graph().saver_def();
  // A GraphDef may have the nodes too, under the names that TensorFlow 1 gives them.
  const bool is_named = envelope.meta_graph().has_saver_def();
  LoadedSaver saver{
      .restore_op = state.FindNode(is_named ? names.restore_op_name() : "save/restore_all"),
      .prefix_tensor = is_named ? names.filename_tensor_name() : "save/Const:0"};
  if (saver.restore_op == nullptr) return std::nullopt;
  Tracer(state, saver)
      .Trace(DependencyOrder(state, {{saver.restore_op, kWholeNode}},
                             [](const Edge&) { return true; }));
  return saver;
}

std::vector<SavedVariable> SavedVariables(const Graph& graph) {
  const std::optional<LoadedSaver> saver = FindSaver(graph);
  std::vector<SavedVariable> variables = saver ? saver->variables : std::vector<SavedVariable>();
  const auto add = [&](const Node* node) {
    if (!saver || node->location.line() != 0) variables.push_back({node, {node->name}});
  };
  for (const Edge& item : graph.state().Collection(kGlobalVariables)) {
    if (IsVariable(*item.node)) add(item.node);
  }
  for (const Node* node : graph.state().nodes()) {
    if (IsMutableTable(*node)) add(node);
  }
  return variables;
}

}  // namespace sluice::internal
