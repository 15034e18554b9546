// From a dtype to its C++ type. Internal to the library.
#ifndef SLUICE_GRAPH_VISIT_DTYPE_H_
#define SLUICE_GRAPH_VISIT_DTYPE_H_

#include <complex>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include "sluice/graph/dtype.h"

namespace sluice::internal {

[[noreturn]] void ThrowNoTensorType(DType dtype);

// Returns `visit.template operator()<T>()` for the element type T of `dtype`:
//
//   VisitDType(dtype, [&]<typename T> { return sizeof(T); });
template <typename Visit>
decltype(auto) VisitDType(DType dtype, Visit&& visit) {
  // clang-format off
  switch (dtype) {
    case DType::kFloat32: return visit.template operator()<float>();
    case DType::kFloat64: return visit.template operator()<double>();
    case DType::kFloat16: return visit.template operator()<Float16>();
    case DType::kBFloat16: return visit.template operator()<BFloat16>();
    case DType::kInt8: return visit.template operator()<std::int8_t>();
    case DType::kInt16: return visit.template operator()<std::int16_t>();
    case DType::kInt32: return visit.template operator()<std::int32_t>();
    case DType::kInt64: return visit.template operator()<std::int64_t>();
    case DType::kUint8: return visit.template operator()<std::uint8_t>();
    case DType::kUint16: return visit.template operator()<std::uint16_t>();
    case DType::kUint32: return visit.template operator()<std::uint32_t>();
    case DType::kUint64: return visit.template operator()<std::uint64_t>();
    case DType::kBool: return visit.template operator()<bool>();
    case DType::kComplex64: return visit.template operator()<std::complex<float>>();
    case DType::kComplex128: return visit.template operator()<std::complex<double>>();
    case DType::kString: return visit.template operator()<std::string_view>();
    default: ThrowNoTensorType(dtype);
  }
  // clang-format on
}

// Whether the C++ type T has one of `dtypes`, for `if constexpr`.
template <typename T>
constexpr bool Is(DTypeSet dtypes) {
  return dtypes.contains(kDTypeOf<T>);
}

}  // namespace sluice::internal

#endif  // SLUICE_GRAPH_VISIT_DTYPE_H_
