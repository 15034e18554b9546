// The eager interface: contexts, handles and ops.
#include <exception>
#include <memory>
#include <new>
#include <utility>
#include <vector>

#include "sluice/tools/c_api/eager_context.h"
#include "sluice/tools/c_api/graph.h"
#include "sluice/tools/c_api/options.h"
#include "sluice/tools/c_api/status.h"
#include "sluice/tools/c_api/tensor.h"
#include "tensorflow/c/eager/c_api.h"

namespace sl = sluice;
using sl::c_api::Guarded;
using sl::c_api::Required;

struct TFE_ContextOptions : TF_SessionOptions {};

struct TFE_TensorHandle {
  TF_Tensor tensor;
};

struct TFE_Op {
  TFE_Context* context;
  TF_OperationDescription description;
  std::vector<TF_Tensor> inputs;
};

namespace {

const TF_Tensor& TensorOf(const TFE_TensorHandle* handle) {
  return Required(handle, "a tensor handle").tensor;
}

void RethrowFailure(const TFE_Op& op) {
  if (op.description.failure) std::rethrow_exception(op.description.failure);
}

}  // namespace

TFE_ContextOptions* TFE_NewContextOptions() { return new (std::nothrow) TFE_ContextOptions; }
void TFE_DeleteContextOptions(TFE_ContextOptions* options) { delete options; }

void TFE_ContextOptionsSetConfig(TFE_ContextOptions* options, const void* bytes, size_t length,
                                 TF_Status* status) {
  TF_SetConfig(options, bytes, length, status);
}

void TFE_ContextOptionsSetAsync(TFE_ContextOptions* /*options*/, unsigned char /*is_async*/) {}
void TFE_ContextOptionsSetDevicePlacementPolicy(TFE_ContextOptions* /*options*/,
                                                TFE_ContextDevicePlacementPolicy /*policy*/) {}

TFE_Context* TFE_NewContext(const TFE_ContextOptions* options, TF_Status* status) {
  return Guarded(status, [&] { return new TFE_Context(sl::c_api::OptionsOf(options)); });
}

void TFE_DeleteContext(TFE_Context* context) { delete context; }
void TFE_ContextClearCaches(TFE_Context* context) { context->Clear(); }

TF_DeviceList* TFE_ContextListDevices(TFE_Context* /*context*/, TF_Status* status) {
  return Guarded(status, sl::c_api::NewDeviceList);
}

TFE_TensorHandle* TFE_NewTensorHandle(const TF_Tensor* tensor, TF_Status* status) {
  return Guarded(status, [&] { return new TFE_TensorHandle{Required(tensor, "the tensor")}; });
}

TFE_TensorHandle* TFE_TensorHandleCopySharingTensor(TFE_TensorHandle* handle, TF_Status* status) {
  return Guarded(status, [&] { return new TFE_TensorHandle{TensorOf(handle)}; });
}

TF_Tensor* TFE_TensorHandleResolve(TFE_TensorHandle* handle, TF_Status* status) {
  return Guarded(status, [&] { return new TF_Tensor(TensorOf(handle)); });
}

void TFE_DeleteTensorHandle(TFE_TensorHandle* handle) { delete handle; }
TF_DataType TFE_TensorHandleDataType(TFE_TensorHandle* handle) {
  return TF_TensorType(&handle->tensor);
}

int TFE_TensorHandleNumDims(TFE_TensorHandle* handle, TF_Status* status) {
  return Guarded(status, [&] { return TensorOf(handle).shape.rank(); });
}

int64_t TFE_TensorHandleDim(TFE_TensorHandle* handle, int axis, TF_Status* status) {
  return Guarded(status, [&] { return TensorOf(handle).shape[axis]; });
}

int64_t TFE_TensorHandleNumElements(TFE_TensorHandle* handle, TF_Status* status) {
  return Guarded(status, [&] { return TensorOf(handle).shape.num_elements(); });
}

const char* TFE_TensorHandleDeviceName(TFE_TensorHandle* handle, TF_Status* status) {
  return Guarded(status, [&] {
    TensorOf(handle);
    return "/job:localhost/replica:0/task:0/device:CPU:0";
  });
}

const char* TFE_TensorHandleBackingDeviceName(TFE_TensorHandle* handle, TF_Status* status) {
  return TFE_TensorHandleDeviceName(handle, status);
}

TFE_Op* TFE_NewOp(TFE_Context* context, const char* name, TF_Status* status) {
  return Guarded(status,
                 [&] { return new TFE_Op{&Required(context, "the context"), {.op = name}}; });
}

void TFE_DeleteOp(TFE_Op* op) { delete op; }

const char* TFE_OpGetName(const TFE_Op* op, TF_Status* status) {
  return Guarded(status, [&] { return Required(op, "the op").description.op.c_str(); });
}

TFE_Context* TFE_OpGetContext(const TFE_Op* op, TF_Status* status) {
  return Guarded(status, [&] { return Required(op, "the op").context; });
}

void TFE_OpSetDevice(TFE_Op* op, const char* device, TF_Status* status) {
  Guarded(status, [&] { TF_SetDevice(&Required(op, "the op").description, device); });
}

const char* TFE_OpGetDevice(const TFE_Op* op, TF_Status* status) {
  return Guarded(status, [&] { return Required(op, "the op").description.device.c_str(); });
}

void TFE_OpAddInput(TFE_Op* op, TFE_TensorHandle* input, TF_Status* status) {
  TFE_OpAddInputList(op, &input, 1, status);
}

void TFE_OpAddInputList(TFE_Op* op, TFE_TensorHandle** inputs, int count, TF_Status* status) {
  Guarded(status, [&] {
    for (const TFE_TensorHandle* input : sl::c_api::Array(inputs, count))
      Required(op, "the op").inputs.push_back(TensorOf(input));
  });
}

void TFE_OpSetAttrString(TFE_Op* op, const char* name, const void* value, size_t length) {
  TF_SetAttrString(&op->description, name, value, length);
}
void TFE_OpSetAttrStringList(TFE_Op* op, const char* name, const void* const* values,
                             const size_t* lengths, int count) {
  TF_SetAttrStringList(&op->description, name, values, lengths, count);
}
void TFE_OpSetAttrInt(TFE_Op* op, const char* name, int64_t value) {
  TF_SetAttrInt(&op->description, name, value);
}
void TFE_OpSetAttrIntList(TFE_Op* op, const char* name, const int64_t* values, int count) {
  TF_SetAttrIntList(&op->description, name, values, count);
}
void TFE_OpSetAttrFloat(TFE_Op* op, const char* name, float value) {
  TF_SetAttrFloat(&op->description, name, value);
}
void TFE_OpSetAttrFloatList(TFE_Op* op, const char* name, const float* values, int count) {
  TF_SetAttrFloatList(&op->description, name, values, count);
}
void TFE_OpSetAttrBool(TFE_Op* op, const char* name, unsigned char value) {
  TF_SetAttrBool(&op->description, name, value);
}
void TFE_OpSetAttrBoolList(TFE_Op* op, const char* name, const unsigned char* values, int count) {
  TF_SetAttrBoolList(&op->description, name, values, count);
}
void TFE_OpSetAttrType(TFE_Op* op, const char* name, TF_DataType value) {
  TF_SetAttrType(&op->description, name, value);
}
void TFE_OpSetAttrTypeList(TFE_Op* op, const char* name, const TF_DataType* values, int count) {
  TF_SetAttrTypeList(&op->description, name, values, count);
}
void TFE_OpSetAttrFunctionName(TFE_Op* op, const char* name, const char* value, size_t length) {
  TF_SetAttrFuncName(&op->description, name, value, length);
}
void TFE_OpSetAttrTensor(TFE_Op* op, const char* name, TF_Tensor* value, TF_Status* status) {
  TF_SetAttrTensor(&op->description, name, value, status);
}

void TFE_OpSetAttrShape(TFE_Op* op, const char* name, const int64_t* dims, int num_dims,
                        TF_Status* status) {
  TF_SetAttrShape(&op->description, name, dims, num_dims);
  Guarded(status, [&] { RethrowFailure(*op); });
}

void TFE_OpSetAttrShapeList(TFE_Op* op, const char* name, const int64_t** dims, const int* num_dims,
                            int count, TF_Status* status) {
  TF_SetAttrShapeList(&op->description, name, dims, num_dims, count);
  Guarded(status, [&] { RethrowFailure(*op); });
}

void TFE_Execute(TFE_Op* op, TFE_TensorHandle** results, int* count, TF_Status* status) {
  Guarded(status, [&] {
    const auto slots = sl::c_api::Array(results, std::exchange(Required(count, "the count"), 0));
    RethrowFailure(Required(op, "the op"));
    std::vector<sl::Tensor> inputs;
    for (const TF_Tensor& input : op->inputs) inputs.push_back(sl::c_api::Borrow(&input));
    std::vector<std::unique_ptr<TFE_TensorHandle>> handles;
    for (sl::Tensor& result : op->context->Run(op->description, inputs)) {
      handles.push_back(std::make_unique<TFE_TensorHandle>(sl::c_api::Adopt(std::move(result))));
    }
    if (handles.size() > slots.size()) {
      throw sl::c_api::InvalidArgument(op->description.op, " has ", handles.size(),
                                       " results, but there is room for ", slots.size());
    }
    for (auto& handle : handles) slots[(*count)++] = handle.release();
  });
}
