// Internal to the library.
#ifndef SLUICE_OPS_TENSOR_LIST_OPS_H_
#define SLUICE_OPS_TENSOR_LIST_OPS_H_

#include "sluice/graph/shape.h"
#include "sluice/graph/tensor.h"

namespace sluice::internal {

// `shape` as the ops on tensor lists take it.
Tensor ItemShapeTensor(const Shape& shape);

}  // namespace sluice::internal

#endif  // SLUICE_OPS_TENSOR_LIST_OPS_H_
