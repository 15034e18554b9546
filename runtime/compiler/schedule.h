// The order in which nodes are expanded. For most graphs it is just the nodes. In TensorFlow 1's
// control flow there are no branches or loops as such, only Switch, Merge, Enter and Exit nodes
// that let some tensors be dead or have many values; a schedule gives that its structure.
#ifndef SLUICE_RUNTIME_COMPILER_SCHEDULE_H_
#define SLUICE_RUNTIME_COMPILER_SCHEDULE_H_

#include <compare>
#include <memory>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "sluice/graph/graph_state.h"
#include "sluice/graph/node.h"

namespace sluice::compiler {

// That a bool scalar has some value.
struct Outcome {
  Edge predicate;
  bool value;

  friend auto operator<=>(const Outcome&, const Outcome&) = default;
};

// The outcomes, in order, that must all hold for a tensor to be computed.
using Guard = std::vector<Outcome>;

struct LoopFrame;

// A node, or a whole loop.
struct Task {
  // For a loop, its LoopCond.
  const Node* node;
  std::shared_ptr<const LoopFrame> loop;
  // For a Merge, what else each input needs. The last needs nothing if one input is always there.
  std::vector<Guard> alternatives;
};

// Tasks that run under one guard. A Switch is repeated in each stage that uses it.
struct Stage {
  Guard guard;
  std::vector<Task> tasks;
  // What it uses from elsewhere, and the tensors of its own that are used elsewhere.
  std::vector<Edge> imports;
  std::vector<Edge> exports;
};

struct Schedule {
  std::vector<Stage> stages;
  // Those of the tensors asked for that are not always computed.
  std::vector<std::pair<Edge, Guard>> guarded_results;
};

struct LoopFrame {
  struct Value {
    const Node* merge;
    Edge initial;
    Edge next;
    std::vector<const Node*> exits;
  };

  std::vector<Value> values;
  // Both start from the values' Merges and from `imports`.
  Schedule condition;
  Schedule body;
  std::vector<Edge> imports;
};

// Whether `node` is this op of TensorFlow 1's control flow, or its form for references.
bool IsOp(const Node& node, std::string_view op);

// The schedule for `roots`, which need `nodes`, each after its inputs. Throws for a malformed loop.
Schedule Arrange(const internal::GraphState& graph, std::span<const Node* const> nodes,
                 const std::vector<Edge>& roots);

}  // namespace sluice::compiler

#endif  // SLUICE_RUNTIME_COMPILER_SCHEDULE_H_
