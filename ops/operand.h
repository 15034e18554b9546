#ifndef SLUICE_OPS_OPERAND_H_
#define SLUICE_OPS_OPERAND_H_

#include <concepts>
#include <initializer_list>
#include <source_location>
#include <string>
#include <string_view>
#include <vector>

#include "sluice/graph/attr.h"
#include "sluice/graph/graph.h"
#include "sluice/graph/literal.h"
#include "sluice/graph/tensor.h"

namespace sluice {

class Variable;

// What ops and operators take: an Output, a Variable, or a value that becomes a constant. It also
// notes the caller's line, for errors.
//
// A literal takes the dtype of the operand beside it, and it is an error if it cannot, as when an
// integer tensor is multiplied by 0.5. A Tensor keeps its dtype.
class Operand {
 public:
  using Location = std::source_location;

  // Keeps the tensor's graph alive, and adds no node.
  Operand(Output output, Location location = Location::current());
  // Reads the variable.
  Operand(const Variable& variable, Location location = Location::current());
  // A value joins no graph until an op takes it. Scalars, lists and vectors are copied, and count
  // as literals; a Tensor is shared.
  Operand(Tensor value, Location location = Location::current());
  template <ScalarLiteral T>
  Operand(const T& scalar, Location location = Location::current())
      : value_(scalar), is_literal_(true), location_(location) {}
  Operand(std::initializer_list<Literal> list, Location location = Location::current());
  template <Element T>
  Operand(const std::vector<T>& values, Location location = Location::current())
      : value_(values), is_literal_(true), location_(location) {}

  // Exactly one of these is not null.
  const Output* output() const { return is_output_ ? &output_ : nullptr; }
  const Tensor* value() const { return is_output_ ? nullptr : &value_; }
  bool is_literal() const { return is_literal_; }
  const Location& location() const { return location_; }

 private:
  // Not a variant, which every program that calls an op would have to compile.
  Output output_;
  Tensor value_;
  bool is_output_ = false;
  bool is_literal_ = false;
  Location location_;
};

// Adds a node for any registered op, by TensorFlow's names for it and its attributes. It goes into
// the graph of its operands, so one of them must be an Output or a Variable, and it takes its line
// from the first.
Operation AddOp(std::string_view op, const std::vector<Operand>& operands, Attrs attrs = {},
                std::string_view name = {});

}  // namespace sluice

#endif  // SLUICE_OPS_OPERAND_H_
