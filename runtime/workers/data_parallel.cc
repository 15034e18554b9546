#include "sluice/runtime/workers/data_parallel.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <source_location>
#include <string>
#include <utility>
#include <vector>

#include "sluice/graph/dependency_order.h"
#include "sluice/graph/graph_state.h"
#include "sluice/graph/message.h"
#include "sluice/graph/op_def.h"
#include "sluice/ops/arithmetic.h"
#include "sluice/ops/composite.h"
#include "sluice/ops/filling.h"
#include "sluice/ops/identity.h"
#include "sluice/ops/math.h"
#include "sluice/runtime/workers/bucket.h"
#include "sluice/runtime/workers/collectives.h"
#include "sluice/runtime/workers/communicator.h"

namespace sluice {
namespace {

using internal::Communicator;
using internal::Message;

// Smaller messages cost more in latency than they gain by starting early.
constexpr std::int64_t kSmallestBucketBytes = 1 << 20;
constexpr std::int64_t kMostBuckets = 8;

std::int64_t BytesOf(const Variable& variable) {
  const std::int64_t count =
      variable.shape().is_fully_known() ? variable.shape().num_elements() : 0;
  return count * static_cast<std::int64_t>(SizeOf(variable.dtype()));
}

DType SentAs(const Variable& variable) {
  return kHalves.contains(variable.dtype()) ? DType::kFloat32 : variable.dtype();
}

// Groups the dense gradients, in the order in which the backward pass gives them.
std::vector<std::vector<VariableGradient*>> Buckets(std::vector<VariableGradient>& gradients) {
  std::vector<VariableGradient*> dense;
  std::int64_t total = 0;
  for (VariableGradient& entry : gradients) {
    if (entry.gradient.rows) continue;
    dense.push_back(&entry);
    total += BytesOf(entry.variable);
  }
  std::ranges::stable_sort(dense, {}, [](const VariableGradient* entry) {
    return entry->gradient.values.edge().node->id;
  });

  std::vector<std::vector<VariableGradient*>> buckets;
  std::map<DType, std::pair<std::vector<VariableGradient*>, std::int64_t>> open;
  for (VariableGradient* entry : dense) {
    auto& [members, bytes] = open[SentAs(entry->variable)];
    members.push_back(entry);
    bytes += BytesOf(entry->variable);
    if (bytes < std::max(kSmallestBucketBytes, total / kMostBuckets)) continue;
    buckets.push_back(std::exchange(members, {}));
    bytes = 0;
  }
  for (const auto& [dtype, bucket] : open) {
    if (!bucket.first.empty()) buckets.push_back(bucket.first);
  }
  return buckets;
}

// Constants and the sizes of feeds may differ from worker to worker.
void RequireSameGraph(const std::vector<const Node*>& nodes) {
  std::string variables = "reached DataParallel::Minimize";
  std::string others;
  for (const Node* node : nodes) {
    const TensorType& type = Edge{node}.type();
    if (node->inputs.empty() && type.held_dtype != DType::kUnknown) {
      variables += Message("\nthe variable '", node->name, "' as ", type.held_dtype, " of shape ",
                           type.shape);
    } else {
      others += Message("\nthe node '", node->name, "' (", node->op, ")");
      for (const Edge& input : node->inputs)
        others += Message(&input == node->inputs.data() ? " of '" : ", '", input.name(), "'");
    }
  }
  Communicator::Current().Run(variables + others, [] { return std::vector<Tensor>(); });
}

// The variables other than trainable ones that `nodes` may write.
std::vector<Variable> SideEffects(const Graph& graph, const std::vector<const Node*>& nodes) {
  std::set<Edge> touched;
  for (const Node* node : nodes) {
    if (node->def != nullptr && node->def->has_effect)
      touched.insert(node->inputs.begin(), node->inputs.end());
  }
  std::vector<Variable> variables = GlobalVariables(graph);
  std::erase_if(variables, [&](const Variable& variable) {
    return variable.trainable() || !touched.contains(variable.handle().edge());
  });
  return variables;
}

}  // namespace

std::vector<VariableGradient> AverageGradients(std::vector<VariableGradient> gradients) {
  const double share = 1.0 / Communicator::Current().count();
  const std::vector<std::vector<VariableGradient*>> buckets = Buckets(gradients);
  std::vector<Operation> starts;
  for (const auto& bucket : buckets) {
    std::vector<Output> tensors;
    for (const VariableGradient* entry : bucket) {
      const Output& values = entry->gradient.values;
      tensors.push_back(values.dtype() == SentAs(entry->variable)
                            ? values
                            : Cast(values, SentAs(entry->variable)));
    }
    starts.push_back(internal::StartSum(tensors, starts, true, "bucket"));
  }
  for (auto& [variable, gradient] : gradients) {
    if (gradient.rows) gradient = {AllGather(gradient.values) * share, AllGather(*gradient.rows)};
  }
  for (std::size_t i = 0; i < buckets.size(); ++i) {
    const std::vector<Output> sums = internal::FinishSum(starts[i]);
    for (std::size_t j = 0; VariableGradient* entry : buckets[i])
      entry->gradient.values = Cast(sums[j++] * share, entry->variable.dtype());
  }
  return gradients;
}

Operation DataParallel::Minimize(const Operand& loss, const MinimizeOptions& options) const {
  std::vector<VariableGradient> gradients = ComputeGradients(loss, options.variables);
  const Graph& graph = loss.output()->graph();
  const std::vector<const Node*> forward =
      DependencyOrder(graph.state(), {loss.output()->edge()}, [](const Edge&) { return true; });
  RequireSameGraph(forward);

  std::vector<Operation> parts;
  {
    const internal::Composite scope("workers", {loss});
    gradients = AverageGradients(std::move(gradients));
    const Scope after = graph.ControlDependencies({*loss.output()});
    for (const Variable& variable : SideEffects(graph, forward))
      parts.emplace_back(variable.Assign(Broadcast(variable)));
  }
  parts.push_back(optimizer_->Apply(std::move(gradients), options));
  return Group(graph, parts, "DataParallel", loss.location());
}

Operation BroadcastVariables(const Graph& graph, std::source_location location) {
  std::vector<Operation> assignments;
  const Scope scope = graph.NameScope("broadcast_variables");
  for (const Variable& variable : GlobalVariables(graph)) {
    // Both spellings end in a node of one name, since that is what the workers compare.
    const bool is_read = Communicator::Current().rank() == 0 || !variable.shape().is_fully_known();
    const Output value = is_read ? variable.Read(location)
                                 : Zeros(graph, variable.dtype(), variable.shape(), {}, location);
    const Output named = Identity(value, variable.name() + "/value");
    assignments.emplace_back(variable.Assign(
        AddOp("WorkersBroadcast", {named}, {{"is_variable", true}}, variable.name()).output()));
  }
  return Group(graph, assignments, "all", location);
}

}  // namespace sluice
