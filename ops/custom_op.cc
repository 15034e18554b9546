#include "sluice/ops/custom_op.h"

#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/graph/op_def.h"
#include "sluice/ops/primitives/expansion.h"
#include "sluice/ops/registration.h"

namespace sluice {
namespace {

using internal::InvalidArgument;

Shape KnownPart(const ir::Sizes& sizes) {
  std::vector<std::int64_t> dims;
  for (const ir::Size size : sizes) dims.push_back(size.constant().value_or(Shape::kOpen));
  return dims;
}

ir::Values Expand(ir::Expansion& expansion, const CustomOp& op) {
  const Node& node = expansion.node();
  std::vector<Shape> given;
  for (const ir::Value& input : expansion.inputs()) given.push_back(KnownPart(input.shape()));
  const std::vector<Shape> shapes = op.shapes(node, given);
  if (shapes.size() != node.outputs.size()) {
    throw InvalidArgument("its shape rule gives ", shapes.size(), " shapes for ",
                          node.outputs.size(), " outputs");
  }

  std::vector<ir::Type> types;
  for (const Shape& shape : shapes) {
    if (!shape.has_rank())
      throw InvalidArgument("its shape rule must give the rank of each output");
    ir::Type type{.dtype = node.outputs[types.size()].dtype};
    for (const std::int64_t size : shape.dims()) {
      type.shape.push_back(size == Shape::kOpen ? expansion.builder().DataDependentSize() : size);
    }
    types.push_back(std::move(type));
  }
  // A plan's Session keeps the graph, and the registry keeps the op.
  return expansion.builder().HostCall(expansion.inputs(), types,
                                      [&op, &node](std::span<const Tensor> inputs) {
                                        // Sizes that were open when the plan was compiled have not
                                        // met the rule yet.
                                        std::vector<Shape> actual;
                                        for (const Tensor& input : inputs)
                                          actual.push_back(input.shape());
                                        op.shapes(node, actual);
                                        return op.kernel(node, inputs);
                                      });
}

}  // namespace

void RegisterOp(const CustomOp& op) {
  if (op.name.empty() || op.outputs.empty() || !op.shapes || !op.kernel) {
    throw InvalidArgument("op '", op.name, "' needs a name, an output, a shape rule and a kernel");
  }
  OpDef def{.name = op.name,
            .expand = [op](ir::Expansion& expansion) { return Expand(expansion, op); },
            .gradient = op.gradient,
            .no_gradient = op.gradient ? "" : "it was registered without one"};
  for (const std::string& input : op.inputs) def.inputs.emplace_back(input.c_str());
  for (const std::string& output : op.outputs) def.outputs.emplace_back(output.c_str());
  for (const auto& [name, fallback] : op.defaults) def.attrs.emplace_back(name, fallback);
  const internal::Registration registration({std::move(def)});
}

}  // namespace sluice
