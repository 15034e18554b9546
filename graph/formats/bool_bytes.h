#ifndef SLUICE_GRAPH_FORMATS_BOOL_BYTES_H_
#define SLUICE_GRAPH_FORMATS_BOOL_BYTES_H_

#include <span>

#include "sluice/graph/dtype.h"
#include "sluice/graph/tensor.h"

namespace sluice::internal {

// For a tensor that was filled with a file's bytes. There any byte but 0 is true, while a bool must
// be 0 or 1. Leaves other dtypes alone.
inline void NormalizeBools(Tensor& tensor) {
  if (tensor.dtype() != DType::kBool) return;
  const std::span bytes(static_cast<char*>(tensor.mutable_data()), tensor.num_bytes());
  for (char& byte : bytes) byte = static_cast<char>(byte != 0);
}

}  // namespace sluice::internal

#endif  // SLUICE_GRAPH_FORMATS_BOOL_BYTES_H_
