// Random numbers, from the counter-based generator Philox, so that every device and thread count
// draws the same ones.
//
// A node gives one value in a run, however often it is used, and a new one in the next. Its counter
// belongs to the Session, and a Saver keeps it. With a seed, a node's values follow from that seed
// and the node's name, so two nodes differ. Without one they differ from Session to Session.
#ifndef SLUICE_OPS_RANDOM_H_
#define SLUICE_OPS_RANDOM_H_

#include <cstdint>
#include <optional>
#include <string_view>

#include "sluice/graph/dtype.h"
#include "sluice/graph/graph.h"
#include "sluice/ops/operand.h"

namespace sluice {

struct UniformOptions {
  // Values are in [min, max).
  double min = 0;
  double max = 1;
  // A floating-point dtype, int32 or int64.
  DType dtype = DType::kFloat32;
  std::optional<std::int64_t> seed;
  std::string_view name;
};

// Uniformly distributed numbers. `shape` is an integer vector.
Output RandomUniform(const Graph& graph, const Operand& shape, const UniformOptions& options = {});

struct NormalOptions {
  double mean = 0;
  double stddev = 1;
  // A floating-point dtype.
  DType dtype = DType::kFloat32;
  std::optional<std::int64_t> seed;
  std::string_view name;
};

// Normally distributed numbers.
Output RandomNormal(const Graph& graph, const Operand& shape, const NormalOptions& options = {});

// The same, without those that are more than two deviations from the mean.
Output TruncatedNormal(const Graph& graph, const Operand& shape, const NormalOptions& options = {});

struct RandomOptions {
  std::optional<std::int64_t> seed;
  std::string_view name;
};

// The entries of the first axis of `x`, in a random order.
Output RandomShuffle(const Operand& x, const RandomOptions& options = {});

// For each row of the matrix `logits`, `count` int64 column numbers, drawn with the probabilities
// that Softmax() gives.
Output Multinomial(const Operand& logits, const Operand& count, const RandomOptions& options = {});

}  // namespace sluice

#endif  // SLUICE_OPS_RANDOM_H_
