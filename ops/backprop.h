// What an op's gradient rule works with.
#ifndef SLUICE_OPS_BACKPROP_H_
#define SLUICE_OPS_BACKPROP_H_

#include <optional>
#include <string_view>
#include <vector>

#include "sluice/graph/graph.h"

namespace sluice {

// The gradient for a tensor or a variable.
struct Gradient {
  Output values;
  // If set, the gradient is sparse: row i of `values` belongs to row `rows[i]` of the tensor, a row
  // that is named twice gets the sum, and the others are zero. It is an int32 or int64 vector.
  std::optional<Output> rows;
};

// `gradient` as a plain tensor, given the tensor or the variable's handle that it is for.
Output Densify(const Gradient& gradient, const Output& of);

// One node's step of backpropagation. A rule reads the gradients of the outputs, and gives those of
// the inputs, built from ops so that they can be differentiated in turn:
//
//   void SquareGradient(Backprop& op) { op.Give(0, 2 * op.input(0) * op.gradient()); }
//
// A gradient has the dtype and shape of its tensor. For complex numbers it is the conjugate of the
// derivative times the output's gradient. A rule is called only if some input is wanted and some
// output has a gradient.
class Backprop {
 public:
  // `arriving` has an entry for each output of `operation`, and `wanted` one for each input.
  Backprop(Operation operation, std::vector<std::optional<Gradient>> arriving,
           std::vector<bool> wanted);

  // The node being differentiated, and its inputs, outputs and attributes.
  const Operation& operation() const { return operation_; }
  int input_count() const;
  int output_count() const { return static_cast<int>(arriving_.size()); }
  Output input(int index) const;
  Output output(int index = 0) const { return operation_.output(index); }
  template <typename T>
  const T& attr(std::string_view name) const {
    return operation_.node().attr<T>(name);
  }

  // The gradient of an output: dense, and zeros if it has none.
  Output gradient(int output = 0);
  // The same as it arrived, which may be sparse or missing.
  const std::optional<Gradient>& arriving(int output = 0) const;

  // Whether anything needs the gradient of an input. Skipping the others keeps the graph small.
  bool wants(int input) const;

  // An input that is given nothing has a gradient of zero. Throws for a wrong dtype or shape.
  void Give(int input, const Output& gradient);
  void Give(int input, const Gradient& gradient);

  // For each input, what Give() last got for it: nothing if it got none or the input is not wanted.
  const std::vector<std::optional<Gradient>>& given() const { return given_; }

 private:
  Operation operation_;
  std::vector<std::optional<Gradient>> arriving_;
  std::vector<bool> wanted_;
  std::vector<std::optional<Gradient>> given_;
};

// The rule of an op whose outputs do not vary smoothly with its inputs.
void ZeroGradient(Backprop& op);

// The rule of an op whose outputs are its first inputs. A sparse gradient stays sparse.
void PassGradient(Backprop& op);

}  // namespace sluice

#endif  // SLUICE_OPS_BACKPROP_H_
