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
#include "sluice/ops/variable_ops.h"

namespace sluice::ir {
namespace {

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

// It is that of a gather from the variable's value.
void GatherGradient(Backprop& op) {
  const auto batch_axes = static_cast<int>(op.attr<std::int64_t>("batch_dims"));
  const Output value =
      AddOp("ReadVariableOp", {op.input(0)}, {{"dtype", op.output().dtype()}}).output();
  const Output plain =
      sluice::Gather(value, op.input(1), {.axis = batch_axes, .batch_dims = batch_axes});
  Backprop step(plain, {op.arriving()}, {true, false, false});
  plain.operation().node().def->gradient(step);
  if (const auto& gradient = step.given()[0]) op.Give(0, *gradient);
}

// How updates are combined with the variable's entries.
struct Combination {
  const char* name;
  ScalarOp op;
  DTypeSet dtypes;
  Value (*prepare)(const Value&) = [](const Value& updates) { return updates; };
};

// `updates` with the shape `wanted`, which it must have unless it is a scalar.
Value Spread(const Value& updates, const Sizes& wanted) {
  if (updates.rank() == 0) return BroadcastTo(updates, wanted);
  Size fits = updates.rank() == std::ssize(wanted) ? 1 : 0;
  for (int axis = 0; fits != 0 && axis < updates.rank(); ++axis) {
    fits = And(fits, Equal(updates.size(axis), wanted[axis]));
  }
  updates.builder->Require(fits, "the updates must have shape {}, but have shape {}",
                           {wanted, updates.shape()});
  return Reshape(updates, wanted);
}

// Each index has a number for each of the variable's first axes, along the last axis of `indices`.
Values Update(Expansion& op, const Combination& how, const Value& indices) {
  const Value current = internal::Updated(op, 0, op.input(2).dtype());
  RequireRankAtLeast(indices, 1, "the indices");
  const int last = indices.rank() - 1;
  const std::int64_t depth = op.builder().Known(indices.size(last));
  if (depth > current.rank()) {
    throw internal::InvalidArgument("the indices are for ", depth, " axes, but the variable has ",
                                    current.rank());
  }
  const auto axes = static_cast<int>(depth);
  Sizes shape = SizesBetween(indices, 0, last);
  Value flat = BroadcastTo(op.builder().Scalar(DType::kInt64, 0), shape);
  for (int axis = 0; axis < axes; ++axis) {
    const Value index = RemoveAxis(Narrow(indices, last, axis, 1), last);
    op.builder().CheckIndices(index, current.size(axis));
    const Value size = op.builder().FromSizes(DType::kInt64, {}, {current.size(axis)});
    flat = axis == 0 ? index : Cast(flat, DType::kInt64) * size + Cast(index, DType::kInt64);
  }
  const Sizes entry = SizesBetween(current, axes, current.rank());
  shape.insert(shape.end(), entry.begin(), entry.end());
  const Value rows = Reshape(current, {Product(SizesBetween(current, 0, axes)), Product(entry)});
  const Value updates = how.prepare(Spread(op.input(2), shape));
  return internal::Written(op, Reshape(Scatter(how.op, rows, flat, updates), current.shape()));
}

OpDef Scattering(const Combination& how, bool is_resource, bool is_nd) {
  const std::string dtype = is_resource && !is_nd ? "dtype" : "T";
  OpDef op{.name = internal::Message(is_resource ? "Resource" : "", "Scatter", is_nd ? "Nd" : "",
                                     how.name),
           .inputs = {is_resource ? "resource: resource" : "ref: ref T", "indices: Tindices",
                      ("updates: " + dtype).c_str()},
           .attrs = {{dtype, how.dtypes}, {"Tindices", kIndices}},
           .expand =
               [=](Expansion& op) {
                 const Value& indices = op.input(1);
                 return Update(op, how, is_nd ? indices : InsertAxis(indices, indices.rank()));
               },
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
                             .gradient = GatherGradient}};
  for (const Combination& how : {
           Combination{"Update", ScalarOp::kCast, kTensorTypes},
           Combination{"Add", ScalarOp::kAdd, kNumbers},
           Combination{"Sub", ScalarOp::kAdd, kNumbers, [](const Value& x) { return -x; }},
           Combination{"Mul", ScalarOp::kMul, kNumbers},
           Combination{"Div", ScalarOp::kMul, kFloats | kComplexes,
                       [](const Value& x) { return 1 / x; }},
           Combination{"Min", ScalarOp::kMin, kReals},
           Combination{"Max", ScalarOp::kMax, kReals},
       }) {
    for (const bool is_resource : {false, true}) {
      ops.push_back(Scattering(how, is_resource, false));
      if (how.op != ScalarOp::kMul) ops.push_back(Scattering(how, is_resource, true));
    }
  }
  return ops;
}

const internal::Registration kOps(Ops());

}  // namespace
}  // namespace sluice::ir
