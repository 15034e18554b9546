// Carries values from a copy of a function to its gradient. Internal to the library.
#ifndef SLUICE_OPS_TAPE_H_
#define SLUICE_OPS_TAPE_H_

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "sluice/graph/graph.h"
#include "sluice/graph/node.h"
#include "sluice/ops/body.h"

namespace sluice::internal {

// Makes new nodes go beside `node`, into its function and onto its device.
Scope Beside(const Graph& graph, const Node& node);

// The nodes that `node` waits for without using their outputs.
std::vector<Operation> ControlInputs(const Graph& graph, const Node& node);

// Makes the first outputs of `recording` stand for those of `node`, and returns the others.
std::vector<Output> StandIn(const Node& node, const Operation& recording);

// `backward` has been built on the tensors of `forward`, which is a copy of a function of `caller`.
// The tape decides which of those must be recorded, and gets the others without that.
class Tape {
 public:
  // `invariants` gives the tensor outside for each parameter that keeps its value. In a loop,
  // whatever follows from those alone is computed again; otherwise only shapes and constants are.
  Tape(const Node& caller, Body& forward, Body& backward, std::map<const Node*, Output> invariants,
       bool is_loop);

  // The tensors of `forward` to record.
  const std::vector<Output>& recorded() const { return recorded_; }

  // Cuts `backward` loose from `forward`. Recorded tensor i is the item of `lists[i]` at `index`.
  void Replay(const std::vector<Output>& lists, const Output& index);

 private:
  bool IsRepeatable(const Node& node, bool is_loop, bool has_writes) const;
  Output ReadBefore(const Node& read, const Output& handle);

  const Node* caller_;
  Body* forward_;
  Body* backward_;
  std::map<const Node*, Output> invariants_;
  std::set<const Node*> repeatable_;
  // The nodes that `backward` computes again, each after its inputs.
  std::vector<const Node*> repeated_;
  std::vector<Output> recorded_;
  // Runs after all that the caller waits for. It is added when a read first needs it.
  std::optional<Operation> start_;
};

}  // namespace sluice::internal

#endif  // SLUICE_OPS_TAPE_H_
