// Turns records into a model's inputs: TensorFlow's Example messages, and crosses.
#ifndef SLUICE_OPS_FEATURES_H_
#define SLUICE_OPS_FEATURES_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sluice/graph/dtype.h"
#include "sluice/graph/graph.h"
#include "sluice/graph/shape.h"
#include "sluice/graph/tensor.h"
#include "sluice/ops/operand.h"

namespace sluice {

// What to take from each Example.
struct Feature {
  std::string name;
  // float32, int64 or string.
  DType dtype = DType::kFloat32;
  // The shape of the feature's values in one Example. If it starts with -1 they may be any number,
  // and the result is ragged.
  Shape shape;
  // Stands in where a feature of fixed shape is missing, which is otherwise an error.
  std::optional<Tensor> fallback;
};

// Each feature, by name, of a vector of serialized Examples. Each has a row for each Example.
std::map<std::string, Output> ParseExample(const Operand& serialized,
                                           const std::vector<Feature>& features,
                                           std::string_view name = {});

struct FeatureCrossOptions {
  // If given, each combination is hashed to an int64 below this, or with 0, to any that is not
  // negative. Otherwise its parts are joined by "_X_".
  std::optional<std::int64_t> buckets;
  std::string_view name;
};

// For each row, every way to take one entry from that row of each input. The inputs are dense or
// ragged matrices of strings or int64s, and the result is ragged.
Output FeatureCross(const std::vector<Operand>& inputs, const FeatureCrossOptions& options = {});

}  // namespace sluice

#endif  // SLUICE_OPS_FEATURES_H_
