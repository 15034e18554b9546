// What a graph expands into, and what the compiler's passes work on.
#ifndef SLUICE_OPS_PRIMITIVES_PROGRAM_H_
#define SLUICE_OPS_PRIMITIVES_PROGRAM_H_

#include <iosfwd>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "sluice/graph/node.h"
#include "sluice/graph/tensor.h"
#include "sluice/ops/primitives/primitives.h"
#include "sluice/ops/primitives/size.h"
#include "sluice/ops/primitives/view.h"

namespace sluice::ir {

// Devices go by their number in the Session, and this is the CPU's.
inline constexpr int kHost = 0;

// An array of elements that is a parameter, a constant, or written by exactly one instruction.
struct Buffer {
  DType dtype;
  Size count;
  std::shared_ptr<const Tensor> constant;
  // Whose memory it is in. `constant` itself is always in the host's.
  int device = kHost;
};

struct Instruction {
  Primitive primitive;
  std::vector<View> inputs;
  std::vector<View> outputs;
  // Symbols whose values are known only once this has run. For any primitive but ReadSizes, they
  // are sizes of the outputs.
  Sizes defines;
  // The node that this came from, for errors and placement.
  const Node* node = nullptr;
  // Where it runs. A pass that suits only the CPU must leave the others alone.
  int device = kHost;

  template <typename P>
  bool is() const {
    return std::holds_alternative<P>(primitive);
  }
  template <typename P>
  const P* as() const {
    return std::get_if<P>(&primitive);
  }
  template <typename P>
  P* as() {
    return std::get_if<P>(&primitive);
  }

  // The bodies of an If or a While.
  std::vector<Program*> bodies() const;
};

// A pure function from parameters to results, as a list of instructions in which each buffer is
// written before it is read. Variables are parameters, and their new values are results.
struct Program {
  std::vector<Buffer> buffers;
  // Each is a dense view of a whole buffer.
  std::vector<View> parameters;
  std::vector<Instruction> instructions;
  std::vector<View> results;

  // Returns a dense view of a new buffer.
  View AddBuffer(DType dtype, const Sizes& shape);
  View AddConstant(const Tensor& value);

  // Whether `view` is dense and is all of its buffer.
  bool IsWhole(const View& view) const;
};

Sizes SizesOf(const Shape& shape);

// The message of a failed requirement. Sizes are evaluated with `values`; if that is null, those
// that are not constant show as "?".
std::string Explain(const prim::Require& require, const SizeValues* values);

// Prints a line for each instruction, as in "%2 float32(s0, 3) = add %0, %1[0, 1]". A view that is
// not dense shows its strides.
std::ostream& operator<<(std::ostream& out, const Program& program);

}  // namespace sluice::ir

#endif  // SLUICE_OPS_PRIMITIVES_PROGRAM_H_
