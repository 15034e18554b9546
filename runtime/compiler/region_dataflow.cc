// Expands TensorFlow 1's control flow, by the schedule that was made for it.
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/ops/primitives/arithmetic.h"
#include "sluice/runtime/compiler/frames.h"
#include "sluice/runtime/compiler/region.h"

namespace sluice::compiler {
namespace {

using internal::InvalidArgument;
using ir::Value;
using ir::Values;

// Whether a Merge gives a variable or a tensor array itself, and not its value.
bool KeepsHandle(const Node& merge) {
  return merge.op == "RefMerge" || Edge{&merge}.type().dtype == DType::kResource;
}

}  // namespace

Value Region::ReadPredicate(const Edge& predicate, const Value& handle) {
  for (const Region* region = this; region != nullptr; region = region->parent_) {
    const auto found = region->settled_predicates_.find(predicate);
    if (found != region->settled_predicates_.end()) return Import(found->second);
  }
  return Read(handle);
}

void Region::SettlePredicates(const Stage& stage, const Table& table, const Clock& tested) {
  for (const Outcome& outcome : stage.guard) {
    const Value* handle = Lookup(table, outcome.predicate);
    if (handle == nullptr || !IsHandle(*handle)) continue;
    clock_ = tested;
    for (const Task& task : stage.tasks) {
      if (const auto found = table.find(task.node); found != table.end()) {
        clock_ = Later(clock_, found->second.clock);
      }
    }
    if (clock_ == tested) return;
    const Value after = Read(*handle);
    clock_ = tested;
    const Value before = ReadPredicate(outcome.predicate, *handle);
    if (before.view != after.view) settled_predicates_.emplace(outcome.predicate, before);
  }
}

Value Region::Holds(const Guard& guard, const Table& table) {
  Value all = builder_.Constant(true);
  for (const auto& [predicate, wanted] : guard) {
    const Value* found = Lookup(table, predicate);
    if (found == nullptr) return builder_.Constant(false);
    Value truth = IsHandle(*found) ? ReadPredicate(predicate, *found) : Import(*found);
    if (truth.dtype() != DType::kBool || truth.rank() != 0) {
      throw InvalidArgument("a Switch needs a bool scalar, and '", predicate.name(), "' is none");
    }
    if (!wanted) truth = !truth;
    const std::optional<bool> known = ConstantTruth(truth);
    if (known == false) return truth;
    if (!known) all = ConstantTruth(all) ? truth : all & truth;
  }
  return all;
}

Region::Table Region::Imported(const Table& outer, std::span<const Edge> edges) {
  Table table;
  for (const Edge& edge : edges) {
    if (const Value* value = Lookup(outer, edge)) Feed(table, edge, Import(*value));
  }
  return table;
}

void Region::ExpandGuarded(const Stage& stage, Table& table) {
  const Clock start = clock_;
  const Node* const caller = node_;
  builder_.set_node(node_ = stage.tasks.front().node);
  Follow(table, stage.imports);
  const Clock tested = clock_;
  const Value truth = Holds(stage.guard, table);
  std::optional<bool> taken = ConstantTruth(truth);
  if (!taken) {
    try {
      EmitGuarded(truth, stage, table);
    } catch (const Error& error) {
      // The stage cannot run at these sizes, and may not have to.
      taken = Decide(truth);
      if (!taken) FailIf(truth, error);
    }
  }
  if (taken == true) {
    clock_ = start;
    ExpandTasks(stage, table);
  } else {
    for (const Task& task : stage.tasks) table[task.node].clock = clock_;
    for (const Edge& edge : stage.exports) table[edge.node].clock = clock_;
  }
  if (taken != false) SettlePredicates(stage, table, tested);
  builder_.set_node(node_ = caller);
  clock_ = start;
}

void Region::EmitGuarded(const Value& truth, const Stage& stage, Table& table) {
  const int first_symbol = shared_->sizes.end();
  // What is the same whenever it is computed stays known outside. The rest are the branch's
  // results.
  Table known;
  std::vector<Edge> edges;
  Values results;
  const auto run = [&](Region& inner) {
    Table own = inner.Imported(table, stage.imports);
    inner.ExpandTasks(stage, own);
    for (const Edge& edge : stage.exports) {
      const Value* value = Lookup(own, edge);
      if (value == nullptr) continue;
      const auto elements =
          IsHandle(*value) ? std::nullopt : inner.builder_.StaticElements(value->view);
      if (elements && AreOuter(*elements, first_symbol)) {
        Feed(known, edge, builder_.FromSizes(value->dtype(), value->shape(), *elements));
      } else if (IsHandle(*value)) {
        Feed(known, edge, {&builder_, value->view});
      } else {
        edges.push_back(edge);
        results.push_back(*value);
      }
    }
    return results;
  };
  const auto skip = [&](Region& inner) {
    Values unread;
    for (const Value& result : results) unread.push_back(inner.StandIn(result, first_symbol));
    return unread;
  };
  const Values outputs = EmitIf(truth, run, skip);
  for (std::size_t i = 0; i < edges.size(); ++i) Feed(table, edges[i], outputs[i]);
  for (const Edge& edge : stage.exports) {
    if (const Value* value = Lookup(known, edge)) Feed(table, edge, *value);
  }
}

// A Check would lose the error's code. The call is in a branch since it allocates when it runs.
void Region::FailIf(const Value& truth, const Error& error) {
  const auto fail = [error](std::span<const Tensor> /*inputs*/) -> std::vector<Tensor> {
    throw Error(error.code(), error.what());
  };
  EmitIf(
      truth, [&](Region& inner) { return inner.builder_.HostCall({}, {}, fail); },
      [](Region& /*inner*/) { return Values(); });
}

void Region::CheckComputed(const Schedule& schedule, const Table& table) {
  for (const auto& [edge, guard] : schedule.guarded_results) {
    const bool has_value = Lookup(table, edge) != nullptr;
    builder_.Check(
        has_value ? Holds(guard, table) : builder_.Constant(false),
        "'" + edge.name() + "' has no value, since it is in a branch that was not taken");
  }
}

bool Region::ExpandDataflow(const Task& task, Table& table) {
  const Node& node = *task.node;
  if (task.loop) {
    ExpandFrame(task, table);
    return true;
  }
  if (task.alternatives.empty() && !IsOp(node, "Switch")) return false;
  Follow(table, EdgesInto(node));
  Values outputs;
  if (!task.alternatives.empty()) {
    outputs = Merge(task, table, 0);
  } else if (const Value* data = Lookup(table, node.inputs[0])) {
    outputs = {*data, *data};
  }
  for (int i = 0; i < std::ssize(outputs); ++i) Feed(table, {&node, i}, outputs[i]);
  table[&node].clock = clock_;
  return true;
}

// Gives the first input from `first` on that is computed, and its number.
Values Region::Merge(const Task& task, const Table& table, std::size_t first) {
  const std::vector<Edge>& inputs = task.node->inputs;
  const auto can_be = [&](std::size_t input) {
    return Lookup(table, inputs[input]) != nullptr &&
           ConstantTruth(Holds(task.alternatives[input], table)) != false;
  };
  const std::string none = "none of its inputs has a value";
  while (first < inputs.size() && !can_be(first)) ++first;
  if (first == inputs.size()) throw InvalidArgument(none);
  std::size_t next = first + 1;
  while (next < inputs.size() && !can_be(next)) ++next;

  const auto take = [&](Region& region) -> Values {
    const Value value = region.Import(At(table, inputs[first]));
    return {IsHandle(value) && !KeepsHandle(*task.node) ? region.Read(value) : value,
            region.builder_.Constant(static_cast<std::int32_t>(first))};
  };
  const Value truth = Holds(task.alternatives[first], table);
  if (next < inputs.size()) {
    return Choose(truth, take, [&](Region& region) { return region.Merge(task, table, next); });
  }
  builder_.Check(truth, none);
  return take(*this);
}

void Region::ExpandFrame(const Task& task, Table& table) {
  const LoopFrame& loop = *task.loop;
  Follow(table, loop.imports);
  Values initial;
  std::vector<Edge> nexts;
  for (const LoopFrame::Value& value : loop.values) {
    const Value& given = At(table, value.initial);
    initial.push_back(IsHandle(given) && !KeepsHandle(*value.merge) ? Read(given) : given);
    nexts.push_back(value.next);
  }

  const auto step = [&](const Schedule& schedule, const std::vector<Edge>& roots) {
    return [&, roots](Region& region, const Values& values) {
      Table own = region.Imported(table, loop.imports);
      for (std::size_t i = 0; i < values.size(); ++i) Feed(own, {loop.values[i].merge}, values[i]);
      region.Expand(schedule, own);
      region.FollowAll(own);
      Values results;
      for (const Edge& root : roots) results.push_back(At(own, root));
      return results;
    };
  };
  const Values last = Repeat(step(loop.condition, {{task.node}}), step(loop.body, nexts), initial,
                             [](std::size_t) { return false; });
  for (std::size_t i = 0; i < last.size(); ++i) {
    for (const Node* exit : loop.values[i].exits) {
      Feed(table, {exit}, last[i]);
      table[exit].clock = clock_;
    }
  }
}

}  // namespace sluice::compiler
