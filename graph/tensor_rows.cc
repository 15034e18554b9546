// Ragged tensors: values, and the splits that cut them into rows.
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/graph/row_splits.h"
#include "sluice/graph/tensor.h"

namespace sluice {

using internal::InvalidArgument;

struct Tensor::Rows {
  Tensor values;
  Tensor splits;
};

Tensor Tensor::FromRowSplits(const Tensor& values, const Tensor& splits) {
  if (values.shape().rank() < 1) throw InvalidArgument("a scalar cannot be cut into rows");
  if (!kIntegers.contains(splits.dtype()) || splits.shape().rank() != 1) {
    throw InvalidArgument("row splits must be a vector of integers, not ", splits.dtype(),
                          " of shape ", splits.shape());
  }
  const Tensor wide = splits.ConvertedTo(DType::kInt64);
  internal::CheckRowSplits(wide.values<std::int64_t>(), values.shape()[0]);
  return FromValidSplits(values, wide);
}

Tensor Tensor::FromValidSplits(const Tensor& values, const Tensor& splits) {
  auto rows = std::make_shared<Rows>(Rows{values.ToHost(), splits});
  std::vector<std::int64_t> dims = {splits.num_elements() - 1, Shape::kOpen};
  dims.insert(dims.end(), values.shape().dims().begin() + 1, values.shape().dims().end());
  Tensor tensor = rows->values;
  tensor.shape_ = dims;
  ++tensor.ragged_rank_;
  tensor.owner_ = std::move(rows);
  return tensor;
}

const Tensor::Rows& Tensor::rows() const {
  if (ragged_rank_ == 0) throw InvalidArgument("this tensor of shape ", shape_, " is not ragged");
  return *static_cast<const Rows*>(owner_.get());
}

const Tensor& Tensor::row_values() const { return rows().values; }
const Tensor& Tensor::row_splits() const { return rows().splits; }

const Tensor& Tensor::flat_values() const {
  return ragged_rank_ == 0 ? *this : row_values().flat_values();
}

Tensor Tensor::WithRowValues(const Tensor& values) const {
  const std::int64_t count = row_values().shape()[0];
  if (values.shape().rank() < 1 || values.shape()[0] != count) {
    throw InvalidArgument("the rows have ", count, " entries, but the new values have shape ",
                          values.shape());
  }
  return FromValidSplits(values, row_splits());
}

Tensor Tensor::WithFlatValues(const Tensor& values) const {
  return WithRowValues(ragged_rank_ > 1 ? row_values().WithFlatValues(values) : values);
}

void* Tensor::MutableRows() {
  return data_ = static_cast<Rows*>(owner_.get())->values.mutable_data();
}

}  // namespace sluice
