#ifndef SLUICE_RUNTIME_COMPILER_PRUNE_H_
#define SLUICE_RUNTIME_COMPILER_PRUNE_H_

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "sluice/graph/graph_state.h"
#include "sluice/graph/node.h"
#include "sluice/runtime/compiler/schedule.h"

namespace sluice::compiler {

struct Request {
  std::vector<Edge> feeds;
  std::vector<Edge> fetches;
  std::vector<const Node*> targets;
  // The files and folders that loaded nodes may read, and may write.
  std::vector<std::filesystem::path> readable_paths;
  std::vector<std::filesystem::path> writable_paths;
  // Whether fetches may stay on the GPU that computes them.
  bool keep_on_device = false;
};

// The part of a graph that a request needs.
struct Subgraph {
  struct Body {
    const Function* function = nullptr;
    std::vector<const Node*> nodes;
    Schedule schedule;
  };
  struct Variable {
    std::string name;
    const Node* declaration;
  };

  Request request;
  // Here and in each body, every node comes after its inputs.
  std::vector<const Node*> nodes;
  Schedule schedule;
  // How many nodes there are with each call inlined, and a recursive one once.
  std::int64_t inlined_size = 0;
  std::map<std::string, Body, std::less<>> bodies;
  // In order of name.
  std::vector<Variable> variables;
  // What runs in the place of the nodes that were replaced; see GraphState::Current().
  std::map<const Node*, const Node*> replacements;
};

// Keeps what the fetches and targets depend on, as far back as the feeds. Throws, listing them all,
// if that includes ops that Sluice lacks, and if it includes a placeholder that is not fed.
Subgraph Prune(const internal::GraphState& graph, Request request);

}  // namespace sluice::compiler

#endif  // SLUICE_RUNTIME_COMPILER_PRUNE_H_
