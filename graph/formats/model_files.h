// What a graph's .meta file or SavedModel says of the files around it, and how to write those two.
// Internal to the library.
#ifndef SLUICE_GRAPH_FORMATS_MODEL_FILES_H_
#define SLUICE_GRAPH_FORMATS_MODEL_FILES_H_

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sluice/graph/formats/checkpoint_writer.h"
#include "sluice/graph/formats/signature.h"
#include "sluice/graph/graph.h"
#include "sluice/graph/node.h"

namespace sluice::internal {

// Whether `node` declares a variable of either of TensorFlow's kinds.
bool IsVariable(const Node& node);

// Whether it declares a lookup table that can change, and so is saved.
bool IsMutableTable(const Node& node);

// A checkpoint has a table as two tensors, whose names are its key's name and these.
inline constexpr std::string_view kTableKeys = "-keys";
inline constexpr std::string_view kTableValues = "-values";

// A variable, or a mutable table.
struct SavedVariable {
  const Node* declaration;
  CheckpointKey key;

  friend auto operator<=>(const SavedVariable&, const SavedVariable&) = default;
};

// What the nodes that TensorFlow put in a graph to restore it would do.
struct LoadedSaver {
  std::vector<SavedVariable> variables;
  // Whether they also change something in another way, and so have to be run.
  bool does_more = false;
  const Node* restore_op = nullptr;
  // The tensor that is fed the checkpoint's prefix.
  std::string prefix_tensor;
};

std::optional<LoadedSaver> FindSaver(const Graph& graph);

// All that a checkpoint of `graph` holds: the variables of its loaded saver, under the keys that
// this uses, and those built in C++; or without one, the global variables and mutable tables. Each
// appears once.
std::vector<SavedVariable> SavedVariables(const Graph& graph);

// What a SavedModel needs before it can run, beside its variables. All empty for any other graph.
struct ModelSetup {
  std::filesystem::path folder;
  // The tensors that are fed the paths of assets, by name.
  std::map<std::string, std::filesystem::path> assets;
  std::string init_op;
};

ModelSetup SetupOf(const Graph& graph);

// A binary MetaGraphDef with the graph, its collections, all else that its own file had, and the
// nodes with which TensorFlow saves and restores `variables`.
std::string SerializeMetaGraph(const Graph& graph, const std::vector<SavedVariable>& variables);

// Writes the same as a SavedModel, with the tensors that `produce` adds. `tags`, unless empty,
// replace the graph's own, and `signatures` are added to its own. If the graph came from a
// SavedModel, that one's assets, and the rest of its checkpoint, are copied.
void WriteSavedModel(const Graph& graph, const std::vector<SavedVariable>& variables,
                     const std::vector<std::string>& tags, const SignatureDefs& signatures,
                     const std::filesystem::path& folder,
                     const std::function<void(const CheckpointWriter::Add&)>& produce);

// The bytes of a binary GraphDef of what `roots` depend on, in which each variable is a constant
// that holds what `read` gives for it. Throws if one of those nodes changes a variable.
std::string SerializeFrozenGraph(
    const Graph& graph, const std::vector<Edge>& roots,
    const std::function<std::vector<Tensor>(const std::vector<const Node*>& variables)>& read);

}  // namespace sluice::internal

#endif  // SLUICE_GRAPH_FORMATS_MODEL_FILES_H_
