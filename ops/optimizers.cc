#include "sluice/ops/optimizers.h"

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sluice/graph/graph_state.h"
#include "sluice/graph/message.h"
#include "sluice/ops/arithmetic.h"
#include "sluice/ops/gathering.h"
#include "sluice/ops/gradients.h"
#include "sluice/ops/identity.h"
#include "sluice/ops/math.h"
#include "sluice/ops/reductions.h"
#include "sluice/ops/shapes.h"
#include "sluice/ops/sources.h"

namespace sluice {
namespace {

using internal::InvalidArgument;

Output ScalarFor(const Variable& variable, const Operand& scalar) {
  if (scalar.output() != nullptr) return Cast(scalar, variable.dtype());
  return Constant(variable.handle().graph(), scalar.value()->ConvertedTo(variable.dtype()));
}

// Sums the entries of a sparse gradient that are for the same row.
Gradient WithDistinctRows(const Gradient& gradient) {
  if (!gradient.rows || gradient.rows->operation().op() == "Unique") return gradient;
  const Operation unique = AddOp("Unique", {*gradient.rows});
  const Output rows = unique.output(0);
  return {
      AddOp("UnsortedSegmentSum", {gradient.values, unique.output(1), NumElements(rows)}).output(),
      rows};
}

// Adds TensorFlow's op for `rule`, whose inputs are the variables, `before`, the gradient and
// `after`.
Operation ApplyRule(std::string_view rule, const std::vector<Variable>& variables,
                    const std::vector<Operand>& before, const Gradient& gradient,
                    const std::vector<Operand>& after = {}, Attrs attrs = {}) {
  std::vector<Operand> operands;
  operands.reserve(variables.size());
  for (const Variable& variable : variables) operands.emplace_back(variable.handle());
  operands.insert(operands.end(), before.begin(), before.end());
  operands.emplace_back(gradient.values);
  if (gradient.rows) operands.emplace_back(*gradient.rows);
  operands.insert(operands.end(), after.begin(), after.end());
  return AddOp(internal::Message(variables[0].is_reference() ? "" : "Resource",
                                 gradient.rows ? "Sparse" : "", "Apply", rule),
               operands, std::move(attrs));
}

// Puts a step's nodes down to the line that asked for it.
Scope At(const Graph& graph, const Operand::Location& location) {
  return Scope(graph.state().Enter(
      [&](internal::Scopes& scopes) { scopes.location = scopes.location.value_or(location); }));
}

}  // namespace

struct Optimizer::State {
  std::map<std::pair<const Node*, std::string>, Variable> slots;
  std::map<const internal::GraphState*, Variable> counters;
};

Optimizer::Optimizer(std::string name, Operand learning_rate)
    : name_(std::move(name)), rate_(std::move(learning_rate)), state_(std::make_shared<State>()) {}

std::vector<VariableGradient> ComputeGradients(const Operand& loss,
                                               const std::vector<Variable>& variables) {
  if (loss.output() == nullptr) throw InvalidArgument("a loss must be a tensor in a graph");
  const std::vector<Variable> wanted =
      variables.empty() ? TrainableVariables(loss.output()->graph()) : variables;
  const auto all = SparseGradients(loss, {wanted.begin(), wanted.end()});
  std::vector<VariableGradient> gradients;
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    if (const auto& gradient = all[i]) gradients.push_back({wanted[i], *gradient});
  }
  if (gradients.empty()) {
    throw InvalidArgument("the loss, ", loss.output()->operation().node(),
                          ", does not vary smoothly with any of the ", wanted.size(),
                          " variables that could be trained");
  }
  return gradients;
}

std::vector<VariableGradient> ClipByGlobalNorm(std::vector<VariableGradient> gradients,
                                               const Operand& limit) {
  if (gradients.empty()) return gradients;
  std::vector<Operand> squares;
  for (auto& [variable, gradient] : gradients) {
    gradient = WithDistinctRows(gradient);
    const Output real =
        kComplexes.contains(variable.dtype()) ? Abs(gradient.values) : gradient.values;
    const Output wide = kHalves.contains(real.dtype()) ? Cast(real, DType::kFloat32) : real;
    squares.emplace_back(Cast(ReduceSum(Square(wide)), DType::kFloat64));
  }
  const Operand most = limit.output() != nullptr
                           ? Operand(Cast(limit, DType::kFloat64))
                           : Operand(limit.value()->ConvertedTo(DType::kFloat64));
  const Output factor = most / Maximum(Sqrt(AddN(squares)), most);
  for (auto& [variable, gradient] : gradients)
    gradient.values = gradient.values * ScalarFor(variable, factor);
  return gradients;
}

Operation Optimizer::Minimize(const Operand& loss, const MinimizeOptions& options) const {
  std::vector<VariableGradient> gradients = ComputeGradients(loss, options.variables);
  const Scope at = At(loss.output()->graph(), loss.location());
  return Apply(std::move(gradients), options);
}

Operation Optimizer::Apply(std::vector<VariableGradient> gradients,
                           const MinimizeOptions& options) const {
  if (gradients.empty()) throw InvalidArgument("there are no gradients to apply");
  const Graph graph = gradients[0].variable.handle().graph();
  const Scope at = At(graph, rate_.location());
  const std::string name =
      graph.state().ClaimName(options.name.empty() ? name_ : options.name) + "/";
  const Scope named(graph.state().Enter([&](internal::Scopes& scopes) { scopes.prefix = name; }));

  for (auto& [variable, gradient] : gradients) {
    gradient = WithDistinctRows(gradient);
    if (options.clip_value > 0)
      gradient.values = ClipByValue(gradient.values, -options.clip_value, options.clip_value);
  }
  if (options.clip_norm > 0) gradients = ClipByGlobalNorm(std::move(gradients), options.clip_norm);

  std::optional<Output> number;
  const auto count = [&] {
    if (!number) number = Counter(graph).AssignAdd(1);
    return *number;
  };
  std::vector<Operation> updates;
  for (const auto& [variable, gradient] : gradients) {
    const Scope beside(graph.state().Enter([&](internal::Scopes& scopes) {
      scopes.prefix += "update_" + variable.name() + "/";
      scopes.device = variable.handle().operation().node().device;
    }));
    updates.push_back(Update({variable, gradient, ScalarFor(variable, rate_), count}));
  }
  if (options.step) {
    const Scope after = graph.ControlDependencies(updates);
    updates = {options.step->AssignAdd(1)};
  }
  return Group(graph, updates, name);
}

Variable Optimizer::Slot(const Variable& variable, std::string_view name, double value) const {
  const std::pair key(variable.handle().edge().node, std::string(name));
  if (const auto found = state_->slots.find(key); found != state_->slots.end())
    return found->second;
  return state_->slots.emplace(key, variable.NewSlot(name_ + "/" + key.second, value))
      .first->second;
}

Variable Optimizer::Counter(const Graph& graph) const {
  const Scope top_level(graph.state().Enter(
      [](internal::Scopes& scopes) { scopes = {.location = scopes.location}; }));
  const VariableOptions options = {.name = name_ + "/steps", .trainable = false};
  return state_->counters.try_emplace(&graph.state(), graph, std::int64_t{0}, options)
      .first->second;
}

Operation GradientDescent::Update(const Step& step) const {
  const auto& [values, rows] = step.gradient;
  if (rows) return step.variable.ScatterSub(*rows, step.rate * values);
  return ApplyRule("GradientDescent", {step.variable}, {step.rate}, step.gradient);
}

Operation Momentum::Update(const Step& step) const {
  return ApplyRule("Momentum", {step.variable, Slot(step.variable, "velocity")}, {step.rate},
                   step.gradient, {options_.momentum}, {{"use_nesterov", options_.nesterov}});
}

Operation Adagrad::Update(const Step& step) const {
  if (options_.initial_sum <= 0) {
    throw InvalidArgument("Adagrad's initial sum must be positive, not ", options_.initial_sum);
  }
  return ApplyRule("Adagrad", {step.variable, Slot(step.variable, "sum", options_.initial_sum)},
                   {step.rate}, step.gradient);
}

Operation RmsProp::Update(const Step& step) const {
  std::vector<Variable> variables = {step.variable};
  if (options_.centered) variables.push_back(Slot(step.variable, "mean"));
  variables.push_back(Slot(step.variable, "square", 1));
  variables.push_back(Slot(step.variable, "velocity"));
  return ApplyRule(options_.centered ? "CenteredRMSProp" : "RMSProp", variables,
                   {step.rate, options_.decay, options_.momentum, options_.epsilon}, step.gradient);
}

Operation Adam::Update(const Step& step) const {
  const auto [beta1, beta2, epsilon] = options_;
  const Variable& x = step.variable;
  const Variable m = Slot(x, "m");
  const Variable v = Slot(x, "v");
  const Output number = Cast(step.number(), DType::kFloat64);
  const Output power1 = ScalarFor(x, Pow(beta1, number));
  const Output power2 = ScalarFor(x, Pow(beta2, number));
  const auto& [values, rows] = step.gradient;
  if (!rows)
    return ApplyRule("Adam", {x, m, v}, {power1, power2, step.rate, beta1, beta2, epsilon},
                     step.gradient);

  // TensorFlow has no op for some rows only.
  const Output mean = beta1 * Gather(m, *rows) + (1 - beta1) * values;
  const Output square = beta2 * Gather(v, *rows) + (1 - beta2) * Square(values);
  const Output rate = step.rate * Sqrt(1 - power2) / (1 - power1);
  return Group(x.handle().graph(), {m.ScatterUpdate(*rows, mean), v.ScatterUpdate(*rows, square),
                                    x.ScatterSub(*rows, rate * mean / (Sqrt(square) + epsilon))});
}

Operation AdamW::Update(const Step& step) const {
  const Variable& x = step.variable;
  const Output share = step.rate * weight_decay_;
  const auto& rows = step.gradient.rows;
  const Output decayed =
      rows ? x.ScatterSub(*rows, share * Gather(x, *rows)) : x.AssignSub(share * x);
  const Scope after = x.handle().graph().ControlDependencies({decayed});
  return Adam::Update(step);
}

}  // namespace sluice
