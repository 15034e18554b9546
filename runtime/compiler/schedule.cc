#include "sluice/runtime/compiler/schedule.h"

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "sluice/graph/formats/topological_order.h"
#include "sluice/graph/message.h"
#include "sluice/graph/op_def.h"
#include "sluice/runtime/compiler/frames.h"

namespace sluice::compiler {
namespace {

using internal::InvalidArgument;
using internal::kWholeNode;

// Of conditionals within one another, and of Switches in a row.
constexpr std::size_t kMaxNesting = 200;

Guard Union(const Guard& a, const Guard& b) {
  Guard both;
  std::ranges::set_union(a, b, std::back_inserter(both));
  return both;
}

Guard Without(const Guard& a, const Guard& b) {
  Guard rest;
  std::ranges::set_difference(a, b, std::back_inserter(rest));
  return rest;
}

Error TooDeep(const Node& node) {
  return node.Blame(internal::Failure(ErrorCode::kResourceExhausted,
                                      "conditionals are nested more than ", kMaxNesting, " deep"));
}

bool IsLoopSwitch(const Node& node) {
  return IsOp(node, "Switch") && node.inputs.size() == 2 && node.inputs[1].node->op == "LoopCond";
}

Edge BeforeIdentities(Edge edge, const Frames& frames) {
  while (edge.node->op == "Identity" && edge.node->inputs.size() == 1 &&
         frames.Of(edge.node) != nullptr)
    edge = edge.node->inputs[0];
  return edge;
}

struct Context {
  const internal::GraphState& graph;
  Frames frames;
  std::map<const NodeFrame*, std::shared_ptr<const LoopFrame>> loops;
};

std::shared_ptr<const LoopFrame> LoopOf(Context& context, const NodeFrame& frame);

// Makes the schedule for some roots in one frame.
class Arranger {
 public:
  Arranger(Context& context, const NodeFrame& frame) : context_(&context), frame_(&frame) {}

  // Adds what the schedule needs from outside the frame to `outer`.
  Schedule Arrange(const std::vector<Edge>& roots, std::set<Edge>& outer) && {
    outer_ = &outer;
    for (const Edge& root : roots) Reach(root);
    for (std::size_t i = 0; i < items_.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows.
      for (const Edge& need : std::vector(items_[i].needs)) Reach(need);
    }
    for (const int number : Order()) {
      SetGuard(items_[number]);
      if (!IsOp(*items_[number].task.node, "Switch")) Place(number);
    }
    StageFor({});
    for (const Edge& root : roots) {
      Use(root);
      const Guard guard = GuardOf(root);
      if (root.index == kWholeNode || guard.empty()) continue;
      for (const Outcome& outcome : guard) Use(outcome.predicate);
      schedule_.guarded_results.emplace_back(root, guard);
    }
    for (Stage& stage : schedule_.stages) {
      std::set<Edge> seen;
      std::erase_if(stage.exports, [&](const Edge& edge) { return !seen.insert(edge).second; });
    }
    return std::move(schedule_);
  }

 private:
  struct Item {
    Task task;
    std::vector<Edge> needs;
    Guard guard;
    // The last stage that has it.
    int stage = -1;
  };

  // A loop's item goes by its LoopCond. Null for what is given: feeds, and a loop's inputs and
  // values.
  const Node* KeyOf(const Edge& edge) const {
    const NodeFrame* frame = context_->frames.Of(edge.node);
    if (frame == frame_) return IsLoopMerge(*edge.node) ? nullptr : edge.node;
    if (frame == nullptr || frame->depth <= frame_->depth) return nullptr;
    if (frame->parent != frame_ || !IsOp(*edge.node, "Exit")) {
      throw edge.node->Blame(
          InvalidArgument("it is inside a loop, so it has no one value to use or fetch"));
    }
    if (frame->condition == nullptr)
      throw edge.node->Blame(InvalidArgument("its loop has no LoopCond"));
    return frame->condition;
  }

  int NumberOf(const Edge& edge) const {
    const Node* key = KeyOf(edge);
    return key == nullptr ? -1 : numbers_.at(key);
  }

  void Reach(const Edge& edge) {
    const Node* key = KeyOf(edge);
    if (key == nullptr && !IsLoopMerge(*edge.node)) outer_->insert(edge);
    if (key == nullptr || !numbers_.try_emplace(key, items_.size()).second) return;
    Item& item = items_.emplace_back(Task{key});
    if (key != edge.node) {
      item.task.loop = LoopOf(*context_, *context_->frames.Of(key));
      item.needs = item.task.loop->imports;
      return;
    }
    item.needs = EdgesInto(context_->graph.Current(*key));
    if (IsLoopSwitch(*key)) item.needs.erase(item.needs.begin() + 1);
  }

  // That in which the nodes were added, as far as that puts each item after its needs.
  std::vector<int> Order() {
    std::ranges::sort(items_, {}, [](const Item& item) { return item.task.node->id; });
    for (int number = 0; const Item& item : items_) numbers_[item.task.node] = number++;
    std::vector<std::vector<int>> needs(items_.size());
    for (std::size_t i = 0; i < items_.size(); ++i) {
      for (const Edge& need : items_[i].needs) {
        if (const int number = NumberOf(need); number >= 0) needs[i].push_back(number);
      }
    }
    internal::TopologicalOrder order = internal::SortTopologically(needs);
    if (order.cycle.empty()) return std::move(order.items);
    throw items_[order.cycle[0]].task.node->Blame(
        InvalidArgument("it depends on itself, through a loop"));
  }

  Guard GuardOf(const Edge& edge) const {
    const int number = NumberOf(edge);
    if (number < 0) return {};
    const Guard& guard = items_[number].guard;
    if (!IsOp(*edge.node, "Switch") || IsLoopSwitch(*edge.node) || edge.index == kWholeNode)
      return guard;
    return Union(guard,
                 {{BeforeIdentities(edge.node->inputs[1], context_->frames), edge.index == 1}});
  }

  void SetGuard(Item& item) const {
    const Node& node = *item.task.node;
    if (node.op == "ControlTrigger") return;
    if (!IsOp(node, "Merge")) {
      for (const Edge& need : item.needs) item.guard = Union(item.guard, GuardOf(need));
      if (item.guard.size() > kMaxNesting) throw TooDeep(node);
      return;
    }
    std::vector<Guard>& sides = item.task.alternatives;
    for (const Edge& input : node.inputs) sides.push_back(GuardOf(input));
    item.guard = sides.at(0);
    for (const Guard& side : sides) item.guard = Without(item.guard, Without(item.guard, side));
    for (Guard& side : sides) {
      side = Without(side, item.guard);
      for (const Outcome& outcome : side) item.needs.push_back(outcome.predicate);
    }
    if (sides.size() == 2 && sides[0].size() == 1 &&
        sides[1] == Guard{{sides[0][0].predicate, !sides[0][0].value}})
      sides[1].clear();
  }

  void StageFor(const Guard& guard) {
    if (!schedule_.stages.empty() && schedule_.stages.back().guard == guard) return;
    if (!guard.empty()) StageFor({});
    for (const Outcome& outcome : guard) Use(outcome.predicate);
    schedule_.stages.push_back({guard});
  }

  void Place(int number) {
    StageFor(items_[number].guard);
    Append(number, 0);
  }

  void Append(int number, std::size_t depth) {
    Item& item = items_[number];
    if (depth > kMaxNesting) throw TooDeep(*item.task.node);
    for (const Edge& need : item.needs) Use(need, depth + 1);
    item.stage = static_cast<int>(schedule_.stages.size()) - 1;
    schedule_.stages.back().tasks.push_back(item.task);
  }

  // Makes `edge` available to the last stage.
  void Use(const Edge& edge, std::size_t depth = 0) {
    const int number = NumberOf(edge);
    if (number >= 0 && items_[number].stage + 1 == std::ssize(schedule_.stages)) return;
    if (number >= 0 && IsOp(*edge.node, "Switch")) {
      Append(number, depth);
      return;
    }
    schedule_.stages.back().imports.push_back(edge);
    if (number >= 0) schedule_.stages[items_[number].stage].exports.push_back(edge);
  }

  Context* context_;
  const NodeFrame* frame_;
  std::set<Edge>* outer_ = nullptr;
  std::vector<Item> items_;
  std::unordered_map<const Node*, int> numbers_;
  Schedule schedule_;
};

std::shared_ptr<const LoopFrame> LoopOf(Context& context, const NodeFrame& frame) {
  if (const auto known = context.loops.find(&frame); known != context.loops.end())
    return known->second;
  auto loop = std::make_shared<LoopFrame>();
  std::set<Edge> outer;
  std::vector<Edge> nexts;
  for (const Node* merge : frame.merges) {
    const int back = IsOp(*merge->inputs[0].node, "NextIteration") ? 0 : 1;
    if (merge->inputs.size() != 2 || !IsOp(*merge->inputs[1 - back].node, "Enter")) {
      throw merge->Blame(
          InvalidArgument("in a loop, it must merge one Enter and one NextIteration"));
    }
    loop->values.push_back({merge, merge->inputs[1 - back], merge->inputs[back]});
    outer.insert(merge->inputs[1 - back]);
    nexts.push_back(merge->inputs[back]);
  }
  for (const Node* exit : frame.exits) {
    const Edge source = BeforeIdentities(exit->inputs[0], context.frames);
    const bool is_last = IsLoopSwitch(*source.node) && source.index == 0;
    const Node* merge =
        is_last ? BeforeIdentities(source.node->inputs[0], context.frames).node : nullptr;
    const auto value = std::ranges::find(loop->values, merge, &LoopFrame::Value::merge);
    if (value == loop->values.end())
      throw exit->Blame(InvalidArgument("it must take the last value of one of its loop's Merges"));
    value->exits.push_back(exit);
  }
  loop->condition = Arranger(context, frame).Arrange({{frame.condition}}, outer);
  loop->body = Arranger(context, frame).Arrange(nexts, outer);
  loop->imports.assign(outer.begin(), outer.end());
  // Addresses differ from run to run, and the order of a program's parameters should not.
  std::ranges::sort(loop->imports, {},
                    [](const Edge& edge) { return std::pair(edge.node->id, edge.index); });
  return context.loops[&frame] = loop;
}

}  // namespace

bool IsOp(const Node& node, std::string_view op) {
  const std::string_view name = node.op;
  return name.ends_with(op) &&
         (name.size() == op.size() || (name.size() == op.size() + 3 && name.starts_with("Ref")));
}

Schedule Arrange(const internal::GraphState& graph, std::span<const Node* const> nodes,
                 const std::vector<Edge>& roots) {
  bool is_plain = true;
  for (const Node* node : nodes) {
    if (!IsOp(*node, "Switch") && !IsOp(*node, "Merge") && !IsOp(*node, "Exit")) continue;
    is_plain = false;
    try {
      if (internal::InputArgs(*node).empty()) throw InvalidArgument("it needs an input");
    } catch (const Error& error) {
      throw node->Blame(error);
    }
  }
  if (is_plain) {
    Stage all;
    all.tasks.reserve(nodes.size());
    for (const Node* node : nodes) all.tasks.push_back({node});
    return {{std::move(all)}};
  }
  Context context{graph, Frames(graph, nodes)};
  std::set<Edge> fed;
  return Arranger(context, context.frames.top()).Arrange(roots, fed);
}

}  // namespace sluice::compiler
