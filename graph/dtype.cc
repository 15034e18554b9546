#include "sluice/graph/dtype.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <ostream>
#include <string_view>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/graph/visit_dtype.h"

namespace sluice {
namespace {

struct NamedDType {
  DType dtype;
  std::string_view name;
};

constexpr auto kNames = std::to_array<NamedDType>({
    {DType::kFloat16, "float16"},     {DType::kBFloat16, "bfloat16"},
    {DType::kFloat32, "float32"},     {DType::kFloat64, "float64"},
    {DType::kInt8, "int8"},           {DType::kInt16, "int16"},
    {DType::kInt32, "int32"},         {DType::kInt64, "int64"},
    {DType::kUint8, "uint8"},         {DType::kUint16, "uint16"},
    {DType::kUint32, "uint32"},       {DType::kUint64, "uint64"},
    {DType::kComplex64, "complex64"}, {DType::kComplex128, "complex128"},
    {DType::kBool, "bool"},           {DType::kString, "string"},
    {DType::kResource, "resource"},   {DType::kVariant, "variant"},
    {DType::kUnknown, "unknown"},
});

}  // namespace

std::ostream& operator<<(std::ostream& out, DType dtype) {
  const auto* row = std::ranges::find(kNames, dtype, &NamedDType::dtype);
  if (row == kNames.end()) return out << "dtype " << static_cast<int>(dtype);
  return out << row->name;
}

std::ostream& operator<<(std::ostream& out, DTypeSet dtypes) {
  std::vector<std::string_view> names;
  for (const NamedDType& row : kNames) {
    if (dtypes.contains(row.dtype)) names.push_back(row.name);
  }
  return out << internal::Join(names);
}

DType DTypeNamed(std::string_view name) {
  const auto* row = std::ranges::find(kNames, name, &NamedDType::name);
  return row == kNames.end() ? DType::kUnknown : row->dtype;
}

std::size_t SizeOf(DType dtype) {
  if (dtype == DType::kVariant) return sizeof(void*);
  return internal::VisitDType(dtype, []<typename T> { return sizeof(T); });
}

void internal::ThrowNoTensorType(DType dtype) {
  throw Failure(ErrorCode::kUnimplemented, "Sluice has no tensors of type ", dtype);
}

}  // namespace sluice
