// Reads TensorFlow's Example messages in place, without building them. Internal to the library.
#ifndef SLUICE_OPS_FEATURES_EXAMPLE_H_
#define SLUICE_OPS_FEATURES_EXAMPLE_H_

#include <string_view>

#include "sluice/graph/dtype.h"
#include "sluice/ops/counted_buffers.h"

namespace sluice::internal {

// A serialized Feature message, under its name.
struct NamedFeature {
  std::string_view name;
  std::string_view message;
};

// Replaces `features` by those of a serialized Example, in order. Of several that have one name,
// the last counts. Throws if the bytes are not an Example.
void ListFeatures(std::string_view example, ir::CountedVector<NamedFeature>& features);

// Appends a Feature's values to `elements`, as a tensor stores them, so strings are views of
// `message`. Returns false if it has no list, not even an empty one. Throws if its list is of
// another dtype.
bool AppendValues(std::string_view message, DType dtype, ir::CountedBytes& elements);

}  // namespace sluice::internal

#endif  // SLUICE_OPS_FEATURES_EXAMPLE_H_
