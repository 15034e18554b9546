// What the interface's graphs, operations and descriptions hold.
#ifndef SLUICE_TOOLS_C_API_GRAPH_H_
#define SLUICE_TOOLS_C_API_GRAPH_H_

#include <atomic>
#include <deque>
#include <exception>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "sluice/graph/graph.h"
#include "tensorflow/c/tf_graph.h"

struct TF_Operation {
  TF_Graph* owner;
  const sluice::Node* node;
  // The edges that leave the node, which grow under the owner's mutex.
  std::vector<TF_Input> consumers;
  std::vector<TF_Operation*> control_outputs;
};

struct TF_Graph {
  // These need the mutex, as does whatever adds nodes to `graph` or saves it.
  //
  // Gives each of `nodes` an operation, unless it has one.
  void Index(const std::vector<const sluice::Node*>& nodes);
  TF_Output OutputAt(const sluice::Edge& edge) const { return {by_node.at(edge.node), edge.index}; }
  // The handles for the caller's. They throw for null, or for what is not in this graph.
  sluice::Operation Resolve(const TF_Operation* operation) const;
  sluice::Output Resolve(const TF_Output& output) const;

  std::mutex mutex;
  // While it has no nodes it may be replaced by a loaded graph, which saves copying that.
  sluice::Graph graph;
  std::deque<TF_Operation> operations;
  std::unordered_map<const sluice::Node*, TF_Operation*> by_node;
  // The caller, until it deletes the graph, and each Session.
  std::atomic<int> users = 1;
};

// It also describes an eager op, which has no graph.
struct TF_OperationDescription {
  // Calls `change`. Most functions that describe a node have no status, so the first exception is
  // kept for whichever adds the node.
  template <typename Change>
  void Edit(const Change& change) noexcept {
    try {
      change();
    } catch (...) {
      if (!failure) failure = std::current_exception();
    }
  }

  TF_Graph* graph = nullptr;
  std::string op;
  std::string name;
  std::string device;
  sluice::Attrs attrs;
  std::vector<TF_Output> inputs;
  std::vector<TF_Operation*> control_inputs;
  std::exception_ptr failure;
};

#endif  // SLUICE_TOOLS_C_API_GRAPH_H_
