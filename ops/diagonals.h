// Ops on the diagonals of the matrices in the last two axes of a tensor. Diagonal 0 is the main
// one, and those above it count up.
#ifndef SLUICE_OPS_DIAGONALS_H_
#define SLUICE_OPS_DIAGONALS_H_

#include <string_view>

#include "sluice/graph/graph.h"
#include "sluice/ops/operand.h"

namespace sluice {

struct DiagonalOptions {
  int diagonal = 0;
  std::string_view name;
};

// The smallest square matrices that have the rows of `x` on a diagonal, and zeros elsewhere.
Output MatrixDiag(const Operand& x, const DiagonalOptions& options = {});

// A diagonal of each matrix, and the matrices with the rows of `values` in its place.
Output MatrixDiagPart(const Operand& x, const DiagonalOptions& options = {});
Output MatrixSetDiag(const Operand& x, const Operand& values, const DiagonalOptions& options = {});

// Keeps the main diagonal, `below` under it and `above` over it, and sets the rest to zero. A
// negative number keeps all on its side, so (-1, 0) gives the lower triangle.
Output MatrixBandPart(const Operand& x, const Operand& below, const Operand& above,
                      std::string_view name = {});

}  // namespace sluice

#endif  // SLUICE_OPS_DIAGONALS_H_
