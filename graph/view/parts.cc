#include "sluice/graph/view/parts.h"

#include <algorithm>
#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "sluice/graph/view/node_summary.h"

namespace sluice::view {
namespace {

// A set of parts.
using Parts = unsigned;
constexpr Parts Only(Part part) { return 1U << static_cast<unsigned>(part); }

bool InGradientScope(const Node& node) {
  const std::size_t slash = node.name.rfind('/');
  if (slash == std::string::npos) return false;
  for (std::string_view scope : absl::StrSplit(std::string_view(node.name).substr(0, slash), '/')) {
    if (scope == "gradient_tape") return true;
    if (absl::ConsumePrefix(&scope, "gradients") &&
        scope.find_first_not_of("_0123456789") == std::string_view::npos) {
      return true;
    }
  }
  return false;
}

bool SavesOrRestores(const Node& node) {
  const auto* callee = std::get_if<FunctionName>(node.FindAttr("f"));
  return node.op.starts_with("Save") || node.op.starts_with("Restore") ||
         (callee != nullptr && absl::StrContains(callee->name, "__traced_"));
}

bool Initializes(const Node& node) {
  if (node.op.starts_with("Assign") && !node.inputs.empty()) {
    return node.name == node.inputs[0].node->name + "/Assign";
  }
  return node.op == "VarIsInitializedOp" || node.op == "IsVariableInitialized" ||
         node.op.starts_with("InitializeTable");
}

Part FromItselfAndInputs(const Node& node, Parts inputs) {
  if (InGradientScope(node)) return Part::kGradients;
  if (Initializes(node)) return Part::kInitializers;
  if (SavesOrRestores(node) || (inputs & Only(Part::kSavers)) != 0) return Part::kSavers;
  if ((inputs & (Only(Part::kGradients) | Only(Part::kUpdates))) != 0) return Part::kUpdates;
  return inputs == Only(Part::kInitializers) ? Part::kInitializers : Part::kModel;
}

// The part of a node that seemed to be of the model, but may only serve the others.
Part FromUsers(const Node& node, Parts users, bool depends_on_feed) {
  // TensorFlow gives every variable a read, whether or not anything needs it.
  if (users == 0 && node.inputs.size() == 1 && IsVariable(*node.inputs[0].node) &&
      node.name.starts_with(node.inputs[0].node->name + "/")) {
    return Part::kInitializers;
  }
  if (users == 0 || (users & (Only(Part::kModel) | Only(Part::kGradients))) != 0) {
    return Part::kModel;
  }
  if ((users & Only(Part::kUpdates)) != 0) return depends_on_feed ? Part::kModel : Part::kUpdates;
  if (IsVariable(node)) return (users & Only(Part::kSavers)) != 0 ? Part::kSavers : Part::kModel;
  return (users & Only(Part::kInitializers)) != 0 ? Part::kInitializers : Part::kSavers;
}

}  // namespace

std::vector<Part> FindParts(std::span<const Node* const> nodes) {
  struct Facts {
    Part part = Part::kModel;
    bool depends_on_feed = false;
    Parts users = 0;
  };
  absl::flat_hash_map<const Node*, Facts> facts;
  facts.reserve(nodes.size());
  const auto for_inputs = [&](const Node& node, const auto& visit) {
    for (const Edge& input : node.inputs) visit(facts[input.node]);
    for (const Node* input : node.control_inputs) visit(facts[input]);
  };
  // Gradients swap a branch, a loop or a call for one in their own scope, and a saved graph has an
  // IdentityN of that in its place. It is still the model's.
  absl::flat_hash_set<const Node*> swapped_in;
  for (const Node* node : nodes) {
    if (node->op != "IdentityN" || InGradientScope(*node)) continue;
    for (const Edge& input : node->inputs) {
      const std::string& op = input.node->op;
      if (op.ends_with("If") || op.ends_with("Case") || op.ends_with("While") ||
          op.ends_with("Call")) {
        swapped_in.insert(input.node);
      }
    }
  }
  for (const Node* node : nodes) {
    Parts inputs = 0;
    bool depends_on_feed = node->op == "Placeholder";
    for_inputs(*node, [&](const Facts& input) {
      inputs |= Only(input.part);
      depends_on_feed |= input.depends_on_feed;
    });
    facts[node] = {swapped_in.contains(node) ? Part::kModel : FromItselfAndInputs(*node, inputs),
                   depends_on_feed};
  }
  std::vector<Part> parts(nodes.size());
  for (std::size_t i = nodes.size(); i-- > 0;) {
    const auto [part, depends_on_feed, users] = facts[nodes[i]];
    parts[i] = part == Part::kModel ? FromUsers(*nodes[i], users, depends_on_feed) : part;
    for_inputs(*nodes[i], [&](Facts& input) { input.users |= Only(parts[i]); });
  }
  return parts;
}

}  // namespace sluice::view
