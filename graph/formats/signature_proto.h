#ifndef SLUICE_GRAPH_FORMATS_SIGNATURE_PROTO_H_
#define SLUICE_GRAPH_FORMATS_SIGNATURE_PROTO_H_

#include <string>
#include <string_view>

#include "sluice/graph/formats/signature.h"
#include "sluice/proto/meta_graph.pb.h"

namespace sluice::internal {

// TensorFlow 2 names a SavedModel's init op as the output of this signature.
inline constexpr std::string_view kInitOpSignature = "__saved_model_init_op";

// Adds `signature` to `meta_graph`, in place of any of that name. Throws if `graph` lacks one of
// its tensors.
void EncodeSignature(const Graph& graph, const std::string& name, const SignatureDef& signature,
                     proto::MetaGraphDef& meta_graph);

}  // namespace sluice::internal

#endif  // SLUICE_GRAPH_FORMATS_SIGNATURE_PROTO_H_
