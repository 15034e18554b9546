#ifndef SLUICE_GRAPH_DTYPE_H_
#define SLUICE_GRAPH_DTYPE_H_

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <string>
#include <string_view>
#include <type_traits>

#include "sluice/graph/float16.h"

namespace sluice {

// The type of a tensor's elements, numbered as in TensorFlow's files. A loaded graph may hold other
// numbers, which are kept but cannot be computed with.
enum class DType : std::int32_t {
  kUnknown = 0,  // An output of an op that Sluice lacks.
  kFloat32 = 1,
  kFloat64 = 2,
  kInt32 = 3,
  kUint8 = 4,
  kInt16 = 5,
  kInt8 = 6,
  kString = 7,
  kComplex64 = 8,
  kInt64 = 9,
  kBool = 10,
  kBFloat16 = 14,
  kUint16 = 17,
  kComplex128 = 18,
  kFloat16 = 19,
  kResource = 20,  // A variable's handle. No Tensor holds one.
  kVariant = 21,   // A list of tensors, which exists only within a run.
  kUint32 = 22,
  kUint64 = 23,
};

// A set of dtypes, as in `(kFloats | kComplexes).contains(dtype)`.
class DTypeSet {
 public:
  constexpr DTypeSet() = default;
  template <std::same_as<DType>... More>
  constexpr DTypeSet(DType dtype, More... more) : bits_((Bit(dtype) | ... | Bit(more))) {}

  constexpr bool contains(DType dtype) const { return (bits_ & Bit(dtype)) != 0; }
  constexpr bool empty() const { return bits_ == 0; }

  friend constexpr DTypeSet operator|(DTypeSet a, DTypeSet b) {
    a.bits_ |= b.bits_;
    return a;
  }

 private:
  static constexpr std::uint32_t Bit(DType dtype) {
    const auto number = static_cast<std::uint32_t>(dtype);
    return number < 32 ? 1U << number : 0;
  }

  std::uint32_t bits_ = 0;
};

inline constexpr DTypeSet kHalves{DType::kFloat16, DType::kBFloat16};
inline constexpr DTypeSet kFloats = kHalves | DTypeSet{DType::kFloat32, DType::kFloat64};
inline constexpr DTypeSet kComplexes{DType::kComplex64, DType::kComplex128};
inline constexpr DTypeSet kIndices{DType::kInt32, DType::kInt64};
inline constexpr DTypeSet kSigned = kIndices | DTypeSet{DType::kInt8, DType::kInt16};
inline constexpr DTypeSet kUnsigned{DType::kUint8, DType::kUint16, DType::kUint32, DType::kUint64};
inline constexpr DTypeSet kIntegers = kSigned | kUnsigned;
inline constexpr DTypeSet kReals = kFloats | kIntegers;
inline constexpr DTypeSet kNumbers = kReals | kComplexes;
inline constexpr DTypeSet kTensorTypes = kNumbers | DTypeSet{DType::kBool, DType::kString};

// Prints "float32", "string" and so on; a set prints as a list.
std::ostream& operator<<(std::ostream& out, DType dtype);
std::ostream& operator<<(std::ostream& out, DTypeSet dtypes);

// The dtype that prints as `name`, or kUnknown.
DType DTypeNamed(std::string_view name);

// The bytes that one element takes. Throws unless `dtype` is in kTensorTypes.
std::size_t SizeOf(DType dtype);

// Whether T is std::complex<Part>. It is told by its members, because <complex> is slow to compile.
template <typename T, typename Part>
concept ComplexOf = requires(T& number, Part part) {
  requires std::same_as<typename T::value_type, Part>;
  number.real(part);
  number.imag(part);
} && sizeof(T) == 2 * sizeof(Part);

// The dtype of the C++ type T, or kUnknown. Any integer type maps by its size and sign.
template <typename T>
inline constexpr DType kDTypeOf = DType::kUnknown;
template <std::integral T>
inline constexpr DType kDTypeOf<T> =
    sizeof(T) == 1   ? (std::is_signed_v<T> ? DType::kInt8 : DType::kUint8)
    : sizeof(T) == 2 ? (std::is_signed_v<T> ? DType::kInt16 : DType::kUint16)
    : sizeof(T) == 4 ? (std::is_signed_v<T> ? DType::kInt32 : DType::kUint32)
                     : (std::is_signed_v<T> ? DType::kInt64 : DType::kUint64);
template <>
inline constexpr DType kDTypeOf<bool> = DType::kBool;
template <>
inline constexpr DType kDTypeOf<Float16> = DType::kFloat16;
template <>
inline constexpr DType kDTypeOf<BFloat16> = DType::kBFloat16;
template <>
inline constexpr DType kDTypeOf<float> = DType::kFloat32;
template <>
inline constexpr DType kDTypeOf<double> = DType::kFloat64;
template <ComplexOf<float> T>
inline constexpr DType kDTypeOf<T> = DType::kComplex64;
template <ComplexOf<double> T>
inline constexpr DType kDTypeOf<T> = DType::kComplex128;
template <>
inline constexpr DType kDTypeOf<std::string> = DType::kString;
template <>
inline constexpr DType kDTypeOf<std::string_view> = DType::kString;

// A C++ type that has a dtype.
template <typename T>
concept Element = kTensorTypes.contains(kDTypeOf<T>);

}  // namespace sluice

#endif  // SLUICE_GRAPH_DTYPE_H_
