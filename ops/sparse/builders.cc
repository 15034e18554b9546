// The functions of ops/sparse.h.
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/ops/filling.h"
#include "sluice/ops/gathering.h"
#include "sluice/ops/logic.h"
#include "sluice/ops/ragged.h"
#include "sluice/ops/ragged/rows.h"
#include "sluice/ops/scattering.h"
#include "sluice/ops/shapes.h"
#include "sluice/ops/slicing.h"
#include "sluice/ops/sparse.h"

namespace sluice {
namespace {

SparseTensor Triple(const Operation& op) { return {op.output(0), op.output(1), op.output(2)}; }

Output AddSparseSegments(std::string op, std::vector<Operand> operands,
                         const SparseSegmentOptions& options) {
  if (options.count) {
    op += "WithNumSegments";
    operands.push_back(*options.count);
  }
  return AddOp(op, operands, {}, options.name).output();
}

}  // namespace

SparseTensor ToSparse(const Output& x) {
  if (x.ragged_rank() == 0) {
    const Output indices = Where(NotEqual(x, Tensor::Zeros(x.dtype(), {})));
    return {indices, GatherNd(x, indices), ShapeOf(x, {.dtype = DType::kInt64})};
  }
  std::vector<Operand> operands = internal::NestedSplits(x);
  operands.emplace_back(FlatValues(x));
  return Triple(AddOp("RaggedTensorToSparse", operands));
}

Output RaggedFromSparse(const SparseTensor& x, std::string_view name) {
  if (!x.shape.shape().IsCompatibleWith({2})) {
    throw internal::InvalidArgument("only a sparse matrix can be made ragged");
  }
  return FromRowIds(Reshape(x.values, {-1}), x.indices[{Slice{}, 0}], x.shape[0], name);
}

Output SparseToDense(const SparseTensor& x, const std::optional<Operand>& fallback,
                     std::string_view name) {
  const Operand rest = fallback.value_or(Tensor::Zeros(x.values.dtype(), {}));
  return AddOp("SparseToDense", {x.indices, x.shape, x.values, rest}, {}, name).output();
}

SparseTensor SparseReorder(const SparseTensor& x) {
  const Operation op = AddOp("SparseReorder", {x.indices, x.values, x.shape});
  return {op.output(0), op.output(1), x.shape};
}

SparseTensor SparseReshape(const SparseTensor& x, const Operand& shape) {
  const Operation op = AddOp("SparseReshape", {x.indices, x.shape, shape});
  return {op.output(0), x.values, op.output(1)};
}

SparseTensor SparseConcat(const std::vector<SparseTensor>& tensors, int axis) {
  // TensorFlow refuses a SparseConcat of one tensor.
  if (tensors.size() == 1) return tensors[0];
  std::vector<Operand> operands;
  for (const auto part : {&SparseTensor::indices, &SparseTensor::values, &SparseTensor::shape}) {
    for (const SparseTensor& x : tensors) operands.emplace_back(x.*part);
  }
  return Triple(
      AddOp("SparseConcat", operands, {{"N", std::ssize(tensors)}, {"concat_dim", axis}}));
}

SparseTensor SparseSlice(const SparseTensor& x, const Operand& begin, const Operand& size) {
  return Triple(AddOp("SparseSlice", {x.indices, x.values, x.shape, begin, size}));
}

SparseTensor SparseFillEmptyRows(const SparseTensor& x, const Operand& value) {
  const Operation op = AddOp("SparseFillEmptyRows", {x.indices, x.values, x.shape, value});
  return {op.output(0), op.output(1), x.shape};
}

SparseTensor SparseAdd(const SparseTensor& x, const SparseTensor& y) {
  DType real = x.values.dtype();
  if (kComplexes.contains(real))
    real = real == DType::kComplex64 ? DType::kFloat32 : DType::kFloat64;
  return Triple(AddOp("SparseAdd", {x.indices, x.values, x.shape, y.indices, y.values, y.shape,
                                    Tensor::Zeros(real, {})}));
}

Output SparseAdd(const SparseTensor& x, const Operand& dense, std::string_view name) {
  return AddOp("SparseTensorDenseAdd", {x.indices, x.values, x.shape, dense}, {}, name).output();
}

SparseTensor SparseMul(const SparseTensor& x, const Operand& dense) {
  return {x.indices, AddOp("SparseDenseCwiseMul", {x.indices, x.values, x.shape, dense}).output(),
          x.shape};
}

Output SparseMatMul(const SparseTensor& x, const Operand& dense, std::string_view name) {
  return AddOp("SparseTensorDenseMatMul", {x.indices, x.values, x.shape, dense}, {}, name).output();
}

Output SparseReduceSum(const SparseTensor& x, const ReduceOptions& options) {
  const Operand axes = options.axes.list() ? *options.axes.list() : Range(0, NumElements(x.shape));
  return AddOp("SparseReduceSum", {x.indices, x.values, x.shape, axes},
               {{"keep_dims", options.keep_dims}}, options.name)
      .output();
}

SparseTensor SparseSoftmax(const SparseTensor& x) {
  return {x.indices, AddOp("SparseSoftmax", {x.indices, x.values, x.shape}).output(), x.shape};
}

Output SparseSegmentSum(const Operand& data, const Operand& indices, const Operand& ids,
                        const SparseSegmentOptions& options) {
  return AddSparseSegments("SparseSegmentSum", {data, indices, ids}, options);
}

Output SparseSegmentMean(const Operand& data, const Operand& indices, const Operand& ids,
                         const SparseSegmentOptions& options) {
  return AddSparseSegments("SparseSegmentMean", {data, indices, ids}, options);
}

Output SparseSegmentSqrtN(const Operand& data, const Operand& indices, const Operand& ids,
                          const SparseSegmentOptions& options) {
  return AddSparseSegments("SparseSegmentSqrtN", {data, indices, ids}, options);
}

}  // namespace sluice
