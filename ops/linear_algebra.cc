#include "sluice/ops/linear_algebra.h"

#include <string>
#include <utility>

#include "sluice/ops/arguments.h"
#include "sluice/ops/elementwise.h"
#include "sluice/ops/gradient_rules.h"
#include "sluice/ops/primitives/contractions.h"
#include "sluice/ops/primitives/layout.h"
#include "sluice/ops/registration.h"

namespace sluice::ir {
namespace {

Value Transposed(const Value& x) { return MoveAxis(x, x.rank() - 1, x.rank() - 2); }

Value Multiply(const Value& a, const Value& b) {
  const Size inner = a.builder->RequireEqual(
      a.size(-1), b.size(-2),
      "cannot multiply matrices of shapes {} and {}, after any transposing: the inner sizes differ",
      {a.shape(), b.shape()});
  return Matmul(WithSize(a, a.rank() - 1, inner), WithSize(b, b.rank() - 2, inner));
}

Values ExpandMatMul(Expansion& op) {
  return {Multiply(op.attr<bool>("transpose_a") ? Transposed(op.input(0)) : op.input(0),
                   op.attr<bool>("transpose_b") ? Transposed(op.input(1)) : op.input(1))};
}

Values ExpandBatchMatMulV2(Expansion& op) {
  const auto factor = [&](int index, const char* adjoint) {
    RequireRankAtLeast(op.input(index), 2, "each factor");
    const Value x = Cast(op.input(index), op.node().outputs[0].dtype);
    return op.attr<bool>(adjoint) ? Transposed(Conjugate(x)) : x;
  };
  const Value a = factor(0, "adj_x");
  return {Multiply(a, factor(1, "adj_y"))};
}

// The first version does not broadcast.
Values ExpandBatchMatMul(Expansion& op) {
  const Value& a = op.input(0);
  const Value& b = op.input(1);
  Size same = static_cast<int>(a.rank() == b.rank());
  for (int axis = 0; same != 0 && axis < a.rank() - 2; ++axis) {
    same = And(same, Equal(a.size(axis), b.size(axis)));
  }
  op.builder().Require(same, "shapes {} and {} must have the same batch axes",
                       {a.shape(), b.shape()});
  return ExpandBatchMatMulV2(op);
}

void MatMulGradient(Backprop& op) {
  const Output a = internal::Conjugated(op.input(0));
  const Output b = internal::Conjugated(op.input(1));
  const Output g = op.gradient();
  const bool flip_a = op.attr<bool>("transpose_a");
  const bool flip_b = op.attr<bool>("transpose_b");
  if (op.wants(0))
    op.Give(0, flip_a ? MatMul(b, g, {flip_b, true}) : MatMul(g, b, {false, !flip_b}));
  if (op.wants(1))
    op.Give(1, flip_b ? MatMul(g, a, {true, flip_a}) : MatMul(a, g, {!flip_a, false}));
}

// Sums `gradient` over the batch axes along which `x` was repeated to match `other`.
Output UnbroadcastBatch(const Output& gradient, const Output& x, const Output& other) {
  const auto batch = [](const Output& of) { return internal::ShapeVector(of)[Slice{.end = -2}]; };
  if (x.shape().is_fully_known() && gradient.shape() == x.shape()) return gradient;
  const Output axes = AddOp("BroadcastGradientArgs", {batch(x), batch(other)}).output();
  return Reshape(ReduceSum(gradient, {.axes = axes}), internal::ShapeVector(x));
}

void BatchMatMulGradient(Backprop& op) {
  const Output g = op.gradient();
  const auto factor = [&](int i) {
    return op.input(i).dtype() == g.dtype() ? op.input(i) : Cast(op.input(i), g.dtype());
  };
  const Output a = factor(0);
  const Output b = factor(1);
  const auto give = [&](int i, const Output& gradient) {
    const DType dtype = op.input(i).dtype();
    op.Give(i, dtype == g.dtype() ? gradient : Cast(gradient, dtype));
  };
  const bool flip_a = op.attr<bool>("adj_x");
  const bool flip_b = op.attr<bool>("adj_y");
  if (op.wants(0)) {
    give(0, UnbroadcastBatch(
                flip_a ? BatchMatMul(b, g, {flip_b, true}) : BatchMatMul(g, b, {false, !flip_b}), a,
                b));
  }
  if (!op.wants(1)) return;
  if (b.shape().rank() == 2 && !flip_a) {
    // One tall product sums over the batch, where a product for each matrix would need summing.
    const auto tall = [](const Output& x) {
      const Output shape = internal::ShapeVector(x);
      return Reshape(x, Stack({ReduceProd(shape[Slice{.end = -1}]), shape[-1]}));
    };
    give(1, BatchMatMul(tall(flip_b ? g : a), tall(flip_b ? a : g), {.adjoint_a = true}));
    return;
  }
  give(1,
       UnbroadcastBatch(
           flip_b ? BatchMatMul(g, a, {true, flip_a}) : BatchMatMul(a, g, {!flip_a, false}), b, a));
}

Values ExpandCross(Expansion& op) {
  const Values in = WithSameShape({Widen(op.input(0)), Widen(op.input(1))}, "the factors");
  RequireRankAtLeast(in[0], 1, "each factor");
  const int last = in[0].rank() - 1;
  op.builder().Require(Equal(in[0].size(last), 3), "the last axis of shape {} must have size 3",
                       {in[0].shape()});
  std::vector<Piece> pieces;
  for (int i = 0; i < 3; ++i) {
    const auto part = [&](int factor, int ahead) {
      return Narrow(in[factor], last, (i + ahead) % 3, 1);
    };
    const Value component = (part(0, 1) * part(1, 2)) - (part(0, 2) * part(1, 1));
    pieces.push_back(
        {.value = Cast(component, op.input(0).dtype()), .starts = Joined(Sizes(last), {i})});
  }
  return {Assemble(Joined(SizesBetween(in[0], 0, last), {3}), pieces)};
}

void CrossGradient(Backprop& op) {
  op.Give(0, Cross(op.input(1), op.gradient()));
  op.Give(1, Cross(op.gradient(), op.input(0)));
}

OpDef BatchProduct(std::string name, Values (*expand)(Expansion&)) {
  return {.name = std::move(name),
          .inputs = {"x: T", "y: T"},
          .outputs = {"output: T"},
          .attrs = {{"T", kNumbers}, {"adj_x", false}, {"adj_y", false}},
          .expand = expand,
          .gradient = BatchMatMulGradient};
}

const internal::Registration kOps({
    {.name = "MatMul",
     .inputs = {"a: T rank 2", "b: T rank 2"},
     .outputs = {"product: T"},
     .attrs = {{"T", kNumbers}, {"transpose_a", false}, {"transpose_b", false}},
     .expand = ExpandMatMul,
     .gradient = MatMulGradient},
    {.name = "Cross",
     .inputs = {"a: T", "b: T"},
     .outputs = {"product: T"},
     .attrs = {{"T", kReals}},
     .expand = ExpandCross,
     .gradient = CrossGradient},
    BatchProduct("BatchMatMul", ExpandBatchMatMul),
    BatchProduct("BatchMatMulV2", ExpandBatchMatMulV2),
    {.name = "BatchMatMulV3",
     .inputs = {"x: Ta", "y: Tb"},
     .outputs = {"output: Tout"},
     .attrs = {{"Ta", kNumbers},
               {"Tb", kNumbers},
               {"Tout", kNumbers},
               {"adj_x", false},
               {"adj_y", false}},
     .expand = ExpandBatchMatMulV2,
     .gradient = BatchMatMulGradient},
});

}  // namespace
}  // namespace sluice::ir

namespace sluice {

Output MatMul(const Operand& a, const Operand& b, const MatMulOptions& options) {
  const Attrs attrs = {{"transpose_a", options.transpose_a}, {"transpose_b", options.transpose_b}};
  return AddOp("MatMul", {a, b}, attrs, options.name).output();
}

Output Cross(const Operand& a, const Operand& b, std::string_view name) {
  return AddOp("Cross", {a, b}, {}, name).output();
}

Output BatchMatMul(const Operand& a, const Operand& b, const BatchMatMulOptions& options) {
  const Attrs attrs = {{"adj_x", options.adjoint_a}, {"adj_y", options.adjoint_b}};
  return AddOp("BatchMatMulV2", {a, b}, attrs, options.name).output();
}

}  // namespace sluice
