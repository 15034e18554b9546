#include "sluice/runtime/compiler/frames.h"

#include <algorithm>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/runtime/compiler/schedule.h"

namespace sluice::compiler {

using internal::InvalidArgument;

bool IsLoopMerge(const Node& node) {
  return IsOp(node, "Merge") && std::ranges::any_of(node.inputs, [](const Edge& input) {
           return IsOp(*input.node, "NextIteration");
         });
}

std::vector<Edge> EdgesInto(const Node& node) {
  std::vector<Edge> edges = node.inputs;
  for (const Node* control : node.control_inputs) edges.push_back({control, internal::kWholeNode});
  return edges;
}

Frames::Frames(const internal::GraphState& graph, std::span<const Node* const> nodes) {
  // The frame in which each node's outputs are seen.
  std::unordered_map<const Node*, NodeFrame*> seen_in;
  for (const Node* node : nodes) {
    NodeFrame* frame = nullptr;
    for (const Edge& input : EdgesInto(graph.Current(*node))) {
      const auto found = seen_in.find(input.node);
      if (found == seen_in.end()) continue;
      if (frame != nullptr && frame != found->second)
        throw node->Blame(InvalidArgument("its inputs are in different loops"));
      frame = found->second;
    }
    if (frame == nullptr) frame = &frames_.front();
    const bool is_exit = IsOp(*node, "Exit");
    if (frame->parent == nullptr && (is_exit || IsLoopMerge(*node)))
      throw node->Blame(InvalidArgument("it is not inside a loop"));
    if (node->op == "LoopCond") frame->condition = node;
    if (IsLoopMerge(*node)) frame->merges.push_back(node);
    if (is_exit) frame->exits.push_back(node);
    frame_of_.emplace(node, frame);
    seen_in.emplace(node, is_exit                ? frame->parent
                          : IsOp(*node, "Enter") ? &Inner(*frame, *node)
                                                 : frame);
  }
}

NodeFrame& Frames::Inner(NodeFrame& outer, const Node& enter) {
  constexpr int kMaxDepth = 100;
  if (outer.depth == kMaxDepth) {
    throw enter.Blame(internal::Failure(ErrorCode::kResourceExhausted,
                                        "loops are nested more than ", kMaxDepth, " deep"));
  }
  NodeFrame*& inner = outer.children[enter.attr<std::string>("frame_name")];
  if (inner == nullptr) inner = &frames_.emplace_back(&outer, outer.depth + 1);
  return *inner;
}

const NodeFrame* Frames::Of(const Node* node) const {
  const auto found = frame_of_.find(node);
  return found == frame_of_.end() ? nullptr : found->second;
}

}  // namespace sluice::compiler
