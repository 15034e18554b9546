// Builds an op out of others. Internal to the library.
#ifndef SLUICE_OPS_COMPOSITE_H_
#define SLUICE_OPS_COMPOSITE_H_

#include <source_location>
#include <string>
#include <string_view>
#include <vector>

#include "sluice/graph/error.h"
#include "sluice/graph/graph.h"
#include "sluice/ops/operand.h"

namespace sluice::internal {

// The graph of the first of `operands` that is in one. Throws, naming `op`, if none is.
Graph GraphOf(std::string_view op, const std::vector<Operand>& operands);

// While it lives, new nodes go into a name scope of their own, and are put down to the caller's
// line.
class Composite {
 public:
  // Takes the graph from `operands`, and the line from the first. Throws if none is in a graph.
  Composite(std::string_view kind, const std::vector<Operand>& operands,
            std::string_view name = {});

  const Graph& graph() const { return graph_; }

  // `operand` as a tensor of the graph; and converted to `dtype`.
  Output Input(const Operand& operand) const;
  Output Input(const Operand& operand, DType dtype) const;

  // `value` under the name of the whole.
  Output Result(const Output& value) const;

  Error Blame(const Error& cause) const;

 private:
  std::string kind_;
  std::source_location location_;
  Graph graph_;
  std::string name_;
  Scope scope_;
};

}  // namespace sluice::internal

#endif  // SLUICE_OPS_COMPOSITE_H_
