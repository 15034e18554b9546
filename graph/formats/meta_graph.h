// Between a Graph and a MetaGraphDef.
#ifndef SLUICE_GRAPH_FORMATS_META_GRAPH_H_
#define SLUICE_GRAPH_FORMATS_META_GRAPH_H_

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "sluice/graph/formats/model_files.h"
#include "sluice/graph/graph.h"
#include "sluice/proto/meta_graph.pb.h"

namespace sluice::internal {

// The collection that names a SavedModel's init op.
inline constexpr std::string_view kMainOpCollection = "saved_model_main_op";

// These take the bytes of a binary or text file.
Graph ReadMetaGraph(std::string_view bytes);
Graph ReadSavedModel(std::string_view bytes, const std::vector<std::string>& tags,
                     const std::filesystem::path& folder);

// The saved_model.pb of WriteSavedModel().
std::string SerializeSavedModel(const Graph& graph, const std::vector<SavedVariable>& variables,
                                const std::vector<std::string>& tags,
                                const SignatureDefs& signatures);

// Puts the variables of a graph whose file has no collection of them in the global one. Those of
// floating-point numbers are trainable, unless `objects` says otherwise.
void CollectVariables(const Graph& graph, const proto::SavedObjectGraph& objects = {});

// Whether TensorFlow reads the items of that collection as VariableDefs.
bool HoldsVariableDefs(std::string_view collection);

// The nodes, tensors and variables in a collection. Items of other kinds, and names that `graph`
// lacks, are left out.
std::vector<Edge> DecodeCollection(const Graph& graph,
                                   const proto::MetaGraphDef::CollectionEntry& collection);

}  // namespace sluice::internal

#endif  // SLUICE_GRAPH_FORMATS_META_GRAPH_H_
