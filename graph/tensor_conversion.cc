// Tensors from literals, and from tensors of another dtype.
#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <string_view>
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
    return scalar.text();
  } else if constexpr (Is<T>(kComplexes)) {
    return T(std::complex(scalar.real(), scalar.imag()));
  } else {
    const auto number = std::complex(scalar.real(), scalar.imag());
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

Tensor Tensor::FromLiteral(const Literal& literal, int ragged_rank) {
  // Each round replaces the lists of one depth by their elements.
  std::vector<const Literal*> level = {&literal};
  std::vector<std::int64_t> dims;
  std::vector<std::vector<std::int64_t>> splits;
  const auto is_list = [](const Literal* item) { return item->dtype() == DType::kUnknown; };
  while (std::ranges::any_of(level, is_list)) {
    std::vector<const Literal*> inner;
    std::vector<std::int64_t> ends = {0};
    const bool is_ragged = !dims.empty() && std::ssize(splits) != ragged_rank;
    for (const Literal* item : level) {
      const std::int64_t length = item->end() - item->begin();
      if (!is_list(item) || (!is_ragged && ends.size() > 1 && length != ends[1])) {
        throw InvalidArgument("the rows of a tensor must all have the same ",
                              is_list(item) ? "length, unless it is Tensor::Ragged" : "depth");
      }
      for (const Literal& element : *item) inner.push_back(&element);
      ends.push_back(std::ssize(inner));
    }
    if (is_ragged) {
      dims = {ends.back()};
      splits.push_back(std::move(ends));
    } else {
      dims.push_back(ends[1]);
    }
    level = std::move(inner);
  }
  // Empty rows are as deep as they need to be.
  while (level.empty() && std::ssize(splits) < (ragged_rank < 0 ? 1 : ragged_rank)) {
    splits.push_back({0});
  }
  if (std::ssize(splits) < (ragged_rank < 0 ? 1 : ragged_rank)) {
    throw InvalidArgument("these lists are not nested deeply enough for that ragged rank");
  }

  DType dtype = level.empty() ? DType::kFloat32 : level.front()->dtype();
  for (const Literal* item : level) dtype = Wider(dtype, item->dtype());
  Tensor tensor = Uninitialized(dtype, dims);
  VisitDType(dtype, [&]<typename T> {
    std::ranges::transform(level, tensor.mutable_values<T>().begin(),
                           [](const Literal* item) { return Convert<T>(*item); });
  });
  tensor = tensor.Owned();
  for (; !splits.empty(); splits.pop_back()) tensor = FromRowSplits(tensor, splits.back());
  return tensor;
}

Tensor::Tensor(std::initializer_list<Literal> list) : Tensor(FromLiteral(list)) {}

Tensor Tensor::Ragged(std::initializer_list<Literal> rows, int ragged_rank) {
  if (ragged_rank < -1 || ragged_rank >= Shape::kMaxRank) {
    throw InvalidArgument("a tensor cannot have ", ragged_rank, " ragged axes");
  }
  return FromLiteral(rows, ragged_rank);
}

Tensor Tensor::ConvertedTo(DType dtype) const {
  if (space_ != nullptr) return ToHost().ConvertedTo(dtype);
  if (dtype == dtype_) return *this;
  if (ragged_rank_ > 0) return WithRowValues(row_values().ConvertedTo(dtype));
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
