#include "sluice/ops/scattering.h"

#include <string>
#include <string_view>
#include <utility>

#include "sluice/ops/arguments.h"
#include "sluice/ops/gradient_rules.h"
#include "sluice/ops/primitives/arithmetic.h"
#include "sluice/ops/primitives/expansion.h"
#include "sluice/ops/primitives/layout.h"
#include "sluice/ops/registration.h"
#include "sluice/ops/scattered.h"

namespace sluice::ir {
namespace {

using internal::ShapeVector;

// A tensor seen as a list of blocks, and the checked positions of some in that list.
struct Blocks {
  Blocks(const Value& x, const Value& indices) {
    Builder& builder = *x.builder;
    RequireRankAtLeast(x, 1, "the tensor");
    RequireRankAtLeast(indices, 1, "the indices");
    builder.Require(LessEqual(indices.size(-1), x.rank()),
                    "indices of shape {} have more coordinates than shape {} has axes",
                    {indices.shape(), x.shape()});
    const int depth = static_cast<int>(builder.Known(indices.size(-1)));
    const int last = indices.rank() - 1;
    positions = BroadcastTo(builder.Scalar(DType::kInt64, 0), SizesBetween(indices, 0, last));
    for (int axis = 0; axis < depth; ++axis) {
      const Value coordinate = RemoveAxis(Narrow(indices, last, axis, 1), last);
      builder.CheckIndices(coordinate, x.size(axis));
      const Value wide = Cast(coordinate, DType::kInt64);
      positions =
          axis == 0 ? wide : (positions * SizeValue(builder, DType::kInt64, x.size(axis))) + wide;
    }
    const Sizes block = SizesBetween(x, depth, x.rank());
    list = Reshape(x, Joined({Product(SizesBetween(x, 0, depth))}, block));
    picked_shape = Joined(positions.shape(), block);
  }

  Value list;
  Value positions;
  Sizes picked_shape;
};

}  // namespace

Value Scattered(ScalarOp combine, const Value& x, const Value& indices, const Value& updates) {
  const Blocks blocks(x, indices);
  const Value fitted = WithSameShape({updates, ZerosOf(x, blocks.picked_shape)},
                                     "the updates and the blocks at the indices")[0];
  if (x.dtype() == DType::kBool && combine != ScalarOp::kCast) {
    const Value counts =
        Scattered(combine, Cast(x, DType::kInt32), indices, Cast(fitted, DType::kInt32));
    return Cast(counts, DType::kBool);
  }
  return Reshape(Scatter(combine, blocks.list, blocks.positions, fitted), x.shape());
}

namespace {

Output SumInto(const Backprop& op, const Output& blocks) {
  return ScatterNd(op.input(1), blocks, Cast(ShapeVector(op.input(0)), op.input(1).dtype()));
}

void GatherNdGradient(Backprop& op) {
  const Output indices = op.input(1);
  if (!kIndices.contains(indices.dtype())) {
    op.Give(0, ScatterNd(Cast(indices, DType::kInt32), op.gradient(), ShapeVector(op.input(0))));
  } else if (indices.shape().rank() == 2 && indices.shape()[1] == 1) {
    op.Give(0, Gradient{op.gradient(), Squeeze(indices, {1})});
  } else {
    op.Give(0, SumInto(op, op.gradient()));
  }
}

// An update that a later one replaced has no effect, so scattering their numbers tells which count.
void UpdateGradient(Backprop& op) {
  const Output indices = op.input(1);
  const Output updates = op.input(2);
  if (op.wants(0)) op.Give(0, TensorScatterUpdate(op.gradient(), indices, ZerosLike(updates)));
  if (!op.wants(2)) return;
  const Output numbers = Reshape(Range(0, NumElements(updates)), ShapeVector(updates));
  const Output winners = TensorScatterUpdate(Fill(ShapeVector(op.input(0)), 0), indices, numbers);
  op.Give(2,
          Select(Equal(GatherNd(winners, indices), numbers), GatherNd(op.gradient(), indices), 0));
}

void SumGradient(Backprop& op, bool subtracts) {
  op.Give(0, op.gradient());
  if (!op.wants(2)) return;
  const Output picked = GatherNd(op.gradient(), op.input(1));
  op.Give(2, subtracts ? -picked : picked);
}

// Equal extremes share the gradient.
void ExtremeGradient(Backprop& op) {
  const DType dtype = op.output().dtype();
  const Output kept = Cast(Equal(op.input(0), op.output()), dtype);
  const Output taken = Cast(Equal(op.input(2), GatherNd(op.output(), op.input(1))), dtype);
  const Output share = op.gradient() / TensorScatterAdd(kept, op.input(1), taken);
  op.Give(0, kept * share);
  op.Give(2, taken * GatherNd(share, op.input(1)));
}

OpDef TensorScatter(std::string name, DTypeSet dtypes, ScalarOp combine, internal::Rule gradient) {
  return {.name = std::move(name),
          .inputs = {"tensor: T", "indices: Tindices", "updates: T"},
          .outputs = {"output: T"},
          .attrs = {{"T", dtypes}, {"Tindices", kIndices}},
          .expand = [combine](Expansion& op) -> Values {
            if (combine == ScalarOp::kSub)
              return {Scattered(ScalarOp::kAdd, op.input(0), op.input(1), -op.input(2))};
            return {Scattered(combine, op.input(0), op.input(1), op.input(2))};
          },
          .gradient = std::move(gradient)};
}

const internal::Registration kOps({
    {.name = "GatherNd",
     .inputs = {"params: Tparams", "indices: Tindices"},
     .outputs = {"output: Tparams"},
     .attrs = {{"Tparams", kTensorTypes}, {"Tindices", kIndices | DType::kInt16}},
     .expand = [](Expansion& op) -> Values {
       const Blocks blocks(op.input(0), op.input(1));
       return {GatherAlong(blocks.list, blocks.positions, 0)};
     },
     .gradient = GatherNdGradient},
    {.name = "ScatterNd",
     .inputs = {"indices: Tindices", "updates: T", "shape: Tindices rank 1"},
     .outputs = {"output: T"},
     .attrs = {{"T", kNumbers | DType::kBool}, {"Tindices", kIndices}},
     .expand = [](Expansion& op) -> Values {
       const Value zeros = ZerosOf(op.input(1), ShapeFrom(op.input(2)));
       return {Scattered(ScalarOp::kAdd, zeros, op.input(0), op.input(1))};
     },
     .gradient = [](Backprop& op) { op.Give(1, GatherNd(op.gradient(), op.input(0))); }},
    TensorScatter("TensorScatterUpdate", kTensorTypes, ScalarOp::kCast, UpdateGradient),
    TensorScatter("TensorScatterAdd", kNumbers | DType::kBool, ScalarOp::kAdd,
                  [](Backprop& op) { SumGradient(op, /*subtracts=*/false); }),
    TensorScatter("TensorScatterSub", kNumbers, ScalarOp::kSub,
                  [](Backprop& op) { SumGradient(op, /*subtracts=*/true); }),
    TensorScatter("TensorScatterMax", kReals, ScalarOp::kMax, ExtremeGradient),
    TensorScatter("TensorScatterMin", kReals, ScalarOp::kMin, ExtremeGradient),
});

}  // namespace
}  // namespace sluice::ir

namespace sluice {

Output GatherNd(const Operand& x, const Operand& indices, std::string_view name) {
  return AddOp("GatherNd", {x, indices}, {}, name).output();
}

Output ScatterNd(const Operand& indices, const Operand& updates, const Operand& shape,
                 std::string_view name) {
  return AddOp("ScatterNd", {indices, updates, shape}, {}, name).output();
}

Output TensorScatterUpdate(const Operand& x, const Operand& indices, const Operand& updates,
                           std::string_view name) {
  return AddOp("TensorScatterUpdate", {x, indices, updates}, {}, name).output();
}

Output TensorScatterAdd(const Operand& x, const Operand& indices, const Operand& updates,
                        std::string_view name) {
  return AddOp("TensorScatterAdd", {x, indices, updates}, {}, name).output();
}

Output TensorScatterSub(const Operand& x, const Operand& indices, const Operand& updates,
                        std::string_view name) {
  return AddOp("TensorScatterSub", {x, indices, updates}, {}, name).output();
}

Output TensorScatterMax(const Operand& x, const Operand& indices, const Operand& updates,
                        std::string_view name) {
  return AddOp("TensorScatterMax", {x, indices, updates}, {}, name).output();
}

Output TensorScatterMin(const Operand& x, const Operand& indices, const Operand& updates,
                        std::string_view name) {
  return AddOp("TensorScatterMin", {x, indices, updates}, {}, name).output();
}

}  // namespace sluice
