#include "sluice/runtime/compiler/region.h"

#include <algorithm>
#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sluice/graph/formats/file_access.h"
#include "sluice/graph/graph.h"
#include "sluice/graph/message.h"
#include "sluice/graph/op_def.h"
#include "sluice/ops/variable_ops.h"

namespace sluice::compiler {
namespace {

using internal::InvalidArgument;
using ir::Value;
using ir::Values;

constexpr int kMaxCallDepth = 100;

Region::Clock Later(const Region::Clock& a, const Region::Clock& b) {
  if (a == b || !a || !b) return a ? a : b;
  auto later = std::make_shared<std::map<int, int>>(*a);
  for (const auto& [variable, writes] : *b)
    (*later)[variable] = std::max((*later)[variable], writes);
  return later;
}

// The clock after all of `clocks`. They are merged in pairs, since a node such as the global
// initializer has thousands.
Region::Clock Latest(std::span<const Region::Clock> clocks) {
  if (clocks.size() <= 1) return clocks.empty() ? nullptr : clocks[0];
  const std::size_t half = clocks.size() / 2;
  return Later(Latest(clocks.first(half)), Latest(clocks.subspan(half)));
}

const Value& At(const Region::Table& table, const Edge& edge) {
  const auto& outputs = table.at(edge.node).outputs;
  if (edge.index >= std::ssize(outputs) || !outputs[edge.index]) {
    throw InvalidArgument(*edge.node, " has no output ", edge.index);
  }
  return *outputs[edge.index];  // NOLINT(bugprone-unchecked-optional-access)
}

bool IsHandle(const Value& value) { return value.dtype() == DType::kResource; }

int VariableOf(const Value& handle) {
  if (!IsHandle(handle)) throw InvalidArgument("it needs a variable, but got a plain tensor");
  return handle.view.buffer;
}

}  // namespace

void Region::Feed(Table& table, const Edge& edge, const Value& value) {
  auto& outputs = table[edge.node].outputs;
  if (edge.index >= std::ssize(outputs)) outputs.resize(edge.index + 1);
  if (!outputs[edge.index]) outputs[edge.index] = value;
}

void Region::Expand(std::span<const Node* const> nodes, Table& table) {
  const Node* const caller = node_;
  const Clock start = clock_;
  const auto leave = [&] {
    builder_.set_node(node_ = caller);
    clock_ = start;
  };
  for (const Node* node : nodes) {
    builder_.set_node(node_ = node);
    clock_ = start;
    if (node->function == nullptr) is_initializing_ = shared_->initializing.contains(node);
    try {
      ExpandNode(*node, table);
    } catch (const Error& error) {
      leave();
      throw node->Blame(error);
    }
  }
  leave();
}

void Region::ExpandNode(const Node& original, Table& table) {
  const auto replaced = shared_->subgraph.replacements.find(&original);
  const Node& node =
      replaced == shared_->subgraph.replacements.end() ? original : *replaced->second;
  std::vector<Clock> clocks;
  const auto follow = [&](const Node* before) {
    if (const Clock& clock = table.at(before).clock) clocks.push_back(clock);
  };
  for (const Edge& input : node.inputs) follow(input.node);
  std::ranges::for_each(node.control_inputs, follow);
  clock_ = Later(clock_, compiler::Latest(clocks));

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
  Expand(body.nodes, table);
  std::vector<Clock> clocks = {clock_};
  for (const Node* node : body.nodes) clocks.push_back(table.at(node).clock);
  clock_ = compiler::Latest(clocks);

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

Value Region::Handle(const Node& node) {
  const auto& variables = shared_->subgraph.variables;
  const auto found = std::ranges::lower_bound(variables, internal::VariableName(node).value_or(""),
                                              {}, &Subgraph::Variable::name);
  const auto number = static_cast<int>(found - variables.begin());
  return {&builder_, {.buffer = number, .dtype = DType::kResource}};
}

std::optional<Value> Region::Find(int variable, bool latest) {
  const History& history = variables_[variable];
  int writes = static_cast<int>(history.writes.size());
  if (!latest) {
    writes = clock_ && clock_->contains(variable) ? clock_->at(variable) : 0;
    if (is_initializing_) writes = std::max(writes, history.initialized);
  }
  if (writes > 0) return history.writes[writes - 1];
  if (history.start || parent_ == nullptr) return history.start;
  const std::optional<Value> outer = parent_->Find(variable, latest);
  return outer ? std::optional(Import(*outer)) : std::nullopt;
}

Value Region::Require(int variable, bool latest) {
  if (std::optional<Value> value = Find(variable, latest)) return *std::move(value);
  const std::string& name = shared_->subgraph.variables[variable].declaration->name;
  throw internal::Failure(ErrorCode::kFailedPrecondition, "variable '", name,
                          "' has not been initialized; first run its initializer, '", name,
                          "/Assign', or GlobalVariablesInitializer(graph)");
}

Value Region::Latest(int variable) { return Require(variable, true); }
Value Region::Read(const Value& handle) { return Require(VariableOf(handle), false); }
Value Region::ReadLatest(const Value& handle) { return Latest(VariableOf(handle)); }

bool Region::IsInitialized(const Value& handle) {
  return Find(VariableOf(handle), false).has_value();
}

void Region::Write(const Value& handle, const Value& value) {
  const int variable = VariableOf(handle);
  const Node& declaration = *shared_->subgraph.variables[variable].declaration;
  if (!declaration.def->initial_state && value.dtype() != declaration.attr<DType>("dtype")) {
    throw InvalidArgument("variable '", declaration.name, "' holds ",
                          declaration.attr<DType>("dtype"), ", not ", value.dtype());
  }
  Append(variable, value);
  History& history = variables_[variable];
  if (internal::IsInitializer(*node_))
    history.initialized = static_cast<int>(history.writes.size());
}

void Region::Append(int variable, const Value& value) {
  std::vector<Value>& writes = variables_[variable].writes;
  writes.push_back(value);
  const std::map<int, int> written = {{variable, static_cast<int>(writes.size())}};
  clock_ = Later(clock_, std::make_shared<const std::map<int, int>>(written));
}

std::vector<int> Region::WrittenVariables() const {
  std::vector<int> written;
  for (const auto& [variable, history] : variables_) {
    if (!history.writes.empty()) written.push_back(variable);
  }
  return written;
}

}  // namespace sluice::compiler
