// Arrays in host memory, in row-major order. The elements of a TF_STRING tensor are TF_TStrings.
#ifndef TENSORFLOW_C_TF_TENSOR_H_
#define TENSORFLOW_C_TF_TENSOR_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "tensorflow/c/tf_datatype.h"
#include "tensorflow/c/tf_status.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TF_Tensor TF_Tensor;

// A tensor over the caller's memory. `deallocator`, unless null, is called once the library is
// done with that memory, which may be before this returns. The result is null if a size is negative
// or `length` bytes are too few.
TF_Tensor* TF_NewTensor(TF_DataType dtype, const int64_t* dims, int num_dims, void* data,
                        size_t length,
                        void (*deallocator)(void* data, size_t length, void* argument),
                        void* argument);

// The same over new memory, which the caller fills. Strings start empty, and the caller frees what
// it makes them hold.
TF_Tensor* TF_AllocateTensor(TF_DataType dtype, const int64_t* dims, int num_dims, size_t length);

void TF_DeleteTensor(TF_Tensor* tensor);

// `tensor` if no other tensor or handle shares its memory, and otherwise null.
TF_Tensor* TF_TensorMaybeMove(TF_Tensor* tensor);

TF_DataType TF_TensorType(const TF_Tensor* tensor);
int TF_NumDims(const TF_Tensor* tensor);
// -1 if there is no such axis.
int64_t TF_Dim(const TF_Tensor* tensor, int axis);
int64_t TF_TensorElementCount(const TF_Tensor* tensor);
size_t TF_TensorByteSize(const TF_Tensor* tensor);
// The elements, which the caller may change, also in the result of a run.
void* TF_TensorData(const TF_Tensor* tensor);

// Does nothing if the shape needs more memory than the tensor has.
void TF_SetShape(TF_Tensor* tensor, const int64_t* dims, int num_dims);

// Makes `to` share the bytes of `from`, as a tensor that must take as many.
void TF_TensorBitcastFrom(const TF_Tensor* from, TF_DataType dtype, TF_Tensor* to,
                          const int64_t* dims, int num_dims, TF_Status* status);

// The alignment of the memory that the library allocates, and whether a tensor has it.
size_t TF_TensorDefaultAlignment(void);
bool TF_TensorIsAligned(const TF_Tensor* tensor);

#ifdef __cplusplus
}
#endif

#endif  // TENSORFLOW_C_TF_TENSOR_H_
