#include "sluice/graph/formats/attr_proto.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "absl/functional/overload.h"
#include "google/protobuf/io/coded_stream.h"
#include "sluice/graph/formats/bool_bytes.h"
#include "sluice/graph/message.h"
#include "sluice/graph/visit_dtype.h"
#include "sluice/proto/graph.pb.h"

namespace sluice::internal {
namespace {

using proto::AttrValue;
using proto::TensorProto;
using proto::TensorShapeProto;

// Whether a Shape can hold all that `shape` says.
bool IsPlain(const TensorShapeProto& shape) {
  const auto plain = [](const auto& dim) { return dim.size() >= -1 && dim.name().empty(); };
  return shape.dim_size() <= Shape::kMaxRank && std::ranges::all_of(shape.dim(), plain);
}

template <typename Values>
auto Field(std::type_identity_t<const Values& (TensorProto::*)() const> read,
           Values* (TensorProto::*write)()) {
  return std::pair(read, write);
}

// The accessors, to read and to write, of the list in which a TensorProto keeps values of type T.
template <typename T>
auto ListOf() {
  using P = TensorProto;
  using enum DType;
  // clang-format off
  if constexpr (Is<T>(kHalves)) return Field(&P::half_val, &P::mutable_half_val);
  else if constexpr (Is<T>(kFloat32)) return Field(&P::float_val, &P::mutable_float_val);
  else if constexpr (Is<T>(kFloat64)) return Field(&P::double_val, &P::mutable_double_val);
  else if constexpr (Is<T>(kComplex64)) return Field(&P::scomplex_val, &P::mutable_scomplex_val);
  else if constexpr (Is<T>(kComplex128)) return Field(&P::dcomplex_val, &P::mutable_dcomplex_val);
  else if constexpr (Is<T>(kInt64)) return Field(&P::int64_val, &P::mutable_int64_val);
  else if constexpr (Is<T>(kUint32)) return Field(&P::uint32_val, &P::mutable_uint32_val);
  else if constexpr (Is<T>(kUint64)) return Field(&P::uint64_val, &P::mutable_uint64_val);
  else if constexpr (Is<T>(kBool)) return Field(&P::bool_val, &P::mutable_bool_val);
  else if constexpr (Is<T>(kString)) return Field(&P::string_val, &P::mutable_string_val);
  else return Field(&P::int_val, &P::mutable_int_val);
  // clang-format on
}

template <typename T>
void DecodeList(const TensorProto& message, Tensor& tensor) {
  constexpr int kParts = Is<T>(kComplexes) ? 2 : 1;
  const auto& list = (message.*ListOf<T>().first)();
  const std::span<T> values = tensor.mutable_values<T>();
  const int given = list.size() / kParts;
  if (values.empty()) return;
  if (given > std::ssize(values) || list.size() % kParts != 0) {
    throw InvalidArgument("a ", tensor.dtype(), " tensor of shape ", tensor.shape(),
                          " cannot be made of ", list.size(), " values");
  }
  for (int i = 0; i < given; ++i) {
    if constexpr (Is<T>(kHalves)) {
      values[i].bits = static_cast<std::uint16_t>(list[i]);
    } else if constexpr (Is<T>(kComplexes)) {
      values[i] = {list[2 * i], list[2 * i + 1]};
    } else {
      values[i] = static_cast<T>(list[i]);
    }
  }
  std::ranges::fill(values.subspan(given), given == 0 ? T() : values[given - 1]);
}

template <typename T>
void EncodeList(std::span<const T> values, TensorProto& message) {
  auto& list = *(message.*ListOf<T>().second)();
  for (const T& value : values) {
    if constexpr (Is<T>(kHalves)) {
      list.Add(value.bits);
    } else if constexpr (Is<T>(kComplexes)) {
      list.Add(value.real());
      list.Add(value.imag());
    } else if constexpr (Is<T>(DType::kString)) {
      list.Add()->assign(value);
    } else {
      list.Add(value);
    }
  }
}

// Whether `content` held exactly the strings, which are left pointing into it.
bool DecodeStrings(std::string_view content, std::span<std::string_view> strings) {
  google::protobuf::io::CodedInputStream in(reinterpret_cast<const std::uint8_t*>(content.data()),
                                            static_cast<int>(content.size()));
  std::vector<std::uint32_t> lengths(strings.size());
  if (!std::ranges::all_of(lengths, [&](std::uint32_t& n) { return in.ReadVarint32(&n); })) {
    return false;
  }
  content.remove_prefix(in.CurrentPosition());
  for (std::size_t i = 0; i < strings.size(); ++i) {
    if (lengths[i] > content.size()) return false;
    strings[i] = content.substr(0, lengths[i]);
    content.remove_prefix(lengths[i]);
  }
  return content.empty();
}

// Whether `content` held exactly the elements of `tensor`.
bool DecodeContent(std::string_view content, Tensor& tensor) {
  if (tensor.dtype() == DType::kString) {
    return DecodeStrings(content, tensor.mutable_values<std::string_view>());
  }
  if (content.size() != tensor.num_bytes()) return false;
  std::memcpy(tensor.mutable_data(), content.data(), content.size());
  NormalizeBools(tensor);
  return true;
}

void SpendOnCharacters(const Tensor& tensor, SizeLimit& limit) {
  if (tensor.dtype() != DType::kString) return;
  for (const std::string_view text : tensor.values<std::string_view>()) limit.Spend(text.size());
}

// Whether one listed value can stand for all the numbers. A NaN cannot, as text loses its bits.
template <typename T>
bool IsOneValue(std::span<const T> values) {
  if (values.empty()) return false;
  if constexpr (Is<T>(kComplexes | DTypeSet{DType::kFloat32, DType::kFloat64})) {
    if (std::isnan(std::abs(values[0]))) return false;
  }
  const auto bytes = std::as_bytes(values);
  return std::memcmp(bytes.data(), bytes.data() + sizeof(T), bytes.size() - sizeof(T)) == 0;
}

OpaqueAttr Opaque(const AttrValue& value) { return {value.SerializeAsString()}; }

Attr DecodeListAttr(const AttrValue& value) {
  const AttrValue::ListValue& list = value.list();
  const int total = list.s_size() + list.i_size() + list.f_size() + list.b_size() +
                    list.type_size() + list.shape_size() + list.tensor_size() + list.func_size();
  if (total == list.i_size()) return std::vector<std::int64_t>(list.i().begin(), list.i().end());
  if (total == list.f_size()) return std::vector<float>(list.f().begin(), list.f().end());
  if (total == list.s_size()) return std::vector<std::string>(list.s().begin(), list.s().end());
  if (total == list.type_size()) {
    std::vector<DType> dtypes;
    for (const int number : list.type()) dtypes.push_back(static_cast<DType>(number));
    return dtypes;
  }
  if (total == list.shape_size() && std::ranges::all_of(list.shape(), IsPlain)) {
    std::vector<Shape> shapes;
    for (const TensorShapeProto& shape : list.shape()) shapes.push_back(DecodeShape(shape));
    return shapes;
  }
  const auto is_plain = [](const proto::NameAttrList& function) { return function.attr().empty(); };
  if (total == list.func_size() && std::ranges::all_of(list.func(), is_plain)) {
    std::vector<FunctionName> functions;
    for (const auto& function : list.func()) functions.push_back({std::string(function.name())});
    return functions;
  }
  return Opaque(value);
}

}  // namespace

void SizeLimit::Spend(std::uint64_t count, std::uint64_t size) {
  if (count > left_ / size) {
    throw Failure(ErrorCode::kResourceExhausted, "the graph is larger than the 2 GB that a ",
                  "GraphDef can hold; keep large values in variables, and those in a checkpoint");
  }
  left_ -= count * size;
}

Shape DecodeShape(const TensorShapeProto& shape) {
  if (shape.unknown_rank()) return Shape::Unknown();
  std::vector<std::int64_t> dims;
  for (const auto& dim : shape.dim()) dims.push_back(dim.size());
  return dims;
}

void EncodeShape(const Shape& shape, TensorShapeProto& message) {
  message.set_unknown_rank(!shape.has_rank());
  for (const std::int64_t size : shape.dims()) message.add_dim()->set_size(size);
}

Tensor DecodeTensor(const TensorProto& message, SizeLimit& limit) {
  const auto dtype = static_cast<DType>(message.dtype());
  if (!kTensorTypes.contains(dtype)) ThrowNoTensorType(dtype);
  const Shape shape = DecodeShape(message.tensor_shape());
  limit.Spend(shape.num_elements(), SizeOf(dtype));
  Tensor tensor = Tensor::Uninitialized(dtype, shape);
  const std::string_view content = message.tensor_content();
  if (content.empty()) {
    VisitDType(dtype, [&]<typename T> { DecodeList<T>(message, tensor); });
  } else if (!DecodeContent(content, tensor)) {
    throw InvalidArgument("a ", dtype, " tensor of shape ", shape, " cannot be made of ",
                          content.size(), " bytes");
  }
  SpendOnCharacters(tensor, limit);
  return tensor.Owned();
}

void EncodeTensor(const Tensor& tensor, TensorProto& message, SizeLimit& limit) {
  limit.Spend(tensor.num_bytes());
  SpendOnCharacters(tensor, limit);
  message.set_dtype(static_cast<proto::DataType>(tensor.dtype()));
  EncodeShape(tensor.shape(), *message.mutable_tensor_shape());
  VisitDType(tensor.dtype(), [&]<typename T> {
    const std::span<const T> values = tensor.values<T>();
    if constexpr (Is<T>(DType::kString)) {
      EncodeList(values, message);
    } else if (IsOneValue(values)) {
      EncodeList(values.first(1), message);
    } else if (!values.empty()) {
      message.set_tensor_content(static_cast<const char*>(tensor.data()), tensor.num_bytes());
    }
  });
}

Attr DecodeAttr(const AttrValue& value, SizeLimit& limit) {
  if (value.has_type()) return static_cast<DType>(value.type());
  if (value.has_i()) return value.i();
  if (value.has_f()) return value.f();
  if (value.has_b()) return value.b();
  if (value.has_s()) return std::string(value.s());
  if (value.has_list()) return DecodeListAttr(value);
  if (value.has_shape() && IsPlain(value.shape())) return DecodeShape(value.shape());
  if (value.has_func() && value.func().attr().empty()) {
    return FunctionName{std::string(value.func().name())};
  }
  if (value.has_tensor() && kTensorTypes.contains(static_cast<DType>(value.tensor().dtype())) &&
      value.tensor().tensor_shape().dim_size() <= Shape::kMaxRank) {
    return Attr(std::in_place_type<Tensor>, DecodeTensor(value.tensor(), limit));
  }
  return Opaque(value);
}

void EncodeAttr(const Attr& attr, AttrValue& value, SizeLimit& limit) {
  const auto encode = absl::Overload{
      [&](std::int64_t number) { value.set_i(number); },
      [&](float number) { value.set_f(number); },
      [&](bool flag) { value.set_b(flag); },
      [&](const std::string& text) { value.set_s(text); },
      [&](DType dtype) { value.set_type(static_cast<proto::DataType>(dtype)); },
      [&](const Shape& shape) { EncodeShape(shape, *value.mutable_shape()); },
      [&](const Tensor& tensor) { EncodeTensor(tensor, *value.mutable_tensor(), limit); },
      [&](const FunctionName& function) { value.mutable_func()->set_name(function.name); },
      [&](const std::vector<std::int64_t>& list) {
        value.mutable_list()->mutable_i()->Add(list.begin(), list.end());
      },
      [&](const std::vector<float>& list) {
        value.mutable_list()->mutable_f()->Add(list.begin(), list.end());
      },
      [&](const std::vector<std::string>& list) {
        value.mutable_list()->mutable_s()->Add(list.begin(), list.end());
      },
      [&](const std::vector<DType>& dtypes) {
        AttrValue::ListValue& list = *value.mutable_list();
        for (const DType dtype : dtypes) list.add_type(static_cast<proto::DataType>(dtype));
      },
      [&](const std::vector<Shape>& shapes) {
        AttrValue::ListValue& list = *value.mutable_list();
        for (const Shape& shape : shapes) EncodeShape(shape, *list.add_shape());
      },
      [&](const std::vector<FunctionName>& functions) {
        AttrValue::ListValue& list = *value.mutable_list();
        for (const FunctionName& function : functions) list.add_func()->set_name(function.name);
      },
      [&](const OpaqueAttr& opaque) {
        if (!value.ParseFromString(opaque.bytes)) {
          throw InvalidArgument("an opaque attribute is not a serialized AttrValue");
        }
      },
  };
  std::visit(encode, attr);
}

}  // namespace sluice::internal
