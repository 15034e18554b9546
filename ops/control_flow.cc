#include "sluice/ops/control_flow.h"

#include <cstddef>
#include <deque>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/ops/arithmetic.h"
#include "sluice/ops/body.h"
#include "sluice/ops/composite.h"
#include "sluice/ops/lists.h"
#include "sluice/ops/logic.h"
#include "sluice/ops/ragged/rows.h"
#include "sluice/ops/sources.h"
#include "sluice/ops/tensor_list_ops.h"

namespace sluice {
namespace {

using internal::Body;
using internal::Composite;
using internal::InvalidArgument;
using internal::Loop;

Output InGraph(const Graph& graph, const Operand& operand) {
  return operand.output() != nullptr ? *operand.output()
                                     : Constant(graph, *operand.value(), {}, operand.location());
}

Outputs Branch(std::string_view op, const Operand& selector,
               const std::vector<std::function<Outputs()>>& builders) {
  const Graph graph = internal::GraphOf(op, {selector});
  if (builders.empty()) throw InvalidArgument("a Case needs at least one branch");
  std::deque<Body> branches;
  for (const auto& build : builders) {
    const char* name = op != "If" ? "case_branch" : branches.empty() ? "if_true" : "if_false";
    Body& branch = branches.emplace_back(graph, name, selector.location());
    const Scope inside = branch.Inside();
    for (const Output& result : build()) branch.AddResult(result);
  }
  return AddBranching(op, *selector.output(), branches).outputs();
}

Error LoopError(const Operand::Location& location, const Error& cause) {
  return Node{.name = "While", .op = "While", .location = location}.Blame(cause);
}

// Throws unless `given` could be the values of a loop whose parameters are `kept`.
void RequireKept(const Outputs& kept, const Outputs& given, const Operand::Location& location) {
  if (given.size() != kept.size()) {
    throw LoopError(
        location, InvalidArgument("the loop has ", kept.size(), " values, but got ", given.size()));
  }
  for (std::size_t i = 0; i < kept.size(); ++i) {
    const Shape& shape = kept[i].shape();
    const bool fits =
        kept[i].dtype() == DType::kVariant || internal::Covering(given[i].shape(), shape) == shape;
    if (given[i].dtype() == kept[i].dtype() && fits) continue;
    throw LoopError(location,
                    InvalidArgument("loop value ", i, " is ", kept[i].dtype(), " of shape ", shape,
                                    ", but gets ", given[i].dtype(), " of shape ", given[i].shape(),
                                    "; a shape that changes needs WhileOptions::shapes"));
  }
}

// Calls `step` on the state and each row in turn, and stacks its results. Unless the state is
// empty, they are its next values.
Outputs Iterate(std::string_view kind,
                const std::function<Outputs(const Outputs&, const Output&)>& step,
                const Operand& rows, const std::vector<Operand>& initial) {
  const Composite op(kind, {rows});
  const Output all = op.Input(rows);
  const Output inputs = ListFromTensor(all);
  const Output count = ListLength(inputs);
  Loop loop(op.graph(), kind == "Map" ? "map_body" : "scan_body", rows.location());
  Loop::Value& index = loop.Add({DType::kInt32, {}}, op.Input(0));
  std::vector<Loop::Value*> carried;
  Outputs state;
  for (const Operand& operand : initial) {
    const Output start = op.Input(operand);
    state.push_back(carried.emplace_back(&loop.Add(internal::KeptType(start), start))->parameter);
  }

  const Scope inside = loop.body().Inside();
  index.next = index.parameter + 1;
  const Outputs results = step(state, ListGet(inputs, index.parameter));
  if (!state.empty()) RequireKept(state, results, rows.location());
  for (std::size_t i = 0; i < carried.size(); ++i) carried[i]->next = results[i];
  for (const Output& result : results) {
    const Scope outside = loop.body().Outside();
    const Output empty = NewList(op.graph(), result.dtype(), count, result.shape());
    Loop::Value& list = loop.Add(empty.edge().type(), empty);
    const Scope back = loop.body().Inside();
    list.next = ListSet(list.parameter, index.parameter, result);
  }

  const Operation last = loop.Finish([&](const Outputs& values) { return values[0] < count; });
  const Scope outside = loop.body().Outside();
  Outputs stacks;
  for (const Output& result : results) {
    const Output list = last.output(static_cast<int>(1 + state.size() + stacks.size()));
    const Attrs attrs = {{"element_dtype", result.dtype()},
                         {"num_elements", all.shape().rank() > 0 ? all.shape()[0] : Shape::kOpen}};
    stacks.push_back(
        AddOp("TensorListStack", {list, internal::ItemShapeTensor(result.shape())}, attrs)
            .output());
  }
  return stacks;
}

}  // namespace

Outputs If(const Operand& condition, const std::function<Outputs()>& if_true,
           const std::function<Outputs()>& if_false) {
  return Branch("If", condition, {if_true, if_false});
}

Outputs Case(const Operand& index, const std::vector<std::function<Outputs()>>& branches) {
  return Branch("Case", index, branches);
}

Outputs While(const std::function<Output(const Outputs&)>& condition,
              const std::function<Outputs(const Outputs&)>& body,
              const std::vector<Operand>& initial, const WhileOptions& options) {
  const Graph graph = internal::GraphOf("While", initial);
  const auto& location = initial[0].location();
  if (!options.shapes.empty() && options.shapes.size() != initial.size()) {
    throw LoopError(location, InvalidArgument("the loop has ", initial.size(), " values, but got ",
                                              options.shapes.size(), " shapes"));
  }
  Loop loop(graph, "while_body", location);
  std::vector<Loop::Value*> values;
  Outputs starts;
  Outputs current;
  for (const Operand& operand : initial) {
    const Output& start = starts.emplace_back(InGraph(graph, operand));
    TensorType type = internal::KeptType(start);
    if (!options.shapes.empty() && type.dtype != DType::kVariant)
      type.shape = options.shapes[values.size()];
    current.push_back(values.emplace_back(&loop.Add(type, start))->parameter);
  }
  RequireKept(current, starts, location);

  const Scope inside = loop.body().Inside();
  const Outputs next = body(current);
  RequireKept(current, next, location);
  for (std::size_t i = 0; i < next.size(); ++i) values[i]->next = next[i];
  Outputs last = loop.Finish(condition).outputs();
  last.resize(values.size());
  return last;
}

Output Map(const std::function<Output(const Output&)>& function, const Operand& rows) {
  const int ragged_rank = rows.output() ? rows.output()->ragged_rank() : 0;
  if (ragged_rank > 0) return internal::RaggedMap(function, rows);
  return Iterate("Map", [&](const Outputs&, const Output& row) { return Outputs{function(row)}; },
                 rows, {})[0];
}

Outputs Scan(const std::function<Outputs(const Outputs&, const Output&)>& function,
             const Operand& rows, const std::vector<Operand>& initial) {
  return Iterate("Scan", function, rows, initial);
}

}  // namespace sluice
