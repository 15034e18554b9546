// The named ways to call a model, which a SavedModel lists.
#ifndef SLUICE_GRAPH_FORMATS_SIGNATURE_H_
#define SLUICE_GRAPH_FORMATS_SIGNATURE_H_

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "sluice/graph/dtype.h"
#include "sluice/graph/graph.h"
#include "sluice/graph/shape.h"
#include "sluice/graph/tensor.h"

namespace sluice {

// The signature that is meant when none is named.
inline constexpr std::string_view kDefaultSignature = "serving_default";

// A tensor that a signature takes or gives. It is only a name, since files may name tensors that
// their graph lacks.
struct TensorInfo {
  TensorInfo() = default;
  // Throws for a ragged tensor, whose flat values and row splits can be listed instead.
  TensorInfo(const Output& tensor);

  // As in "dense/BiasAdd:0".
  std::string name;
  DType dtype = DType::kUnknown;
  Shape shape = Shape::Unknown();
  // For an input that callers may leave out, its value then.
  std::optional<Tensor> fallback;
};

// A sparse tensor "x" in a file is listed as "x.indices", "x.values" and "x.dense_shape", and the
// parts of a ragged one as "x.0", "x.1"...
struct SignatureDef {
  std::map<std::string, TensorInfo> inputs;
  std::map<std::string, TensorInfo> outputs;
};

// A model's signatures by name, such as kDefaultSignature.
using SignatureDefs = std::map<std::string, SignatureDef, std::less<>>;

// The signatures in the file that `graph` was loaded from.
SignatureDefs Signatures(const Graph& graph);

}  // namespace sluice

#endif  // SLUICE_GRAPH_FORMATS_SIGNATURE_H_
