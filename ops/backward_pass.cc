#include "sluice/ops/backward_pass.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "sluice/graph/dependency_order.h"
#include "sluice/graph/graph_state.h"
#include "sluice/graph/message.h"
#include "sluice/graph/op_def.h"
#include "sluice/ops/arithmetic.h"
#include "sluice/ops/joining.h"
#include "sluice/ops/math.h"
#include "sluice/ops/output_at.h"

namespace sluice::internal {
namespace {

bool CanHaveGradient(const Edge& edge) {
  constexpr DTypeSet kSmooth = kFloats | kComplexes | DTypeSet{DType::kVariant, DType::kUnknown};
  if (edge.index == kWholeNode) return false;
  const TensorType& type = edge.type();
  return kSmooth.contains(type.dtype == DType::kResource ? type.held_dtype : type.dtype);
}

bool BlocksGradients(const Node& node) { return node.def != nullptr && IsFlat(*node.def); }

// The nodes on a smooth path from `xs` to `ys`, each after its inputs, and the tensors on one.
struct Path {
  Path(const GraphState& graph, const std::vector<Edge>& xs, const std::vector<Edge>& ys) {
    const std::set<Edge> sources(xs.begin(), xs.end());
    std::set<const Node*> varying;
    const auto varies = [&](const Edge& edge) {
      return CanHaveGradient(edge) && (varying.contains(edge.node) || sources.contains(edge));
    };
    nodes = DependencyOrder(graph, ys, [&](const Edge& edge) {
      return CanHaveGradient(edge) && !BlocksGradients(*edge.node);
    });
    std::erase_if(nodes, [&](const Node* node) {
      const std::vector<Edge>& inputs = graph.Current(*node).inputs;
      std::ranges::copy_if(inputs, std::inserter(tensors, tensors.end()), varies);
      return !(std::ranges::any_of(inputs, varies) && varying.insert(node).second);
    });
    std::ranges::copy_if(ys, std::inserter(tensors, tensors.end()), varies);
  }

  std::vector<const Node*> nodes;
  std::set<Edge> tensors;
};

// The gradients that have reached each tensor.
class Totals {
 public:
  explicit Totals(Graph graph) : graph_(std::move(graph)) {}

  void Add(const Edge& edge, const Gradient& gradient) { parts_[edge].push_back(gradient); }

  std::optional<Gradient> Sum(const Edge& edge) {
    const auto found = parts_.find(edge);
    if (found == parts_.end()) return std::nullopt;
    std::vector<Gradient>& parts = found->second;
    if (parts.size() == 1) return parts[0];
    const bool is_sparse = std::ranges::all_of(parts, [](auto& part) { return !!part.rows; });
    parts = {is_sparse ? Joined(parts) : Added(parts, OutputAt(graph_, edge))};
    return parts[0];
  }

 private:
  static Gradient Joined(const std::vector<Gradient>& parts) {
    std::vector<Operand> values;
    std::vector<Operand> rows;
    for (const Gradient& part : parts) {
      values.emplace_back(part.values);
      rows.emplace_back(Cast(*part.rows, DType::kInt64));
    }
    return {Concat(values, 0), Concat(rows, 0)};
  }

  static Gradient Added(const std::vector<Gradient>& parts, const Output& of) {
    std::vector<Operand> terms;
    for (const Gradient& part : parts) terms.emplace_back(Densify(part, of));
    return {AddN(terms)};
  }

  Graph graph_;
  std::map<Edge, std::vector<Gradient>> parts_;
};

void ApplyRule(const Node& node, Backprop& step) {
  if (node.def == nullptr) throw Failure(ErrorCode::kUnimplemented, "Sluice lacks this op");
  if (!node.def->gradient) {
    throw Failure(ErrorCode::kUnimplemented, "this op has no gradient: ", node.def->no_gradient,
                  "; StopGradient or CustomGradient would go around it");
  }
  node.def->gradient(step);
}

}  // namespace

bool IsFlat(const OpDef& op) {
  const auto* rule = op.gradient.target<void (*)(Backprop&)>();
  return rule != nullptr && *rule == ZeroGradient;
}

std::set<Edge> TensorsBetween(const Graph& graph, const std::vector<Edge>& xs,
                              const std::vector<Edge>& ys) {
  return Path(graph.state(), xs, ys).tensors;
}

std::vector<std::optional<Gradient>> Backpropagate(
    const Graph& graph, const std::vector<std::pair<Edge, Gradient>>& seeds,
    const std::vector<Edge>& xs) {
  GraphState& state = graph.state();
  const auto ys = std::views::keys(seeds);
  const Path path(state, xs, {ys.begin(), ys.end()});
  Totals totals(graph);
  for (const auto& [y, seed] : seeds) {
    if (path.tensors.contains(y)) totals.Add(y, seed);
  }

  for (const Node* original : path.nodes | std::views::reverse) {
    const Node& node = state.Current(*original);
    // A node's gradient is named after it, and runs where it does.
    const Scope beside(state.Enter([&](Scopes& scopes) {
      scopes.prefix += node.name + "_grad/";
      if (!node.device.empty()) scopes.device = node.device;
    }));
    std::vector<std::optional<Gradient>> arriving(std::max<std::size_t>(node.outputs.size(), 1));
    for (int i = 0; i < std::ssize(arriving); ++i) arriving[i] = totals.Sum({original, i});
    if (node.def && std::ranges::none_of(arriving, &std::optional<Gradient>::has_value)) continue;
    std::vector<bool> wanted;
    for (const Edge& input : node.inputs) wanted.push_back(path.tensors.contains(input));

    Backprop step({graph, &node}, std::move(arriving), std::move(wanted));
    try {
      ApplyRule(node, step);
    } catch (const Error& error) {
      throw Failure(error.code(), "cannot differentiate ", node, ": ", error.what());
    }
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      if (step.given()[i]) totals.Add(node.inputs[i], *step.given()[i]);
    }
  }

  std::vector<std::optional<Gradient>> gradients;
  for (const Edge& x : xs) gradients.push_back(totals.Sum(x));
  return gradients;
}

}  // namespace sluice::internal
