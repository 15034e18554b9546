#include "sluice/ops/layers.h"

#include <cstdint>
#include <functional>
#include <string_view>

#include "sluice/graph/message.h"
#include "sluice/ops/arithmetic.h"
#include "sluice/ops/composite.h"
#include "sluice/ops/control_flow.h"
#include "sluice/ops/filling.h"
#include "sluice/ops/identity.h"
#include "sluice/ops/logic.h"
#include "sluice/ops/math.h"
#include "sluice/ops/ragged.h"
#include "sluice/ops/ragged/rows.h"
#include "sluice/ops/random.h"
#include "sluice/ops/reductions.h"
#include "sluice/ops/shapes.h"
#include "sluice/ops/variable_scope.h"

namespace sluice {
namespace {

using internal::Composite;

Output ByMode(const Operand& training, const std::function<Output()>& train,
              const std::function<Output()>& infer) {
  if (training.value() != nullptr) return training.value()->scalar<bool>() ? train() : infer();
  return If(
      training, [&]() -> Outputs { return {train()}; }, [&]() -> Outputs { return {infer()}; })[0];
}

}  // namespace

Output Dropout(const Operand& x, const Operand& rate, const DropoutOptions& options) {
  const Composite op("Dropout", {x}, options.name);
  if (rate.value() != nullptr) {
    const auto given = rate.value()->ConvertedTo(DType::kFloat64).scalar<double>();
    const bool is_valid = given >= 0 && given < 1;
    if (!is_valid)
      throw op.Blame(internal::InvalidArgument("the rate must be in [0, 1), not ", given));
  }
  const Output rows = op.Input(x);
  const Output input = FlatValues(rows);
  const auto drop = [&] {
    const Output chance = op.Input(rate, DType::kFloat32);
    const Output keeps =
        RandomUniform(op.graph(), ShapeOf(input), {.seed = options.seed}) >= chance;
    return Select(keeps, input * op.Input(1 / (1 - chance), input.dtype()), 0);
  };
  return op.Result(
      internal::CutLike(rows, ByMode(options.training, drop, [&] { return Output(input); })));
}

Output LayerNorm(const Operand& x, const Operand& scale, const Operand& offset,
                 const LayerNormOptions& options) {
  const Composite op("LayerNorm", {x, scale, offset}, options.name);
  const ReduceOptions row = {.axes = -1, .keep_dims = true};
  const Output input = op.Input(x);
  const Output centered = input - ReduceMean(input, row);
  return op.Result(centered * Rsqrt(ReduceMean(Square(centered), row) + options.epsilon) * scale +
                   offset);
}

BatchNormVariables GetBatchNormVariables(const Graph& graph, std::string_view name,
                                         std::int64_t channels, DType dtype) {
  const Scope scope = VariableScope(graph, name);
  const auto get = [&](std::string_view part, const Initializer& initializer, bool trainable) {
    return GetVariable(graph, part, {{channels}, dtype, initializer, trainable});
  };
  return {get("scale", OnesInitializer(), true), get("offset", ZerosInitializer(), true),
          get("moving_mean", ZerosInitializer(), false),
          get("moving_variance", OnesInitializer(), false)};
}

Output BatchNorm(const Operand& x, const BatchNormVariables& variables,
                 const BatchNormLayerOptions& options) {
  const Composite op("BatchNorm", {x, variables.scale.handle()}, options.name);
  const Output input = op.Input(x);
  const auto normalize = [&](const Output& centered, const Output& variance) {
    return centered * (Rsqrt(variance + options.epsilon) * variables.scale) + variables.offset;
  };
  const auto follow = [&](const Variable& moving, const Output& now) {
    return moving.AssignSub((moving - now) * (1 - options.momentum));
  };
  const auto train = [&] {
    const ReduceOptions batch = {.axes = Range(0, RankOf(input) - 1)};
    const Output mean = ReduceMean(input, batch);
    const Output centered = input - mean;
    const Output variance = ReduceMean(Square(centered), batch);
    const Output y = normalize(centered, variance);
    const Scope after = op.graph().ControlDependencies(
        {follow(variables.moving_mean, mean), follow(variables.moving_variance, variance)});
    return Identity(y);
  };
  const auto infer = [&] {
    return normalize(input - variables.moving_mean, variables.moving_variance);
  };
  return op.Result(ByMode(options.training, train, infer));
}

}  // namespace sluice
