// What a graph is made of. Nodes belong to their Graph and never change once they are added.
#ifndef SLUICE_GRAPH_NODE_H_
#define SLUICE_GRAPH_NODE_H_

#include <cstdint>
#include <iosfwd>
#include <optional>
#include <source_location>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "sluice/graph/attr.h"
#include "sluice/graph/dtype.h"
#include "sluice/graph/error.h"
#include "sluice/graph/shape.h"

namespace sluice {

struct Function;
struct Node;
struct OpDef;

// What is known of a tensor before anything runs.
struct TensorType {
  DType dtype = DType::kUnknown;
  // For a variable's handle, this is the shape of the variable, and for a list that of its items.
  Shape shape = Shape::Unknown();
  // For a short integer tensor, such as a shape, each element that is known. Otherwise empty.
  std::vector<std::optional<std::int64_t>> elements;
  // For a variable's handle, the dtype of the variable.
  DType held_dtype = DType::kUnknown;
  // Above 0, this is output 0 of a node that stands for a ragged tensor, and no node reads it.
  // Output 1 has the flat values, and the next `ragged_rank` have the row splits, outermost first.
  int ragged_rank = 0;
};

// One output of a node.
struct Edge {
  const Node* node = nullptr;
  int index = 0;

  // Nothing is known of the outputs of an op that Sluice lacks.
  const TensorType& type() const;
  // As in "layer/MatMul:0".
  std::string name() const;

  friend auto operator<=>(const Edge&, const Edge&) = default;
};

// One use of an op. Its Graph owns it, and all that it points to but `def`.
struct Node {
  // Counts up as nodes are added, so a node's id is above those of its inputs, except for a
  // function's parameters and the edge that closes a TensorFlow 1 loop.
  int id = 0;
  std::string name;
  std::string op;
  // Null if Sluice lacks the op.
  const OpDef* def = nullptr;
  std::vector<Edge> inputs;
  std::vector<const Node*> control_inputs;
  // The attributes that were given or inferred; the op's defaults are not repeated here.
  Attrs attrs;
  // The device asked for, as it was spelt, or empty.
  std::string device;
  std::vector<TensorType> outputs;
  // The function whose body this node is in, or null.
  const Function* function = nullptr;
  // Where the node was created. Its line is 0 for a loaded node.
  std::source_location location;

  // The attribute or its default, or null.
  const Attr* FindAttr(std::string_view key) const;

  // The attribute or its default. Throws if there is neither, or if it is not a T.
  template <typename T>
  const T& attr(std::string_view key) const {
    static const Attr empty = T();
    return std::get<T>(AttrLike(key, empty));
  }

  // `cause`, with this node's name, op and line added to its message.
  Error Blame(const Error& cause) const;

 private:
  const Attr& AttrLike(std::string_view key, const Attr& empty) const;
};

// Prints as in "node 'add' (AddV2, created at main.cc:12)".
std::ostream& operator<<(std::ostream& out, const Node& node);

// A sub-graph with parameters: a branch of an If, or the condition or body of a While.
struct Function {
  std::string name;
  // Placeholder nodes, which are in `nodes` too.
  std::vector<const Node*> parameters;
  std::vector<const Node*> nodes;
  std::vector<Edge> results;
  // Nodes that run whenever the function is called, for their effects.
  std::vector<const Node*> effects;
};

}  // namespace sluice

#endif  // SLUICE_GRAPH_NODE_H_
