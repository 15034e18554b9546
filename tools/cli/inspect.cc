// The `inspect` command.
#include <algorithm>
#include <cstddef>
#include <functional>
#include <map>
#include <ostream>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <unordered_set>
#include <utility>
#include <variant>
#include <vector>

#include "sluice/graph/formats/graph_file.h"
#include "sluice/graph/graph_state.h"
#include "sluice/graph/message.h"
#include "sluice/tools/cli/commands.h"
#include "sluice/tools/cli/duplicates.h"

namespace sluice::cli {
namespace {

using internal::Message;
using Nodes = std::span<const Node* const>;
// Each row is a name and what is said of it.
using Rows = std::vector<std::pair<std::string, std::string>>;

void PrintSection(std::string_view title, const Rows& rows, std::ostream& out) {
  constexpr std::size_t kWidestColumn = 48;
  out << '\n' << title << ':' << (rows.empty() ? " none\n" : "\n");
  std::size_t width = 0;
  for (const auto& [name, detail] : rows) {
    if (name.size() <= kWidestColumn) width = std::max(width, name.size());
  }
  for (const auto& [name, detail] : rows) {
    out << "  " << name << std::string(width - std::min(width, name.size()) + 2, ' ') << detail
        << '\n';
  }
}

bool IsInput(const Node& node) { return node.op.starts_with("Placeholder"); }

bool IsVariable(const Node& node) {
  return node.op == "VarHandleOp" || node.op == "VariableV2" || node.op == "Variable";
}

// Inputs and variables, as their attributes declare them.
Rows Declarations(Nodes nodes, bool (*wanted)(const Node&)) {
  Rows rows;
  for (const Node* node : nodes) {
    if (!wanted(*node)) continue;
    const auto* dtype = std::get_if<DType>(node->FindAttr("dtype"));
    const auto* shape = std::get_if<Shape>(node->FindAttr("shape"));
    rows.emplace_back(node->name, Message(dtype != nullptr ? *dtype : DType::kUnknown, " ",
                                          shape != nullptr ? *shape : Shape::Unknown(),
                                          node->inputs.empty() ? "" : ", optional"));
  }
  return rows;
}

// A GraphDef does not mark its outputs, so these are the computed nodes that nothing uses.
Rows Outputs(Nodes nodes) {
  std::unordered_set<const Node*> used;
  for (const Node* node : nodes) {
    for (const Edge& input : node->inputs) used.insert(input.node);
    used.insert(node->control_inputs.begin(), node->control_inputs.end());
  }
  Rows rows;
  for (const Node* node : nodes) {
    if (used.contains(node) || IsInput(*node) || IsVariable(*node)) continue;
    std::string detail;
    for (const TensorType& output : node->outputs) {
      detail += Message(output.dtype, " ", output.shape, ", ");
    }
    rows.emplace_back(node->name, detail + node->op);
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
Rows::value_type Examples(Nodes group) {
  constexpr std::ptrdiff_t kMostNames = 3;
  const auto names = group | std::views::take(kMostNames) | std::views::transform(&Node::name);
  return {group.front()->op, Message(Count(group.size(), "node"), ": ", internal::Join(names),
                                     std::ssize(group) > kMostNames ? ", ..." : "")};
}

Rows Duplicates(Nodes nodes) {
  constexpr std::ptrdiff_t kMostGroups = 20;
  const auto groups = FindDuplicates(nodes);
  Rows rows;
  for (const auto& group : groups | std::views::take(kMostGroups)) rows.push_back(Examples(group));
  if (groups.size() > rows.size()) {
    rows.emplace_back("...", Count(groups.size() - rows.size(), "more group"));
  }
  return rows;
}

}  // namespace

void Inspect(const Flags& flags, std::ostream& out) {
  const Graph graph = LoadGraph(flags.model);
  const std::vector<const Node*> nodes = graph.state().nodes();
  const std::vector<const Function*> functions = graph.state().functions();
  std::vector<const Node*> all = nodes;
  for (const Function* function : functions) {
    const std::unordered_set parameters(function->parameters.begin(), function->parameters.end());
    for (const Node* node : function->nodes) {
      if (!parameters.contains(node)) all.push_back(node);
    }
  }
  Rows counts;
  Rows lacking;
  for (const auto& group : ByOp(all)) {
    counts.emplace_back(group.front()->op, std::to_string(group.size()));
    if (group.front()->def == nullptr) lacking.push_back(Examples(group));
  }

  out << flags.model << ": " << Count(all.size(), "node") << ", "
      << Count(functions.size(), "function") << '\n';
  PrintSection("Inputs", Declarations(nodes, IsInput), out);
  PrintSection("Outputs", Outputs(nodes), out);
  PrintSection("Variables", Declarations(nodes, IsVariable), out);
  PrintSection("Ops", counts, out);
  PrintSection("Ops that Sluice cannot run", lacking, out);
  if (const Rows duplicates = Duplicates(nodes); !duplicates.empty()) {
    PrintSection("Duplicate nodes (the same op, inputs and attributes)", duplicates, out);
  }
}

}  // namespace sluice::cli
