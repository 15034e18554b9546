#include "sluice/tools/cli/feed_value.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "sluice/graph/formats/npy.h"
#include "sluice/graph/message.h"

namespace sluice::cli {
namespace {

using internal::InvalidArgument;

bool IsQuoted(std::string_view text) { return text.starts_with('"') || text.starts_with('\''); }

// Splits nested lists into their shape and the text of their elements.
class ListParser {
 public:
  explicit ListParser(std::string_view text) : rest_(text) {
    shape_ = Value(0);
    if (!absl::StripAsciiWhitespace(rest_).empty()) throw Expected("nothing more");
  }

  Shape shape() const { return shape_; }
  const std::vector<std::string_view>& elements() const { return elements_; }

 private:
  using Dims = std::vector<std::int64_t>;

  // NOLINTNEXTLINE(misc-no-recursion): the rank limits the depth.
  Dims Value(int depth) {
    if (!Take("[")) {
      elements_.push_back(Element());
      return {};
    }
    if (depth == Shape::kMaxRank) throw InvalidArgument("the lists are nested too deeply");
    Dims row;
    std::int64_t count = 0;
    for (; !Take("]"); ++count) {
      if (count > 0 && !Take(",")) throw Expected("',' or ']'");
      if (count > 0 && Take("]")) break;
      const Dims next = Value(depth + 1);
      if (count > 0 && next != row) throw InvalidArgument("the rows differ in length");
      row = next;
    }
    row.insert(row.begin(), count);
    return row;
  }

  std::string_view Element() {
    std::size_t end = std::min(rest_.find_first_of(",[]"), rest_.size());
    if (IsQuoted(rest_)) {
      for (end = 1; end < rest_.size() && rest_[end] != rest_[0];) {
        end += rest_[end] == '\\' ? 2 : 1;
      }
      if (end++ >= rest_.size()) throw InvalidArgument("a quote is not closed");
    }
    if (end == 0) throw Expected("a value");
    const std::string_view element = rest_.substr(0, end);
    rest_.remove_prefix(end);
    return absl::StripTrailingAsciiWhitespace(element);
  }

  bool Take(std::string_view token) {
    rest_ = absl::StripLeadingAsciiWhitespace(rest_);
    return absl::ConsumePrefix(&rest_, token);
  }

  Error Expected(std::string_view what) const {
    if (rest_.empty()) return InvalidArgument("expected ", what, " at the end");
    return InvalidArgument("expected ", what, " at '", rest_, "'");
  }

  std::string_view rest_;
  Dims shape_;
  std::vector<std::string_view> elements_;
};

// A scalar of the widest dtype of its kind, so that nothing is lost before it is converted.
std::optional<Tensor> ParseNumber(std::string_view text) {
  if (absl::EqualsIgnoreCase(text, "true")) return Tensor(true);
  if (absl::EqualsIgnoreCase(text, "false")) return Tensor(false);
  if (std::int64_t whole = 0; absl::SimpleAtoi(text, &whole)) return Tensor(whole);
  if (std::uint64_t large = 0; absl::SimpleAtoi(text, &large)) return Tensor(large);
  if (double real = 0; absl::SimpleAtod(text, &real)) return Tensor(real);
  return std::nullopt;
}

// What C++ literals would have, for a tensor whose dtype the graph does not know.
DType GuessDType(const std::vector<std::string_view>& elements) {
  DType dtype = elements.empty() ? DType::kFloat32 : DType::kBool;
  for (const std::string_view element : elements) {
    const std::optional<Tensor> number = ParseNumber(element);
    if (!number) return DType::kString;
    if (number->dtype() == DType::kFloat64) dtype = DType::kFloat32;
    if (kIntegers.contains(number->dtype()) && dtype == DType::kBool) dtype = DType::kInt32;
  }
  return dtype;
}

// Quotes are optional, because a shell removes them unless they are quoted themselves.
std::string ParseString(std::string_view text) {
  if (!IsQuoted(text)) return std::string(text);
  std::string bytes;
  std::string problem;
  if (!absl::CUnescape(text.substr(1, text.size() - 2), &bytes, &problem)) {
    throw InvalidArgument(problem);
  }
  return bytes;
}

Tensor ParseTensor(std::string_view text, DType dtype) {
  const ListParser list(text);
  if (dtype == DType::kUnknown) dtype = GuessDType(list.elements());
  if (dtype == DType::kString) {
    std::vector<std::string> strings(list.elements().size());
    std::ranges::transform(list.elements(), strings.begin(), ParseString);
    return Tensor(strings, list.shape());  // NOLINT(modernize-return-braced-init-list): no list.
  }
  Tensor tensor = Tensor::Uninitialized(dtype, list.shape());
  auto* next = static_cast<std::byte*>(tensor.mutable_data());
  for (const std::string_view element : list.elements()) {
    const std::optional<Tensor> number = ParseNumber(element);
    if (!number) throw InvalidArgument(element, " is not a value of type ", dtype);
    // An integer has no zero with a sign.
    const Tensor value = element == "-0" ? Tensor(-0.0) : *number;
    std::memcpy(next, value.ConvertedTo(dtype).data(), SizeOf(dtype));
    next += SizeOf(dtype);
  }
  return tensor;
}

}  // namespace

Tensor FeedValue(std::string_view text, DType dtype) {
  if (!absl::EndsWithIgnoreCase(text, ".npy")) {
    if (text.starts_with('[') || IsQuoted(text)) return ParseTensor(text, dtype);
    if (dtype == DType::kString) return text;
    if (text.empty() || ParseNumber(text)) return ParseTensor(text, dtype);
  }
  const Tensor array = LoadNpy(text);
  // NumPy has no bfloat16, so float32 stands for it.
  const bool narrows = dtype == DType::kBFloat16 && array.dtype() == DType::kFloat32;
  return narrows ? array.ConvertedTo(dtype) : array;
}

}  // namespace sluice::cli
