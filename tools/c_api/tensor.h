// Between the interface's tensors and Sluice's.
#ifndef SLUICE_TOOLS_C_API_TENSOR_H_
#define SLUICE_TOOLS_C_API_TENSOR_H_

#include <cstddef>
#include <cstdint>
#include <memory>

#include "sluice/graph/tensor.h"
#include "tensorflow/c/tf_tensor.h"

// Copies share the memory. Unlike a sluice::Tensor, it may be written through any of them.
struct TF_Tensor {
  sluice::DType dtype;
  sluice::Shape shape;
  std::shared_ptr<void> data;
  std::size_t length;
};

namespace sluice::c_api {

// An unknown rank if `num_dims` is negative.
Shape ShapeOf(const std::int64_t* dims, int num_dims);

// A tensor over the memory of `tensor`. Throws if that is null, or of a dtype that Sluice lacks.
Tensor Borrow(const TF_Tensor* tensor);

// Takes over the values of `tensor`, and copies them only if something else shares them.
TF_Tensor Adopt(Tensor tensor);

}  // namespace sluice::c_api

#endif  // SLUICE_TOOLS_C_API_TENSOR_H_
