// What the two kinds of kernel for a Loop share.

#ifndef SLUICE_RUNTIME_CUDA_LOOP_TEXT_H_
#define SLUICE_RUNTIME_CUDA_LOOP_TEXT_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sluice/ops/primitives/primitives.h"
#include "sluice/runtime/cuda/steps.h"

namespace sluice::cuda {

// A prim::Loop at fixed sizes. Its arrays are the inputs and then the outputs.
struct BoundLoop {
  Numbers shape;
  int row_axes = 0;
  std::vector<ir::prim::Term> terms;
  std::vector<int> stores;
  std::vector<Array> arrays;

  int first_output() const { return static_cast<int>(arrays.size() - stores.size()); }
  bool IsPerRow(int array) const { return arrays[array].shape.size() < shape.size(); }
};

// One of the loop's axes, or several that every array goes through as one.
struct Axis {
  std::int64_t size;
  // By array.
  Numbers strides;
};
using Axes = std::vector<Axis>;

// The loop's axes from `begin` to `end`, merged into as few as can be but at least one, and ordered
// as they are in the memory of the array `guide`.
Axes MergedAxes(const BoundLoop& loop, int begin, int end, int guide);

// The function, or function object, that computes `op`. A kCast is not one.
std::string_view FunctionOf(ir::ScalarOp op);

// A kernel in which term N is the variable tN.
class LoopText : public KernelText {
 public:
  // `loop` must outlive it.
  explicit LoopText(const BoundLoop& loop);

  // Whether the array is one constant that the kernel gets as an argument, and not in memory.
  bool IsImmediate(int array) const;

  // Declares name0, name1... as the coordinates of the row-major `index` along `axes`. Returns, by
  // array, what they add to its offset.
  std::vector<std::string> Coordinates(std::string_view name, std::string_view index,
                                       const Axes& axes);
  // The array's element at an offset that is a sum of those.
  static std::string Element(int array, std::string_view offset);

  // Declares a kMap term, or a kLoad term whose array, unless it is immediate, has `element`.
  void Define(int term, std::string_view element);

 private:
  const BoundLoop* loop_;
};

}  // namespace sluice::cuda

#endif  // SLUICE_RUNTIME_CUDA_LOOP_TEXT_H_
