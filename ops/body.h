// Builds the functions that branches and loops hold. Internal to the library.
#ifndef SLUICE_OPS_BODY_H_
#define SLUICE_OPS_BODY_H_

#include <cstddef>
#include <deque>
#include <functional>
#include <source_location>
#include <span>
#include <string_view>
#include <vector>

#include "sluice/graph/graph.h"
#include "sluice/graph/graph_state.h"
#include "sluice/graph/node.h"

namespace sluice::internal {

// A function under construction. Until it is finished, its nodes may use tensors from outside.
class Body {
 public:
  // It starts from the calling thread's scopes. Its nodes may also use those of `beside`, but then
  // the caller must rewire them before finishing.
  Body(Graph graph, std::string_view name, const std::source_location& location,
       const Body* beside = nullptr);

  const Graph& graph() const { return graph_; }
  const Function& function() const { return *function_; }
  const std::source_location& location() const { return location_; }

  // Make new nodes go into the body, and to where it was made.
  Scope Inside() const;
  Scope Outside() const;

  Output AddParameter(const TensorType& type);
  void AddResult(const Output& result);

  // Replaces each input of the body's nodes by what `change` gives for it. That may add nodes.
  void Rewire(const std::function<Edge(const Edge&)>& change);

  // Finishes the bodies of the node `caller`. Each tensor from outside that any of them uses
  // becomes a further parameter of all of them, and a further input of `caller`. Control
  // dependencies on nodes outside move to `caller`.
  static void Finish(std::span<Body* const> bodies, NodeSpec& caller);

  // For a finished loop body: makes the parameters that have no result their own results.
  void PassOnCaptures();

 private:
  Graph graph_;
  Function* function_;
  std::source_location location_;
  Scopes outside_;
  Scopes inside_;
};

// Adds the If, for two branches and a `selector` that is their condition, or the Case that runs one
// of `branches`. They have results, and take `arguments` as their parameters.
Operation AddBranching(std::string_view op, const Output& selector, std::deque<Body>& branches,
                       const std::vector<Output>& arguments = {},
                       std::vector<Operation> control_inputs = {});

// A While under construction. Values may be added at any time, also while building the body.
class Loop {
 public:
  struct Value {
    int index;
    Output parameter;
    Output initial;
    Output next;
  };

  Loop(const Graph& graph, std::string_view name, const std::source_location& location,
       const Body* beside = nullptr)
      : body_(graph, name, location, beside) {}

  Body& body() { return body_; }

  // A value that has `type` in every iteration. The result lasts as long as the loop.
  Value& Add(const TensorType& type, Output initial = {});

  // Adds the node, whose first outputs are the last values. `condition` gets the current ones.
  Operation Finish(const std::function<Output(const std::vector<Output>&)>& condition,
                   std::vector<Operation> control_inputs = {});

 private:
  Body body_;
  std::deque<Value> values_;
};

// The type of a loop value that starts as `initial`.
TensorType KeptType(const Output& initial);

// The most exact shape that covers both.
Shape Covering(const Shape& a, const Shape& b);

// Whether result `index` of `function` is its parameter `index`.
bool PassesThrough(const Function& function, std::size_t index);

}  // namespace sluice::internal

#endif  // SLUICE_OPS_BODY_H_
