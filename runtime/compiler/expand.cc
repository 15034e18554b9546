#include "sluice/runtime/compiler/expand.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <ranges>
#include <span>
#include <unordered_set>
#include <utility>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/ops/variable_ops.h"
#include "sluice/runtime/compiler/region.h"

namespace sluice::compiler {
namespace {

// Unwinds an expansion that needs the value of `size`.
struct Question {
  ir::Size size;
};

std::unordered_set<const Node*> Initializing(const std::vector<const Node*>& nodes) {
  std::unordered_set<const Node*> found;
  for (const Node* node : nodes | std::views::reverse) {
    if (!found.contains(node) && !internal::IsInitializer(*node)) continue;
    found.insert(node);
    for (const Edge& input : node->inputs) found.insert(input.node);
  }
  return found;
}

// Whether `size` has one value in a run of `program`, and not one for each iteration or branch.
bool IsTopLevel(const ir::Program& program, const ir::SizeTable& table, ir::Size size) {
  ir::Sizes defined;
  for (const ir::View& parameter : program.parameters) {
    defined.insert(defined.end(), parameter.shape.begin(), parameter.shape.end());
  }
  for (const ir::Instruction& instruction : program.instructions) {
    defined.insert(defined.end(), instruction.defines.begin(), instruction.defines.end());
  }
  return std::ranges::includes(table.SymbolsIn(defined), table.SymbolsIn({size}));
}

void ExpandRequest(const Subgraph& subgraph, const Pattern& pattern, Region& top, Module& module) {
  const std::vector<Edge>& feeds = subgraph.request.feeds;
  Region::Table table;
  table.reserve(subgraph.nodes.size());
  std::size_t position = 0;
  for (const auto& type : pattern.Types(*module.sizes)) {
    const ir::Value parameter = top.builder().Parameter(type.value_or(ir::Type{DType::kBool, {0}}));
    const std::optional<Tensor>& fixed = pattern.fixed(position);
    const ir::Value value = fixed ? top.builder().Constant(*fixed) : parameter;
    if (position < feeds.size()) {
      Region::Feed(table, feeds[position], value);
    } else if (type) {
      top.SetStart(static_cast<int>(position - feeds.size()), value);
    }
    ++position;
  }

  top.Expand(subgraph.schedule, table);
  std::vector<ir::View>& results = top.builder().program().results;
  for (const Edge& fetch : subgraph.request.fetches)
    results.push_back(top.Fetch(table, fetch).view);
  for (const int variable : top.WrittenVariables()) {
    results.push_back(top.Latest(variable).view);
    module.updates.push_back({.variable = variable});
  }
}

}  // namespace

Module Expand(const Subgraph& subgraph, const Pattern& pattern,
              std::span<const std::int64_t> answers) {
  Module module{.sizes = std::make_unique<ir::SizeTable>()};
  const ir::Program* program = nullptr;
  ir::Sizes asked;
  const auto oracle = [&](ir::Size size) -> std::optional<std::int64_t> {
    const auto number = static_cast<std::size_t>(std::ranges::find(asked, size) - asked.begin());
    if (number == asked.size()) {
      if (!IsTopLevel(*program, *module.sizes, size)) return std::nullopt;
      if (number == answers.size()) throw Question{size};
      asked.push_back(size);
    }
    return answers[number];
  };

  Region::Shared shared{subgraph, *module.sizes, oracle, Initializing(subgraph.nodes)};
  Region top(shared, nullptr);
  ir::Builder& builder = top.builder();
  program = &builder.program();
  try {
    ExpandRequest(subgraph, pattern, top, module);
  } catch (const Question& question) {
    builder.program().results = {builder.FromSizes(DType::kInt64, {}, {question.size}).view};
    module.is_probe = true;
  }
  module.program = std::move(builder.program());
  return module;
}

}  // namespace sluice::compiler
