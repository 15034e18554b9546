#include "sluice/ops/operand.h"

#include <algorithm>
#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/graph/op_def.h"
#include "sluice/ops/ragged/rows.h"
#include "sluice/ops/sources.h"

namespace sluice {
namespace {

// The argument that each operand goes to, or nothing if their number is wrong.
std::vector<const ArgDef*> ArgsFor(const OpDef& def, std::size_t count) {
  std::vector<const ArgDef*> args;
  for (const ArgDef& arg : def.inputs) {
    const bool takes_the_rest = arg.is_list || !arg.count_attr.empty();
    if (takes_the_rest && count + 1 < def.inputs.size()) return {};
    args.insert(args.end(), takes_the_rest ? count + 1 - def.inputs.size() : 1, &arg);
  }
  if (args.size() != count) args.clear();
  return args;
}

// The dtype of a literal that has no tensor beside it: its own, if the op takes that.
DType LoneDType(const OpDef& def, const ArgDef& arg, DType own) {
  const auto attr = std::ranges::find(def.attrs, arg.dtype_attr, &AttrDef::name);
  if (attr == def.attrs.end() || attr->allowed.empty() || attr->allowed.contains(own)) return own;
  return attr->allowed.contains(DType::kInt32) ? DType::kInt32 : DType::kFloat32;
}

// The constants that operands other than Outputs become. Each literal gets the dtype that its
// argument has.
std::vector<Tensor> ConstantsFor(const Node& node, const std::vector<Operand>& operands) {
  const std::vector<const ArgDef*> args =
      node.def == nullptr ? std::vector<const ArgDef*>() : ArgsFor(*node.def, operands.size());

  // The first claim on an attribute holds: given ones, tensors, fractions, other literals.
  std::map<std::string_view, DType> dtypes;
  for (const auto& [key, attr] : node.attrs) {
    if (const auto* dtype = std::get_if<DType>(&attr)) dtypes.emplace(key, *dtype);
  }
  for (int round = 0; round < 3; ++round) {
    for (std::size_t i = 0; i < args.size(); ++i) {
      const Operand& operand = operands[i];
      const DType own = operand.output() ? operand.output()->dtype() : operand.value()->dtype();
      const int turn = !operand.is_literal() ? 0 : kIntegers.contains(own) ? 2 : 1;
      if (turn != round || own == DType::kUnknown) continue;
      dtypes.emplace(args[i]->dtype_attr, turn == 0 ? own : LoneDType(*node.def, *args[i], own));
    }
  }

  std::vector<Tensor> constants(operands.size());
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (operands[i].value() != nullptr) constants[i] = *operands[i].value();
    if (!operands[i].is_literal() || args.empty() || args[i]->is_list) continue;
    const ArgDef& arg = *args[i];
    constants[i] =
        constants[i].ConvertedTo(arg.dtype_attr.empty() ? arg.dtype : dtypes.at(arg.dtype_attr));
  }
  return constants;
}

}  // namespace

Operand::Operand(Output output, Location location)
    : output_(std::move(output)), is_output_(true), location_(location) {}

Operand::Operand(Tensor value, Location location) : value_(std::move(value)), location_(location) {}

Operand::Operand(std::initializer_list<Literal> list, Location location)
    : value_(list), is_literal_(true), location_(location) {}

Operation AddOp(std::string_view op, const std::vector<Operand>& operands, Attrs attrs,
                std::string_view name) {
  Node node{.name = std::string(name.empty() ? op : name),
            .op = std::string(op),
            .def = internal::FindOp(op),
            .attrs = std::move(attrs),
            .location = operands.empty() ? std::source_location() : operands[0].location()};
  const auto anchor = std::ranges::find_if(operands, &Operand::output);
  std::vector<Tensor> constants;
  try {
    if (anchor == operands.end()) {
      throw internal::InvalidArgument(
          "no operand belongs to a graph; make one of them with Constant(graph, value)");
    }
    constants = ConstantsFor(node, operands);
  } catch (const Error& error) {
    throw node.Blame(error);
  }

  const Graph& graph = anchor->output()->graph();
  NodeSpec spec{.op = node.op, .attrs = std::move(node.attrs), .name = node.name};
  spec.inputs.reserve(operands.size());
  for (const Operand& operand : operands) {
    spec.inputs.push_back(operand.output() != nullptr
                              ? *operand.output()
                              : Constant(graph, constants[spec.inputs.size()], {}, node.location));
  }
  if (std::ranges::any_of(spec.inputs, &Output::ragged_rank)) {
    if (auto result = internal::AddRaggedOp(spec, node.location)) return *result;
  }
  return graph.AddNode(std::move(spec), node.location);
}

}  // namespace sluice
