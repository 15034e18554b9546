// Arrays of doubles and the plainest code that computes on them, one op and one element at a time.
#ifndef SLUICE_TESTS_RUNTIME_REFERENCE_H_
#define SLUICE_TESTS_RUNTIME_REFERENCE_H_

#include <cstdint>
#include <functional>
#include <vector>

namespace sluice::reference {

using Dims = std::vector<std::int64_t>;

// Thrown where shapes do not suit an op.
struct Unfit {};

struct Array {
  int rank() const { return static_cast<int>(shape.size()); }
  // Leading entries of `index` beyond the rank, and entries along axes of size 1, are ignored.
  double operator[](const Dims& index) const;

  Dims shape;
  std::vector<double> values;
};

// The array that has `element(index)` at each index.
Array Tabulate(const Dims& shape, const std::function<double(Dims)>& element);

using Binary = std::function<double(double, double)>;

Array Map(Array x, const std::function<double(double)>& function);
Array Zip(const Array& a, const Array& b, const Binary& function);
// Keeps the axis, with size 1.
Array Fold(const Array& x, int axis, double start, const Binary& function);
Array Transpose(const Array& x, const std::vector<int>& order);
// The entries at `positions` along an axis, with zeros for those outside it.
Array Pick(const Array& x, int axis, const Dims& positions);
Array Concat(const Array& a, const Array& b, int axis);
Array MatMul(const Array& a, const Array& b);
// With strides of 1, and padding that keeps the size.
Array Conv2D(const Array& x, const Array& filters);
// The gradient of the sum of e^y, where y is the largest of 0 and each 2 by 2 window of images.
Array RectifiedPoolSlopes(const Array& x);

}  // namespace sluice::reference

#endif  // SLUICE_TESTS_RUNTIME_REFERENCE_H_
