// Branches and loops that run inside a Session.
//
// The functions given to If and While are called once, at once, to build a body. The nodes that
// they add run only when the body does, and cannot be used outside it. A body may use any tensor or
// variable from outside, and every write in it happens whether or not a result needs it.
// Gradients go through all of these.
#ifndef SLUICE_OPS_CONTROL_FLOW_H_
#define SLUICE_OPS_CONTROL_FLOW_H_

#include <functional>
#include <vector>

#include "sluice/graph/graph.h"
#include "sluice/graph/shape.h"
#include "sluice/ops/operand.h"

namespace sluice {

// The results of a branch, or the values of a loop.
using Outputs = std::vector<Output>;

// The results of `if_true` where the scalar `condition` holds, and otherwise those of `if_false`.
// The two give the same number of results, at least one, with the same dtypes; shapes may differ.
Outputs If(const Operand& condition, const std::function<Outputs()>& if_true,
           const std::function<Outputs()>& if_false);

// The results of the branch numbered `index`, an int32 scalar, or of the last if there is no such.
Outputs Case(const Operand& index, const std::vector<std::function<Outputs()>>& branches);

struct WhileOptions {
  // For each loop value, a shape that it has in every iteration, with -1 for a size that changes.
  // If empty, each keeps the shape that it starts with.
  std::vector<Shape> shapes;
};

// Starting from `initial`, replaces the values by what `body` gives for them, for as long as
// `condition` holds, and gives the last values.
Outputs While(const std::function<Output(const Outputs&)>& condition,
              const std::function<Outputs(const Outputs&)>& body,
              const std::vector<Operand>& initial, const WhileOptions& options = {});

// The stack of what `function` gives for each entry of the first axis of `rows`.
Output Map(const std::function<Output(const Output& row)>& function, const Operand& rows);

// Goes through the entries of the first axis of `rows`, replacing the state by what `function`
// gives for it and the entry. For each part of the state, gives the stack of its values after each.
Outputs Scan(const std::function<Outputs(const Outputs& state, const Output& row)>& function,
             const Operand& rows, const std::vector<Operand>& initial);

}  // namespace sluice

#endif  // SLUICE_OPS_CONTROL_FLOW_H_
