#include "sluice/runtime/compiler/region.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sluice/graph/formats/file_access.h"
#include "sluice/graph/graph.h"
#include "sluice/graph/message.h"
#include "sluice/graph/op_def.h"
#include "sluice/runtime/compiler/frames.h"

namespace sluice::compiler {

using internal::InvalidArgument;
using ir::Value;
using ir::Values;

constexpr int kMaxCallDepth = 100;
// A loop's body is expanded again until its types settle, and recursion goes as far as constants
// say.
constexpr std::int64_t kMostRepeats = 64;
constexpr std::int64_t kSpareNodes = 50'000;

Region::Clock Region::Later(const Clock& a, const Clock& b) {
  if (a == b || !a || !b) return a ? a : b;
  auto later = std::make_shared<std::map<int, int>>(*a);
  for (const auto& [variable, writes] : *b)
    (*later)[variable] = std::max((*later)[variable], writes);
  return later;
}

// They are merged in pairs, since a node such as the global initializer has thousands.
Region::Clock Region::After(std::span<const Clock> clocks) {
  if (clocks.size() <= 1) return clocks.empty() ? nullptr : clocks[0];
  const std::size_t half = clocks.size() / 2;
  return Later(After(clocks.first(half)), After(clocks.subspan(half)));
}

void Region::Follow(const Table& table, std::span<const Edge> edges) {
  std::vector<Clock> clocks;
  for (const Edge& edge : edges) {
    const auto found = table.find(edge.node);
    if (found != table.end() && found->second.clock) clocks.push_back(found->second.clock);
  }
  clock_ = Later(clock_, After(clocks));
}

void Region::FollowAll(const Table& table) {
  std::vector<Clock> clocks = {clock_};
  for (const auto& [node, expanded] : table) clocks.push_back(expanded.clock);
  clock_ = After(clocks);
}

const Value* Region::Lookup(const Table& table, const Edge& edge) {
  const auto found = table.find(edge.node);
  if (found == table.end() || edge.index < 0 || edge.index >= std::ssize(found->second.outputs))
    return nullptr;
  const auto& output = found->second.outputs[edge.index];
  return output ? &*output : nullptr;
}

const Value& Region::At(const Table& table, const Edge& edge) {
  if (const Value* value = Lookup(table, edge)) return *value;
  throw InvalidArgument(*edge.node, " has no output ", edge.index);
}

void Region::Feed(Table& table, const Edge& edge, const Value& value) {
  auto& outputs = table[edge.node].outputs;
  if (edge.index >= std::ssize(outputs)) outputs.resize(edge.index + 1);
  if (!outputs[edge.index]) outputs[edge.index] = value;
}

void Region::Expand(const Schedule& schedule, Table& table) {
  for (const Stage& stage : schedule.stages) {
    stage.guard.empty() ? ExpandTasks(stage, table) : ExpandGuarded(stage, table);
  }
  CheckComputed(schedule, table);
}

void Region::ExpandTasks(const Stage& stage, Table& table) {
  const Node* const caller = node_;
  const Clock start = clock_;
  const auto leave = [&] {
    builder_.set_node(node_ = caller);
    clock_ = start;
  };
  for (const Task& task : stage.tasks) {
    builder_.set_node(node_ = task.node);
    clock_ = start;
    if (node_->function == nullptr) is_initializing_ = shared_->initializing.contains(node_);
    try {
      if (++shared_->expanded > kMostRepeats * shared_->subgraph.inlined_size + kSpareNodes) {
        throw internal::Failure(ErrorCode::kResourceExhausted,
                                "the graph's recursion or nested loops take too long to expand");
      }
      if (!ExpandDataflow(task, table)) ExpandNode(*task.node, table);
    } catch (const Error& error) {
      leave();
      throw task.node->Blame(error);
    }
  }
  leave();
}

void Region::ExpandNode(const Node& original, Table& table) {
  const auto replaced = shared_->subgraph.replacements.find(&original);
  const Node& node =
      replaced == shared_->subgraph.replacements.end() ? original : *replaced->second;
  node.control_inputs.empty() ? Follow(table, node.inputs) : Follow(table, EdgesInto(node));

  // A loaded node may be wrong, and a fed tensor may be the first to say what an input is.
  const std::vector<const ArgDef*> args = internal::InputArgs(node);
  Values inputs;
  inputs.reserve(args.size());
  for (int i = 0; i < std::ssize(args); ++i) {
    Value input = At(table, node.inputs[i]);
    DType dtype = input.dtype();
    if (IsHandle(input) && node.inputs[i].type().dtype != DType::kResource) {
      if (!args[i]->is_ref) input = Read(input);
      dtype = node.inputs[i].type().dtype;
    }
    internal::CheckInput(node, *args[i], i, dtype, IsHandle(input) ? -1 : input.rank());
    inputs.push_back(std::move(input));
  }
  internal::CheckDTypeAttrs(node);

  ir::Expansion expansion(node, builder_, std::move(inputs), this);
  const Values outputs = node.def->expand(expansion);
  if (outputs.size() != node.outputs.size()) {
    throw InvalidArgument("it gives ", outputs.size(), " outputs, but declares ",
                          node.outputs.size());
  }
  for (int i = 0; i < std::ssize(outputs); ++i) {
    if (outputs[i].dtype() != node.outputs[i].dtype && !IsHandle(outputs[i])) {
      throw InvalidArgument("output ", i, " is ", outputs[i].dtype(), ", but is declared as ",
                            node.outputs[i].dtype);
    }
    if (outputs[i].rank() > Shape::kMaxRank) {
      throw InvalidArgument("output ", i, " has more than ", Shape::kMaxRank, " dimensions");
    }
    Feed(table, {&original, i}, outputs[i]);
  }
  table[&original].clock = clock_;
}

Value Region::Fetch(const Table& table, const Edge& edge) {
  const Value& value = At(table, edge);
  if (value.list)
    throw edge.node->Blame(InvalidArgument("a list cannot be fetched; stack it first"));
  if (!IsHandle(value)) return value;
  clock_ = table.at(edge.node).clock;
  is_initializing_ = false;
  try {
    return Read(value);
  } catch (const Error& error) {
    throw edge.node->Blame(error);
  }
}

Values Region::Call(std::string_view function, const Values& arguments) {
  const Subgraph::Body& body = shared_->subgraph.bodies.find(function)->second;
  const std::vector<const Node*>& parameters = body.function->parameters;
  if (arguments.size() != parameters.size()) {
    throw InvalidArgument("function '", function, "' takes ", parameters.size(),
                          " arguments, but gets ", arguments.size());
  }
  if (shared_->depth >= kMaxCallDepth) {
    throw internal::Failure(ErrorCode::kResourceExhausted, "functions are nested more than ",
                            kMaxCallDepth, " deep");
  }
  ++shared_->depth;
  const Scope nested([&] { --shared_->depth; });

  Table table;
  for (std::size_t i = 0; i < parameters.size(); ++i) Feed(table, {parameters[i]}, arguments[i]);
  Expand(body.schedule, table);
  FollowAll(table);

  Values results;
  for (const Edge& result : body.function->results) results.push_back(At(table, result));
  return results;
}

std::function<std::string(std::string_view path)> Region::FileReader() {
  // A node that the program itself built may read whatever the program may.
  if (node_->location.line() != 0) return internal::ReadBytes;
  return [allowed = shared_->subgraph.request.readable_paths](std::string_view path) {
    return internal::ReadBytesWithin(allowed, path);
  };
}

}  // namespace sluice::compiler
