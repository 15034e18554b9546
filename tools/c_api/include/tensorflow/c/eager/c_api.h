// Runs single ops at once, with no graph. Ops on variables and tables need a Session.
#ifndef TENSORFLOW_C_EAGER_C_API_H_
#define TENSORFLOW_C_EAGER_C_API_H_

#include "tensorflow/c/c_api.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TFE_ContextOptions TFE_ContextOptions;
TFE_ContextOptions* TFE_NewContextOptions(void);
void TFE_DeleteContextOptions(TFE_ContextOptions* options);
// As TF_SetConfig().
void TFE_ContextOptionsSetConfig(TFE_ContextOptions* options, const void* bytes, size_t length,
                                 TF_Status* status);

typedef enum TFE_ContextDevicePlacementPolicy {
  TFE_DEVICE_PLACEMENT_EXPLICIT = 0,
  TFE_DEVICE_PLACEMENT_WARN = 1,
  TFE_DEVICE_PLACEMENT_SILENT = 2,
  TFE_DEVICE_PLACEMENT_SILENT_FOR_INT32 = 3,
} TFE_ContextDevicePlacementPolicy;

// These change nothing: an op has finished when its call returns, and inputs are copied to its
// device as needed.
void TFE_ContextOptionsSetAsync(TFE_ContextOptions* options, unsigned char is_async);
void TFE_ContextOptionsSetDevicePlacementPolicy(TFE_ContextOptions* options,
                                                TFE_ContextDevicePlacementPolicy policy);

// Keeps the ops that it has compiled. Several threads may use one at once.
typedef struct TFE_Context TFE_Context;
TFE_Context* TFE_NewContext(const TFE_ContextOptions* options, TF_Status* status);
void TFE_DeleteContext(TFE_Context* context);
// Forgets those ops, so seeded random ones start again.
void TFE_ContextClearCaches(TFE_Context* context);
TF_DeviceList* TFE_ContextListDevices(TFE_Context* context, TF_Status* status);

// An op's input or result. It is always in host memory, and shares that with the tensors and
// handles that it is made from or into. Those are deleted separately, in any order.
typedef struct TFE_TensorHandle TFE_TensorHandle;
TFE_TensorHandle* TFE_NewTensorHandle(const TF_Tensor* tensor, TF_Status* status);
TFE_TensorHandle* TFE_TensorHandleCopySharingTensor(TFE_TensorHandle* handle, TF_Status* status);
TF_Tensor* TFE_TensorHandleResolve(TFE_TensorHandle* handle, TF_Status* status);
void TFE_DeleteTensorHandle(TFE_TensorHandle* handle);

TF_DataType TFE_TensorHandleDataType(TFE_TensorHandle* handle);
int TFE_TensorHandleNumDims(TFE_TensorHandle* handle, TF_Status* status);
int64_t TFE_TensorHandleDim(TFE_TensorHandle* handle, int axis, TF_Status* status);
int64_t TFE_TensorHandleNumElements(TFE_TensorHandle* handle, TF_Status* status);
// The full name of the CPU.
const char* TFE_TensorHandleDeviceName(TFE_TensorHandle* handle, TF_Status* status);
const char* TFE_TensorHandleBackingDeviceName(TFE_TensorHandle* handle, TF_Status* status);

// An op to run, for one thread at a time. It must not outlive its context. The functions that
// describe it are like those for a TF_OperationDescription.
typedef struct TFE_Op TFE_Op;
TFE_Op* TFE_NewOp(TFE_Context* context, const char* name, TF_Status* status);
void TFE_DeleteOp(TFE_Op* op);
const char* TFE_OpGetName(const TFE_Op* op, TF_Status* status);
TFE_Context* TFE_OpGetContext(const TFE_Op* op, TF_Status* status);
void TFE_OpSetDevice(TFE_Op* op, const char* device, TF_Status* status);
const char* TFE_OpGetDevice(const TFE_Op* op, TF_Status* status);
void TFE_OpAddInput(TFE_Op* op, TFE_TensorHandle* input, TF_Status* status);
void TFE_OpAddInputList(TFE_Op* op, TFE_TensorHandle** inputs, int count, TF_Status* status);

void TFE_OpSetAttrString(TFE_Op* op, const char* name, const void* value, size_t length);
void TFE_OpSetAttrStringList(TFE_Op* op, const char* name, const void* const* values,
                             const size_t* lengths, int count);
void TFE_OpSetAttrInt(TFE_Op* op, const char* name, int64_t value);
void TFE_OpSetAttrIntList(TFE_Op* op, const char* name, const int64_t* values, int count);
void TFE_OpSetAttrFloat(TFE_Op* op, const char* name, float value);
void TFE_OpSetAttrFloatList(TFE_Op* op, const char* name, const float* values, int count);
void TFE_OpSetAttrBool(TFE_Op* op, const char* name, unsigned char value);
void TFE_OpSetAttrBoolList(TFE_Op* op, const char* name, const unsigned char* values, int count);
void TFE_OpSetAttrType(TFE_Op* op, const char* name, TF_DataType value);
void TFE_OpSetAttrTypeList(TFE_Op* op, const char* name, const TF_DataType* values, int count);
void TFE_OpSetAttrFunctionName(TFE_Op* op, const char* name, const char* value, size_t length);
void TFE_OpSetAttrShape(TFE_Op* op, const char* name, const int64_t* dims, int num_dims,
                        TF_Status* status);
void TFE_OpSetAttrShapeList(TFE_Op* op, const char* name, const int64_t** dims, const int* num_dims,
                            int count, TF_Status* status);
void TFE_OpSetAttrTensor(TFE_Op* op, const char* name, TF_Tensor* value, TF_Status* status);

// Runs the op. `*count` is the room in `results`, which must be enough, and becomes the number of
// them. The caller deletes them.
void TFE_Execute(TFE_Op* op, TFE_TensorHandle** results, int* count, TF_Status* status);

// Sluice lacks these; see tf_unimplemented.h.
void TFE_ContextSetServerDef(TFE_Context*, int, const void*, size_t, TF_Status* status);
void TFE_ContextAddFunctionDef(TFE_Context*, const char*, size_t, TF_Status* status);
void TFE_ContextAddFunction(TFE_Context*, TF_Function*, TF_Status* status);
void TFE_ContextRemoveFunction(TFE_Context*, const char*, TF_Status* status);
unsigned char TFE_ContextHasFunction(TFE_Context*, const char*);
void TFE_ContextExportRunMetadata(TFE_Context*, TF_Buffer*, TF_Status* status);
TFE_TensorHandle* TFE_TensorHandleCopyToDevice(TFE_TensorHandle*, TFE_Context*, const char*,
                                               TF_Status* status);
TF_AttrType TFE_OpGetAttrType(TFE_Op*, const char*, unsigned char*, TF_Status* status);
TF_AttrType TFE_OpNameGetAttrType(TFE_Context*, const char*, const char*, unsigned char*,
                                  TF_Status* status);
int TFE_OpGetInputLength(TFE_Op*, const char*, TF_Status* status);
int TFE_OpGetOutputLength(TFE_Op*, const char*, TF_Status* status);

#ifdef __cplusplus
}
#endif

#endif  // TENSORFLOW_C_EAGER_C_API_H_
