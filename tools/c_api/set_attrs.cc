// Gives attributes to a node that is being described.
#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "sluice/graph/formats/attr_proto.h"
#include "sluice/proto/graph.pb.h"
#include "sluice/tools/c_api/graph.h"
#include "sluice/tools/c_api/status.h"
#include "sluice/tools/c_api/tensor.h"

namespace sl = sluice;
using sl::c_api::Array;
using sl::c_api::Bytes;
using sl::c_api::Guarded;
using sl::proto::AttrValue;

namespace {

void Put(TF_OperationDescription* description, const char* name, sl::Attr value) {
  std::erase_if(description->attrs, [&](const auto& attr) { return attr.first == name; });
  description->attrs.emplace_back(name, std::move(value));
}

// For the functions that have no status.
template <typename Make>
void Set(TF_OperationDescription* description, const char* name, const Make& make) {
  description->Edit([&] { Put(description, name, make()); });
}

sl::Attr Decoded(const AttrValue& value) {
  sl::internal::SizeLimit limit;
  return sl::internal::DecodeAttr(value, limit);
}

void Parse(const void* bytes, size_t length, google::protobuf::MessageLite& message) {
  sl::internal::SizeLimit().Spend(length);
  if (!message.ParseFromString(Bytes(bytes, length))) {
    throw sl::c_api::InvalidArgument("the bytes are not a serialized ", message.GetTypeName());
  }
}

}  // namespace

void TF_SetAttrString(TF_OperationDescription* description, const char* name, const void* value,
                      size_t length) {
  Set(description, name, [&] { return std::string(Bytes(value, length)); });
}

void TF_SetAttrStringList(TF_OperationDescription* description, const char* name,
                          const void* const* values, const size_t* lengths, int count) {
  Set(description, name, [&] {
    std::vector<std::string> list;
    for (const void* value : Array(values, count)) list.emplace_back(Bytes(value, *lengths++));
    return list;
  });
}

void TF_SetAttrInt(TF_OperationDescription* description, const char* name, int64_t value) {
  Set(description, name, [&] { return value; });
}

void TF_SetAttrIntList(TF_OperationDescription* description, const char* name,
                       const int64_t* values, int count) {
  Set(description, name, [&] {
    const auto list = Array(values, count);
    return std::vector(list.begin(), list.end());
  });
}

void TF_SetAttrFloat(TF_OperationDescription* description, const char* name, float value) {
  Set(description, name, [&] { return value; });
}

void TF_SetAttrFloatList(TF_OperationDescription* description, const char* name,
                         const float* values, int count) {
  Set(description, name, [&] {
    const auto list = Array(values, count);
    return std::vector(list.begin(), list.end());
  });
}

void TF_SetAttrBool(TF_OperationDescription* description, const char* name, unsigned char value) {
  Set(description, name, [&] { return value != 0; });
}

void TF_SetAttrBoolList(TF_OperationDescription* description, const char* name,
                        const unsigned char* values, int count) {
  Set(description, name, [&] {
    AttrValue message;
    AttrValue::ListValue& list = *message.mutable_list();
    for (const unsigned char value : Array(values, count)) list.add_b(value != 0);
    return Decoded(message);
  });
}

void TF_SetAttrType(TF_OperationDescription* description, const char* name, TF_DataType value) {
  Set(description, name, [&] { return static_cast<sl::DType>(value); });
}

void TF_SetAttrTypeList(TF_OperationDescription* description, const char* name,
                        const TF_DataType* values, int count) {
  Set(description, name, [&] {
    std::vector<sl::DType> list;
    for (const TF_DataType value : Array(values, count))
      list.push_back(static_cast<sl::DType>(value));
    return list;
  });
}

void TF_SetAttrFuncName(TF_OperationDescription* description, const char* name, const char* value,
                        size_t length) {
  Set(description, name, [&] { return sl::FunctionName{std::string(value, length)}; });
}

void TF_SetAttrShape(TF_OperationDescription* description, const char* name, const int64_t* dims,
                     int num_dims) {
  Set(description, name, [&] { return sl::c_api::ShapeOf(dims, num_dims); });
}

void TF_SetAttrShapeList(TF_OperationDescription* description, const char* name,
                         const int64_t* const* dims, const int* num_dims, int count) {
  Set(description, name, [&] {
    std::vector<sl::Shape> list;
    for (const int rank : Array(num_dims, count)) list.push_back(sl::c_api::ShapeOf(*dims++, rank));
    return list;
  });
}

void TF_SetAttrTensorShapeProto(TF_OperationDescription* description, const char* name,
                                const void* bytes, size_t length, TF_Status* status) {
  Guarded(status, [&] {
    AttrValue message;
    Parse(bytes, length, *message.mutable_shape());
    Put(description, name, Decoded(message));
  });
}

void TF_SetAttrTensorShapeProtoList(TF_OperationDescription* description, const char* name,
                                    const void* const* bytes, const size_t* lengths, int count,
                                    TF_Status* status) {
  Guarded(status, [&] {
    AttrValue message;
    AttrValue::ListValue& list = *message.mutable_list();
    for (const void* shape : Array(bytes, count)) Parse(shape, *lengths++, *list.add_shape());
    Put(description, name, Decoded(message));
  });
}

void TF_SetAttrTensor(TF_OperationDescription* description, const char* name, TF_Tensor* value,
                      TF_Status* status) {
  Guarded(status, [&] {
    Put(description, name,
        sl::Attr(std::in_place_type<sl::Tensor>, sl::c_api::Borrow(value).Clone()));
  });
}

void TF_SetAttrTensorList(TF_OperationDescription* description, const char* name,
                          TF_Tensor* const* values, int count, TF_Status* status) {
  Guarded(status, [&] {
    AttrValue message;
    AttrValue::ListValue& list = *message.mutable_list();
    sl::internal::SizeLimit limit;
    for (const TF_Tensor* value : Array(values, count))
      sl::internal::EncodeTensor(sl::c_api::Borrow(value), *list.add_tensor(), limit);
    Put(description, name, Decoded(message));
  });
}

void TF_SetAttrValueProto(TF_OperationDescription* description, const char* name, const void* bytes,
                          size_t length, TF_Status* status) {
  Guarded(status, [&] {
    AttrValue message;
    Parse(bytes, length, message);
    Put(description, name, Decoded(message));
  });
}
