#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <ostream>
#include <span>
#include <string>
#include <string_view>

#include "absl/strings/escaping.h"
#include "sluice/graph/tensor.h"
#include "sluice/graph/visit_dtype.h"

namespace sluice {
namespace {

using internal::Is;

// A tensor with more elements shows only kEdge entries at each end of every axis.
constexpr std::int64_t kMostShownWhole = 1000;
constexpr std::int64_t kEdge = 3;

template <typename T>
std::string Text(const T& value) {
  if constexpr (Is<T>(DType::kString)) {
    return '"' + absl::Utf8SafeCEscape(value) + '"';
  } else if constexpr (Is<T>(DType::kBool)) {
    return value ? "true" : "false";
  } else if constexpr (Is<T>(kComplexes)) {
    const std::string imaginary = Text(value.imag());
    return Text(value.real()) + (imaginary.starts_with('-') ? "" : "+") + imaginary + "i";
  } else if constexpr (Is<T>(kHalves)) {
    return Text(static_cast<float>(value));
  } else {
    if (std::isnan(value)) return "nan";
    std::array<char, 32> digits{};
    return {digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr};
  }
}

void Print(std::ostream& out, const Tensor& tensor, int axis, std::int64_t index) {
  const int rank = tensor.shape().rank();
  if (axis == rank) {
    out << internal::VisitDType(tensor.dtype(),
                                [&]<typename T> { return Text(tensor.values<T>()[index]); });
    return;
  }
  const std::int64_t size = tensor.shape()[axis];
  const bool shortened = tensor.num_elements() > kMostShownWhole && size > 2 * kEdge;
  const std::string separator =
      std::string(rank - axis - 1, '\n') + std::string(axis + 1 == rank ? 1 : axis + 1, ' ');
  out << '[';
  for (std::int64_t i = 0; i < size; ++i) {
    if (i > 0) out << separator;
    if (shortened && i == kEdge) {
      out << "..." << separator;
      i = size - kEdge;
    }
    Print(out, tensor, axis + 1, (index * size) + i);
  }
  out << ']';
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const Tensor& tensor) {
  if (tensor.num_elements() == 0) return out << "[]";
  Print(out, tensor, 0, 0);
  return out;
}

}  // namespace sluice
