// Graphs in TensorFlow's files, binary or text. See docs/files.md.
#ifndef SLUICE_GRAPH_FORMATS_GRAPH_FILE_H_
#define SLUICE_GRAPH_FORMATS_GRAPH_FILE_H_

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "sluice/graph/graph.h"

namespace sluice {

// Protocol Buffers' wire format, as in a .pb file, or their text format, as in a .pbtxt.
enum class GraphFormat : std::uint8_t { kBinary, kText };

// Reads the graph of a GraphDef, a .meta file or a SavedModel; a Model reads the variables too.
// Ops, dtypes and attributes that Sluice lacks are kept: they are saved unchanged, and fail only a
// run that needs them. Throws if the file is not whole, or has a cycle, a missing input or a
// malformed constant.
//
// `tags` choose among a SavedModel's graphs. With none, it is the only one or that tagged "serve".
Graph LoadGraph(const std::filesystem::path& path, const std::vector<std::string>& tags = {});

// Writes a GraphDef that TensorFlow reads: text if the path ends in ".pbtxt", otherwise binary. A
// path that ends in ".meta" gets a MetaGraphDef, which also has the collections.
// If this throws, or the process is killed, a file that was at `path` is still whole.
void SaveGraph(const Graph& graph, const std::filesystem::path& path);

// The same in memory, for a GraphDef.
Graph ParseGraph(std::string_view bytes);
std::string SerializeGraph(const Graph& graph, GraphFormat format = GraphFormat::kBinary);

}  // namespace sluice

#endif  // SLUICE_GRAPH_FORMATS_GRAPH_FILE_H_
