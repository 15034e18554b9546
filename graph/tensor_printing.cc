#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <functional>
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

// Prints `count` entries in brackets, or if `shortened`, only those at the ends.
void PrintList(std::ostream& out, std::int64_t count, std::string_view separator, bool shortened,
               const std::function<void(std::int64_t)>& print) {
  out << '[';
  for (std::int64_t i = 0; i < count; ++i) {
    if (i > 0) out << separator;
    if (shortened && count > 2 * kEdge && i == kEdge) {
      out << "..." << separator;
      i = count - kEdge;
    }
    print(i);
  }
  out << ']';
}

void Print(std::ostream& out, const Tensor& tensor, int axis, std::int64_t index,
           bool is_one_line) {
  const int rank = tensor.shape().rank();
  if (axis == rank) {
    out << internal::VisitDType(tensor.dtype(),
                                [&]<typename T> { return Text(tensor.values<T>()[index]); });
    return;
  }
  const std::int64_t size = tensor.shape()[axis];
  const std::string separator =
      std::string(rank - axis - 1, '\n') + std::string(axis + 1 == rank ? 1 : axis + 1, ' ');
  PrintList(out, size, is_one_line ? " " : separator, tensor.num_elements() > kMostShownWhole,
            [&](std::int64_t i) { Print(out, tensor, axis + 1, (index * size) + i, is_one_line); });
}

// Prints the entries [begin, end) of a tensor that may be ragged, on one line.
void PrintRows(std::ostream& out, const Tensor& tensor, std::int64_t begin, std::int64_t end) {
  const bool shortened = std::max(tensor.num_elements(), end - begin) > kMostShownWhole;
  PrintList(out, end - begin, " ", shortened, [&](std::int64_t i) {
    if (tensor.ragged_rank() == 0) return Print(out, tensor, 1, begin + i, /*is_one_line=*/true);
    const auto splits = tensor.row_splits().values<std::int64_t>();
    PrintRows(out, tensor.row_values(), splits[begin + i], splits[begin + i + 1]);
  });
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const Tensor& tensor) {
  if (tensor.space() != nullptr) return out << tensor.ToHost();
  if (tensor.ragged_rank() > 0) {
    PrintRows(out, tensor, 0, tensor.shape()[0]);
  } else if (tensor.num_elements() == 0) {
    out << "[]";
  } else {
    Print(out, tensor, 0, 0, /*is_one_line=*/false);
  }
  return out;
}

}  // namespace sluice
