#include "sluice/graph/graph_state.h"

#include <algorithm>
#include <functional>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/graph/op_def.h"

namespace sluice::internal {
namespace {

void Infer(Node& node) {
  ApplySignature(node);
  node.def->infer(node);
}

void RequireVisible(const Node& input, const Scopes& scopes) {
  if (input.function != nullptr && std::ranges::count(scopes.functions, input.function) == 0) {
    throw InvalidArgument("it uses ", input, ", which exists only inside a branch or loop body; ",
                          "return that tensor from the body instead");
  }
}

}  // namespace

const Node* GraphState::Add(Node node) {
  const Scopes open = scopes();
  const bool is_claimed = node.name.ends_with('/');
  if (is_claimed) {
    node.name.pop_back();
  } else {
    node.name.insert(0, open.prefix);
  }
  node.device = open.device;
  node.location = open.location.value_or(node.location);
  node.def = FindOp(node.op);
  for (const Node* control : open.control_inputs) {
    if (std::ranges::count(node.control_inputs, control) == 0) {
      node.control_inputs.push_back(control);
    }
  }
  try {
    if (node.name.empty() || node.name.find(':') != std::string::npos || node.name[0] == '^') {
      throw InvalidArgument("a name cannot be empty, contain ':' or start with '^'");
    }
    if (node.def == nullptr) throw Failure(ErrorCode::kUnimplemented, "there is no such op");
    for (const Edge& input : node.inputs) RequireVisible(*input.node, open);
    for (const Node* control : node.control_inputs) RequireVisible(*control, open);
    Infer(node);
  } catch (const Error& error) {
    throw node.Blame(error);
  }

  const std::scoped_lock lock(mutex_);
  if (finalized_) {
    throw node.Blame(Failure(ErrorCode::kFailedPrecondition,
                             "the graph is finalized, so no node can be added; build it before "
                             "calling Finalize()"));
  }
  if (!is_claimed || nodes_by_name_.contains(node.name)) {
    node.name = ClaimNameLocked(std::move(node.name));
  }
  return Insert(std::move(node), open.functions.empty() ? nullptr : open.functions.back());
}

Node* GraphState::Import(Node node, Function* function) {
  node.def = FindOp(node.op);
  try {
    if (node.def != nullptr) Infer(node);
  } catch (const Error&) {
    // The compiler meets the same error, and reports it, if a run needs this node.
    for (TensorType& output : node.outputs) output = {.dtype = output.dtype};
  }
  const std::scoped_lock lock(mutex_);
  if (function == nullptr && nodes_by_name_.contains(node.name)) {
    throw InvalidArgument("two nodes are called '", node.name, "'");
  }
  return Insert(std::move(node), function);
}

Node* GraphState::Insert(Node node, Function* function) {
  node.id = static_cast<int>(nodes_.size());
  node.function = function;
  Node& stored = nodes_.emplace_back(std::move(node));
  if (function == nullptr) {
    nodes_by_name_.emplace(stored.name, &stored);
  } else {
    function->nodes.push_back(&stored);
  }
  return &stored;
}

void GraphState::Replace(const Node& node, std::vector<Edge> results,
                         std::vector<const Node*> effects) {
  Node forward{.id = node.id,
               .name = node.name,
               .op = "IdentityN",
               .def = FindOp("IdentityN"),
               .inputs = std::move(results),
               .control_inputs = std::move(effects),
               .function = node.function,
               .location = node.location};
  Infer(forward);
  const std::scoped_lock lock(mutex_);
  if (!replacements_.emplace(&node, std::move(forward)).second) {
    throw Failure(ErrorCode::kFailedPrecondition, "another thread is differentiating ", node);
  }
}

const Node& GraphState::Current(const Node& node) const {
  const std::scoped_lock lock(mutex_);
  const auto found = replacements_.find(&node);
  return found == replacements_.end() ? node : found->second;
}

void GraphState::Collect(std::string_view name, const Edge& item) {
  if (item.node->function != nullptr) {
    throw InvalidArgument(*item.node,
                          " is inside a branch or loop body, so it cannot be collected");
  }
  const std::scoped_lock lock(mutex_);
  Items& items = collections_[std::string(name)];
  if (items.all.insert(item).second) items.in_order.push_back(item);
}

bool GraphState::IsCollected(std::string_view name, const Edge& item) const {
  const std::scoped_lock lock(mutex_);
  const auto found = collections_.find(name);
  return found != collections_.end() && found->second.all.contains(item);
}

std::vector<Edge> GraphState::Collection(std::string_view name) const {
  const std::scoped_lock lock(mutex_);
  const auto found = collections_.find(name);
  return found == collections_.end() ? std::vector<Edge>() : found->second.in_order;
}

std::vector<std::string> GraphState::collection_names() const {
  const std::scoped_lock lock(mutex_);
  std::vector<std::string> names;
  for (const auto& [name, items] : collections_) names.push_back(name);
  return names;
}

Function* GraphState::AddFunction(std::string_view name) {
  const std::scoped_lock lock(mutex_);
  Function& function = functions_.emplace_back();
  function.name = name;
  for (auto suffix = functions_.size(); functions_by_name_.contains(function.name); ++suffix) {
    function.name = Message(name, "_", suffix);
  }
  functions_by_name_.emplace(function.name, &function);
  return &function;
}

const Node* GraphState::FindNode(std::string_view name) const {
  const std::scoped_lock lock(mutex_);
  const auto found = nodes_by_name_.find(name);
  return found == nodes_by_name_.end() ? nullptr : found->second;
}

const Function* GraphState::FindFunction(std::string_view name) const {
  const std::scoped_lock lock(mutex_);
  const auto found = functions_by_name_.find(name);
  return found == functions_by_name_.end() ? nullptr : found->second;
}

std::vector<const Node*> GraphState::nodes() const {
  const std::scoped_lock lock(mutex_);
  std::vector<const Node*> nodes;
  for (const Node& node : nodes_) {
    if (node.function == nullptr) nodes.push_back(&node);
  }
  return nodes;
}

std::vector<const Function*> GraphState::functions() const {
  const std::scoped_lock lock(mutex_);
  std::vector<const Function*> functions;
  functions.reserve(functions_.size());
  for (const Function& function : functions_) functions.push_back(&function);
  return functions;
}

Scopes GraphState::scopes() const {
  const std::scoped_lock lock(mutex_);
  const auto found = scopes_.find(std::this_thread::get_id());
  return found == scopes_.end() ? Scopes() : found->second;
}

std::function<void()> GraphState::Enter(const std::function<void(Scopes&)>& change) {
  const std::thread::id thread = std::this_thread::get_id();
  const std::scoped_lock lock(mutex_);
  const auto [entry, outermost] = scopes_.try_emplace(thread);
  const Scopes before = entry->second;
  change(entry->second);
  return [this, thread, outermost, before] {
    const std::scoped_lock lock(mutex_);
    scopes_[thread] = before;
    if (outermost) scopes_.erase(thread);
  };
}

std::string GraphState::ClaimName(std::string_view name) {
  std::string full = scopes().prefix.append(name);
  const std::scoped_lock lock(mutex_);
  return ClaimNameLocked(std::move(full));
}

std::string GraphState::ClaimNameLocked(std::string name) {
  const auto [entry, fresh] = suffixes_.try_emplace(name, 0);
  if (fresh && !nodes_by_name_.contains(name)) return name;
  int& suffix = entry->second;
  while (true) {
    std::string candidate = name + "_" + std::to_string(++suffix);
    if (!nodes_by_name_.contains(candidate) && suffixes_.try_emplace(candidate, 0).second) {
      return candidate;
    }
  }
}

void GraphState::Finalize() {
  const std::scoped_lock lock(mutex_);
  finalized_ = true;
}

}  // namespace sluice::internal
