// Between a Graph and the bytes of a GraphDef, one node at a time, so that the weights are never
// all in memory twice.
#ifndef SLUICE_GRAPH_FORMATS_GRAPH_DEF_H_
#define SLUICE_GRAPH_FORMATS_GRAPH_DEF_H_

#include <string>
#include <string_view>

#include "sluice/graph/formats/file.h"
#include "sluice/graph/formats/graph_file.h"
#include "sluice/graph/graph.h"

namespace sluice::internal {

// Up to this producer version, a Placeholder's empty shape means any shape.
inline constexpr int kLastProducerWithoutScalarPlaceholders = 21;

Graph ReadGraphDef(const InputFile& file);
Graph ReadGraphDef(std::string_view bytes);

void WriteGraphDef(const Graph& graph, GraphFormat format, const Sink& sink);
// The VersionDef that it writes.
std::string SerializeVersions(const Graph& graph);

}  // namespace sluice::internal

#endif  // SLUICE_GRAPH_FORMATS_GRAPH_DEF_H_
