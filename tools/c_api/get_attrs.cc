// Reads a node's attributes. They go through their messages, which hold every kind there is.
#include <algorithm>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sluice/graph/formats/attr_proto.h"
#include "sluice/graph/op_def.h"
#include "sluice/proto/graph.pb.h"
#include "sluice/tools/c_api/graph.h"
#include "sluice/tools/c_api/status.h"
#include "sluice/tools/c_api/tensor.h"
#include "tensorflow/c/tf_operation.h"

namespace sl = sluice;
using sl::c_api::Fill;
using sl::c_api::Guarded;
using sl::c_api::InvalidArgument;
using sl::proto::AttrValue;
using sl::proto::TensorShapeProto;

namespace {

const sl::Node& NodeOf(const TF_Operation* operation) {
  return *sl::c_api::Required(operation, "the operation").node;
}

std::vector<std::string> AttrNames(const sl::Node& node) {
  std::vector<std::string> names;
  for (const auto& [name, value] : node.attrs) names.push_back(name);
  if (node.def == nullptr) return names;
  for (const sl::AttrDef& attr : node.def->attrs) {
    if (attr.fallback && node.FindAttr(attr.name) == &*attr.fallback) names.push_back(attr.name);
  }
  return names;
}

std::string AttrName(const TF_Operation* operation, int index) {
  std::vector<std::string> names = AttrNames(NodeOf(operation));
  if (index < 0 || index >= std::ssize(names))
    throw InvalidArgument(NodeOf(operation), " has no attribute number ", index);
  return std::move(names[index]);
}

AttrValue MessageOf(const TF_Operation* operation, std::string_view name) {
  const sl::Attr* attr = NodeOf(operation).FindAttr(name);
  if (attr == nullptr)
    throw InvalidArgument(NodeOf(operation), " has no attribute called '", name, "'");
  AttrValue message;
  sl::internal::SizeLimit limit;
  sl::internal::EncodeAttr(*attr, message, limit);
  return message;
}

int Rank(const TensorShapeProto& shape) { return shape.unknown_rank() ? -1 : shape.dim_size(); }

// A message does not say what an empty list is a list of.
TF_AttrMetadata Describe(const AttrValue::ListValue& list) {
  std::int64_t total = 0;
  for (const auto& text : list.s()) total += std::ssize(text);
  for (const TensorShapeProto& shape : list.shape()) total += shape.dim_size();
  for (const auto& [type, count] : {std::pair(TF_ATTR_STRING, list.s_size()),
                                    {TF_ATTR_INT, list.i_size()},
                                    {TF_ATTR_FLOAT, list.f_size()},
                                    {TF_ATTR_BOOL, list.b_size()},
                                    {TF_ATTR_TYPE, list.type_size()},
                                    {TF_ATTR_SHAPE, list.shape_size()},
                                    {TF_ATTR_TENSOR, list.tensor_size()},
                                    {TF_ATTR_FUNC, list.func_size()}}) {
    if (count > 0)
      return {1, count, type, type == TF_ATTR_STRING || type == TF_ATTR_SHAPE ? total : -1};
  }
  return {1, 0, TF_ATTR_INT, 0};
}

TF_AttrMetadata Describe(const AttrValue& value) {
  const auto single = [](TF_AttrType type, std::int64_t total = -1) {
    return TF_AttrMetadata{0, -1, type, total};
  };
  switch (value.value_case()) {
    case AttrValue::kS:
      return single(TF_ATTR_STRING, std::ssize(value.s()));
    case AttrValue::kI:
      return single(TF_ATTR_INT);
    case AttrValue::kF:
      return single(TF_ATTR_FLOAT);
    case AttrValue::kB:
      return single(TF_ATTR_BOOL);
    case AttrValue::kType:
      return single(TF_ATTR_TYPE);
    case AttrValue::kShape:
      return single(TF_ATTR_SHAPE, Rank(value.shape()));
    case AttrValue::kTensor:
      return single(TF_ATTR_TENSOR);
    case AttrValue::kPlaceholder:
      return single(TF_ATTR_PLACEHOLDER);
    case AttrValue::kFunc:
      return single(TF_ATTR_FUNC);
    default:
      return Describe(value.list());
  }
}

AttrValue Typed(const TF_Operation* operation, const char* name, TF_AttrType type, bool is_list) {
  AttrValue value = MessageOf(operation, name);
  const TF_AttrMetadata found = Describe(value);
  if ((found.is_list != 0) != is_list || (found.type != type && found.list_size != 0)) {
    throw InvalidArgument("attribute '", name, "' of ", NodeOf(operation),
                          " is of another type; see TF_OperationGetAttrMetadata");
  }
  return value;
}

AttrValue Single(const TF_Operation* operation, const char* name, TF_AttrType type) {
  return Typed(operation, name, type, false);
}

AttrValue::ListValue List(const TF_Operation* operation, const char* name, TF_AttrType type) {
  return std::move(*Typed(operation, name, type, true).mutable_list());
}

// Stores what `convert` makes of the first `room` of `items`.
template <typename Items, typename T, typename Convert = std::identity>
void Store(const Items& items, T* values, std::int64_t room, const Convert& convert = {}) {
  for (const auto& item : items) {
    if (room-- <= 0) return;
    *values++ = static_cast<T>(convert(item));
  }
}

// Moves on through a caller's storage, and returns the `count` items passed.
template <typename T>
T* Take(std::span<T>& storage, std::size_t count) {
  if (count > storage.size())
    throw InvalidArgument("the storage is too small; see TF_OperationGetAttrMetadata");
  return std::exchange(storage, storage.subspan(count)).data();
}

void StoreDims(const TensorShapeProto& shape, int64_t* dims, int room) {
  Store(shape.dim(), dims, room, [](const auto& dim) { return dim.size(); });
}

TF_Buffer* NewBuffer(const TensorShapeProto& shape) {
  const std::string bytes = shape.SerializeAsString();
  return TF_NewBufferFromString(bytes.data(), bytes.size());
}

TF_Tensor* NewTensor(const sl::proto::TensorProto& message) {
  sl::internal::SizeLimit limit;
  return new TF_Tensor(sl::c_api::Adopt(sl::internal::DecodeTensor(message, limit)));
}

}  // namespace

void TF_OperationToNodeDef(TF_Operation* operation, TF_Buffer* node_def, TF_Status* status) {
  Guarded(status, [&] {
    const sl::Node& node = NodeOf(operation);
    sl::proto::NodeDef message;
    message.set_name(node.name);
    message.set_op(node.op);
    message.set_device(node.device);
    for (const sl::Edge& input : node.inputs)
      message.add_input(input.index == 0 ? input.node->name : input.name());
    for (const sl::Node* control : node.control_inputs) message.add_input("^" + control->name);
    for (const std::string& name : AttrNames(node)) {
      sl::proto::AttrEntry& entry = *message.add_attr();
      entry.set_key(name);
      *entry.mutable_value() = MessageOf(operation, name);
    }
    Fill(node_def, message.SerializeAsString());
  });
}

int TF_OperationGetNumAttrs(TF_Operation* operation) {
  return Guarded(nullptr, [&] { return std::ssize(AttrNames(NodeOf(operation))); });
}

int TF_OperationGetAttrNameLength(TF_Operation* operation, int index) {
  return Guarded(nullptr, [&] { return std::ssize(AttrName(operation, index)); });
}

void TF_OperationGetAttrName(TF_Operation* operation, int index, char* name, TF_Status* status) {
  Guarded(status, [&] { std::ranges::copy(AttrName(operation, index), name); });
}

TF_AttrMetadata TF_OperationGetAttrMetadata(TF_Operation* operation, const char* name,
                                            TF_Status* status) {
  return Guarded(status, [&] { return Describe(MessageOf(operation, name)); });
}

void TF_OperationGetAttrValueProto(TF_Operation* operation, const char* name, TF_Buffer* value,
                                   TF_Status* status) {
  Guarded(status, [&] { Fill(value, MessageOf(operation, name).SerializeAsString()); });
}

void TF_OperationGetAttrString(TF_Operation* operation, const char* name, void* value, size_t room,
                               TF_Status* status) {
  Guarded(status, [&] {
    Single(operation, name, TF_ATTR_STRING).s().copy(static_cast<char*>(value), room);
  });
}

void TF_OperationGetAttrStringList(TF_Operation* operation, const char* name, void** values,
                                   size_t* lengths, int room, void* storage, size_t storage_size,
                                   TF_Status* status) {
  Guarded(status, [&] {
    std::span left(static_cast<char*>(storage), storage_size);
    Store(List(operation, name, TF_ATTR_STRING).s(), values, room, [&](std::string_view text) {
      char* copy = Take(left, text.size());
      *lengths++ = text.copy(copy, text.size());
      return copy;
    });
  });
}

void TF_OperationGetAttrInt(TF_Operation* operation, const char* name, int64_t* value,
                            TF_Status* status) {
  Guarded(status, [&] { *value = Single(operation, name, TF_ATTR_INT).i(); });
}

void TF_OperationGetAttrIntList(TF_Operation* operation, const char* name, int64_t* values,
                                int room, TF_Status* status) {
  Guarded(status, [&] { Store(List(operation, name, TF_ATTR_INT).i(), values, room); });
}

void TF_OperationGetAttrFloat(TF_Operation* operation, const char* name, float* value,
                              TF_Status* status) {
  Guarded(status, [&] { *value = Single(operation, name, TF_ATTR_FLOAT).f(); });
}

void TF_OperationGetAttrFloatList(TF_Operation* operation, const char* name, float* values,
                                  int room, TF_Status* status) {
  Guarded(status, [&] { Store(List(operation, name, TF_ATTR_FLOAT).f(), values, room); });
}

void TF_OperationGetAttrBool(TF_Operation* operation, const char* name, unsigned char* value,
                             TF_Status* status) {
  Guarded(status, [&] { *value = Single(operation, name, TF_ATTR_BOOL).b(); });
}

void TF_OperationGetAttrBoolList(TF_Operation* operation, const char* name, unsigned char* values,
                                 int room, TF_Status* status) {
  Guarded(status, [&] { Store(List(operation, name, TF_ATTR_BOOL).b(), values, room); });
}

void TF_OperationGetAttrType(TF_Operation* operation, const char* name, TF_DataType* value,
                             TF_Status* status) {
  Guarded(status,
          [&] { *value = static_cast<TF_DataType>(Single(operation, name, TF_ATTR_TYPE).type()); });
}

void TF_OperationGetAttrTypeList(TF_Operation* operation, const char* name, TF_DataType* values,
                                 int room, TF_Status* status) {
  Guarded(status, [&] { Store(List(operation, name, TF_ATTR_TYPE).type(), values, room); });
}

void TF_OperationGetAttrTensor(TF_Operation* operation, const char* name, TF_Tensor** value,
                               TF_Status* status) {
  Guarded(status, [&] { *value = NewTensor(Single(operation, name, TF_ATTR_TENSOR).tensor()); });
}

void TF_OperationGetAttrTensorList(TF_Operation* operation, const char* name, TF_Tensor** values,
                                   int room, TF_Status* status) {
  Guarded(status,
          [&] { Store(List(operation, name, TF_ATTR_TENSOR).tensor(), values, room, NewTensor); });
}

void TF_OperationGetAttrShape(TF_Operation* operation, const char* name, int64_t* dims, int room,
                              TF_Status* status) {
  Guarded(status, [&] { StoreDims(Single(operation, name, TF_ATTR_SHAPE).shape(), dims, room); });
}

void TF_OperationGetAttrShapeList(TF_Operation* operation, const char* name, int64_t** dims,
                                  int* num_dims, int room, int64_t* storage, int storage_size,
                                  TF_Status* status) {
  Guarded(status, [&] {
    std::span left = sl::c_api::Array(storage, storage_size);
    Store(List(operation, name, TF_ATTR_SHAPE).shape(), dims, room,
          [&](const TensorShapeProto& shape) {
            int64_t* copy = Take(left, shape.dim_size());
            StoreDims(shape, copy, shape.dim_size());
            *num_dims++ = Rank(shape);
            return copy;
          });
  });
}

void TF_OperationGetAttrTensorShapeProto(TF_Operation* operation, const char* name,
                                         TF_Buffer* value, TF_Status* status) {
  Guarded(status,
          [&] { Fill(value, Single(operation, name, TF_ATTR_SHAPE).shape().SerializeAsString()); });
}

void TF_OperationGetAttrTensorShapeProtoList(TF_Operation* operation, const char* name,
                                             TF_Buffer** values, int room, TF_Status* status) {
  Guarded(status,
          [&] { Store(List(operation, name, TF_ATTR_SHAPE).shape(), values, room, NewBuffer); });
}
