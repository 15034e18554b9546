// Products of matrices.
#ifndef SLUICE_OPS_LINEAR_ALGEBRA_H_
#define SLUICE_OPS_LINEAR_ALGEBRA_H_

#include <string_view>
#include <vector>

#include "sluice/graph/graph.h"
#include "sluice/ops/operand.h"

namespace sluice {

struct MatMulOptions {
  bool transpose_a = false;
  bool transpose_b = false;
  std::string_view name;
};

// An (m, k) matrix of numbers times a (k, n) one, after any transposing.
Output MatMul(const Operand& a, const Operand& b, const MatMulOptions& options = {});

// The adjoint of a matrix is its transpose, conjugated if it is complex.
struct BatchMatMulOptions {
  bool adjoint_a = false;
  bool adjoint_b = false;
  std::string_view name;
};

// Multiplies the matrices in the last two axes. The axes before those broadcast.
Output BatchMatMul(const Operand& a, const Operand& b, const BatchMatMulOptions& options = {});

// Sums of products of one or two tensors in Einstein's notation, as in "bij,bjk->bik". Each letter
// names an axis, and those that the result lacks are summed over. "..." stands for any further
// axes, which broadcast. A letter that is repeated within a tensor means its diagonal.
Output Einsum(std::string_view equation, const std::vector<Operand>& operands,
              std::string_view name = {});

// The cross products of the vectors of three real numbers along the last axis.
Output Cross(const Operand& a, const Operand& b, std::string_view name = {});

}  // namespace sluice

#endif  // SLUICE_OPS_LINEAR_ALGEBRA_H_
