// BiasAdd, which normalization.h declares, and its gradient op.

#include <string>

#include "sluice/ops/arguments.h"
#include "sluice/ops/channels.h"
#include "sluice/ops/gradient_rules.h"
#include "sluice/ops/normalization.h"
#include "sluice/ops/primitives/expansion.h"
#include "sluice/ops/registration.h"

namespace sluice::ir {
namespace {

int BiasAxis(const Expansion& op) {
  RequireRankAtLeast(op.input(0), 2, "the input");
  // The formats have the names for rank 4, whatever the rank.
  return ChannelAxis(op, 4) == 1 ? 1 : op.input(0).rank() - 1;
}

Values ExpandBiasAdd(Expansion& op) {
  const Channels channels(op.input(0), BiasAxis(op), op.input(1), "the bias");
  return {channels.batch() + channels.Spread(op.input(1))};
}

Attrs FormatOf(const Backprop& op) {
  return {{"data_format", op.attr<std::string>("data_format")}};
}

void BiasAddGradient(Backprop& op) {
  op.Give(0, op.gradient());
  if (op.wants(1)) op.Give(1, AddOp("BiasAddGrad", {op.gradient()}, FormatOf(op)).output());
}

void BiasAddGradGradient(Backprop& op) {
  op.Give(0, AddOp("BiasAdd", {ZerosLike(op.input(0)), op.gradient()}, FormatOf(op)).output());
}

const internal::Registration kOps({
    {.name = "BiasAdd",
     .inputs = {"value: T", "bias: T rank 1"},
     .outputs = {"output: T"},
     .attrs = {{"T", kNumbers}, {"data_format", std::string("NHWC")}},
     .expand = ExpandBiasAdd,
     .gradient = BiasAddGradient},
    {.name = "BiasAddV1",
     .inputs = {"value: T", "bias: T rank 1"},
     .outputs = {"output: T"},
     .attrs = {{"T", kNumbers}, {"data_format", std::string("NHWC")}},
     .expand = ExpandBiasAdd,
     .gradient = BiasAddGradient},
    {.name = "BiasAddGrad",
     .inputs = {"out_backprop: T"},
     .outputs = {"output: T"},
     .attrs = {{"T", kNumbers}, {"data_format", std::string("NHWC")}},
     .expand = [](Expansion& op) -> Values { return {ChannelSums(op.input(0), BiasAxis(op))}; },
     .gradient = BiasAddGradGradient},
});

}  // namespace
}  // namespace sluice::ir

namespace sluice {

Output BiasAdd(const Operand& x, const Operand& bias, const BiasAddOptions& options) {
  const Attrs attrs = {{"data_format", internal::DataFormatAttr(options.format)}};
  return AddOp("BiasAdd", {x, bias}, attrs, options.name).output();
}

}  // namespace sluice
