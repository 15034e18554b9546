#include "sluice/tests/runtime/reference.h"

#include <algorithm>
#include <cmath>

namespace sluice::reference {
namespace {

// Keeps tests quick.
constexpr std::int64_t kMostElements = 60'000;

Dims Broadcast(Dims a, Dims b) {
  if (a.size() < b.size()) std::swap(a, b);
  b.insert(b.begin(), a.size() - b.size(), 1);
  for (std::size_t i = 0; i < a.size(); ++i) {
    if (a[i] == 1) a[i] = b[i];
    if (b[i] != 1 && b[i] != a[i]) throw Unfit();
  }
  return a;
}

}  // namespace

double Array::operator[](const Dims& index) const {
  std::int64_t position = 0;
  auto entry = index.end() - rank();
  for (const std::int64_t size : shape) position = position * size + *entry++ * (size == 1 ? 0 : 1);
  return values.at(position);
}

Array Tabulate(const Dims& shape, const std::function<double(Dims)>& element) {
  std::int64_t count = 1;
  for (const std::int64_t size : shape) count *= size;
  if (count > kMostElements) throw Unfit();
  Array result{shape};
  for (Dims index(shape.size()); count > 0; --count) {
    result.values.push_back(element(index));
    for (int axis = result.rank() - 1; axis >= 0 && ++index[axis] == shape[axis]; --axis) {
      index[axis] = 0;
    }
  }
  return result;
}

Array Map(Array x, const std::function<double(double)>& function) {
  std::ranges::transform(x.values, x.values.begin(), function);
  return x;
}

Array Zip(const Array& a, const Array& b, const Binary& function) {
  return Tabulate(Broadcast(a.shape, b.shape), [&](const Dims& i) { return function(a[i], b[i]); });
}

Array Fold(const Array& x, int axis, double start, const Binary& function) {
  Dims shape = x.shape;
  shape[axis] = 1;
  return Tabulate(shape, [&](Dims i) {
    double total = start;
    for (; i[axis] < x.shape[axis]; ++i[axis]) total = function(total, x[i]);
    return total;
  });
}

Array Transpose(const Array& x, const std::vector<int>& order) {
  Dims shape;
  for (const int axis : order) shape.push_back(x.shape[axis]);
  return Tabulate(shape, [&](const Dims& i) {
    Dims from = i;
    for (int axis = 0; axis < x.rank(); ++axis) from[order[axis]] = i[axis];
    return x[from];
  });
}

Array Pick(const Array& x, int axis, const Dims& positions) {
  Dims shape = x.shape;
  shape[axis] = std::ssize(positions);
  return Tabulate(shape, [&](Dims i) {
    i[axis] = positions[i[axis]];
    return i[axis] < 0 || i[axis] >= x.shape[axis] ? 0 : x[i];
  });
}

Array Concat(const Array& a, const Array& b, int axis) {
  if (a.rank() != b.rank()) throw Unfit();
  Dims shape = a.shape;
  shape[axis] = b.shape[axis];
  if (shape != b.shape) throw Unfit();
  shape[axis] += a.shape[axis];
  return Tabulate(shape, [&](Dims i) {
    if (i[axis] < a.shape[axis]) return a[i];
    i[axis] -= a.shape[axis];
    return b[i];
  });
}

Array MatMul(const Array& a, const Array& b) {
  if (a.rank() < 2 || b.rank() < 2 || a.shape.back() != b.shape.end()[-2]) throw Unfit();
  Dims shape =
      Broadcast({a.shape.begin(), a.shape.end() - 2}, {b.shape.begin(), b.shape.end() - 2});
  shape.insert(shape.end(), {a.shape.end()[-2], b.shape.back()});
  return Tabulate(shape, [&](Dims left) {
    Dims right = left;
    double sum = 0;
    for (std::int64_t k = 0; k < a.shape.back(); ++k) {
      left.back() = right.end()[-2] = k;
      sum += a[left] * b[right];
    }
    return sum;
  });
}

Array Conv2D(const Array& x, const Array& filters) {
  return Tabulate({x.shape[0], x.shape[1], x.shape[2], filters.shape[3]}, [&](const Dims& i) {
    double sum = 0;
    Tabulate({filters.shape[0], filters.shape[1], filters.shape[2]}, [&](const Dims& tap) {
      const std::int64_t row = i[1] + tap[0] - (filters.shape[0] - 1) / 2;
      const std::int64_t column = i[2] + tap[1] - (filters.shape[1] - 1) / 2;
      if (row < 0 || row >= x.shape[1] || column < 0 || column >= x.shape[2]) return sum;
      return sum += x[{i[0], row, column, tap[2]}] * filters[{tap[0], tap[1], tap[2], i[3]}];
    });
    return sum;
  });
}

Array RectifiedPoolSlopes(const Array& x) {
  return Tabulate(x.shape, [&](const Dims& at) {
    Dims winner;
    for (int tap = 0; tap < 4; ++tap) {
      const Dims place = {at[0], (at[1] / 2 * 2) + (tap / 2), (at[2] / 2 * 2) + (tap % 2), at[3]};
      if (tap == 0 || x[place] > x[winner]) winner = place;
    }
    return winner == at && x[at] > 0 ? std::exp(x[at]) : 0;
  });
}

}  // namespace sluice::reference
