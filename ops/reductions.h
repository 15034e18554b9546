// Ops that combine the elements along some axes of a tensor.
#ifndef SLUICE_OPS_REDUCTIONS_H_
#define SLUICE_OPS_REDUCTIONS_H_

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <vector>

#include "sluice/graph/dtype.h"
#include "sluice/graph/graph.h"
#include "sluice/ops/operand.h"

namespace sluice {

// One axis, a list of distinct axes, or an integer tensor of them. Negative ones count from the
// end. The default, which `{}` also gives, is all axes; an empty std::vector is none.
class Axes {
 public:
  Axes() = default;
  Axes(int axis);
  Axes(std::initializer_list<int> axes);
  template <std::integral T>
  Axes(const std::vector<T>& axes) : list_(axes) {}
  Axes(Output axes);

  // Nothing stands for all axes.
  const std::optional<Operand>& list() const { return list_; }

 private:
  std::optional<Operand> list_;
};

struct ReduceOptions {
  Axes axes;
  // Whether the axes stay in the result, with size 1.
  bool keep_dims = false;
  std::string_view name;
};

// The sum and the product of numbers. Of none, they are 0 and 1.
Output ReduceSum(const Operand& x, const ReduceOptions& options = {});
Output ReduceProd(const Operand& x, const ReduceOptions& options = {});
// The mean, in the dtype of `x`, so that of integers is rounded toward zero. Of no floats, it is
// NaN.
Output ReduceMean(const Operand& x, const ReduceOptions& options = {});
// The largest and the smallest real number, or NaN if any is NaN. Of none, they are the lowest and
// the highest value of the dtype.
Output ReduceMax(const Operand& x, const ReduceOptions& options = {});
Output ReduceMin(const Operand& x, const ReduceOptions& options = {});
// Whether all bools are true, and whether any is.
Output ReduceAll(const Operand& x, const ReduceOptions& options = {});
Output ReduceAny(const Operand& x, const ReduceOptions& options = {});

struct ArgOptions {
  int axis = 0;
  // The dtype of the result, int32 or int64.
  DType dtype = DType::kInt64;
  std::string_view name;
};

// The index of the first largest, or smallest, element along an axis, which must not be empty. NaN
// loses to every number.
Output ArgMax(const Operand& x, const ArgOptions& options = {});
Output ArgMin(const Operand& x, const ArgOptions& options = {});

}  // namespace sluice

#endif  // SLUICE_OPS_REDUCTIONS_H_
