// Works out shape arithmetic while a program is built.
#ifndef SLUICE_OPS_PRIMITIVES_SIZE_FOLDING_H_
#define SLUICE_OPS_PRIMITIVES_SIZE_FOLDING_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "sluice/ops/primitives/program.h"

namespace sluice::ir {

// Shapes, paddings and masks are all shorter than this.
inline constexpr std::int64_t kMostFoldedElements = 128;

// Where each element of `view` lies in its buffer, in row-major order. Nothing unless the view is
// short, has constant sizes, and holds int32, int64 or bool.
std::optional<std::vector<std::int64_t>> FoldablePositions(const View& view);

// The contents of the one buffer that `instruction` writes, given the elements of its inputs, or
// nothing if arithmetic on sizes cannot give them exactly.
std::optional<Sizes> FoldSizes(const Instruction& instruction, const std::vector<Sizes>& inputs);

}  // namespace sluice::ir

#endif  // SLUICE_OPS_PRIMITIVES_SIZE_FOLDING_H_
