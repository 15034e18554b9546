// The gradient of a While: the loop is replaced by one that counts its iterations and records what
// the gradient needs in lists, and a second loop goes through those iterations backwards.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iterator>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "sluice/graph/graph_state.h"
#include "sluice/graph/message.h"
#include "sluice/ops/arithmetic.h"
#include "sluice/ops/backward_pass.h"
#include "sluice/ops/body.h"
#include "sluice/ops/control_flow_gradients.h"
#include "sluice/ops/filling.h"
#include "sluice/ops/function_copy.h"
#include "sluice/ops/identity.h"
#include "sluice/ops/lists.h"
#include "sluice/ops/logic.h"
#include "sluice/ops/math.h"
#include "sluice/ops/sources.h"
#include "sluice/ops/tape.h"

namespace sluice::internal {
namespace {

using Outputs = std::vector<Output>;

std::vector<Edge> EdgesOf(const Outputs& tensors, const std::function<bool(int)>& is_chosen) {
  std::vector<Edge> edges;
  for (int i = 0; i < std::ssize(tensors); ++i) {
    if (is_chosen(i)) edges.push_back(tensors[i].edge());
  }
  return edges;
}

using Links = std::map<const Node*, std::vector<const Node*>>;

// The loop values whose parameters `links` lead to from those of the chosen ones, which count too.
std::set<int> ValuesReached(const Links& links, const Outputs& parameters,
                            const std::function<bool(int)>& is_chosen) {
  std::vector<const Node*> pending;
  for (const Edge& edge : EdgesOf(parameters, is_chosen)) pending.push_back(edge.node);
  std::set<const Node*> reached;
  while (!pending.empty()) {
    const Node* node = pending.back();
    pending.pop_back();
    if (reached.insert(node).second && links.contains(node))
      std::ranges::copy(links.at(node), std::back_inserter(pending));
  }
  std::set<int> values;
  for (int i = 0; i < std::ssize(parameters); ++i) {
    if (reached.contains(parameters[i].edge().node)) values.insert(i);
  }
  return values;
}

// The loop values that vary with a wanted input in some iteration, and that an output which has a
// gradient varies with. Each parameter and each result is a node of its own.
std::set<int> ValuesOnPath(const Backprop& op, const Outputs& parameters, const Outputs& results) {
  const Graph& graph = op.operation().graph();
  const auto all = [](int) { return true; };
  const std::set<Edge> smooth =
      TensorsBetween(graph, EdgesOf(parameters, all), EdgesOf(results, all));
  Links users;
  Links sources;
  const auto link = [&](const Node* source, const Node* user) {
    users[source].push_back(user);
    sources[user].push_back(source);
  };
  for (const Edge& tensor : smooth) {
    if (sources.contains(tensor.node)) continue;
    for (const Edge& input : graph.state().Current(*tensor.node).inputs) {
      if (smooth.contains(input)) link(input.node, tensor.node);
    }
  }
  for (int i = 0; i < op.input_count(); ++i)
    link(results[i].edge().node, parameters[i].edge().node);

  std::set<int> varying = ValuesReached(users, parameters, [&](int i) { return op.wants(i); });
  const std::set<int> useful =
      ValuesReached(sources, parameters, [&](int i) { return op.arriving(i).has_value(); });
  std::erase_if(varying, [&](int i) { return !useful.contains(i); });
  return varying;
}

// Makes `loop` collect `item` in a list, which is the loop value that this returns.
Loop::Value& Collect(Loop& loop, const Output& item, const Shape& shape) {
  const Scope outside = loop.body().Outside();
  const Output empty = NewList(item.graph(), item.dtype(), 0, shape);
  Loop::Value& list = loop.Add(empty.edge().type(), empty);
  const Scope inside = loop.body().Inside();
  list.next = ListPushBack(list.parameter, item);
  return list;
}

Shape WithOpenRows(const Shape& shape) {
  if (shape.rank() < 1) return Shape::Unknown();
  std::vector<std::int64_t> dims(shape.dims().begin(), shape.dims().end());
  dims[0] = Shape::kOpen;
  return dims;
}

class LoopDifferentiator {
 public:
  LoopDifferentiator(Backprop& op, Loop& forward, Loop& backward)
      : op_(&op), forward_(&forward), backward_(&backward) {}

  void Run() {
    Loop::Value& remaining = backward_->Add({DType::kInt32, {}});
    CopyBody();
    const Scope inside = backward_->body().Inside();
    remaining.next = remaining.parameter - 1;
    DifferentiateBody();
    if (totals_.empty()) return;

    const Node& node = op_->operation().node();
    Tape tape(node, forward_->body(), backward_->body(), invariants_, true);
    Outputs recorded = Record(tape);
    remaining.initial = recorded.front();
    recorded.erase(recorded.begin());
    tape.Replay(recorded, remaining.next);

    const Operation last = backward_->Finish([](const Outputs& values) { return values[0] > 0; });
    const Scope outside = backward_->body().Outside();
    for (const auto& [input, total] : totals_) {
      const Output values = last.output(total.values->index);
      op_->Give(input,
                total.rows == nullptr
                    ? Gradient{values}
                    : Gradient{ListConcat(values), ListConcat(last.output(total.rows->index))});
    }
  }

 private:
  // The values of the backward loop that make up an input's gradient. A sparse one is two lists.
  struct Total {
    const Loop::Value* values;
    const Loop::Value* rows = nullptr;
  };

  bool IsInvariant(int value) const { return invariants_.contains(parameters_[value].edge().node); }

  void CopyBody() {
    const Graph& graph = op_->operation().graph();
    const Function& body = FunctionCalled(graph, op_->attr<FunctionName>("body"));
    std::vector<Loop::Value*> values;
    for (int i = 0; i < op_->input_count(); ++i) {
      const Output input = op_->input(i);
      const bool is_invariant = PassesThrough(body, i) || input.dtype() == DType::kResource;
      values.push_back(
          &forward_->Add((is_invariant ? input : op_->output(i)).edge().type(), input));
      parameters_.push_back(values.back()->parameter);
      if (is_invariant) invariants_.emplace(parameters_.back().edge().node, input);
    }
    const Scope inside = forward_->body().Inside();
    results_ = CopyFunction(graph, body, parameters_).results;
    if (results_.size() != values.size()) {
      throw InvalidArgument("the loop has ", values.size(), " values, but its body gives ",
                            results_.size());
    }
    for (std::size_t i = 0; i < values.size(); ++i) values[i]->next = results_[i];
  }

  // A value of the backward loop that starts as the gradient of output `value`.
  Loop::Value& Carry(int value) {
    const Scope outside = backward_->body().Outside();
    const Output initial = op_->gradient(value);
    Loop::Value& carried = backward_->Add({initial.dtype(), parameters_[value].shape()}, initial);
    totals_.emplace(value, Total{&carried});
    return carried;
  }

  void DifferentiateBody() {
    const std::set<int> on_path = ValuesOnPath(*op_, parameters_, results_);
    std::vector<std::pair<Edge, Gradient>> seeds;
    std::map<int, Loop::Value*> carried;
    for (const int i : on_path) {
      if (IsInvariant(i)) continue;
      carried[i] = &Carry(i);
      seeds.emplace_back(results_[i].edge(), Gradient{carried[i]->parameter});
    }
    const auto gradients =
        Backpropagate(op_->operation().graph(), seeds,
                      EdgesOf(parameters_, [&](int i) { return on_path.contains(i); }));

    for (std::size_t next = 0; const int i : on_path) {
      const std::optional<Gradient>& gradient = gradients[next++];
      if (gradient && gradient->rows && IsInvariant(i) && !op_->arriving(i)) {
        const Shape shape = WithOpenRows(gradient->values.shape());
        const Loop::Value& values = Collect(*backward_, gradient->values, shape);
        totals_.emplace(i, Total{&values, &Collect(*backward_, Cast(*gradient->rows, DType::kInt64),
                                                   {Shape::kOpen})});
      } else if (!IsInvariant(i)) {
        // The tape sees only what nodes use, and a rule may give a forward tensor as it is.
        carried[i]->next =
            gradient ? Identity(Densify(*gradient, parameters_[i])) : ZerosLike(parameters_[i]);
      } else if (gradient || op_->arriving(i)) {
        Loop::Value& sum = Carry(i);
        sum.next =
            gradient ? AddN({sum.parameter, Densify(*gradient, parameters_[i])}) : sum.parameter;
      }
    }
  }

  // Finishes the forward loop, and gives the number of its iterations and then the tape's lists.
  Outputs Record(const Tape& tape) {
    const Graph& graph = op_->operation().graph();
    const Scope outside = forward_->body().Outside();
    Loop::Value& count = forward_->Add({DType::kInt32, {}}, Constant(graph, 0));
    for (const Output& tensor : tape.recorded()) Collect(*forward_, tensor, Shape::Unknown());
    const Scope inside = forward_->body().Inside();
    count.next = count.parameter + 1;

    const Function& condition = FunctionCalled(graph, op_->attr<FunctionName>("cond"));
    const auto test = [&](Outputs values) {
      values.resize(parameters_.size());
      const Outputs results = CopyFunction(graph, condition, values).results;
      if (results.size() != 1)
        throw InvalidArgument("a condition gives ", results.size(), " results");
      return results[0];
    };
    const Node& node = op_->operation().node();
    return StandIn(node, forward_->Finish(test, ControlInputs(graph, node)));
  }

  Backprop* op_;
  Loop* forward_;
  Loop* backward_;
  // Those of the forward body.
  Outputs parameters_;
  Outputs results_;
  std::map<const Node*, Output> invariants_;
  // By input.
  std::map<int, Total> totals_;
};

}  // namespace

void LoopGradient(Backprop& op) {
  const Graph& graph = op.operation().graph();
  const Node& node = op.operation().node();
  const std::string& name = op.attr<FunctionName>("body").name;
  Loop forward = [&] {
    const Scope beside = Beside(graph, node);
    return Loop(graph, name + "_recording", node.location);
  }();
  Loop backward(graph, name + "_gradient", node.location, &forward.body());
  LoopDifferentiator(op, forward, backward).Run();
}

}  // namespace sluice::internal
