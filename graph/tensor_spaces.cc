// Tensors in the memory of a GPU.

#include <string>

#include "sluice/graph/memory_space.h"
#include "sluice/graph/message.h"
#include "sluice/graph/tensor.h"

namespace sluice {

std::string Tensor::device() const { return space_ != nullptr ? space_->name() : "CPU:0"; }

Tensor Tensor::BorrowIn(internal::MemorySpace* space, DType dtype, const Shape& shape,
                        const void* address) {
  if (space != nullptr && !(kNumbers | DType::kBool).contains(dtype)) {
    throw internal::InvalidArgument("a ", dtype, " tensor cannot be on ", space->name());
  }
  Tensor tensor = Borrow(dtype, shape, address);
  tensor.space_ = space;
  return tensor;
}

Tensor Tensor::UninitializedIn(internal::MemorySpace* space, DType dtype, const Shape& shape) {
  if (space == nullptr) return Uninitialized(dtype, shape);
  Tensor tensor = BorrowIn(space, dtype, shape, nullptr);
  tensor.owner_ = space->Allocate(tensor.num_bytes());
  tensor.data_ = tensor.owner_.get();
  return tensor;
}

Tensor Tensor::In(internal::MemorySpace* space) const {
  if (space == space_) return *this;
  if (ragged_rank_ > 0) {
    throw internal::InvalidArgument("a ragged tensor cannot be on ", space->name());
  }
  if (space != nullptr && space_ != nullptr) return ToHost().In(space);
  Tensor copy = UninitializedIn(space, dtype_, shape_);
  space != nullptr ? space->CopyIn(copy.data_, data_, num_bytes())
                   : space_->CopyOut(copy.data_, data_, num_bytes());
  return copy;
}

void Tensor::ThrowNotOnHost() const {
  throw internal::Failure(ErrorCode::kFailedPrecondition, "the tensor is on ", device(),
                          "; ToHost() gives a copy that can be read");
}

}  // namespace sluice
