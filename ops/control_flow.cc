#include "sluice/ops/control_flow.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/ops/body.h"
#include "sluice/ops/primitives/expansion.h"
#include "sluice/ops/registration.h"
#include "sluice/ops/sources.h"

namespace sluice {
namespace {

using internal::BuildBody;
using internal::InvalidArgument;
using internal::Join;

const std::string& FunctionIn(const ir::Expansion& op, std::string_view attr) {
  return op.attr<FunctionName>(attr).name;
}

ir::Values ExpandIf(ir::Expansion& op) {
  return op.environment().If(op.input(0), FunctionIn(op, "then_branch"),
                             FunctionIn(op, "else_branch"),
                             {op.inputs().begin() + 1, op.inputs().end()});
}

ir::Values ExpandWhile(ir::Expansion& op) {
  return op.environment().While(FunctionIn(op, "cond"), FunctionIn(op, "body"), op.inputs());
}

ir::Values ExpandCall(ir::Expansion& op) {
  return op.environment().Call(FunctionIn(op, "f"), op.inputs());
}

void InferFromAttr(Node& node) {
  const auto& shapes = node.attr<std::vector<Shape>>("output_shapes");
  if (shapes.size() != node.outputs.size()) return;
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    // Files give a handle's own shape here, which is a scalar's, and not its variable's.
    if (node.outputs[i].dtype != DType::kResource) node.outputs[i].shape = shapes[i];
  }
}

OpDef Calling(std::string name, std::vector<ArgDef> inputs, ArgDef outputs,
              ir::Values (*expand)(ir::Expansion&)) {
  const bool is_pure = name.starts_with("Stateless") || name == "PartitionedCall";
  return {.name = std::move(name),
          .inputs = std::move(inputs),
          .outputs = {std::move(outputs)},
          .attrs = {{"output_shapes", std::vector<Shape>()}},
          .expand = expand,
          .infer = InferFromAttr,
          .has_effect = !is_pure};
}

const internal::Registration kOps({
    Calling("If", {"cond: Tcond", "input: list Tin"}, "output: list Tout", ExpandIf),
    Calling("StatelessIf", {"cond: Tcond", "input: list Tin"}, "output: list Tout", ExpandIf),
    Calling("While", {"input: list T"}, "output: list T", ExpandWhile),
    Calling("StatelessWhile", {"input: list T"}, "output: list T", ExpandWhile),
    Calling("PartitionedCall", {"args: list Tin"}, "output: list Tout", ExpandCall),
    Calling("StatefulPartitionedCall", {"args: list Tin"}, "output: list Tout", ExpandCall),
});

// The most exact shape that covers both.
Shape Covering(const Shape& a, const Shape& b) {
  if (!a.has_rank() || a.rank() != b.rank()) return Shape::Unknown();
  std::vector<std::int64_t> dims(a.rank());
  for (int axis = 0; axis < a.rank(); ++axis)
    dims[axis] = a[axis] == b[axis] ? a[axis] : Shape::kOpen;
  return dims;
}

std::vector<DType> DTypesOf(const std::vector<Edge>& edges) {
  std::vector<DType> dtypes(edges.size());
  std::ranges::transform(edges, dtypes.begin(), [](const Edge& edge) { return edge.type().dtype; });
  return dtypes;
}

Error Blame(const std::string& op, const Operand::Location& location, const Error& cause) {
  return Node{.name = op, .op = op, .location = location}.Blame(cause);
}

const Graph& GraphOf(const std::string& op, const std::vector<Operand>& operands) {
  const auto anchor = std::ranges::find_if(operands, &Operand::output);
  if (anchor != operands.end()) return anchor->output()->graph();
  throw Blame(op, operands.empty() ? Operand::Location() : operands[0].location(),
              InvalidArgument("no operand belongs to a graph; make one of them with "
                              "Constant(graph, value)"));
}

// Throws unless the loop values `edges` have the types `kept`.
void RequireKept(const std::vector<TensorType>& kept, const std::vector<Edge>& edges,
                 const Operand::Location& location) {
  if (edges.size() != kept.size()) {
    throw Blame("While", location,
                InvalidArgument("the loop has ", kept.size(), " values, but got ", edges.size()));
  }
  for (std::size_t i = 0; i < kept.size(); ++i) {
    const TensorType& type = edges[i].type();
    if (type.dtype == kept[i].dtype && Covering(type.shape, kept[i].shape) == kept[i].shape)
      continue;
    throw Blame("While", location,
                InvalidArgument("loop value ", i, " is ", kept[i].dtype, " of shape ",
                                kept[i].shape, ", but gets ", type.dtype, " of shape ", type.shape,
                                "; a shape that changes needs WhileOptions::shapes"));
  }
}

}  // namespace

Outputs If(const Operand& condition, const std::function<Outputs()>& if_true,
           const std::function<Outputs()>& if_false) {
  const Graph graph = GraphOf("If", {condition});
  const auto& location = condition.location();
  Function& yes = BuildBody(graph, "if_true", {}, [&](auto&) { return if_true(); }, location);
  Function& no = BuildBody(graph, "if_false", {}, [&](auto&) { return if_false(); }, location);
  const std::vector<DType> dtypes = DTypesOf(yes.results);
  if (dtypes != DTypesOf(no.results)) {
    throw Blame("If", location,
                InvalidArgument("one branch gives (", Join(dtypes), ") and the other (",
                                Join(DTypesOf(no.results)), ")"));
  }
  if (dtypes.empty()) {
    throw Blame("If", location, InvalidArgument("the branches must give at least one result"));
  }
  std::vector<Shape> shapes;
  shapes.reserve(dtypes.size());
  for (std::size_t i = 0; i < dtypes.size(); ++i) {
    shapes.push_back(Covering(yes.results[i].type().shape, no.results[i].type().shape));
  }

  NodeSpec spec{.op = "If",
                .inputs = {*condition.output()},
                .attrs = {{"then_branch", FunctionName{yes.name}},
                          {"else_branch", FunctionName{no.name}},
                          {"Tout", dtypes},
                          {"output_shapes", shapes}}};
  internal::CaptureOuterNodes(graph, {&yes, &no}, spec, location);
  return graph.AddNode(std::move(spec), location).outputs();
}

Outputs While(const std::function<Output(const Outputs&)>& condition,
              const std::function<Outputs(const Outputs&)>& body,
              const std::vector<Operand>& initial, const WhileOptions& options) {
  const Graph graph = GraphOf("While", initial);
  const auto& location = initial[0].location();
  NodeSpec spec{.op = "While"};
  std::vector<Edge> starts;
  std::vector<TensorType> kept;
  for (const Operand& operand : initial) {
    const Output& start = spec.inputs.emplace_back(
        operand.output() ? *operand.output() : Constant(graph, *operand.value(), {}, location));
    starts.push_back(start.edge());
    kept.push_back({.dtype = start.dtype(), .shape = start.shape()});
  }
  if (!options.shapes.empty()) kept.resize(options.shapes.size());
  for (std::size_t i = 0; i < options.shapes.size(); ++i) kept[i].shape = options.shapes[i];
  RequireKept(kept, starts, location);

  const auto tested = [&](const Outputs& values) { return Outputs{condition(values)}; };
  Function& test = BuildBody(graph, "while_condition", kept, tested, location);
  Function& step = BuildBody(graph, "while_body", kept, body, location);
  RequireKept(kept, step.results, location);

  // Captured tensors go round the loop unchanged.
  internal::CaptureOuterNodes(graph, {&test, &step}, spec, location);
  std::vector<Shape> shapes;
  for (const Node* parameter : step.parameters) {
    const TensorType& type = parameter->outputs[0];
    if (shapes.size() >= kept.size()) step.results.push_back({.node = parameter});
    shapes.push_back(type.dtype == DType::kResource ? Shape() : type.shape);
  }
  spec.attrs = {{"cond", FunctionName{test.name}},
                {"body", FunctionName{step.name}},
                {"output_shapes", shapes}};
  Outputs last = graph.AddNode(std::move(spec), location).outputs();
  last.resize(kept.size());
  return last;
}

}  // namespace sluice
