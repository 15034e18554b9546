#include "sluice/ops/composite.h"

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "sluice/graph/graph_state.h"
#include "sluice/graph/message.h"
#include "sluice/ops/identity.h"
#include "sluice/ops/math.h"
#include "sluice/ops/sources.h"

namespace sluice::internal {

Graph GraphOf(std::string_view op, const std::vector<Operand>& operands) {
  const auto anchor = std::ranges::find_if(operands, &Operand::output);
  if (anchor != operands.end()) return anchor->output()->graph();
  const Node node{.name = std::string(op),
                  .op = std::string(op),
                  .location = operands.empty() ? std::source_location() : operands[0].location()};
  throw node.Blame(InvalidArgument(
      "no operand belongs to a graph; make one of them with Constant(graph, value)"));
}

Composite::Composite(std::string_view kind, const std::vector<Operand>& operands,
                     std::string_view name)
    : kind_(kind),
      location_(operands.empty() ? std::source_location() : operands[0].location()),
      graph_(GraphOf(kind, operands)),
      name_(graph_.state().ClaimName(name.empty() ? kind : name)),
      scope_(graph_.state().Enter([&](Scopes& scopes) {
        scopes.prefix = name_ + "/";
        scopes.location = scopes.location.value_or(location_);
      })) {}

Output Composite::Input(const Operand& operand) const {
  return operand.output() != nullptr ? *operand.output() : Constant(graph_, *operand.value());
}

Output Composite::Input(const Operand& operand, DType dtype) const {
  const Output input = Input(operand);
  return input.dtype() == dtype ? input : Cast(input, dtype);
}

Output Composite::Result(const Output& value) const { return Identity(value, name_ + "/"); }

Error Composite::Blame(const Error& cause) const {
  return Node{.name = name_, .op = kind_, .location = location_}.Blame(cause);
}

}  // namespace sluice::internal
