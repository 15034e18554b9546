// The functions of ops/features.h.
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/ops/arithmetic.h"
#include "sluice/ops/composite.h"
#include "sluice/ops/features.h"
#include "sluice/ops/identity.h"
#include "sluice/ops/logic.h"
#include "sluice/ops/ragged.h"
#include "sluice/ops/ragged/rows.h"
#include "sluice/ops/shapes.h"

namespace sluice {
namespace {

bool IsRagged(const Feature& feature) {
  return feature.shape.rank() > 0 && feature.shape[0] == Shape::kOpen;
}

// The ragged tensor of a feature's values, which come in entries of one shape.
Output InEntries(const Feature& feature, const Output& values, const Output& splits) {
  if (feature.shape.rank() == 1) return internal::Cut(values, splits);
  const auto dims = feature.shape.dims();
  const std::int64_t width = Shape(dims.subspan(1)).num_elements();
  const Output whole = internal::Checked(
      values, Equal(splits % width, 0),
      internal::Message("feature '", feature.name, "' must have a multiple of ", width, " values"));
  return internal::Cut(Reshape(whole, std::vector(dims.begin(), dims.end())),
                       FloorDiv(splits, width));
}

}  // namespace

std::map<std::string, Output> ParseExample(const Operand& serialized,
                                           const std::vector<Feature>& features,
                                           std::string_view name) {
  const internal::Composite op("ParseExample", {serialized}, name);
  std::vector<std::string> dense_keys;
  std::vector<std::string> ragged_keys;
  std::vector<Shape> shapes;
  std::vector<DType> ragged_dtypes;
  std::vector<Operand> fallbacks;
  for (const Feature& feature : features) {
    (IsRagged(feature) ? ragged_keys : dense_keys).push_back(feature.name);
    if (IsRagged(feature)) {
      ragged_dtypes.push_back(feature.dtype);
      continue;
    }
    shapes.push_back(feature.shape);
    fallbacks.emplace_back(
        feature.fallback ? feature.fallback->ConvertedTo(feature.dtype).Reshaped(feature.shape)
                         : Tensor::Zeros(feature.dtype, {0}));
  }
  const Tensor none = Tensor::Zeros(DType::kString, {0});
  std::vector<Operand> operands = {Reshape(serialized, {-1}), none, none, dense_keys, ragged_keys};
  operands.insert(operands.end(), fallbacks.begin(), fallbacks.end());
  const Attrs attrs = {{"num_sparse", 0},
                       {"sparse_types", std::vector<DType>()},
                       {"dense_shapes", shapes},
                       {"ragged_value_types", ragged_dtypes},
                       {"ragged_split_types", std::vector(ragged_dtypes.size(), DType::kInt64)}};
  const std::vector<Output> parsed = AddOp("ParseExampleV2", operands, attrs).outputs();

  std::map<std::string, Output> results;
  auto dense = parsed.begin();
  auto values = dense + std::ssize(dense_keys);
  auto splits = values + std::ssize(ragged_keys);
  for (const Feature& feature : features) {
    results[feature.name] = IsRagged(feature) ? InEntries(feature, *values++, *splits++) : *dense++;
  }
  return results;
}

Output FeatureCross(const std::vector<Operand>& inputs, const FeatureCrossOptions& options) {
  // The seed that TensorFlow's feature columns use.
  constexpr std::int64_t kHashKey = 0xDECAFCAFFE;
  return internal::Compose(
      options.name, "FeatureCross", inputs, [&](const std::vector<Output>& in) {
        std::vector<Operand> values;
        std::vector<Operand> splits;
        std::vector<DType> dtypes;
        for (const Output& input : in) {
          if (internal::KnownRank(input) != 2)
            throw internal::InvalidArgument(input, " is no matrix");
          const Output wide = kIntegers.contains(input.dtype()) ? internal::AsInt64(input) : input;
          const Output rows = wide.ragged_rank() > 0 ? wide : FromDense(wide);
          values.emplace_back(RowValues(rows));
          splits.emplace_back(RowSplits(rows));
          dtypes.push_back(rows.dtype());
        }
        values.insert(values.end(), splits.begin(), splits.end());
        const Attrs attrs = {{"Nsparse", 0},
                             {"input_order", std::string(in.size(), 'R')},
                             {"hashed_output", options.buckets.has_value()},
                             {"num_buckets", options.buckets.value_or(0)},
                             {"hash_key", kHashKey},
                             {"ragged_values_types", dtypes},
                             {"ragged_splits_types", std::vector(in.size(), DType::kInt64)},
                             {"sparse_values_types", std::vector<DType>()},
                             {"dense_types", std::vector<DType>()},
                             {"out_values_type", options.buckets ? DType::kInt64 : DType::kString},
                             {"out_row_splits_type", DType::kInt64}};
        const Operation cross = AddOp("RaggedCross", values, attrs);
        return internal::Cut(cross.output(0), cross.output(1));
      });
}

}  // namespace sluice
