// Optimizers, which turn a loss into a node that improves the variables each time it is run:
//
//   Operation step = Adam(0.01).Minimize(loss);
//
// An optimizer keeps its state in variables, so initialize or restore after calling Minimize().
#ifndef SLUICE_OPS_OPTIMIZERS_H_
#define SLUICE_OPS_OPTIMIZERS_H_

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sluice/graph/graph.h"
#include "sluice/ops/backprop.h"
#include "sluice/ops/operand.h"
#include "sluice/ops/variable.h"

namespace sluice {

// What Optimizer::Apply() changes, and the gradient, dense or sparse, that it steps by.
struct VariableGradient {
  Variable variable;
  Gradient gradient;
};

// The gradients of `loss` for those of `variables`, by default all the trainable ones, that it
// depends on. Throws if that is none.
std::vector<VariableGradient> ComputeGradients(const Operand& loss,
                                               const std::vector<Variable>& variables = {});

// Scales all the gradients by one factor, so that their joint Euclidean norm is at most `limit`.
std::vector<VariableGradient> ClipByGlobalNorm(std::vector<VariableGradient> gradients,
                                               const Operand& limit);

struct MinimizeOptions {
  // The variables to change. If empty, all the trainable ones.
  std::vector<Variable> variables;
  // A variable that rises by 1 in each step.
  std::optional<Variable> step;
  // If positive, limits to each element of the gradients, and then to their joint norm.
  double clip_value = 0;
  double clip_norm = 0;
  std::string_view name;
};

// A rule for changing a variable by its gradient. The learning rate is a number, or a scalar tensor
// or variable of any floating-point dtype. With a sparse gradient, such as a gather's, a step
// touches only the rows that it names, in the variable and in the optimizer's state.
class Optimizer {
 public:
  virtual ~Optimizer() = default;

  // ComputeGradients(), and then Apply(). A loss fetched beside the result is that before the step.
  Operation Minimize(const Operand& loss, const MinimizeOptions& options = {}) const;

  // One step with these gradients; `options.variables` plays no part. All the steps that one
  // optimizer and its copies make share its state.
  Operation Apply(std::vector<VariableGradient> gradients,
                  const MinimizeOptions& options = {}) const;

 protected:
  // One variable's part of a step.
  struct Step {
    const Variable& variable;
    // If it is sparse, its rows are distinct.
    const Gradient& gradient;
    // In the variable's dtype.
    Output rate;
    // The number of this step, from 1, as an int64. Calling it makes the optimizer count its steps.
    std::function<Output()> number;
  };

  // `name` names the optimizer's nodes and variables.
  Optimizer(std::string name, Operand learning_rate);

  // Adds the nodes that change one variable, and returns one that depends on them all.
  virtual Operation Update(const Step& step) const = 0;

  // The state that this optimizer keeps for `variable` under `name`, which starts full of `value`.
  Variable Slot(const Variable& variable, std::string_view name, double value = 0) const;

 private:
  struct State;

  Variable Counter(const Graph& graph) const;

  std::string name_;
  Operand rate_;
  std::shared_ptr<State> state_;
};

// x -= rate * g.
class GradientDescent final : public Optimizer {
 public:
  explicit GradientDescent(const Operand& learning_rate)
      : Optimizer("GradientDescent", learning_rate) {}

 private:
  Operation Update(const Step& step) const override;
};

struct MomentumOptions {
  double momentum = 0.9;
  bool nesterov = false;
};

// v = momentum * v + g; x -= rate * v. Nesterov's form steps by g + momentum * v.
class Momentum final : public Optimizer {
 public:
  explicit Momentum(const Operand& learning_rate, const MomentumOptions& options = {})
      : Optimizer("Momentum", learning_rate), options_(options) {}

 private:
  Operation Update(const Step& step) const override;

  MomentumOptions options_;
};

struct AdagradOptions {
  // What the sum starts at. It must be positive.
  double initial_sum = 0.1;
};

// sum += g^2; x -= rate * g / sqrt(sum).
class Adagrad final : public Optimizer {
 public:
  explicit Adagrad(const Operand& learning_rate, const AdagradOptions& options = {})
      : Optimizer("Adagrad", learning_rate), options_(options) {}

 private:
  Operation Update(const Step& step) const override;

  AdagradOptions options_;
};

struct RmsPropOptions {
  double decay = 0.9;
  double momentum = 0;
  double epsilon = 1e-10;
  // Whether to divide by the deviation of g, and not by its root mean square.
  bool centered = false;
};

// v = momentum * v + rate * g / sqrt(s + epsilon); x -= v, where s is a moving average of g^2 that
// starts at 1.
class RmsProp final : public Optimizer {
 public:
  explicit RmsProp(const Operand& learning_rate, const RmsPropOptions& options = {})
      : Optimizer("RMSProp", learning_rate), options_(options) {}

 private:
  Operation Update(const Step& step) const override;

  RmsPropOptions options_;
};

struct AdamOptions {
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;
};

// In step t, x -= rate * sqrt(1 - beta2^t) / (1 - beta1^t) * m / (sqrt(v) + epsilon), where m and v
// are moving averages of g and of g^2.
class Adam : public Optimizer {
 public:
  explicit Adam(const Operand& learning_rate = 1e-3, const AdamOptions& options = {})
      : Optimizer("Adam", learning_rate), options_(options) {}

 protected:
  Operation Update(const Step& step) const override;

 private:
  AdamOptions options_;
};

// x -= rate * weight_decay * x, and then Adam's step.
class AdamW final : public Adam {
 public:
  explicit AdamW(const Operand& learning_rate = 1e-3, double weight_decay = 4e-3,
                 const AdamOptions& options = {})
      : Adam(learning_rate, options), weight_decay_(weight_decay) {}

 private:
  Operation Update(const Step& step) const override;

  double weight_decay_;
};

}  // namespace sluice

#endif  // SLUICE_OPS_OPTIMIZERS_H_
