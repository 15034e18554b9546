#include "sluice/ops/primitives/view.h"

#include <algorithm>
#include <optional>
#include <vector>

namespace sluice::ir {

View DenseView(int buffer, DType dtype, const Sizes& shape) {
  View view{.buffer = buffer, .dtype = dtype, .shape = shape, .strides = Sizes(shape.size(), 1)};
  if (std::ranges::count(shape, Size(0)) > 0) return view;
  for (int axis = view.rank() - 1; axis > 0; --axis) {
    view.strides[axis - 1] = view.strides[axis] * shape[axis];
  }
  return view;
}

bool IsDense(const View& view) {
  if (std::ranges::count(view.shape, Size(0)) > 0) return true;
  Size stride = 1;
  for (int axis = view.rank() - 1; axis >= 0; --axis) {
    if (view.shape[axis] != 1 && view.strides[axis] != stride) return false;
    if (axis > 0) stride = stride * view.shape[axis];
  }
  return true;
}

bool SameLayout(const View& a, const View& b) {
  if (a.shape != b.shape || a.offset != b.offset) return false;
  for (int axis = 0; axis < a.rank(); ++axis) {
    if (a.shape[axis] != 1 && a.strides[axis] != b.strides[axis]) return false;
  }
  return true;
}

View Permuted(const View& view, const std::vector<int>& order) {
  View permuted{.buffer = view.buffer, .dtype = view.dtype, .offset = view.offset};
  for (const int axis : order) {
    permuted.shape.push_back(view.shape[axis]);
    permuted.strides.push_back(view.strides[axis]);
  }
  return permuted;
}

std::vector<int> Inverse(const std::vector<int>& order) {
  std::vector<int> inverse(order.size());
  for (int i = 0; i < std::ssize(order); ++i) inverse[order[i]] = i;
  return inverse;
}

std::optional<View> Reshaped(const View& view, const Sizes& shape) {
  if (view.shape == shape) return view;
  View reshaped = DenseView(view.buffer, view.dtype, shape);
  reshaped.offset = view.offset;
  if (IsDense(view)) return reshaped;
  if (std::ranges::count(view.strides, Size(0)) == view.rank()) {
    std::ranges::fill(reshaped.strides, 0);
    return reshaped;
  }

  // From the innermost, each run of evenly spaced axes must be made up exactly of new axes.
  int target = reshaped.rank();
  for (int source = view.rank() - 1; source >= 0;) {
    if (view.shape[source] == 1) {
      --source;
      continue;
    }
    const Size stride = view.strides[source];
    Size run = 1;
    while (source >= 0 && (view.shape[source] == 1 || view.strides[source] == stride * run)) {
      run = run * view.shape[source--];
    }
    for (Size covered = 1; covered != run; covered = covered * shape[target]) {
      if (--target < 0) return std::nullopt;
      reshaped.strides[target] = stride * covered;
    }
  }
  return reshaped;
}

View Repeated(View view, const Sizes& sizes) {
  view.shape.insert(view.shape.end(), sizes.begin(), sizes.end());
  view.strides.resize(view.shape.size(), 0);
  return view;
}

std::optional<std::vector<int>> MemoryOrder(const View& view) {
  std::vector<int> pending;
  for (int axis = 0; axis < view.rank(); ++axis) {
    if (view.shape[axis] != 1 && view.strides[axis] != 0) pending.push_back(axis);
  }
  std::vector<int> order;
  for (Size stride = 1; !pending.empty(); stride = stride * view.shape[order.front()]) {
    const auto next =
        std::ranges::find(pending, stride, [&](int axis) { return view.strides[axis]; });
    if (next == pending.end()) return std::nullopt;
    order.insert(order.begin(), *next);
    pending.erase(next);
  }
  return order;
}

}  // namespace sluice::ir
