#ifndef SLUICE_GRAPH_GRAPH_H_
#define SLUICE_GRAPH_GRAPH_H_

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <iosfwd>
#include <memory>
#include <source_location>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sluice/graph/attr.h"
#include "sluice/graph/dtype.h"
#include "sluice/graph/node.h"
#include "sluice/graph/shape.h"

namespace sluice {
namespace internal {
class GraphState;
}  // namespace internal

class Index;
class Operation;
class Output;
struct NodeSpec;

// Undoes a scope of a Graph when it is destroyed.
class [[nodiscard]] Scope {
 public:
  // The destructor calls `leave`, which must not be empty or throw.
  explicit Scope(std::function<void()> leave);
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  ~Scope();

 private:
  std::function<void()> leave_;
};

// A graph of ops, which only ever grows. This is a handle: copies refer to the same graph, which
// lives as long as any handle to it or to one of its nodes. All methods are safe to call from
// several threads, also while Sessions run the graph.
class Graph {
 public:
  Graph();
  // For the library's own use: another handle to the graph that `state` holds.
  explicit Graph(std::shared_ptr<internal::GraphState> state) : state_(std::move(state)) {}

  // Adds a node in the calling thread's scopes. The functions in ops/ call this, and are the
  // usual way to build. Throws, and adds nothing, if the inputs do not suit the op.
  Operation AddNode(NodeSpec spec,
                    std::source_location location = std::source_location::current()) const;

  // The tensor called "name:1", or "name" for output 0. Throws, suggesting a near name, if there
  // is none.
  Output operator[](std::string_view name) const;
  // The node of that name. Throws in the same way.
  Operation operation(std::string_view name) const;
  // The nodes outside functions, in the order they were added.
  std::vector<Operation> operations() const;

  // Scopes apply to the nodes that the calling thread adds until the result is destroyed. They
  // nest, and must end in reverse order.
  //
  // Puts "name/" before node names. A name that was used before gets a suffix, as in "name_1".
  Scope NameScope(std::string_view name) const;
  // Asks for a device, such as "CPU:0" or "/device:GPU:1".
  Scope OnDevice(std::string_view device) const;
  // Makes nodes run after `operations`.
  Scope ControlDependencies(const std::vector<Operation>& operations) const;

  // Collections are named lists of tensors and nodes, which a .meta file keeps. An item is added
  // at most once. ops/variable.h has the collections of variables.
  void AddToCollection(std::string_view name, const Output& tensor) const;
  void AddToCollection(std::string_view name, const Operation& operation) const;
  // The items in the order they were added; none if there is no such collection.
  std::vector<Output> CollectedOutputs(std::string_view name) const;
  std::vector<Operation> CollectedOperations(std::string_view name) const;

  // Makes adding a node an error from now on, to catch a loop that grows the graph by mistake.
  void Finalize() const;

  // For the library's own use: what all handles to this graph share, valid while any lives.
  internal::GraphState& state() const { return *state_; }

  friend bool operator==(const Graph& a, const Graph& b) { return a.state_ == b.state_; }

 private:
  std::shared_ptr<internal::GraphState> state_;
};

// A handle to a node. A default-constructed one refers to none, and using it throws.
class Operation {
 public:
  Operation() = default;
  // `node` must belong to `graph`, which the handle keeps alive. That is not checked.
  Operation(Graph graph, const Node* node) : graph_(std::move(graph)), node_(node) {}
  // The node that computes `output`.
  Operation(const Output& output);

  const Graph& graph() const;
  const Node& node() const;
  const std::string& name() const { return node().name; }
  const std::string& op() const { return node().op; }
  // Throws if the node has no such output.
  Output output(int index = 0) const;
  std::vector<Output> outputs() const;

  friend bool operator==(const Operation& a, const Operation& b) { return a.node_ == b.node_; }

 private:
  Graph graph_{nullptr};
  const Node* node_ = nullptr;
};

// A handle to a tensor that a node computes. It holds no value: a Session runs it to get one.
class Output {
 public:
  Output() = default;
  // Throws if the node has no such output.
  Output(Operation operation, int index);

  const Operation& operation() const { return operation_; }
  const Graph& graph() const { return operation_.graph(); }
  Edge edge() const { return {&operation_.node(), index_}; }
  std::string name() const { return edge().name(); }
  DType dtype() const { return edge().type().dtype; }
  const Shape& shape() const { return edge().type().shape; }
  // The number of axes after the first that row splits describe; see ops/ragged.h.
  int ragged_rank() const { return edge().type().ragged_rank; }

  // Indexes and slices as NumPy does: `x[0]`, `x[Slice{1, 3}]`, `x[{kEllipsis, -1}]`. See
  // ops/slicing.h, which defines these.
  Output operator[](const Index& index) const;
  Output operator[](std::initializer_list<Index> indices) const;

  // Whether these are the same tensor of the graph. Equal() compares values.
  friend bool operator==(const Output&, const Output&) = default;

 private:
  Operation operation_;
  int index_ = 0;
};

// A node to add, with TensorFlow's names for the op and its attributes. Attributes that follow from
// the inputs, or that have their default, can be left out.
struct NodeSpec {
  std::string op;
  std::vector<Output> inputs;
  Attrs attrs;
  // The op's name if empty. A name that is taken gets a suffix, as in "name_1".
  std::string name;
  std::vector<Operation> control_inputs;
};

// Prints as in `Output("mul:0", shape=(), dtype=int32)`.
std::ostream& operator<<(std::ostream& out, const Output& output);
// Prints as in `Operation("init", op=NoOp, inputs=[^y/Assign])`.
std::ostream& operator<<(std::ostream& out, const Operation& operation);

}  // namespace sluice

#endif  // SLUICE_GRAPH_GRAPH_H_
