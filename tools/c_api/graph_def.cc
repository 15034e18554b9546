// Importing and exporting GraphDefs.
#include "sluice/graph/formats/graph_def.h"

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>
#include <new>
#include <string>
#include <utility>
#include <vector>

#include "sluice/graph/formats/graph_file.h"
#include "sluice/graph/formats/graph_import.h"
#include "sluice/graph/graph_state.h"
#include "sluice/tools/c_api/graph.h"
#include "sluice/tools/c_api/status.h"

namespace sl = sluice;
using sl::c_api::Guarded;
using sl::c_api::Required;
using sl::internal::kWholeNode;

struct TF_ImportGraphDefOptions {
  // A node's name, and an output's index or kWholeNode.
  using Name = std::pair<std::string, int>;

  std::string prefix;
  std::string device;
  bool uniquifies_names = false;
  bool uniquifies_prefix = false;
  std::map<Name, TF_Output> replacements;
  std::vector<TF_Operation*> control_inputs;
  std::vector<Name> returned_outputs;
  std::vector<std::string> returned_operations;
};

struct TF_ImportGraphDefResults {
  std::vector<TF_Output> outputs;
  std::vector<TF_Operation*> operations;
  // The mappings that named nothing. The pointers are into `unused`.
  std::vector<std::string> unused;
  std::vector<const char*> unused_names;
  std::vector<int> unused_indices;
};

namespace {

std::string FreePrefix(const TF_Graph& graph, std::string wanted) {
  if (wanted.ends_with('/')) wanted.pop_back();
  std::string prefix = wanted;
  const auto is_under = [&](const TF_Operation& operation) {
    return (operation.node->name + "/").starts_with(prefix + "/");
  };
  for (int suffix = 1; std::ranges::any_of(graph.operations, is_under); ++suffix) {
    prefix = wanted + "_" + std::to_string(suffix);
  }
  return prefix;
}

// Looks the names up, and notes in `results` the mappings whose node `source` lacks.
sl::internal::ImportOptions Resolve(const TF_ImportGraphDefOptions& options,
                                    const sl::Graph& source, const TF_Graph& graph,
                                    TF_ImportGraphDefResults& results) {
  sl::internal::ImportOptions resolved{
      .prefix = options.uniquifies_prefix ? FreePrefix(graph, options.prefix) : options.prefix,
      .renames = options.uniquifies_names,
      .device = options.device};
  for (const TF_Operation* control : options.control_inputs)
    resolved.control_inputs.push_back(&graph.Resolve(control).node());
  for (const auto& [name, replacement] : options.replacements) {
    if (const sl::Node* node = source.state().FindNode(name.first)) {
      resolved.replacements[{node, name.second}] =
          name.second == kWholeNode ? sl::Edge{&graph.Resolve(replacement.oper).node(), kWholeNode}
                                    : graph.Resolve(replacement).edge();
    } else {
      results.unused.push_back(name.first);
      results.unused_indices.push_back(name.second);
    }
  }
  for (const std::string& name : results.unused) results.unused_names.push_back(name.c_str());
  return resolved;
}

std::unique_ptr<TF_ImportGraphDefResults> Import(TF_Graph& graph, const TF_Buffer& bytes,
                                                 const TF_ImportGraphDefOptions& options) {
  const sl::Graph source = sl::ParseGraph(sl::c_api::Bytes(bytes.data, bytes.length));
  std::vector<sl::Edge> outputs;
  std::vector<const sl::Node*> operations;
  for (const auto& [name, index] : options.returned_outputs)
    outputs.push_back(source.operation(name).output(index).edge());
  for (const std::string& name : options.returned_operations)
    operations.push_back(&source.operation(name).node());

  auto results = std::make_unique<TF_ImportGraphDefResults>();
  const std::scoped_lock lock(graph.mutex);
  const sl::internal::ImportOptions resolved = Resolve(options, source, graph, *results);
  if (graph.operations.empty() && resolved.prefix.empty() && resolved.device.empty()) {
    graph.graph = source;
  } else {
    const auto copies = sl::internal::ImportGraph(source, graph.graph, resolved);
    for (const sl::Node*& node : operations) node = copies.at(node);
    for (sl::Edge& edge : outputs) {
      const auto replaced = resolved.replacements.find(edge);
      edge = replaced == resolved.replacements.end() ? sl::Edge{copies.at(edge.node), edge.index}
                                                     : replaced->second;
    }
  }
  graph.Index(graph.graph.state().nodes());
  for (const sl::Edge& edge : outputs) results->outputs.push_back(graph.OutputAt(edge));
  for (const sl::Node* node : operations) results->operations.push_back(graph.by_node.at(node));
  return results;
}

}  // namespace

void TF_GraphToGraphDef(TF_Graph* graph, TF_Buffer* graph_def, TF_Status* status) {
  Guarded(status, [&] {
    const std::scoped_lock lock(Required(graph, "the graph").mutex);
    sl::c_api::Fill(graph_def, sl::SerializeGraph(graph->graph));
  });
}

void TF_GraphVersions(TF_Graph* graph, TF_Buffer* version_def, TF_Status* status) {
  Guarded(status, [&] {
    const std::scoped_lock lock(Required(graph, "the graph").mutex);
    sl::c_api::Fill(version_def, sl::internal::SerializeVersions(graph->graph));
  });
}

TF_ImportGraphDefOptions* TF_NewImportGraphDefOptions() {
  return new (std::nothrow) TF_ImportGraphDefOptions;
}
void TF_DeleteImportGraphDefOptions(TF_ImportGraphDefOptions* options) { delete options; }

void TF_ImportGraphDefOptionsSetPrefix(TF_ImportGraphDefOptions* options, const char* prefix) {
  Guarded(nullptr, [&] { options->prefix = prefix; });
}

void TF_ImportGraphDefOptionsSetDefaultDevice(TF_ImportGraphDefOptions* options,
                                              const char* device) {
  Guarded(nullptr, [&] { options->device = device; });
}

void TF_ImportGraphDefOptionsSetUniquifyNames(TF_ImportGraphDefOptions* options,
                                              unsigned char uniquify) {
  options->uniquifies_names = uniquify != 0;
}

void TF_ImportGraphDefOptionsSetUniquifyPrefix(TF_ImportGraphDefOptions* options,
                                               unsigned char uniquify) {
  options->uniquifies_prefix = uniquify != 0;
}

void TF_ImportGraphDefOptionsAddInputMapping(TF_ImportGraphDefOptions* options, const char* name,
                                             int index, TF_Output replacement) {
  Guarded(nullptr,
          [&] { options->replacements[{name, std::max(index, kWholeNode)}] = replacement; });
}

void TF_ImportGraphDefOptionsRemapControlDependency(TF_ImportGraphDefOptions* options,
                                                    const char* name, TF_Operation* replacement) {
  TF_ImportGraphDefOptionsAddInputMapping(options, name, kWholeNode, {replacement, kWholeNode});
}

void TF_ImportGraphDefOptionsAddControlDependency(TF_ImportGraphDefOptions* options,
                                                  TF_Operation* operation) {
  Guarded(nullptr, [&] { options->control_inputs.push_back(operation); });
}

void TF_ImportGraphDefOptionsAddReturnOutput(TF_ImportGraphDefOptions* options, const char* name,
                                             int index) {
  Guarded(nullptr, [&] { options->returned_outputs.emplace_back(name, index); });
}

void TF_ImportGraphDefOptionsAddReturnOperation(TF_ImportGraphDefOptions* options,
                                                const char* name) {
  Guarded(nullptr, [&] { options->returned_operations.emplace_back(name); });
}

int TF_ImportGraphDefOptionsNumReturnOutputs(const TF_ImportGraphDefOptions* options) {
  return options->returned_outputs.size();
}

int TF_ImportGraphDefOptionsNumReturnOperations(const TF_ImportGraphDefOptions* options) {
  return options->returned_operations.size();
}

void TF_DeleteImportGraphDefResults(TF_ImportGraphDefResults* results) { delete results; }

void TF_ImportGraphDefResultsReturnOutputs(TF_ImportGraphDefResults* results, int* count,
                                           TF_Output** outputs) {
  *count = results->outputs.size();
  *outputs = results->outputs.data();
}

void TF_ImportGraphDefResultsReturnOperations(TF_ImportGraphDefResults* results, int* count,
                                              TF_Operation*** operations) {
  *count = results->operations.size();
  *operations = results->operations.data();
}

void TF_ImportGraphDefResultsMissingUnusedInputMappings(TF_ImportGraphDefResults* results,
                                                        int* count, const char*** names,
                                                        int** indices) {
  *count = results->unused.size();
  *names = results->unused_names.data();
  *indices = results->unused_indices.data();
}

TF_ImportGraphDefResults* TF_GraphImportGraphDefWithResults(TF_Graph* graph,
                                                            const TF_Buffer* graph_def,
                                                            const TF_ImportGraphDefOptions* options,
                                                            TF_Status* status) {
  return Guarded(status, [&] {
    return Import(Required(graph, "the graph"), Required(graph_def, "the GraphDef"),
                  options == nullptr ? TF_ImportGraphDefOptions() : *options)
        .release();
  });
}

void TF_GraphImportGraphDef(TF_Graph* graph, const TF_Buffer* graph_def,
                            const TF_ImportGraphDefOptions* options, TF_Status* status) {
  delete TF_GraphImportGraphDefWithResults(graph, graph_def, options, status);
}

void TF_GraphImportGraphDefWithReturnOutputs(TF_Graph* graph, const TF_Buffer* graph_def,
                                             const TF_ImportGraphDefOptions* options,
                                             TF_Output* outputs, int count, TF_Status* status) {
  Guarded(status, [&] {
    const std::size_t asked = Required(options, "the options").returned_outputs.size();
    if (sl::c_api::Array(outputs, count).size() != asked) {
      throw sl::c_api::InvalidArgument("the options ask for ", asked, " outputs, not ", count);
    }
    std::ranges::copy(
        Import(Required(graph, "the graph"), Required(graph_def, "the GraphDef"), *options)
            ->outputs,
        outputs);
  });
}
