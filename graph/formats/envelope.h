#ifndef SLUICE_GRAPH_FORMATS_ENVELOPE_H_
#define SLUICE_GRAPH_FORMATS_ENVELOPE_H_

#include <string_view>

#include "sluice/graph/graph_state.h"
#include "sluice/graph/message.h"
#include "sluice/proto/graph.pb.h"
#include "sluice/proto/meta_graph.pb.h"

namespace sluice::internal {

template <typename Proto>
Proto ParseKept(std::string_view bytes) {
  Proto message;
  if (!message.ParseFromString(bytes)) {
    throw Failure(ErrorCode::kInternal, "the graph's file envelope is damaged");
  }
  return message;
}

// What `graph` kept of the file that it was loaded from. Empty if it was built in C++.
inline proto::FileEnvelope EnvelopeOf(const GraphState& graph) {
  return ParseKept<proto::FileEnvelope>(graph.file_envelope);
}

// What it kept of that file's GraphDef: all but the nodes, of which it has only the fields
// that a Node lacks.
inline proto::GraphDef KeptGraphDef(const GraphState& graph) {
  return ParseKept<proto::GraphDef>(EnvelopeOf(graph).graph_def());
}

}  // namespace sluice::internal

#endif  // SLUICE_GRAPH_FORMATS_ENVELOPE_H_
