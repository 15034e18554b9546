// Ops that a program defines for itself. AddOp() adds their nodes, and loaded graphs may use them.
#ifndef SLUICE_OPS_CUSTOM_OP_H_
#define SLUICE_OPS_CUSTOM_OP_H_

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "sluice/graph/attr.h"
#include "sluice/graph/node.h"
#include "sluice/graph/shape.h"
#include "sluice/graph/tensor.h"
#include "sluice/ops/backprop.h"

namespace sluice {

// What RegisterOp() needs to check, run and differentiate an op's nodes. It keeps a copy.
struct CustomOp {
  std::string name;

  // Each is "x: float32" for a tensor of that dtype, or "x: T" for one whose dtype is the attribute
  // T, which follows from the inputs. "xs: N * T" is N of them, and "x: T rank 2" fixes the rank.
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;

  // The attributes that have a default. Node::attr() reads these and any others.
  Attrs defaults;

  // Gives the shape of each output from those of the inputs, or throws an Error if they do not
  // suit. Every rank is known, but a size may be -1. A size of -1 in the result is left to the
  // kernel.
  std::function<std::vector<Shape>(const Node&, std::span<const Shape>)> shapes;

  // Computes the outputs on the host. It only borrows the inputs, may run on several threads at
  // once, and does not run if nothing needs its results. An Error that it throws fails the run, and
  // so do results of another dtype or shape than declared.
  std::function<std::vector<Tensor>(const Node&, std::span<const Tensor>)> kernel;

  // See ops/backprop.h. If it is left out, differentiating through the op is an error.
  std::function<void(Backprop&)> gradient;
};

// Adds an op for the rest of the program's life. Throws if the name is taken or a part is missing.
// Graphs that were loaded before do not see it.
void RegisterOp(const CustomOp& op);

}  // namespace sluice

#endif  // SLUICE_OPS_CUSTOM_OP_H_
