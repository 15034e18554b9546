// Tells which of TensorFlow 1's loops each node is in.
#ifndef SLUICE_RUNTIME_COMPILER_FRAMES_H_
#define SLUICE_RUNTIME_COMPILER_FRAMES_H_

#include <deque>
#include <map>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "sluice/graph/graph_state.h"
#include "sluice/graph/node.h"

namespace sluice::compiler {

// The nodes of one loop, or those outside all loops. An Enter is outside its loop, and an Exit
// inside.
struct NodeFrame {
  NodeFrame* parent = nullptr;
  int depth = 0;
  std::map<std::string, NodeFrame*> children;
  // Its LoopCond; the Merges that a NextIteration leads back to; and its Exits.
  const Node* condition = nullptr;
  std::vector<const Node*> merges;
  std::vector<const Node*> exits;
};

class Frames {
 public:
  // Each of `nodes` comes after its inputs. Throws if one has inputs from different frames.
  Frames(const internal::GraphState& graph, std::span<const Node* const> nodes);

  const NodeFrame& top() const { return frames_.front(); }

  // Null for a node that is not among those given.
  const NodeFrame* Of(const Node* node) const;

 private:
  NodeFrame& Inner(NodeFrame& outer, const Node& enter);

  std::deque<NodeFrame> frames_{1};
  std::unordered_map<const Node*, NodeFrame*> frame_of_;
};

// Whether `node` is a Merge at the head of a loop.
bool IsLoopMerge(const Node& node);

// The inputs of `node`, and then its control inputs as edges to kWholeNode.
std::vector<Edge> EdgesInto(const Node& node);

}  // namespace sluice::compiler

#endif  // SLUICE_RUNTIME_COMPILER_FRAMES_H_
