// The host kernels of lists. Each comment gives the inputs; indices and lengths are int32, and
// `sizes` is an int64 shape with -1 for what the items must tell. Internal to the library.
#ifndef SLUICE_OPS_LIST_KERNELS_H_
#define SLUICE_OPS_LIST_KERNELS_H_

#include <span>
#include <vector>

#include "sluice/graph/dtype.h"
#include "sluice/graph/tensor.h"

namespace sluice::internal::list_kernels {

using Inputs = std::span<const Tensor>;

// The items' shape, or the scalar -1 for any; the length.
std::vector<Tensor> New(Inputs inputs);

// The list.
std::vector<Tensor> Length(Inputs inputs);
std::vector<Tensor> ZerosLike(Inputs inputs);

// The list; the new length.
std::vector<Tensor> Resize(Inputs inputs);

// The list; an index or a vector of them; sizes. Unset items read as zeros.
std::vector<Tensor> Get(Inputs inputs, DType dtype);

// The list; an item or a stack of them; their index or indices, or nothing to append one.
std::vector<Tensor> Put(Inputs inputs, bool grows);

// The list; sizes; the first size of each unset item, as int64. Gives the items joined along their
// first axis, and the size of each there.
std::vector<Tensor> Concat(Inputs inputs, DType dtype);

// The list; a tensor; int64 lengths. Makes the parts of the tensor's first axis the list's items.
std::vector<Tensor> Split(Inputs inputs);

// Two lists of one length, of floating-point or complex numbers or of lists of them.
std::vector<Tensor> Add(Inputs inputs);

}  // namespace sluice::internal::list_kernels

#endif  // SLUICE_OPS_LIST_KERNELS_H_
