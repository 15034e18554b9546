#include "sluice/ops/control_flow_gradients.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <utility>
#include <variant>
#include <vector>

#include "sluice/graph/graph_state.h"
#include "sluice/graph/message.h"
#include "sluice/ops/backward_pass.h"
#include "sluice/ops/body.h"
#include "sluice/ops/filling.h"
#include "sluice/ops/function_copy.h"
#include "sluice/ops/gathering.h"
#include "sluice/ops/identity.h"
#include "sluice/ops/lists.h"
#include "sluice/ops/math.h"
#include "sluice/ops/sources.h"
#include "sluice/ops/tape.h"
#include "sluice/ops/variable_ops.h"

namespace sluice::internal {
namespace {

using Outputs = std::vector<Output>;
using Gradients = std::vector<std::optional<Gradient>>;

Outputs InputsFrom(const Backprop& op, int first) {
  Outputs inputs;
  for (int i = first; i < op.input_count(); ++i) inputs.push_back(op.input(i));
  return inputs;
}

// The gradient for each of `arguments` that is wanted, where they stand for the inputs from `first`
// on.
Gradients Through(const Backprop& op, const FunctionCopy& copy, const Outputs& arguments,
                  int first) {
  if (std::ssize(copy.results) != op.output_count()) {
    throw InvalidArgument("its function gives ", copy.results.size(), " results, and not ",
                          op.output_count());
  }
  std::vector<std::pair<Edge, Gradient>> seeds;
  for (int i = 0; i < op.output_count(); ++i) {
    if (const auto& arriving = op.arriving(i))
      seeds.emplace_back(copy.results[i].edge(), *arriving);
  }
  std::vector<Edge> xs;
  for (int i = first; i < op.input_count(); ++i) {
    if (op.wants(i)) xs.push_back(arguments[i - first].edge());
  }
  Gradients gradients = Backpropagate(op.operation().graph(), seeds, xs);
  for (int i = first; i < op.input_count(); ++i) {
    if (!op.wants(i)) gradients.emplace(gradients.begin() + (i - first));
  }
  return gradients;
}

// A branch's gradient for `of`, as the results that all branches give: values, and rows if sparse.
Outputs AsResults(const std::optional<Gradient>& gradient, const Output& of, bool is_sparse) {
  if (!is_sparse) return {gradient ? Densify(*gradient, of) : ZerosLike(ValueOf(of))};
  if (gradient && gradient->rows) return {gradient->values, Cast(*gradient->rows, DType::kInt64)};
  const Output none = Constant(of.graph(), std::vector<std::int64_t>());
  return {Gather(ValueOf(of), none), none};
}

// Replaces the node by one that also gives, for each tensor that a tape records, a list that holds
// it if its branch ran.
void Record(const Backprop& op, std::deque<Body>& forward, std::vector<Tape>& tapes,
            std::deque<Body>& backward) {
  const Graph& graph = op.operation().graph();
  const Node& node = op.operation().node();
  for (std::size_t branch = 0; branch < forward.size(); ++branch) {
    const Scope inside = forward[branch].Inside();
    for (std::size_t owner = 0; owner < tapes.size(); ++owner) {
      for (const Output& tensor : tapes[owner].recorded()) {
        const Output empty = NewList(graph, tensor.dtype());
        forward[branch].AddResult(owner == branch ? ListPushBack(empty, tensor) : empty);
      }
    }
  }
  Outputs outputs;
  if (std::ranges::any_of(tapes, [](const Tape& tape) { return !tape.recorded().empty(); })) {
    outputs = StandIn(node, AddBranching(node.op.ends_with("If") ? "If" : "Case", op.input(0),
                                         forward, InputsFrom(op, 1), ControlInputs(graph, node)));
  }
  for (std::size_t branch = 0; branch < tapes.size(); ++branch) {
    const Scope inside = backward[branch].Inside();
    tapes[branch].Replay(outputs, Constant(graph, 0));
    outputs.erase(outputs.begin(), outputs.begin() + std::ssize(tapes[branch].recorded()));
  }
}

}  // namespace

void CallGradient(Backprop& op) {
  const Graph& graph = op.operation().graph();
  const Node& node = op.operation().node();
  Outputs arguments;
  FunctionCopy copy;
  {
    const Scope beside = Beside(graph, node);
    // The whole function runs after all that the call waited for.
    std::vector<Operation> before = ControlInputs(graph, node);
    for (const Output& input : InputsFrom(op, 0)) before.emplace_back(input);
    const Scope after = graph.ControlDependencies({Group(graph, before)});
    for (const Output& input : InputsFrom(op, 0)) arguments.push_back(Identity(input));
    copy = CopyFunction(graph, FunctionCalled(graph, op.attr<FunctionName>("f")), arguments);
  }
  const Gradients gradients = Through(op, copy, arguments, 0);
  std::vector<Edge> results;
  for (const Output& result : copy.results) results.push_back(result.edge());
  graph.state().Replace(node, std::move(results), copy.effects);
  for (int i = 0; i < op.input_count(); ++i) {
    if (const auto& gradient = gradients[i]) op.Give(i, *gradient);
  }
}

void BranchGradient(Backprop& op) {
  const Graph& graph = op.operation().graph();
  const Node& node = op.operation().node();
  const bool is_if = node.op.ends_with("If");
  const std::vector<FunctionName> names = is_if ? std::vector{op.attr<FunctionName>("then_branch"),
                                                              op.attr<FunctionName>("else_branch")}
                                                : op.attr<std::vector<FunctionName>>("branches");
  const Outputs inputs = InputsFrom(op, 1);

  std::deque<Body> forward;
  std::deque<Body> backward;
  std::vector<std::map<const Node*, Output>> invariants;
  std::vector<Gradients> gradients;
  for (const FunctionName& name : names) {
    {
      const Scope beside = Beside(graph, node);
      forward.emplace_back(graph, name.name + "_recording", node.location);
    }
    backward.emplace_back(graph, name.name + "_gradient", node.location, &forward.back());
    Outputs parameters;
    invariants.emplace_back();
    for (const Output& input : inputs) {
      parameters.push_back(forward.back().AddParameter(input.edge().type()));
      invariants.back().emplace(parameters.back().edge().node, input);
    }
    const Scope in_forward = forward.back().Inside();
    const FunctionCopy copy = CopyFunction(graph, FunctionCalled(graph, name), parameters);
    for (const Output& result : copy.results) forward.back().AddResult(result);
    const Scope in_backward = backward.back().Inside();
    gradients.push_back(Through(op, copy, parameters, 1));
  }

  // For each input that has a gradient in some branch, whether it is sparse in all that have one.
  std::map<int, bool> is_sparse;
  for (const Gradients& branch : gradients) {
    for (int i = 0; i < std::ssize(inputs); ++i) {
      if (const auto& gradient = branch[i])
        is_sparse.try_emplace(i, true).first->second &= gradient->rows.has_value();
    }
  }
  if (is_sparse.empty()) return;
  std::vector<Tape> tapes;
  for (std::size_t branch = 0; branch < names.size(); ++branch) {
    const Scope inside = backward[branch].Inside();
    for (const auto [i, sparse] : is_sparse) {
      for (const Output& result : AsResults(gradients[branch][i], inputs[i], sparse))
        backward[branch].AddResult(result);
    }
    tapes.emplace_back(node, forward[branch], backward[branch], invariants[branch], false);
  }
  Record(op, forward, tapes, backward);

  const Outputs results = AddBranching(is_if ? "If" : "Case", op.input(0), backward).outputs();
  auto result = results.begin();
  for (const auto [i, sparse] : is_sparse) {
    Gradient gradient{*result++};
    if (sparse) gradient.rows = *result++;
    op.Give(i + 1, gradient);
  }
}

void CustomOrPassGradient(Backprop& op) {
  const auto* name = std::get_if<FunctionName>(op.operation().node().FindAttr("_gradient"));
  if (name == nullptr) {
    PassGradient(op);
    return;
  }
  // The inputs are y, what it has gradients for, and what the function uses from outside.
  const Graph& graph = op.operation().graph();
  const Function& function = FunctionCalled(graph, *name);
  if (std::ssize(function.results) >= op.input_count()) {
    throw InvalidArgument("function '", function.name, "' gives ", function.results.size(),
                          " gradients, but only ", op.input_count() - 1, " inputs can take one");
  }
  Outputs arguments = InputsFrom(op, static_cast<int>(1 + function.results.size()));
  arguments.insert(arguments.begin(), op.gradient());
  for (int i = 1; const Output& gradient : CopyFunction(graph, function, arguments).results)
    op.Give(i++, gradient);
}

}  // namespace sluice::internal
