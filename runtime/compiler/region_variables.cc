// Turns the reads and writes of variables into plain values.
#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/graph/op_def.h"
#include "sluice/ops/variable_ops.h"
#include "sluice/runtime/compiler/region.h"

namespace sluice::compiler {
namespace {

using internal::InvalidArgument;
using ir::Value;

int VariableOf(const Value& handle) {
  if (handle.dtype() != DType::kResource)
    throw InvalidArgument("it needs a variable, but got a plain tensor");
  return handle.view.buffer;
}

}  // namespace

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
  if (variable >= std::ssize(shared_->subgraph.variables)) {
    throw InvalidArgument("a tensor array or stack is used outside the loop that made it");
  }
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
  if (variable >= std::ssize(shared_->subgraph.variables)) {
    Append(variable, value);
    return;
  }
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

Value Region::NewLocal(const Value& initial) {
  const int variable = static_cast<int>(shared_->subgraph.variables.size()) + shared_->locals++;
  locals_.insert(variable);
  SetStart(variable, initial);
  return {&builder_, {.buffer = variable, .dtype = DType::kResource}};
}

Value Region::Companion(const Value& handle, const std::string& key,
                        const std::function<Value(const Value&)>& initial) {
  const int variable = VariableOf(handle);
  Region* owner = this;
  while (owner != nullptr && !owner->locals_.contains(variable)) owner = owner->parent_;
  if (owner == nullptr) throw InvalidArgument("it needs a tensor array that is still in use");
  if (!shared_->companions.contains({variable, key})) {
    shared_->companions[{variable, key}] =
        VariableOf(owner->NewLocal(initial(owner->Latest(variable))));
  }
  return {&builder_,
          {.buffer = shared_->companions.at({variable, key}), .dtype = DType::kResource}};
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
    if (!history.writes.empty() && !locals_.contains(variable)) written.push_back(variable);
  }
  return written;
}

}  // namespace sluice::compiler
