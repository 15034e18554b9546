#include "sluice/graph/formats/graph_import.h"

#include <algorithm>
#include <set>
#include <string_view>
#include <utility>
#include <variant>

#include "sluice/graph/formats/envelope.h"
#include "sluice/graph/graph_state.h"
#include "sluice/graph/message.h"
#include "sluice/proto/graph.pb.h"

namespace sluice::internal {
namespace {

using Copies = std::unordered_map<const Node*, Node*>;
// From old to new.
using Names = std::map<std::string, std::string>;

// The same bytes for equal functions. TensorFlow writes the entries of a map in any order.
std::string CanonicalBytes(proto::FunctionDef function) {
  const auto sort = [](auto* entries) {
    std::sort(entries->pointer_begin(), entries->pointer_end(),
              [](const auto* a, const auto* b) { return a->key() < b->key(); });
  };
  sort(function.mutable_attr());
  sort(function.mutable_ret());
  sort(function.mutable_control_ret());
  sort(function.mutable_arg_attr());
  sort(function.mutable_resource_arg_unique_id());
  for (auto& argument : *function.mutable_arg_attr())
    sort(argument.mutable_value()->mutable_attr());
  for (proto::NodeDef& node : *function.mutable_node_def()) sort(node.mutable_attr());
  return function.SerializeAsString();
}

// The envelope of `destination` with the functions of `source`, since they are saved from there.
std::string MergedEnvelope(const GraphState& source, const GraphState& destination) {
  const proto::GraphDef added = KeptGraphDef(source);
  proto::GraphDef merged = KeptGraphDef(destination);
  std::map<std::string, std::string> present;
  for (const proto::FunctionDef& function : merged.library().function()) {
    present.emplace(function.signature().name(), CanonicalBytes(function));
  }
  for (const proto::FunctionDef& function : added.library().function()) {
    const std::string name(function.signature().name());
    if (destination.FindFunction(name) == nullptr) {
      *merged.mutable_library()->add_function() = function;
    } else if (present[name] != CanonicalBytes(function)) {
      throw InvalidArgument("the graph already has a different function called '", name, "'");
    }
  }
  if (!merged.has_versions() || added.versions().producer() < merged.versions().producer()) {
    *merged.mutable_versions() = added.versions();
  }
  proto::FileEnvelope envelope = EnvelopeOf(destination);
  envelope.set_graph_def(merged.SerializeAsString());
  return envelope.SerializeAsString();
}

// Also changes the names by which TensorFlow keeps a node on the device of another.
void Rename(Node& node, const Names& names) {
  constexpr std::string_view kBeside = "loc:@";
  node.name = names.at(node.name);
  for (auto& [key, attr] : node.attrs) {
    auto* groups = std::get_if<std::vector<std::string>>(&attr);
    if (key != "_class" || groups == nullptr) continue;
    for (std::string& group : *groups) {
      if (!group.starts_with(kBeside)) continue;
      const auto renamed = names.find(group.substr(kBeside.size()));
      if (renamed != names.end()) group = Message(kBeside, renamed->second);
    }
  }
}

class Copier {
 public:
  Copier(GraphState& destination, const ImportOptions& options)
      : destination_(&destination), options_(&options) {}

  void CopyFunction(const Function& original) {
    Function* function = destination_->AddFunction(original.name);
    CopyNodes(original.nodes, {}, function);
    for (const Node* node : original.parameters) function->parameters.push_back(copies_.at(node));
    for (const Node* node : original.effects) function->effects.push_back(copies_.at(node));
    for (const Edge& result : original.results) function->results.push_back(Translate(result));
  }

  // `names` has those of the nodes at the top level, and none in a function.
  void CopyNodes(const std::vector<const Node*>& nodes, const Names& names, Function* function) {
    // The edge that closes a TensorFlow 1 loop comes from a later node.
    static const Node pending;
    for (const Node* original : nodes) {
      const Node& node = *original;
      Node copy{.name = node.name, .op = node.op, .attrs = node.attrs, .device = node.device};
      for (const Edge& input : node.inputs) {
        const bool is_ready =
            copies_.contains(input.node) || options_->replacements.contains(input);
        copy.inputs.push_back(is_ready ? Translate(input) : Edge{&pending, 0});
      }
      if (function == nullptr) {
        Rename(copy, names);
        if (copy.device.empty()) copy.device = options_->device;
        if (!WaitsForImportedNode(node)) copy.control_inputs = options_->control_inputs;
      }
      for (const Node* control : node.control_inputs) {
        copy.control_inputs.push_back(Translate({control, kWholeNode}).node);
      }
      copies_[&node] = destination_->Import(std::move(copy), function);
    }
    for (const Node* node : nodes) {
      std::ranges::transform(node->inputs, copies_[node]->inputs.begin(),
                             [&](const Edge& input) { return Translate(input); });
    }
  }

  Copies copies() && { return std::move(copies_); }

 private:
  Edge Translate(const Edge& edge) const {
    const auto replaced = options_->replacements.find(edge);
    if (replaced != options_->replacements.end()) return replaced->second;
    return {copies_.at(edge.node), edge.index};
  }

  bool WaitsForImportedNode(const Node& node) const {
    return std::ranges::any_of(
        node.inputs, [&](const Edge& input) { return !options_->replacements.contains(input); });
  }

  GraphState* destination_;
  const ImportOptions* options_;
  Copies copies_;
};

Names NewNames(const std::vector<const Node*>& nodes, const GraphState& destination,
               const ImportOptions& options) {
  const std::string prefix = options.prefix.empty() || options.prefix.ends_with('/')
                                 ? options.prefix
                                 : options.prefix + "/";
  Names names;
  std::set<std::string> used;
  for (const Node* node : nodes) used.insert(names[node->name] = prefix + node->name);
  for (auto& [old, name] : names) {
    if (destination.FindNode(name) == nullptr) continue;
    if (!options.renames)
      throw InvalidArgument("the graph already has a node called '", name,
                            "'; import under a prefix");
    const std::string stem = name;
    for (int suffix = 1; destination.FindNode(name) != nullptr || !used.insert(name).second;
         ++suffix) {
      name = Message(stem, "_", suffix);
    }
  }
  return names;
}

}  // namespace

Copies ImportGraph(const Graph& source, const Graph& destination, const ImportOptions& options) {
  for (const auto& [old, replacement] : options.replacements) {
    if (old.index == kWholeNode) continue;
    const DType wanted = old.type().dtype;
    const DType given = replacement.type().dtype;
    if (wanted != given && wanted != DType::kUnknown && given != DType::kUnknown) {
      throw InvalidArgument("'", old.name(), "' is ", wanted, ", so '", replacement.name(),
                            "', which is ", given, ", cannot replace it");
    }
  }
  const std::vector<const Node*> nodes = source.state().nodes();
  const Names names = NewNames(nodes, destination.state(), options);
  destination.state().file_envelope = MergedEnvelope(source.state(), destination.state());
  Copier copier(destination.state(), options);
  for (const Function* function : source.state().functions()) {
    if (destination.state().FindFunction(function->name) == nullptr) copier.CopyFunction(*function);
  }
  copier.CopyNodes(nodes, names, nullptr);
  return std::move(copier).copies();
}

}  // namespace sluice::internal
