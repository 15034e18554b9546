#include "sluice/ops/linear_algebra.h"

#include <string>
#include <utility>

#include "sluice/ops/arguments.h"
#include "sluice/ops/elementwise.h"
#include "sluice/ops/primitives/contractions.h"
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

OpDef BatchProduct(std::string name, Values (*expand)(Expansion&)) {
  return {.name = std::move(name),
          .inputs = {"x: T", "y: T"},
          .outputs = {"output: T"},
          .attrs = {{"T", kNumbers}, {"adj_x", false}, {"adj_y", false}},
          .expand = expand};
}

const internal::Registration kOps({
    {.name = "MatMul",
     .inputs = {"a: T rank 2", "b: T rank 2"},
     .outputs = {"product: T"},
     .attrs = {{"T", kNumbers}, {"transpose_a", false}, {"transpose_b", false}},
     .expand = ExpandMatMul},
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
     .expand = ExpandBatchMatMulV2},
});

}  // namespace
}  // namespace sluice::ir

namespace sluice {

Output MatMul(const Operand& a, const Operand& b, const MatMulOptions& options) {
  const Attrs attrs = {{"transpose_a", options.transpose_a}, {"transpose_b", options.transpose_b}};
  return AddOp("MatMul", {a, b}, attrs, options.name).output();
}

Output BatchMatMul(const Operand& a, const Operand& b, const BatchMatMulOptions& options) {
  const Attrs attrs = {{"adj_x", options.adjoint_a}, {"adj_y", options.adjoint_b}};
  return AddOp("BatchMatMulV2", {a, b}, attrs, options.name).output();
}

}  // namespace sluice
