// What a Graph handle refers to. Internal to the library.
#ifndef SLUICE_GRAPH_GRAPH_STATE_H_
#define SLUICE_GRAPH_GRAPH_STATE_H_

#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <source_location>
#include <string>
#include <string_view>
#include <thread>
#include <unordered_map>
#include <vector>

#include "sluice/graph/node.h"

namespace sluice::internal {

// The index of an Edge that stands for its node, and not for one of the outputs.
inline constexpr int kWholeNode = -1;

// The collections of variables' handles, under TensorFlow's names.
inline constexpr std::string_view kGlobalVariables = "variables";
inline constexpr std::string_view kTrainableVariables = "trainable_variables";

// The scopes that one thread has open.
struct Scopes {
  std::string prefix;
  std::string device;
  // If set, the line that nodes are said to come from: that of the op which they make up.
  std::optional<std::source_location> location;
  std::vector<const Node*> control_inputs;
  // The functions whose bodies are being built, innermost last. Until a body is finished, its
  // nodes may have inputs in the enclosing ones.
  std::vector<Function*> functions;
  // The prefix of the innermost variable scope, and whether it reuses variables.
  std::string variable_prefix;
  bool reuses_variables = false;
};

// Owns a graph's nodes and functions, whose addresses never change. Safe to use from several
// threads.
class GraphState {
 public:
  // Adds a node that a user built: applies the thread's scopes, makes the name unique, and checks
  // types and shapes. A name from ClaimName() is used as it is if a slash is put after it.
  const Node* Add(Node node);

  // Adds a node from a file, exactly as it is, to `function` or to the top level. Its inputs must
  // have been added. Throws only if its name is taken: a node that is wrong or unknown has outputs
  // of unknown shape, and fails when a run needs it. The result may be changed, to close a loop,
  // until the graph is handed to anyone else.
  Node* Import(Node node, Function* function = nullptr);

  // Makes `node` stand for `results` from now on, and wait for `effects`. Gradients use it to swap
  // a loop, a branch or a call for one that also gives its inner values.
  void Replace(const Node& node, std::vector<Edge> results, std::vector<const Node*> effects = {});

  // What runs and is saved in the place of `node`: itself, or an IdentityN of its replacements.
  const Node& Current(const Node& node) const;

  // Adds an empty function, called `name` or, if that is taken, `name` with a suffix.
  Function* AddFunction(std::string_view name);

  // Null if there is none.
  const Node* FindNode(std::string_view name) const;
  const Function* FindFunction(std::string_view name) const;
  // The top-level nodes and the functions, in the order they were added.
  std::vector<const Node*> nodes() const;
  std::vector<const Function*> functions() const;

  // Adds `item` to a collection, unless it is there. Throws for a node inside a function.
  void Collect(std::string_view name, const Edge& item);
  bool IsCollected(std::string_view name, const Edge& item) const;
  std::vector<Edge> Collection(std::string_view name) const;
  std::vector<std::string> collection_names() const;

  Scopes scopes() const;
  // Lets `change` edit the calling thread's scopes, and returns what undoes that.
  std::function<void()> Enter(const std::function<void(Scopes&)>& change);
  // `name` under the thread's prefix, with a suffix if a scope or node had that name before.
  std::string ClaimName(std::string_view name);

  void Finalize();

  // What the file that this graph came from said beside its nodes: a serialized MetaGraphDef.
  // Empty for a graph that was not loaded. Set only while loading.
  std::string file_envelope;

 private:
  struct Items {
    std::vector<Edge> in_order;
    std::set<Edge> all;
  };

  Node* Insert(Node node, Function* function);
  std::string ClaimNameLocked(std::string name);

  mutable std::mutex mutex_;
  std::deque<Node> nodes_;
  std::deque<Function> functions_;
  std::unordered_map<std::string_view, const Node*> nodes_by_name_;
  std::unordered_map<std::string_view, const Function*> functions_by_name_;
  // For each name that has been asked for, the last suffix given to it.
  std::unordered_map<std::string, int> suffixes_;
  std::unordered_map<const Node*, Node> replacements_;
  std::map<std::string, Items, std::less<>> collections_;
  std::map<std::thread::id, Scopes> scopes_;
  bool finalized_ = false;
};

}  // namespace sluice::internal

#endif  // SLUICE_GRAPH_GRAPH_STATE_H_
