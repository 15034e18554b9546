#ifndef SLUICE_GRAPH_FORMATS_ENVELOPE_H_
#define SLUICE_GRAPH_FORMATS_ENVELOPE_H_

#include "sluice/graph/graph_state.h"
#include "sluice/graph/message.h"
#include "sluice/proto/meta_graph.pb.h"

namespace sluice::internal {

// What `graph` kept of the file that it was loaded from. Empty if it was built in C++.
inline proto::FileEnvelope EnvelopeOf(const GraphState& graph) {
  proto::FileEnvelope envelope;
  if (!envelope.ParseFromString(graph.file_envelope)) {
    throw Failure(ErrorCode::kInternal, "the graph's file envelope is damaged");
  }
  return envelope;
}

}  // namespace sluice::internal

#endif  // SLUICE_GRAPH_FORMATS_ENVELOPE_H_
