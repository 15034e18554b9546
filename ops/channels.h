// Working on each channel of a batch. Internal to the library.
#ifndef SLUICE_OPS_CHANNELS_H_
#define SLUICE_OPS_CHANNELS_H_

#include <string_view>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/ops/arguments.h"
#include "sluice/ops/primitives/arithmetic.h"
#include "sluice/ops/primitives/layout.h"

namespace sluice::ir {

// The vector of the sums of `x` over all other axes.
inline Value ChannelSums(const Value& x, int axis) {
  std::vector<int> others = AllAxes(x.rank());
  others.erase(others.begin() + axis);
  return Reshape(Reduce(ScalarOp::kAdd, x, others), {x.size(axis)});
}

// The channels of a batch, which vectors are checked against and laid along.
class Channels {
 public:
  // Takes the number of channels from `vector` where that says more than the batch does.
  Channels(const Value& batch, int axis, const Value& vector, std::string_view what)
      : batch_(batch), axis_(axis) {
    batch_ = WithSize(batch, axis, Matched(vector, what));
  }

  const Value& batch() const { return batch_; }

  Value Checked(const Value& vector, std::string_view what) const {
    Matched(vector, what);
    return WithSize(vector, 0, batch_.size(axis_));
  }

  // The vector in a shape that broadcasts against the batch.
  Value Spread(const Value& vector) const {
    Sizes shape(batch_.rank() - axis_, 1);
    shape[0] = batch_.size(axis_);
    return Reshape(vector, shape);
  }

  // The number of elements in each channel.
  Size Population() const {
    Sizes others = batch_.shape();
    others[axis_] = 1;
    return Product(others);
  }

  // The mean of each channel of `x`, which has the batch's shape.
  Value Means(const Value& x) const {
    return ChannelSums(x, axis_) / SizeValue(*x.builder, x.dtype(), Population());
  }

 private:
  Size Matched(const Value& vector, std::string_view what) const {
    return batch_.builder->RequireEqual(
        batch_.size(axis_), vector.size(0),
        internal::Message(what, " has shape {}, but needs one entry for each channel (axis ", axis_,
                          ") of the input, of shape {}"),
        {vector.shape(), batch_.shape()});
  }

  Value batch_;
  int axis_;
};

}  // namespace sluice::ir

#endif  // SLUICE_OPS_CHANNELS_H_
