#ifndef SLUICE_RUNTIME_COMPILER_REGION_H_
#define SLUICE_RUNTIME_COMPILER_REGION_H_

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "sluice/ops/primitives/builder.h"
#include "sluice/ops/primitives/expansion.h"
#include "sluice/runtime/compiler/prune.h"

namespace sluice::compiler {

// Expands nodes into one program: the top level, a branch or a loop body. Calls are inlined, and
// variables become plain values, one for each write.
class Region final : public ir::Environment {
 public:
  // What all the regions of one expansion share.
  struct Shared {
    const Subgraph& subgraph;
    ir::SizeTable& sizes;
    ir::Builder::Oracle oracle;
    // The nodes that an initializer in this run depends on.
    std::unordered_set<const Node*> initializing;
    int depth = 0;
  };

  // For each variable, how many of its writes a node depends on. Null if none.
  using Clock = std::shared_ptr<const std::map<int, int>>;

  // What is known of the nodes of the top level, or of one call, so far.
  struct Expanded {
    std::vector<std::optional<ir::Value>> outputs;
    Clock clock;
  };
  using Table = std::unordered_map<const Node*, Expanded>;

  Region(Shared& shared, Region* parent)
      : shared_(&shared), parent_(parent), builder_(shared.sizes, shared.oracle) {}

  ir::Builder& builder() { return builder_; }
  const Request& request() const { return shared_->subgraph.request; }

  // Gives `edge` a value, which takes the place of any that its node computes.
  static void Feed(Table& table, const Edge& edge, const ir::Value& value);
  // Expands `nodes`, whose inputs are among them or in `table`, and adds them to it.
  void Expand(std::span<const Node* const> nodes, Table& table);
  // The tensor at `edge`, or for a handle its variable's value.
  ir::Value Fetch(const Table& table, const Edge& edge);

  // Variables go by their number in the subgraph.
  void SetStart(int variable, const ir::Value& value) { variables_[variable].start = value; }
  ir::Value Latest(int variable);
  std::vector<int> WrittenVariables() const;

  ir::Value Handle(const Node& node) override;
  ir::Value Read(const ir::Value& handle) override;
  ir::Value ReadLatest(const ir::Value& handle) override;
  bool IsInitialized(const ir::Value& handle) override;
  void Write(const ir::Value& handle, const ir::Value& value) override;
  ir::Values Call(std::string_view function, const ir::Values& arguments) override;
  std::function<std::string(std::string_view path)> FileReader() override;

  // These, and the private functions for them, are in region_control_flow.cc.
  ir::Values If(const ir::Value& condition, std::string_view if_true, std::string_view if_false,
                const ir::Values& arguments) override;
  ir::Values While(std::string_view condition, std::string_view body,
                   const ir::Values& initial) override;

 private:
  struct History {
    std::optional<ir::Value> start;
    std::vector<ir::Value> writes;
    // How many writes there were after the initializer's.
    int initialized = 0;
  };
  struct Loop;

  void ExpandNode(const Node& original, Table& table);
  // The value that the current node sees, or that all writes so far give.
  std::optional<ir::Value> Find(int variable, bool latest);
  ir::Value Require(int variable, bool latest);
  void Append(int variable, const ir::Value& value);

  // A value of the enclosing region, as one of this region. What that needs becomes a parameter.
  ir::Value Import(const ir::Value& outer);
  ir::Values Import(const ir::Values& outer);
  // Ends this region, and appends what its Import() calls took to `inputs`.
  std::shared_ptr<ir::Program> Finish(const ir::Values& results, std::vector<ir::View>& inputs);
  ir::Values EmitIf(const ir::Value& truth, std::string_view if_true, std::string_view if_false,
                    const ir::Values& arguments);
  // Returns false, having widened `loop`, if the body does more than it allows for.
  bool EmitWhile(Loop& loop);
  // The value of the bool scalar `truth`, if a plan can be compiled for each of the two.
  std::optional<bool> Decide(const ir::Value& truth);

  Shared* shared_;
  Region* parent_;
  ir::Builder builder_;
  std::map<int, History> variables_;
  // The node being expanded, and what it depends on.
  const Node* node_ = nullptr;
  Clock clock_;
  // Whether an initializer depends on it, or on the call that it is part of.
  bool is_initializing_ = false;
  // By the enclosing region's buffer, this region's.
  std::map<int, int> imported_;
  std::vector<ir::View> captures_;
};

}  // namespace sluice::compiler

#endif  // SLUICE_RUNTIME_COMPILER_REGION_H_
