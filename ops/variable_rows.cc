// The ops that read and update some rows of a variable.
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/ops/arguments.h"
#include "sluice/ops/backprop.h"
#include "sluice/ops/gathering.h"
#include "sluice/ops/operand.h"
#include "sluice/ops/primitives/arithmetic.h"
#include "sluice/ops/primitives/layout.h"
#include "sluice/ops/registration.h"
#include "sluice/ops/scattered.h"
#include "sluice/ops/scattering.h"
#include "sluice/ops/variable_ops.h"

namespace sluice::ir {
namespace {

// Adds the nodes that do to a variable's value what `op` does to the variable, and gives the last.
Output AsPlainGather(const Backprop& op) {
  const Output value =
      AddOp("ReadVariableOp", {op.input(0)}, {{"dtype", op.output().dtype()}}).output();
  if (op.operation().op() == "ResourceGatherNd") return GatherNd(value, op.input(1));
  const auto batch_axes = static_cast<int>(op.attr<std::int64_t>("batch_dims"));
  return sluice::Gather(value, op.input(1), {.axis = batch_axes, .batch_dims = batch_axes});
}

void GatherGradient(Backprop& op) {
  const Operation plain = AsPlainGather(op);
  std::vector<bool> wanted(plain.node().inputs.size());
  wanted[0] = true;
  Backprop step(plain, {op.arriving()}, wanted);
  plain.node().def->gradient(step);
  if (const auto& gradient = step.given()[0]) op.Give(0, *gradient);
}

Values ExpandGather(Expansion& op) {
  const Value x = op.environment().Read(op.input(0));
  const Value& indices = op.input(1);
  const std::int64_t batch_axes = op.attr<std::int64_t>("batch_dims");
  if (batch_axes < 0 || batch_axes >= x.rank() || batch_axes > indices.rank()) {
    throw internal::InvalidArgument("batch_dims is ", batch_axes, ", but the variable has rank ",
                                    x.rank(), " and the indices rank ", indices.rank());
  }
  return {GatherAlong(x, indices, static_cast<int>(batch_axes), static_cast<int>(batch_axes))};
}

void InferGather(Node& node) {
  const Shape& whole = node.inputs[0].type().shape;
  const Shape& indices = node.inputs[1].type().shape;
  const std::int64_t batch_axes = node.attr<std::int64_t>("batch_dims");
  if (!indices.has_rank() || batch_axes < 0 || batch_axes >= whole.rank()) return;
  std::vector<std::int64_t> dims(indices.dims().begin(), indices.dims().end());
  dims.insert(dims.end(), whole.dims().begin() + batch_axes + 1, whole.dims().end());
  node.outputs[0].shape = dims;
}

Values ExpandGatherNd(Expansion& op) {
  Expansion plain(op.node(), op.builder(), {op.environment().Read(op.input(0)), op.input(1)},
                  nullptr);
  return internal::FindOp("GatherNd")->expand(plain);
}

// How updates are combined with the variable's entries.
struct Combination {
  const char* name;
  ScalarOp op;
  DTypeSet dtypes;
  Value (*prepare)(const Value&) = [](const Value& updates) { return updates; };
};

Values Update(Expansion& op, const Combination& how, bool is_nd) {
  Value indices = op.input(1);
  Value updates = op.input(2);
  const Value current = internal::Updated(op, 0, updates.dtype());
  if (!is_nd) {
    RequireRankAtLeast(current, 1, "the variable");
    if (updates.rank() == 0)
      updates =
          BroadcastTo(updates, Joined(indices.shape(), SizesBetween(current, 1, current.rank())));
    indices = InsertAxis(indices, indices.rank());
  }
  return internal::Written(op, Scattered(how.op, current, indices, how.prepare(updates)));
}

OpDef Scattering(const Combination& how, bool is_resource, bool is_nd) {
  const std::string dtype = is_resource && !is_nd ? "dtype" : "T";
  OpDef op{.name = internal::Message(is_resource ? "Resource" : "", "Scatter", is_nd ? "Nd" : "",
                                     how.name),
           .inputs = {is_resource ? "resource: resource" : "ref: ref T", "indices: Tindices",
                      ("updates: " + dtype).c_str()},
           .attrs = {{dtype, how.dtypes}, {"Tindices", kIndices}},
           .expand = [=](Expansion& op) { return Update(op, how, is_nd); },
           .infer = internal::InferWritten,
           .has_effect = true,
           .gradient = ZeroGradient};
  if (!is_resource) op.outputs = {"output_ref: ref T"};
  return op;
}

std::vector<OpDef> Ops() {
  std::vector<OpDef> ops = {{.name = "ResourceGather",
                             .inputs = {"resource: resource", "indices: Tindices"},
                             .outputs = {"output: dtype"},
                             .attrs = {{"Tindices", kIndices}, {"batch_dims", 0}},
                             .expand = ExpandGather,
                             .infer = InferGather,
                             .gradient = GatherGradient},
                            {.name = "ResourceGatherNd",
                             .inputs = {"resource: resource", "indices: Tindices"},
                             .outputs = {"output: dtype"},
                             .attrs = {{"Tindices", kIndices}},
                             .expand = ExpandGatherNd,
                             .infer = [](Node& /*node*/) {},
                             .gradient = GatherGradient}};
  for (const Combination& how : {
           Combination{"Update", ScalarOp::kCast, kTensorTypes},
           Combination{"Add", ScalarOp::kAdd, kNumbers},
           Combination{"Sub", ScalarOp::kAdd, kNumbers, [](const Value& x) { return -x; }},
           Combination{"Mul", ScalarOp::kMul, kNumbers},
           Combination{"Div", ScalarOp::kDiv, kFloats | kComplexes},
           Combination{"Min", ScalarOp::kMin, kReals},
           Combination{"Max", ScalarOp::kMax, kReals},
       }) {
    for (const bool is_resource : {false, true}) {
      ops.push_back(Scattering(how, is_resource, false));
      if (how.op != ScalarOp::kMul && how.op != ScalarOp::kDiv)
        ops.push_back(Scattering(how, is_resource, true));
    }
  }
  return ops;
}

const internal::Registration kOps(Ops());

}  // namespace
}  // namespace sluice::ir
