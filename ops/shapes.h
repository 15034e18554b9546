// Ops that tell a tensor's shape, or give its elements another. They take any dtype. Shapes and
// axes are int32 or int64, and a negative axis counts from the end.
#ifndef SLUICE_OPS_SHAPES_H_
#define SLUICE_OPS_SHAPES_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "sluice/graph/dtype.h"
#include "sluice/graph/graph.h"
#include "sluice/ops/operand.h"

namespace sluice {

struct SizeOptions {
  // The dtype of the result, int32 or int64.
  DType dtype = DType::kInt32;
  std::string_view name;
};

// The sizes of `x` in a run, as a vector. Output::shape() is what is known before.
Output ShapeOf(const Operand& x, const SizeOptions& options = {});
// The shapes of several tensors of one dtype.
std::vector<Output> ShapesOf(const std::vector<Operand>& tensors, const SizeOptions& options = {});
// The number of elements, and the number of axes, as scalars.
Output NumElements(const Operand& x, const SizeOptions& options = {});
Output RankOf(const Operand& x, std::string_view name = {});

// The same elements in row-major order. One size may be -1, which stands for whatever fits.
Output Reshape(const Operand& x, const Operand& shape, std::string_view name = {});
// Inserts an axis of size 1, which is `axis` of the result.
Output ExpandDims(const Operand& x, const Operand& axis, std::string_view name = {});
// Removes `axes`, which must have size 1. If none are given, removes all that have.
Output Squeeze(const Operand& x, const std::vector<std::int64_t>& axes = {},
               std::string_view name = {});

// Axis i of the result is axis `order[i]` of `x`.
Output Transpose(const Operand& x, const Operand& order, std::string_view name = {});
// Reverses the order of the axes.
Output Transpose(const Operand& x);

// Repeats `x` along new leading axes, and along those of size 1, to fill `shape`.
Output BroadcastTo(const Operand& x, const Operand& shape, std::string_view name = {});

}  // namespace sluice

#endif  // SLUICE_OPS_SHAPES_H_
