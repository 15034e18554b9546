#include "sluice/graph/formats/npy_header.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "sluice/graph/message.h"

namespace sluice::internal {
namespace {

// NumPy's letter for each kind of element. The size in bytes follows it.
struct Kind {
  char letter;
  DTypeSet dtypes;
};

constexpr auto kKinds = std::to_array<Kind>({
    {'b', DType::kBool},
    {'i', kSigned},
    {'u', kUnsigned},
    {'f', {DType::kFloat16, DType::kFloat32, DType::kFloat64}},
    {'c', kComplexes},
    {'S', DType::kString},
});

// Takes Python literals from the front of a text.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  bool Take(std::string_view token) {
    rest_ = absl::StripLeadingAsciiWhitespace(rest_);
    return absl::ConsumePrefix(&rest_, token);
  }

  void Expect(std::string_view token) { Require(Take(token)); }

  std::string_view String() {
    Require(Take("'") || Take("\""));
    const std::size_t end = rest_.find_first_of("'\"");
    Require(end != std::string_view::npos);
    const std::string_view text = rest_.substr(0, end);
    rest_.remove_prefix(end + 1);
    return text;
  }

  bool Bool() {
    if (Take("True")) return true;
    Expect("False");
    return false;
  }

  Shape Tuple() {
    std::vector<std::int64_t> dims;
    Expect("(");
    while (!Take(")")) {
      std::int64_t size = 0;
      const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), size);
      Require(error == std::errc() && size >= 0);
      rest_.remove_prefix(end - rest_.data());
      dims.push_back(size);
      Take("L");  // Python 2 marks long integers.
      Take(",");
    }
    return dims;
  }

  static void Require(bool well_formed) {
    if (!well_formed) throw Failure(ErrorCode::kDataLoss, "its .npy header is malformed");
  }

 private:
  std::string_view rest_;
};

DType NumberType(char letter, std::size_t size) {
  const auto* kind = std::ranges::find(kKinds, letter, &Kind::letter);
  if (kind == kKinds.end()) return DType::kUnknown;
  for (int number = 1; number <= static_cast<int>(DType::kUint64); ++number) {
    const auto dtype = static_cast<DType>(number);
    if (kind->dtypes.contains(dtype) && SizeOf(dtype) == size) return dtype;
  }
  return DType::kUnknown;
}

// `descr` is a byte order, a kind and a size, as in "<f4".
void ApplyDescr(std::string_view descr, NpyHeader& header) {
  header.is_big_endian = descr.starts_with('>');
  const std::string_view type =
      descr.substr(std::min(descr.find_first_not_of("<>|="), descr.size()));
  if (type.starts_with('O')) {
    throw InvalidArgument("it holds pickled Python objects; convert the array with astype() first");
  }
  std::uint32_t size = 0;
  if (!type.empty() && absl::SimpleAtoi(type.substr(1), &size) && size > 0) {
    header.is_unicode = type[0] == 'U';
    header.item_size = header.is_unicode ? size * sizeof(char32_t) : size;
    header.dtype = header.is_unicode || type[0] == 'S' ? DType::kString : NumberType(type[0], size);
  }
  if (header.dtype == DType::kUnknown) {
    throw Failure(ErrorCode::kUnimplemented, "Sluice has no dtype for NumPy's '", descr, "'");
  }
}

}  // namespace

NpyHeader ParseNpyHeader(std::string_view text) {
  std::optional<std::string_view> descr;
  std::optional<bool> is_fortran_order;
  std::optional<Shape> shape;
  Scanner scanner(text);
  scanner.Expect("{");
  while (!scanner.Take("}")) {
    const std::string_view key = scanner.String();
    scanner.Expect(":");
    if (key == "descr") {
      if (scanner.Take("[")) {
        throw InvalidArgument("it holds a structured array; save each field as its own array");
      }
      descr = scanner.String();
    } else if (key == "fortran_order") {
      is_fortran_order = scanner.Bool();
    } else {
      Scanner::Require(key == "shape");
      shape = scanner.Tuple();
    }
    scanner.Take(",");
  }
  if (!descr || !is_fortran_order || !shape) {
    throw Failure(ErrorCode::kDataLoss, "its .npy header lacks descr, fortran_order or shape");
  }
  NpyHeader header{.shape = *shape, .is_fortran_order = *is_fortran_order};
  ApplyDescr(*descr, header);
  return header;
}

std::string FormatNpyHeader(DType dtype, const Shape& shape, std::size_t item_size) {
  const auto* kind =
      std::ranges::find_if(kKinds, [&](const Kind& row) { return row.dtypes.contains(dtype); });
  const char order = item_size == 1 || dtype == DType::kString ? '|' : '<';
  return Message("{'descr': '", order, kind->letter, item_size, "', 'fortran_order': False, ",
                 "'shape': (", Join(shape.dims()), shape.rank() == 1 ? "," : "", "), }");
}

}  // namespace sluice::internal
