// How instructions see memory.
#ifndef SLUICE_OPS_PRIMITIVES_VIEW_H_
#define SLUICE_OPS_PRIMITIVES_VIEW_H_

#include <optional>
#include <vector>

#include "sluice/graph/dtype.h"
#include "sluice/ops/primitives/size.h"

namespace sluice::ir {

// An array within a buffer: element (i, j) is at offset + i * strides[0] + j * strides[1], counted
// in elements. Transposes, slices, reversals and broadcasts (stride 0) are only other views. The
// stride of an axis of size 1 means nothing.
struct View {
  int buffer = -1;
  DType dtype = DType::kUnknown;
  Sizes shape;
  Sizes strides;
  Size offset;

  int rank() const { return static_cast<int>(shape.size()); }

  friend bool operator==(const View&, const View&) = default;
};

// The row-major view that starts at the buffer's first element.
View DenseView(int buffer, DType dtype, const Sizes& shape);

// Whether the elements provably follow one another in row-major order, from any offset.
bool IsDense(const View& view);

// Whether the two provably refer to the same element at every index, if they were of one buffer.
bool SameLayout(const View& a, const View& b);

// Axis i of the result is axis `order[i]` of `view`.
View Permuted(const View& view, const std::vector<int>& order);
std::vector<int> Inverse(const std::vector<int>& order);

// The same elements under `shape`, which has as many, or nothing if strides cannot express that.
std::optional<View> Reshaped(const View& view, const Sizes& shape);

// Appends axes along which the view repeats.
View Repeated(View view, const Sizes& sizes);

// If `view` is a dense array with its axes permuted and repeated axes added, the axes that are
// neither repeated nor of size 1, outermost in memory first.
std::optional<std::vector<int>> MemoryOrder(const View& view);

}  // namespace sluice::ir

#endif  // SLUICE_OPS_PRIMITIVES_VIEW_H_
