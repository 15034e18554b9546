#include "sluice/ops/random.h"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sluice/graph/graph_state.h"
#include "sluice/graph/message.h"
#include "sluice/ops/arithmetic.h"
#include "sluice/ops/sources.h"

namespace sluice {
namespace {

// FNV-1a, which unlike std::hash is the same in every build.
std::int64_t Fingerprint(std::string_view text) {
  std::uint64_t hash = 0xCBF29CE484222325U;
  for (const unsigned char byte : text) hash = (hash ^ byte) * 0x100000001B3U;
  return static_cast<std::int64_t>(hash);
}

Output Draw(const Graph& graph, std::string_view op, const std::vector<Operand>& operands,
            Attrs attrs, const RandomOptions& options) {
  const std::string name = graph.state().ClaimName(options.name.empty() ? op : options.name);
  if (options.seed) {
    attrs.emplace_back("seed", *options.seed);
    attrs.emplace_back("seed2", Fingerprint(name));
  }
  return AddOp(op, operands, std::move(attrs), name + "/").output();
}

Operand InGraph(const Graph& graph, const Operand& shape) {
  if (shape.output() != nullptr) return shape;
  const Tensor& given = *shape.value();
  const Tensor sizes = kIndices.contains(given.dtype()) ? given : given.ConvertedTo(DType::kInt32);
  return {Constant(graph, sizes, {}, shape.location()), shape.location()};
}

// Draws from the standard distribution `op`, and moves the result.
Output DrawScaled(const Graph& graph, std::string_view op, const Operand& shape,
                  const NormalOptions& options) {
  const bool is_standard = options.mean == 0 && options.stddev == 1;
  Output standard =
      Draw(graph, op, {InGraph(graph, shape)}, {{"dtype", options.dtype}},
           {.seed = options.seed, .name = is_standard ? options.name : std::string_view()});
  if (is_standard) return standard;
  const Operand::Location& location = shape.location();
  return Add({Mul({standard, location}, options.stddev), location}, options.mean, options.name);
}

const Graph& GraphOf(const Operand& x) {
  if (x.output() != nullptr) return x.output()->graph();
  throw internal::InvalidArgument(
      "the input of a random op must belong to a graph; make it with Constant(graph, value)");
}

}  // namespace

Output RandomUniform(const Graph& graph, const Operand& shape, const UniformOptions& options) {
  if (kIntegers.contains(options.dtype)) {
    return Draw(graph, "RandomUniformInt", {InGraph(graph, shape), options.min, options.max},
                {{"Tout", options.dtype}}, {.seed = options.seed, .name = options.name});
  }
  return DrawScaled(
      graph, "RandomUniform", shape,
      {options.min, options.max - options.min, options.dtype, options.seed, options.name});
}

Output RandomNormal(const Graph& graph, const Operand& shape, const NormalOptions& options) {
  return DrawScaled(graph, "RandomStandardNormal", shape, options);
}

Output TruncatedNormal(const Graph& graph, const Operand& shape, const NormalOptions& options) {
  return DrawScaled(graph, "TruncatedNormal", shape, options);
}

Output RandomShuffle(const Operand& x, const RandomOptions& options) {
  return Draw(GraphOf(x), "RandomShuffle", {x}, {}, options);
}

Output Multinomial(const Operand& logits, const Operand& count, const RandomOptions& options) {
  return Draw(GraphOf(logits), "Multinomial", {logits, count}, {}, options);
}

}  // namespace sluice
