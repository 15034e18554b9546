#include "sluice/tools/c_api/tensor.h"

#include <algorithm>
#include <cstring>
#include <new>
#include <string_view>
#include <utility>
#include <vector>

#include "sluice/tools/c_api/status.h"
#include "tensorflow/c/tf_tstring.h"

namespace sluice::c_api {
namespace {

constexpr std::size_t kAlignment = 64;
static_assert(sizeof(TF_TString) == 24);

// 0 for a dtype that Sluice lacks.
std::size_t ElementSize(DType dtype) {
  if (dtype == DType::kString) return sizeof(TF_TString);
  return kTensorTypes.contains(dtype) ? SizeOf(dtype) : 0;
}

bool IsMultiple(const void* address, std::size_t alignment) {
  return reinterpret_cast<std::uintptr_t>(address) % alignment == 0;
}

std::shared_ptr<void> Allocate(std::size_t length) {
  return {::operator new(length, std::align_val_t{kAlignment}),
          [](void* data) { ::operator delete(data, std::align_val_t{kAlignment}); }};
}

// Throws if the memory of `tensor` is too small for its shape.
TF_Tensor Checked(TF_Tensor tensor) {
  const std::size_t size = ElementSize(tensor.dtype);
  const auto count = static_cast<std::size_t>(tensor.shape.num_elements());
  if (size > 0 && count > (tensor.data ? tensor.length / size : 0)) {
    throw InvalidArgument(tensor.length, " bytes are too few for a ", tensor.dtype,
                          " tensor of shape ", tensor.shape);
  }
  return tensor;
}

// Strings that own their bytes, since callers expect a NUL after each.
class OwnedStrings {
 public:
  explicit OwnedStrings(std::size_t count) : strings_(count) {}
  OwnedStrings(const OwnedStrings&) = delete;
  OwnedStrings& operator=(const OwnedStrings&) = delete;
  ~OwnedStrings() {
    for (TF_TString& text : strings_) TF_TString_Dealloc(&text);
  }

  TF_TString* data() { return strings_.data(); }

 private:
  std::vector<TF_TString> strings_;
};

TF_Tensor CopyStrings(const Tensor& tensor) {
  const auto values = tensor.values<std::string_view>();
  const auto strings = std::make_shared<OwnedStrings>(values.size());
  for (TF_TString* next = strings->data(); const std::string_view value : values) {
    char* bytes = TF_TString_ResizeUninitialized(next++, value.size());
    if (bytes == nullptr) throw std::bad_alloc();
    std::ranges::copy(value, bytes);
  }
  return {DType::kString,
          tensor.shape(),
          {strings, strings->data()},
          values.size() * sizeof(TF_TString)};
}

}  // namespace

Shape ShapeOf(const std::int64_t* dims, int num_dims) {
  return num_dims < 0 ? Shape::Unknown() : Shape(Array(dims, num_dims));
}

Tensor Borrow(const TF_Tensor* tensor) {
  const auto& [dtype, shape, data, length] = Required(tensor, "a tensor");
  if (!kTensorTypes.contains(dtype))
    throw Failure(ErrorCode::kUnimplemented, "Sluice has no tensors of ", dtype);
  if (dtype != DType::kString) return Tensor::Borrow(dtype, shape, data.get());
  Tensor views = Tensor::Uninitialized(dtype, shape);
  const auto* next = static_cast<const TF_TString*>(data.get());
  for (std::string_view& view : views.mutable_values<std::string_view>()) {
    view = {TF_TString_GetDataPointer(next), TF_TString_GetSize(next)};
    ++next;
  }
  return views;
}

TF_Tensor Adopt(Tensor tensor) {
  if (!kTensorTypes.contains(tensor.dtype()) || tensor.ragged_rank() > 0) {
    throw Failure(ErrorCode::kUnimplemented,
                  "only dense tensors of numbers, bools and strings can be fetched");
  }
  if (tensor.dtype() == DType::kString) return CopyStrings(tensor);
  auto owner = std::make_shared<Tensor>(std::move(tensor));
  void* data = owner->mutable_data();
  const Tensor& owned = *owner;
  return {owned.dtype(), owned.shape(), {std::move(owner), data}, owned.num_bytes()};
}

}  // namespace sluice::c_api

using sluice::DType;
namespace api = sluice::c_api;

size_t TF_DataTypeSize(TF_DataType dtype) {
  return dtype == TF_STRING ? 0 : api::ElementSize(static_cast<DType>(dtype));
}

TF_Tensor* TF_NewTensor(TF_DataType dtype, const int64_t* dims, int num_dims, void* data,
                        size_t length,
                        void (*deallocator)(void* data, size_t length, void* argument),
                        void* argument) {
  return api::Guarded(nullptr, [&] {
    std::shared_ptr<void> memory(data, [=](void* /*data*/) {
      if (deallocator != nullptr) deallocator(data, length, argument);
    });
    // Kernels need no more than the alignment of an element.
    const std::size_t alignment =
        std::clamp<std::size_t>(TF_DataTypeSize(dtype), 1, sizeof(double));
    if (!api::IsMultiple(data, alignment)) {
      std::shared_ptr<void> aligned = api::Allocate(length);
      std::memcpy(aligned.get(), data, length);
      memory = std::move(aligned);
    }
    return new TF_Tensor(api::Checked(
        {static_cast<DType>(dtype), api::ShapeOf(dims, num_dims), std::move(memory), length}));
  });
}

TF_Tensor* TF_AllocateTensor(TF_DataType dtype, const int64_t* dims, int num_dims, size_t length) {
  return api::Guarded(nullptr, [&] {
    std::shared_ptr<void> memory = api::Allocate(length);
    if (dtype == TF_STRING) std::memset(memory.get(), 0, length);
    return new TF_Tensor(api::Checked(
        {static_cast<DType>(dtype), api::ShapeOf(dims, num_dims), std::move(memory), length}));
  });
}

void TF_DeleteTensor(TF_Tensor* tensor) { delete tensor; }

TF_Tensor* TF_TensorMaybeMove(TF_Tensor* tensor) {
  return tensor->data.use_count() == 1 ? tensor : nullptr;
}

TF_DataType TF_TensorType(const TF_Tensor* tensor) {
  return static_cast<TF_DataType>(tensor->dtype);
}
int TF_NumDims(const TF_Tensor* tensor) { return tensor->shape.rank(); }
int64_t TF_TensorElementCount(const TF_Tensor* tensor) { return tensor->shape.num_elements(); }
size_t TF_TensorByteSize(const TF_Tensor* tensor) { return tensor->length; }
void* TF_TensorData(const TF_Tensor* tensor) { return tensor->data.get(); }

int64_t TF_Dim(const TF_Tensor* tensor, int axis) {
  return axis < 0 || axis >= tensor->shape.rank() ? -1 : tensor->shape[axis];
}

void TF_SetShape(TF_Tensor* tensor, const int64_t* dims, int num_dims) {
  api::Guarded(nullptr, [&] {
    *tensor =
        api::Checked({tensor->dtype, api::ShapeOf(dims, num_dims), tensor->data, tensor->length});
  });
}

void TF_TensorBitcastFrom(const TF_Tensor* from, TF_DataType dtype, TF_Tensor* to,
                          const int64_t* dims, int num_dims, TF_Status* status) {
  api::Guarded(status, [&] {
    const sluice::Tensor source = api::Borrow(from);
    TF_Tensor cast = api::Checked(
        {static_cast<DType>(dtype), api::ShapeOf(dims, num_dims), from->data, from->length});
    if (source.dtype() == DType::kString || dtype == TF_STRING ||
        api::Borrow(&cast).num_bytes() != source.num_bytes()) {
      throw api::InvalidArgument("a ", source.dtype(), " tensor of shape ", source.shape(),
                                 " cannot be read as a ", cast.dtype, " one of shape ", cast.shape);
    }
    api::Required(to, "the tensor to set") = std::move(cast);
  });
}

size_t TF_TensorDefaultAlignment() { return api::kAlignment; }
bool TF_TensorIsAligned(const TF_Tensor* tensor) {
  return api::IsMultiple(tensor->data.get(), api::kAlignment);
}

void TF_StringInit(TF_TString* text) { TF_TString_Init(text); }
void TF_StringCopy(TF_TString* text, const char* bytes, size_t size) {
  TF_TString_Copy(text, bytes, size);
}
void TF_StringAssignView(TF_TString* text, const char* bytes, size_t size) {
  TF_TString_AssignView(text, bytes, size);
}
const char* TF_StringGetDataPointer(const TF_TString* text) {
  return TF_TString_GetDataPointer(text);
}
TF_TString_Type TF_StringGetType(const TF_TString* text) { return TF_TString_GetType(text); }
size_t TF_StringGetSize(const TF_TString* text) { return TF_TString_GetSize(text); }
size_t TF_StringGetCapacity(const TF_TString* text) { return TF_TString_GetCapacity(text); }
void TF_StringDealloc(TF_TString* text) { TF_TString_Dealloc(text); }
