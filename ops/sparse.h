// Sparse tensors, which list only some of their elements. The others are zero.
#ifndef SLUICE_OPS_SPARSE_H_
#define SLUICE_OPS_SPARSE_H_

#include <optional>
#include <string_view>
#include <vector>

#include "sluice/graph/graph.h"
#include "sluice/ops/operand.h"
#include "sluice/ops/reductions.h"

namespace sluice {

// Three dense tensors, which are fed and fetched each on its own. Gradients are for `values`.
struct SparseTensor {
  // An int64 matrix with the position of each listed element in a row.
  Output indices;
  Output values;
  // An int64 vector.
  Output shape;
};

// The entries of a ragged tensor, or the elements of a dense one that are not zero or empty.
SparseTensor ToSparse(const Output& x);

// The rows of a sparse matrix in row-major order, each closed up to the left.
Output RaggedFromSparse(const SparseTensor& x, std::string_view name = {});

// `x`, with `fallback` or else zero for the elements that it does not list. It must be in
// row-major order, and list no element twice.
Output SparseToDense(const SparseTensor& x, const std::optional<Operand>& fallback = std::nullopt,
                     std::string_view name = {});

// `x` in row-major order.
SparseTensor SparseReorder(const SparseTensor& x);

// As Reshape, Concat and SliceOf. The slice is cut off where `x` ends.
SparseTensor SparseReshape(const SparseTensor& x, const Operand& shape);
SparseTensor SparseConcat(const std::vector<SparseTensor>& tensors, int axis);
SparseTensor SparseSlice(const SparseTensor& x, const Operand& begin, const Operand& size);

// `x` with `value` at the start of each row that lists nothing.
SparseTensor SparseFillEmptyRows(const SparseTensor& x, const Operand& value);

// The sum of tensors of one shape.
SparseTensor SparseAdd(const SparseTensor& x, const SparseTensor& y);
Output SparseAdd(const SparseTensor& x, const Operand& dense, std::string_view name = {});

// The product with a dense tensor, which is broadcast to the shape of `x`.
SparseTensor SparseMul(const SparseTensor& x, const Operand& dense);

// The product of a sparse matrix and a dense one.
Output SparseMatMul(const SparseTensor& x, const Operand& dense, std::string_view name = {});

// The dense sum along some axes.
Output SparseReduceSum(const SparseTensor& x, const ReduceOptions& options = {});

// The softmax of the listed elements along the last axis. `x` must be in row-major order.
SparseTensor SparseSoftmax(const SparseTensor& x);

struct SparseSegmentOptions {
  // The number of rows in the result. Without it, that is one more than the last id.
  std::optional<Operand> count;
  std::string_view name;
};

// Row i combines the rows `indices[j]` of `data` for which `ids[j]` is i, and is zero if there are
// none. The ids must not fall. The three divide the sum of n rows by 1, n and the root of n.
Output SparseSegmentSum(const Operand& data, const Operand& indices, const Operand& ids,
                        const SparseSegmentOptions& options = {});
Output SparseSegmentMean(const Operand& data, const Operand& indices, const Operand& ids,
                         const SparseSegmentOptions& options = {});
Output SparseSegmentSqrtN(const Operand& data, const Operand& indices, const Operand& ids,
                          const SparseSegmentOptions& options = {});

}  // namespace sluice

#endif  // SLUICE_OPS_SPARSE_H_
