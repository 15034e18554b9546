// Graphs: finding, adding and differentiating nodes.
#include "sluice/tools/c_api/graph.h"

#include <algorithm>
#include <iterator>
#include <memory>
#include <optional>
#include <span>
#include <utility>

#include "sluice/graph/graph_state.h"
#include "sluice/ops/arithmetic.h"
#include "sluice/ops/gradients.h"
#include "sluice/tools/c_api/status.h"
#include "sluice/tools/c_api/tensor.h"

namespace sl = sluice;
using sl::c_api::Array;
using sl::c_api::Guarded;
using sl::c_api::InvalidArgument;
using sl::c_api::Required;

void TF_Graph::Index(const std::vector<const sl::Node*>& nodes) {
  const std::size_t first = operations.size();
  for (const sl::Node* node : nodes) {
    if (!by_node.contains(node)) by_node[node] = &operations.emplace_back(TF_Operation{this, node});
  }
  for (std::size_t i = first; i < operations.size(); ++i) {
    TF_Operation* added = &operations[i];
    for (int index = 0; const sl::Edge& input : added->node->inputs) {
      by_node.at(input.node)->consumers.push_back({added, index++});
    }
    for (const sl::Node* control : added->node->control_inputs)
      by_node.at(control)->control_outputs.push_back(added);
  }
}

sl::Operation TF_Graph::Resolve(const TF_Operation* operation) const {
  if (operation == nullptr) {
    throw InvalidArgument(
        "an operation is null, which is what TF_GraphOperationByName gives for a name that the "
        "graph lacks");
  }
  if (operation->owner != this)
    throw InvalidArgument(*operation->node, " belongs to another graph");
  return {graph, operation->node};
}

sl::Output TF_Graph::Resolve(const TF_Output& output) const {
  return Resolve(output.oper).output(output.index);
}

namespace {

sl::Shape KnownShape(TF_Graph* graph, TF_Output output) {
  const std::scoped_lock lock(Required(graph, "the graph").mutex);
  const sl::Output tensor = graph->Resolve(output);
  // A handle's recorded shape is that of what it refers to.
  return sl::DTypeSet(sl::DType::kResource, sl::DType::kVariant).contains(tensor.dtype())
             ? sl::Shape()
             : tensor.shape();
}

// The sum over the ys.
std::vector<sl::Output> SummedGradients(const TF_Graph& graph, std::span<const TF_Output> ys,
                                        std::span<const TF_Output> xs, const TF_Output* seeds) {
  std::vector<sl::Wrt> sources;
  for (const TF_Output& x : xs) sources.emplace_back(graph.Resolve(x));
  std::vector<std::optional<sl::Output>> sums(xs.size());
  for (const TF_Output& y : ys) {
    sl::GradientOptions options;
    if (seeds != nullptr) options.seed = graph.Resolve(*seeds++);
    for (auto sum = sums.begin();
         const auto& term : sl::Gradients(graph.Resolve(y), sources, options)) {
      if (term) *sum = *sum ? **sum + *term : *term;
      ++sum;
    }
  }
  std::vector<sl::Output> gradients;
  for (const auto& sum : sums) {
    if (!sum)
      throw InvalidArgument("there is no gradient for '", sources[gradients.size()].tensor().name(),
                            "': no y depends on it");
    gradients.push_back(*sum);
  }
  return gradients;
}

}  // namespace

TF_Graph* TF_NewGraph() {
  return Guarded(nullptr, [] { return new TF_Graph; });
}

void TF_DeleteGraph(TF_Graph* graph) {
  if (graph != nullptr && --graph->users == 0) delete graph;
}

TF_Operation* TF_GraphOperationByName(TF_Graph* graph, const char* name) {
  const std::scoped_lock lock(graph->mutex);
  const auto found = graph->by_node.find(graph->graph.state().FindNode(name));
  return found == graph->by_node.end() ? nullptr : found->second;
}

TF_Operation* TF_GraphNextOperation(TF_Graph* graph, size_t* position) {
  const std::scoped_lock lock(graph->mutex);
  return *position < graph->operations.size() ? &graph->operations[(*position)++] : nullptr;
}

int TF_GraphGetTensorNumDims(TF_Graph* graph, TF_Output output, TF_Status* status) {
  return Guarded(status, [&] { return KnownShape(graph, output).rank(); });
}

void TF_GraphGetTensorShape(TF_Graph* graph, TF_Output output, int64_t* dims, int num_dims,
                            TF_Status* status) {
  Guarded(status, [&] {
    const sl::Shape shape = KnownShape(graph, output);
    if (shape.rank() != num_dims)
      throw InvalidArgument("the shape is ", shape, ", whose rank is not ", num_dims);
    std::ranges::copy(shape.dims(), dims);
  });
}

void TF_GraphSetTensorShape(TF_Graph* graph, TF_Output output, const int64_t* dims, int num_dims,
                            TF_Status* status) {
  Guarded(status, [&] {
    const sl::Shape known = KnownShape(graph, output);
    const sl::Shape given = sl::c_api::ShapeOf(dims, num_dims);
    if (!known.IsCompatibleWith(given))
      throw InvalidArgument("the shape is ", known, ", which is not ", given);
    const auto is_no_news = [](std::int64_t old, std::int64_t size) {
      return size == old || size == sl::Shape::kOpen;
    };
    if (!given.has_rank() ||
        (known.has_rank() && std::ranges::equal(known.dims(), given.dims(), is_no_news)))
      return;
    throw sl::c_api::Failure(sl::ErrorCode::kUnimplemented, "the shape ", known, " cannot become ",
                             given, ", since nodes never change; add an EnsureShape node");
  });
}

TF_OperationDescription* TF_NewOperation(TF_Graph* graph, const char* op, const char* name) {
  return Guarded(
      nullptr, [&] { return new TF_OperationDescription{.graph = graph, .op = op, .name = name}; });
}

void TF_AddInput(TF_OperationDescription* description, TF_Output input) {
  TF_AddInputList(description, &input, 1);
}

void TF_AddInputList(TF_OperationDescription* description, const TF_Output* inputs, int count) {
  description->Edit(
      [&] { std::ranges::copy(Array(inputs, count), std::back_inserter(description->inputs)); });
}

void TF_AddControlInput(TF_OperationDescription* description, TF_Operation* input) {
  description->Edit([&] { description->control_inputs.push_back(input); });
}

void TF_SetDevice(TF_OperationDescription* description, const char* device) {
  description->Edit([&] { description->device = device == nullptr ? "" : device; });
}

void TF_ColocateWith(TF_OperationDescription* description, TF_Operation* other) {
  description->Edit([&] { description->device = Required(other, "the operation").node->device; });
}

TF_Operation* TF_FinishOperation(TF_OperationDescription* description, TF_Status* status) {
  const std::unique_ptr<TF_OperationDescription> owned(description);
  return Guarded(status, [&] {
    TF_Graph& graph = Required(Required(description, "the description").graph, "the graph");
    if (owned->failure) std::rethrow_exception(owned->failure);
    const std::scoped_lock lock(graph.mutex);
    if (graph.graph.state().FindNode(owned->name) != nullptr) {
      throw InvalidArgument("the graph already has a node called '", owned->name, "'");
    }
    // The slash keeps the name as it is, also if a scope has had it.
    sl::NodeSpec spec{.op = owned->op, .attrs = std::move(owned->attrs), .name = owned->name + "/"};
    for (const TF_Output& input : owned->inputs) spec.inputs.push_back(graph.Resolve(input));
    for (const TF_Operation* control : owned->control_inputs)
      spec.control_inputs.push_back(graph.Resolve(control));
    const sl::Scope device = graph.graph.OnDevice(owned->device);
    graph.Index({&graph.graph.AddNode(std::move(spec)).node()});
    return &graph.operations.back();
  });
}

void TF_AddGradients(TF_Graph* graph, TF_Output* ys, int num_ys, TF_Output* xs, int num_xs,
                     TF_Output* seeds, TF_Status* status, TF_Output* gradients) {
  TF_AddGradientsWithPrefix(graph, nullptr, ys, num_ys, xs, num_xs, seeds, status, gradients);
}

void TF_AddGradientsWithPrefix(TF_Graph* graph, const char* prefix, TF_Output* ys, int num_ys,
                               TF_Output* xs, int num_xs, TF_Output* seeds, TF_Status* status,
                               TF_Output* gradients) {
  const auto index = [&] { graph->Index(graph->graph.state().nodes()); };
  Guarded(status, [&] {
    const std::scoped_lock lock(Required(graph, "the graph").mutex);
    try {
      const sl::Scope scope = graph->graph.NameScope(prefix == nullptr ? "gradients" : prefix);
      const std::vector<sl::Output> sums =
          SummedGradients(*graph, Array(ys, num_ys), Array(xs, num_xs), seeds);
      index();
      std::ranges::transform(sums, Array(gradients, num_xs).begin(),
                             [&](const sl::Output& sum) { return graph->OutputAt(sum.edge()); });
    } catch (const sl::Error&) {
      // The nodes that were added before the failure stay in the graph.
      index();
      throw;
    }
  });
}
