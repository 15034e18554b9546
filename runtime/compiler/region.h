#ifndef SLUICE_RUNTIME_COMPILER_REGION_H_
#define SLUICE_RUNTIME_COMPILER_REGION_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "sluice/graph/error.h"
#include "sluice/ops/primitives/builder.h"
#include "sluice/ops/primitives/expansion.h"
#include "sluice/runtime/compiler/prune.h"
#include "sluice/runtime/compiler/schedule.h"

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
    std::int64_t expanded = 0;
    // Local variables are numbered after the subgraph's.
    int locals = 0;
    std::map<std::pair<int, std::string>, int> companions;
  };

  // For each variable, how many of its writes a node depends on. Null if none.
  using Clock = std::shared_ptr<const std::map<int, int>>;

  // What is known of the nodes of the top level, or of one call, so far. A dead tensor has no
  // value.
  struct Expanded {
    std::vector<std::optional<ir::Value>> outputs;
    Clock clock;
  };
  using Table = std::unordered_map<const Node*, Expanded>;

  Region(Shared& shared, Region* parent)
      : shared_(&shared), parent_(parent), builder_(shared.sizes, shared.oracle) {}

  ir::Builder& builder() { return builder_; }
  const Request& request() const { return shared_->subgraph.request; }

  // ---- Nodes and calls: region.cc.

  // Gives `edge` a value, which takes the place of any that its node computes.
  static void Feed(Table& table, const Edge& edge, const ir::Value& value);

  // Expands the nodes of `schedule`, whose inputs are among them or in `table`, and adds them to
  // it.
  void Expand(const Schedule& schedule, Table& table);

  // The tensor at `edge`, or for a handle its variable's value.
  ir::Value Fetch(const Table& table, const Edge& edge);

  ir::Values Call(std::string_view function, const ir::Values& arguments) override;
  std::function<std::string(std::string_view path)> FileReader() override;

  // ---- Variables, which go by their number: region_variables.cc.

  void SetStart(int variable, const ir::Value& value) { variables_[variable].start = value; }
  ir::Value Latest(int variable);
  // Leaves out those that this region made.
  std::vector<int> WrittenVariables() const;

  ir::Value Handle(const Node& node) override;
  ir::Value Read(const ir::Value& handle) override;
  ir::Value ReadLatest(const ir::Value& handle) override;
  bool IsInitialized(const ir::Value& handle) override;
  void Write(const ir::Value& handle, const ir::Value& value) override;
  ir::Value NewLocal(const ir::Value& initial) override;
  ir::Value Companion(const ir::Value& handle, const std::string& key,
                      const std::function<ir::Value(const ir::Value&)>& initial) override;

  // ---- Branches and loops: region_control_flow.cc.

  ir::Values If(const ir::Value& condition, std::string_view if_true, std::string_view if_false,
                const ir::Values& arguments) override;
  ir::Values Case(const ir::Value& index, std::span<const FunctionName> branches,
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

  // Each expands a part of a branch or a loop into the region that it is given.
  using Branch = std::function<ir::Values(Region&)>;
  using Step = std::function<ir::Values(Region&, const ir::Values&)>;
  struct Loop;

  static bool IsHandle(const ir::Value& value) { return value.dtype() == DType::kResource; }
  // Null for a dead tensor, where At() throws.
  static const ir::Value* Lookup(const Table& table, const Edge& edge);
  static const ir::Value& At(const Table& table, const Edge& edge);
  static Clock Later(const Clock& a, const Clock& b);
  static Clock After(std::span<const Clock> clocks);

  // Moves the clock on to after those nodes of `edges` that are in `table`, or after all in it.
  void Follow(const Table& table, std::span<const Edge> edges);
  void FollowAll(const Table& table);
  void ExpandTasks(const Stage& stage, Table& table);
  void ExpandNode(const Node& original, Table& table);

  // The value that the current node sees, or that all writes so far give.
  std::optional<ir::Value> Find(int variable, bool latest);
  ir::Value Require(int variable, bool latest);
  void Append(int variable, const ir::Value& value);

  // A value of an enclosing region, as one of this region. What that needs becomes a parameter.
  ir::Value Import(const ir::Value& outer);
  ir::Values Import(const ir::Values& outer);
  // Ends this region, and appends what its Import() calls took to `inputs`.
  std::shared_ptr<ir::Program> Finish(const ir::Values& results, std::vector<ir::View>& inputs);
  // Whether `sizes` mean something outside the regions whose symbols start at `first_symbol`.
  bool AreOuter(const ir::Sizes& sizes, int first_symbol) const;
  // Something that can stand where `like`, from one of those regions, would, and is never read.
  ir::Value StandIn(const ir::Value& like, int first_symbol);

  // The value of the bool scalar `truth` if it is a constant; and if a plan can be compiled for
  // each of the two.
  static std::optional<bool> ConstantTruth(const ir::Value& truth);
  std::optional<bool> Decide(const ir::Value& truth);

  ir::Values Choose(const ir::Value& truth, const Branch& if_true, const Branch& if_false);
  ir::Values EmitIf(const ir::Value& truth, const Branch& if_true, const Branch& if_false);
  // `is_kept` tells the values that the body gives back as they are.
  ir::Values Repeat(const Step& condition, const Step& body, const ir::Values& initial,
                    const std::function<bool(std::size_t)>& is_kept);
  // Returns false, having widened `loop`, if the body does more than it allows for.
  bool EmitWhile(Loop& loop);

  // ---- TensorFlow 1's control flow: region_dataflow.cc.

  ir::Value Holds(const Guard& guard, const Table& table);
  // A predicate that is a TensorFlow 1 variable. Once a branch on it has written it, the rest of
  // the conditional goes by the value that it had at the clock `tested`.
  ir::Value ReadPredicate(const Edge& predicate, const ir::Value& handle);
  void SettlePredicates(const Stage& stage, const Table& table, const Clock& tested);
  Table Imported(const Table& outer, std::span<const Edge> edges);
  void ExpandGuarded(const Stage& stage, Table& table);
  void EmitGuarded(const ir::Value& truth, const Stage& stage, Table& table);
  // Makes a run in which `truth` holds throw `error`.
  void FailIf(const ir::Value& truth, const Error& error);
  void CheckComputed(const Schedule& schedule, const Table& table);
  // Returns false, having done nothing, if `task` is an ordinary node.
  bool ExpandDataflow(const Task& task, Table& table);
  ir::Values Merge(const Task& task, const Table& table, std::size_t first);
  void ExpandFrame(const Task& task, Table& table);

  Shared* shared_;
  Region* parent_;
  ir::Builder builder_;
  std::map<int, History> variables_;
  // The local variables that this region made, or took over from its branches.
  std::set<int> locals_;
  // The node being expanded, and what it depends on.
  const Node* node_ = nullptr;
  Clock clock_;
  std::map<Edge, ir::Value> settled_predicates_;
  // Whether an initializer depends on it, or on the call that it is part of.
  bool is_initializing_ = false;
  // By the enclosing region's buffer, this region's.
  std::map<int, int> imported_;
  std::vector<ir::View> captures_;
};

}  // namespace sluice::compiler

#endif  // SLUICE_RUNTIME_COMPILER_REGION_H_
