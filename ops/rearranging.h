// Ops that repeat, pad and reorder the elements of a tensor of any dtype.
#ifndef SLUICE_OPS_REARRANGING_H_
#define SLUICE_OPS_REARRANGING_H_

#include <string_view>

#include "sluice/graph/graph.h"
#include "sluice/ops/data_format.h"
#include "sluice/ops/operand.h"

namespace sluice {

// Repeats all of `x`, `multiples[i]` times along axis i.
Output Tile(const Operand& x, const Operand& multiples, std::string_view name = {});
// Reverses the order of the elements along each of `axes`, a vector.
Output Reverse(const Operand& x, const Operand& axes, std::string_view name = {});

struct SequenceOptions {
  int batch_axis = 0;
  int time_axis = 1;
  std::string_view name;
};

// Reverses the first `lengths[i]` steps of sequence i, and leaves the rest where they are.
Output ReverseSequence(const Operand& x, const Operand& lengths,
                       const SequenceOptions& options = {});

// Moves the entries along `axes` forward by `shifts`, and those that fall off the end to the start.
// Both are scalars, or vectors of one length.
Output Roll(const Operand& x, const Operand& shifts, const Operand& axes,
            std::string_view name = {});

// Adds zeros around `x`: `amounts` has a row {before, after} for each axis.
Output Pad(const Operand& x, const Operand& amounts, std::string_view name = {});
// The same with the scalar `value` in place of zeros.
Output PadWith(const Operand& x, const Operand& amounts, const Operand& value,
               std::string_view name = {});

struct MirrorOptions {
  // Whether [1, 2, 3] goes on as 3, 2... and not as 2, 1.
  bool repeat_edge = false;
  std::string_view name;
};

// The same with the mirror image of `x`, which must have enough entries.
Output MirrorPad(const Operand& x, const Operand& amounts, const MirrorOptions& options = {});

// Pads the axes after the first, one for each entry of `block`, and cuts them into blocks of that
// shape. The elements at each position within a block become a batch of their own, and those
// batches are joined along the first axis.
Output SpaceToBatch(const Operand& x, const Operand& block, const Operand& padding,
                    std::string_view name = {});
// The inverse, which ends by cutting `crops` off.
Output BatchToSpace(const Operand& x, const Operand& block, const Operand& crops,
                    std::string_view name = {});

struct DepthOptions {
  DataFormat format = DataFormat::kChannelsLast;
  std::string_view name;
};

// Turns each square of `block` by `block` pixels into one pixel that has all their channels, in
// row-major order. `x` has rank 4, and `block` is at least 2.
Output SpaceToDepth(const Operand& x, int block, const DepthOptions& options = {});
// The inverse.
Output DepthToSpace(const Operand& x, int block, const DepthOptions& options = {});

}  // namespace sluice

#endif  // SLUICE_OPS_REARRANGING_H_
