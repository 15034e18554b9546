// Graphs in TensorFlow's GraphDef format, binary or text. See docs/files.md.
#ifndef SLUICE_GRAPH_FORMATS_GRAPH_FILE_H_
#define SLUICE_GRAPH_FORMATS_GRAPH_FILE_H_

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "sluice/graph/graph.h"

namespace sluice {

enum class GraphFormat : std::uint8_t { kBinary, kText };

// Reads a GraphDef, which its content shows to be binary or text. Ops, dtypes and attributes that
// Sluice lacks are kept: they are saved unchanged, and fail only a run that needs them. Throws if
// the file is not a whole GraphDef, or has a cycle, a missing input or a malformed constant.
Graph LoadGraph(const std::filesystem::path& path);

// Writes a GraphDef that TensorFlow reads: text if the path ends in ".pbtxt", otherwise binary.
// If this throws, or the process is killed, a file that was at `path` is still whole.
void SaveGraph(const Graph& graph, const std::filesystem::path& path);

// The same, in memory.
Graph ParseGraph(std::string_view bytes);
std::string SerializeGraph(const Graph& graph, GraphFormat format = GraphFormat::kBinary);

}  // namespace sluice

#endif  // SLUICE_GRAPH_FORMATS_GRAPH_FILE_H_
