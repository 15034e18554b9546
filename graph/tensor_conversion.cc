// Tensors from literals, and from tensors of another dtype.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <string_view>
#include <variant>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/graph/tensor.h"
#include "sluice/graph/visit_dtype.h"

namespace sluice {
namespace {

using internal::InvalidArgument;
using internal::Is;
using internal::VisitDType;

template <typename T>
T Convert(const Literal& scalar) {
  if (Is<T>(DType::kString) != (scalar.dtype() == DType::kString)) {
    throw InvalidArgument("cannot convert ", scalar.dtype(), " to ", kDTypeOf<T>);
  }
  if constexpr (Is<T>(DType::kString)) {
    return std::get<std::string_view>(scalar.content());
  } else if constexpr (Is<T>(kComplexes)) {
    return T(std::get<Literal::Number>(scalar.content()));
  } else {
    const auto number = std::get<Literal::Number>(scalar.content());
    const long double real = number.real();
    if (number.imag() != 0) throw InvalidArgument(number, " is not a value of type ", kDTypeOf<T>);
    if constexpr (Is<T>(kHalves)) {
      return T(static_cast<float>(real));
    } else {
      using Limits = std::numeric_limits<T>;
      const bool whole = real == std::trunc(real) && real >= Limits::min() && real <= Limits::max();
      if (Limits::is_integer && !whole) {
        throw InvalidArgument(real, " is not a value of type ", kDTypeOf<T>);
      }
      return static_cast<T>(real);
    }
  }
}

// The dtype that suits a list holding both.
DType Wider(DType a, DType b) {
  const auto order = [](DType dtype) {
    const int kind = kComplexes.contains(dtype) ? 3
                     : kFloats.contains(dtype)  ? 2
                                                : static_cast<int>(kIntegers.contains(dtype));
    return std::pair(kind, SizeOf(dtype));
  };
  return order(a) < order(b) ? b : a;
}

}  // namespace

Tensor Tensor::FromLiteral(const Literal& literal) {
  // Each round replaces the lists of one depth by their elements.
  std::vector<const Literal*> level = {&literal};
  std::vector<std::int64_t> dims;
  const auto is_list = [](const Literal* item) { return item->dtype() == DType::kUnknown; };
  while (std::ranges::any_of(level, is_list)) {
    std::vector<const Literal*> inner;
    for (const Literal* item : level) {
      const auto* list = std::get_if<Literal::List>(&item->content());
      if (list != nullptr && item == level.front()) dims.push_back(std::ssize(*list));
      if (list == nullptr || std::ssize(*list) != dims.back()) {
        throw InvalidArgument("the rows of a tensor must all have the same length");
      }
      for (const Literal& element : *list) inner.push_back(&element);
    }
    level = std::move(inner);
  }

  DType dtype = level.empty() ? DType::kFloat32 : level.front()->dtype();
  for (const Literal* item : level) dtype = Wider(dtype, item->dtype());
  Tensor tensor = Uninitialized(dtype, dims);
  VisitDType(dtype, [&]<typename T> {
    std::ranges::transform(level, tensor.mutable_values<T>().begin(),
                           [](const Literal* item) { return Convert<T>(*item); });
  });
  return tensor.Owned();
}

Tensor Tensor::ConvertedTo(DType dtype) const {
  if (dtype == dtype_) return *this;
  using Reader = Literal (*)(const void*, std::int64_t);
  const Reader read = VisitDType(dtype_, []<typename T>() -> Reader {
    return [](const void* data, std::int64_t i) { return Literal(static_cast<const T*>(data)[i]); };
  });
  Tensor converted = Uninitialized(dtype, shape_);
  VisitDType(dtype, [&]<typename T> {
    std::int64_t i = 0;
    for (T& value : converted.mutable_values<T>()) value = Convert<T>(read(data_, i++));
  });
  return converted;
}

}  // namespace sluice
