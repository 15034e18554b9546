#include "sluice/ops/body.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <source_location>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/graph/op_def.h"
#include "sluice/ops/output_at.h"
#include "sluice/ops/sources.h"

namespace sluice::internal {
namespace {

// Only the thread that is building a body can see its nodes, until it is finished.
Node& Unfinished(const Node* node) { return const_cast<Node&>(*node); }

Scope Within(const Graph& graph, const Scopes& wanted) {
  return Scope(graph.state().Enter([&](Scopes& scopes) { scopes = wanted; }));
}

bool IsTensor(const TensorType& type) {
  return type.dtype != DType::kResource && type.dtype != DType::kVariant;
}

// TensorFlow takes a handle or a list for the scalar that it is.
Shape SavedShape(const TensorType& type) { return IsTensor(type) ? type.shape : Shape(); }

std::vector<DType> DTypesOf(const std::vector<Edge>& edges,
                            DType TensorType::* field = &TensorType::dtype) {
  std::vector<DType> dtypes(edges.size());
  std::ranges::transform(edges, dtypes.begin(),
                         [&](const Edge& edge) { return edge.type().*field; });
  return dtypes;
}

}  // namespace

Body::Body(Graph graph, std::string_view name, const std::source_location& location,
           const Body* beside)
    : graph_(std::move(graph)),
      function_(graph_.state().AddFunction(name)),
      location_(location),
      outside_(graph_.state().scopes()),
      inside_(outside_) {
  if (beside != nullptr) inside_.functions.push_back(beside->function_);
  inside_.functions.push_back(function_);
  inside_.prefix = function_->name + "/";
  inside_.control_inputs.clear();
}

Scope Body::Inside() const { return Within(graph_, inside_); }
Scope Body::Outside() const { return Within(graph_, outside_); }

Output Body::AddParameter(const TensorType& type) {
  const Scope inside = Inside();
  Output parameter = Placeholder(graph_, type.dtype, type.shape, "parameter", location_);
  Unfinished(parameter.edge().node).outputs[0] = type;
  function_->parameters.push_back(parameter.edge().node);
  return parameter;
}

void Body::AddResult(const Output& result) {
  const Scope inside = Inside();
  const NodeSpec returned{.op = "Identity", .inputs = {result}, .name = "result"};
  function_->results.push_back(graph_.AddNode(returned, location_).output().edge());
}

void Body::Rewire(const std::function<Edge(const Edge&)>& change) {
  for (const Node* node : std::vector(function_->nodes)) {
    for (Edge& input : Unfinished(node).inputs) input = change(input);
  }
}

void Body::Finish(std::span<Body* const> bodies, NodeSpec& caller) {
  const Graph& graph = bodies[0]->graph_;
  // For each captured tensor, the number of its parameter.
  std::map<Edge, std::size_t> captured;
  std::set<const Node*> awaited;
  for (const Operation& control : caller.control_inputs) awaited.insert(&control.node());
  for (Body* body : bodies) {
    Function& function = *body->function_;
    body->Rewire([&](const Edge& input) -> Edge {
      if (input.node->function == &function) return input;
      const auto [entry, is_new] = captured.try_emplace(input, function.parameters.size());
      if (is_new) {
        caller.inputs.push_back(OutputAt(graph, input));
        for (Body* each : bodies) each->AddParameter(input.type());
      }
      return {.node = function.parameters[entry->second]};
    });
    for (const Node* node : function.nodes) {
      if (node->def->has_effect) function.effects.push_back(node);
      std::erase_if(Unfinished(node).control_inputs, [&](const Node* control) {
        if (control->function == &function) return false;
        if (awaited.insert(control).second) caller.control_inputs.emplace_back(graph, control);
        return true;
      });
    }
  }
}

void Body::PassOnCaptures() {
  while (function_->results.size() < function_->parameters.size()) {
    function_->results.push_back({.node = function_->parameters[function_->results.size()]});
  }
}

Operation AddBranching(std::string_view op, const Output& selector, std::deque<Body>& branches,
                       const std::vector<Output>& arguments,
                       std::vector<Operation> control_inputs) {
  const Body& first = branches.at(0);
  const std::vector<Edge>& results = first.function().results;
  const auto fail = [&](const auto&... parts) {
    return Node{.name = std::string(op), .op = std::string(op), .location = first.location()}.Blame(
        InvalidArgument(parts...));
  };
  std::vector<Shape> shapes;
  shapes.reserve(results.size());
  for (const Edge& result : results) shapes.push_back(SavedShape(result.type()));
  std::vector<Body*> bodies;
  std::vector<FunctionName> names;
  for (Body& branch : branches) {
    const std::vector<Edge>& own = branch.function().results;
    if (DTypesOf(own) != DTypesOf(results)) {
      throw fail("one branch gives (", Join(DTypesOf(results)), ") and the other (",
                 Join(DTypesOf(own)), ")");
    }
    for (std::size_t i = 0; i < own.size(); ++i)
      shapes[i] = Covering(shapes[i], SavedShape(own[i].type()));
    bodies.push_back(&branch);
    names.push_back({branch.function().name});
  }
  if (results.empty()) throw fail("the branches must give at least one result");

  NodeSpec spec{.op = std::string(op),
                .inputs = {selector},
                .attrs = {{"Tout", DTypesOf(results)}, {"output_shapes", shapes}},
                .control_inputs = std::move(control_inputs)};
  if (std::ranges::count(DTypesOf(results), DType::kVariant) > 0) {
    std::vector<DType> items = DTypesOf(results, &TensorType::held_dtype);
    std::ranges::replace(items, DType::kUnknown, DType::kVariant);
    spec.attrs.emplace_back("_item_dtypes", std::move(items));
  }
  if (op == "If") {
    spec.attrs.insert(spec.attrs.end(), {{"then_branch", names[0]}, {"else_branch", names.at(1)}});
  } else {
    spec.attrs.emplace_back("branches", names);
  }
  spec.inputs.insert(spec.inputs.end(), arguments.begin(), arguments.end());
  Body::Finish(bodies, spec);
  const Scope outside = first.Outside();
  return first.graph().AddNode(std::move(spec), first.location());
}

Loop::Value& Loop::Add(const TensorType& type, Output initial) {
  return values_.emplace_back(static_cast<int>(values_.size()), body_.AddParameter(type),
                              std::move(initial));
}

Operation Loop::Finish(const std::function<Output(const std::vector<Output>&)>& condition,
                       std::vector<Operation> control_inputs) {
  const Scope outside = body_.Outside();
  Body test(body_.graph(), body_.function().name + "_condition", body_.location());
  NodeSpec spec{.op = "While", .control_inputs = std::move(control_inputs)};
  std::vector<Output> current;
  for (const Value& value : values_) {
    spec.inputs.push_back(value.initial);
    body_.AddResult(value.next);
    current.push_back(test.AddParameter(value.parameter.edge().type()));
  }
  {
    const Scope inside = test.Inside();
    test.AddResult(condition(current));
  }
  Body::Finish(std::vector{&test, &body_}, spec);
  body_.PassOnCaptures();

  std::vector<Shape> shapes;
  for (const Node* parameter : body_.function().parameters)
    shapes.push_back(SavedShape(parameter->outputs[0]));
  spec.attrs = {{"cond", FunctionName{test.function().name}},
                {"body", FunctionName{body_.function().name}},
                {"output_shapes", shapes}};
  return body_.graph().AddNode(std::move(spec), body_.location());
}

TensorType KeptType(const Output& initial) {
  TensorType type = initial.edge().type();
  type.elements.clear();
  return type;
}

Shape Covering(const Shape& a, const Shape& b) {
  if (!a.has_rank() || a.rank() != b.rank()) return Shape::Unknown();
  std::vector<std::int64_t> dims(a.rank());
  for (int axis = 0; axis < a.rank(); ++axis)
    dims[axis] = a[axis] == b[axis] ? a[axis] : Shape::kOpen;
  return dims;
}

bool PassesThrough(const Function& function, std::size_t index) {
  if (index >= function.results.size() || index >= function.parameters.size()) return false;
  const Node* node = function.results[index].node;
  while (node->op == "Identity" && !node->inputs.empty()) node = node->inputs[0].node;
  return node == function.parameters[index];
}

}  // namespace sluice::internal
