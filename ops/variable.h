#ifndef SLUICE_OPS_VARIABLE_H_
#define SLUICE_OPS_VARIABLE_H_

#include <iosfwd>
#include <optional>
#include <source_location>
#include <string>
#include <string_view>
#include <vector>

#include "sluice/graph/dtype.h"
#include "sluice/graph/graph.h"
#include "sluice/graph/shape.h"
#include "sluice/ops/operand.h"

namespace sluice {

struct VariableOptions {
  // "Variable" if empty. A name that is taken gets a suffix.
  std::string name;
  // The dtype that a literal or Tensor initial value is converted to.
  std::optional<DType> dtype;
  // Whether it has gradients, and so whether optimizers change it.
  bool trainable = true;
  // Collections to add it to, beside those of global and of trainable variables.
  std::vector<std::string> collections;
};

// A tensor whose value a Session keeps from run to run. This is a handle: a copy is the same
// variable, and `Variable(other.Read())` is a new one.
//
// A read sees the last write that it depends on, or else the value at the start of the run. The
// writes of one run happen in the order they were built, each on the result of the one before.
class Variable {
 public:
  // A variable with the dtype and shape of `initial`. It has no value until initializer() has run.
  explicit Variable(const Output& initial, const VariableOptions& options = {},
                    std::source_location location = std::source_location::current());
  explicit Variable(const Graph& graph, const Operand& initial,
                    const VariableOptions& options = {});

  // The variable that a node declares, such as one in a loaded graph. Throws if it declares none.
  static Variable DeclaredBy(const Operation& declaration);

  const std::string& name() const { return handle_.operation().name(); }
  DType dtype() const;
  const Shape& shape() const { return handle_.shape(); }
  bool trainable() const;
  // The resource tensor that the ops on variables take.
  const Output& handle() const { return handle_; }
  // Sets the variable to its initial value. Throws for a loaded variable that has none.
  Operation initializer() const;

  // Adds a node that reads the variable. Using a Variable as an operand does the same.
  Output Read(std::source_location location = std::source_location::current()) const;
  operator Output() const { return Read(handle_.operation().node().location); }

  // The variable's value if it has one, and otherwise its initial value.
  Output InitializedValue(std::source_location location = std::source_location::current()) const;

  // A bool scalar that says whether the variable has a value.
  Output IsInitialized(std::source_location location = std::source_location::current()) const;

  // Each adds a write, which happens when the result is run, and gives the new value. `value` must
  // have the variable's shape.
  Output Assign(const Operand& value) const;
  Output AssignAdd(const Operand& value) const;
  Output AssignSub(const Operand& value) const;

  // The same for the entries of the first axis at `indices`, and no others. `updates` has an entry
  // for each index, or is a scalar. Repeated indices apply in order.
  Output ScatterUpdate(const Operand& indices, const Operand& updates) const;
  Output ScatterAdd(const Operand& indices, const Operand& updates) const;
  Output ScatterSub(const Operand& indices, const Operand& updates) const;
  Output ScatterMul(const Operand& indices, const Operand& updates) const;
  Output ScatterMin(const Operand& indices, const Operand& updates) const;
  Output ScatterMax(const Operand& indices, const Operand& updates) const;

  // A new variable of this one's shape, dtype and device, for an optimizer's state. It is called
  // "<name>/<suffix>", starts full of `value`, and is not trainable.
  Variable NewSlot(std::string_view suffix, double value = 0) const;

  // Whether this is a TensorFlow 1 reference variable, which only a loaded graph has.
  bool is_reference() const { return handle_.dtype() != DType::kResource; }

  friend bool operator==(const Variable&, const Variable&) = default;

 private:
  Variable() = default;

  void Declare(const Graph& graph, const Operand& initial, const VariableOptions& options,
               std::string_view op);
  Operation Write(std::string_view kind, const Operand& value, std::string_view name = {}) const;
  Output Scatter(std::string_view kind, const Operand& indices, const Operand& updates) const;
  Output ReadAfter(const Operation& write) const;

  Output handle_;
};

// Prints as in `Variable("weights", shape=(3), dtype=float32, trainable=true)`.
std::ostream& operator<<(std::ostream& out, const Variable& variable);

// The variables of a collection, of the whole graph, and those that are trainable, in the order
// they were made.
std::vector<Variable> CollectedVariables(const Graph& graph, std::string_view collection);
std::vector<Variable> GlobalVariables(const Graph& graph);
std::vector<Variable> TrainableVariables(const Graph& graph);

// A string vector with the names of the variables so far that have no value in the Session.
Output ReportUninitializedVariables(
    const Graph& graph, std::source_location location = std::source_location::current());

// A node that runs the initializers of `variables`.
Operation VariablesInitializer(const Graph& graph, const std::vector<Variable>& variables,
                               std::source_location location = std::source_location::current());

// A node called "init" that runs the initializers of all the variables so far, also those of a
// loaded graph. An initial value that reads another variable sees that variable's initial value.
Operation GlobalVariablesInitializer(
    const Graph& graph, std::source_location location = std::source_location::current());

}  // namespace sluice

#endif  // SLUICE_OPS_VARIABLE_H_
