// Between strings and numbers.
#include "sluice/ops/strings/numbers.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sluice/ops/arguments.h"
#include "sluice/ops/backprop.h"
#include "sluice/ops/host_kernels.h"
#include "sluice/ops/primitives/arithmetic.h"
#include "sluice/ops/primitives/layout.h"
#include "sluice/ops/registration.h"

namespace sluice::ir {
namespace {

using internal::InvalidArgument;
using internal::Message;

// The printf format that a node's attributes ask for.
std::string FormatFor(const Expansion& op) {
  constexpr std::int64_t kLongest = 1 << 20;
  const DType dtype = op.input(0).dtype();
  const bool is_inexact = (kFloats | kComplexes).contains(dtype);
  const auto precision = op.attr<std::int64_t>("precision");
  const auto width = op.attr<std::int64_t>("width");
  const bool scientific = op.attr<bool>("scientific");
  const bool shortest = op.attr<bool>("shortest");
  const auto& fill = op.attr<std::string>("fill");
  if (!is_inexact && (scientific || shortest || precision >= 0)) {
    throw InvalidArgument(dtype, " has no precision, and no scientific or shortest form");
  }
  if (scientific && shortest) throw InvalidArgument("choose scientific or shortest, not both");
  if (fill.size() > 1 || fill.find_first_not_of(" +-0#") != std::string::npos) {
    throw InvalidArgument("the fill must be one of the characters ' +-0#', not '", fill, "'");
  }
  if (std::max(width, precision) > kLongest) {
    throw InvalidArgument("the width and precision must not exceed ", kLongest);
  }
  char conversion = dtype == DType::kString ? 's' : 'd';
  if (is_inexact) conversion = scientific ? 'e' : 'f';
  const std::string one =
      Message('%', fill, width > 0 ? Message(width) : "",
              precision >= 0 ? Message('.', precision) : "", shortest ? 'g' : conversion);
  return kComplexes.contains(dtype) ? Message('(', one, ',', one, ')') : one;
}

template <typename T>
void Print(const std::string& format, const T& value, std::string& out) {
  const auto print = [&](const auto&... parts) {
    if (!absl::FormatUntyped(&out, absl::UntypedFormatSpec(format), {absl::FormatArg(parts)...})) {
      throw InvalidArgument("cannot print with the format ", format);
    }
  };
  if constexpr (std::is_same_v<T, bool>) {
    out += value ? "true" : "false";
  } else if constexpr (std::is_same_v<T, std::complex<double>>) {
    print(value.real(), value.imag());
  } else if constexpr (std::is_integral_v<T>) {
    if (format != "%d") return print(value);
    std::array<char, 24> digits{};
    out.append(digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr);
  } else {
    print(value);
  }
}

template <typename T>
Value Printed(const Value& x, const std::string& format) {
  const auto kernel = [format](HostInputs in) -> Tensors {
    StringWriter out;
    for (const T& value : in[0].values<T>()) {
      Print(format, value, out.bytes());
      out.Finish();
    }
    return {out.ToTensor(in[0].shape())};
  };
  const Value wide = x.dtype() == kDTypeOf<T> ? x : Cast(x, kDTypeOf<T>);
  return x.builder->HostCall({wide}, {{DType::kString, x.shape()}}, kernel)[0];
}

Value ExpandAsString(Expansion& op) {
  const Value& x = op.input(0);
  const std::string format = FormatFor(op);
  if (kSigned.contains(x.dtype())) return Printed<std::int64_t>(x, format);
  if (kUnsigned.contains(x.dtype())) return Printed<std::uint64_t>(x, format);
  if (kFloats.contains(x.dtype())) return Printed<double>(x, format);
  if (kComplexes.contains(x.dtype())) return Printed<std::complex<double>>(x, format);
  if (x.dtype() == DType::kBool) return Printed<bool>(x, format);
  return Printed<std::string_view>(x, format);
}

template <typename T>
Tensor Parsed(const Tensor& strings) {
  const Fresh<T> out(strings.shape());
  T* number = out.values.data();
  for (const std::string_view text : strings.values<std::string_view>()) {
    // This is quick, but knows no white space, plus sign or overflow.
    const auto [end, error] = std::from_chars(text.begin(), text.end(), *number);
    if (error == std::errc() && end == text.end()) {
      ++number;
      continue;
    }
    bool is_number = false;
    if constexpr (std::is_same_v<T, float>) {
      is_number = absl::SimpleAtof(text, number++);
    } else if constexpr (std::is_same_v<T, double>) {
      is_number = absl::SimpleAtod(text, number++);
    } else {
      is_number = absl::SimpleAtoi(text, number++);
    }
    if (!is_number) throw InvalidArgument("cannot convert ", Tensor(text), " to ", kDTypeOf<T>);
  }
  return out.tensor;
}

Value ExpandToNumber(Expansion& op) {
  const auto dtype = op.attr<DType>("out_type");
  const auto kernel = [dtype](HostInputs in) -> Tensors { return {ParseNumbers(in[0], dtype)}; };
  return op.builder().HostCall(op.inputs(), {{dtype, op.input(0).shape()}}, kernel)[0];
}

Tensors FromBytes(DType dtype, bool is_little_endian, HostInputs in) {
  const auto strings = in[0].values<std::string_view>();
  const std::size_t length = strings.empty() ? 0 : strings[0].size();
  const std::size_t size = SizeOf(dtype);
  for (const std::string_view text : strings) {
    if (text.size() == length && length % size == 0) continue;
    throw InvalidArgument("the strings must have one length, a multiple of ", size, ", but have ",
                          length, " and ", text.size(), " bytes");
  }
  std::vector<std::int64_t> dims(in[0].shape().dims().begin(), in[0].shape().dims().end());
  dims.push_back(static_cast<std::int64_t>(length / size));
  Tensor out = Tensor::Uninitialized(dtype, dims);
  const std::span bytes(static_cast<char*>(out.mutable_data()), out.num_bytes());
  auto next = bytes.begin();
  for (const std::string_view text : strings) next = std::ranges::copy(text, next).out;
  const std::size_t word = kComplexes.contains(dtype) ? size / 2 : size;
  for (std::size_t i = 0; !is_little_endian && i < bytes.size(); i += word) {
    std::ranges::reverse(bytes.subspan(i, word));
  }
  return {out};
}

Values ExpandDecodeRaw(Expansion& op) {
  const auto dtype = op.attr<DType>("out_type");
  // Not every byte is a valid bool.
  const DType stored = dtype == DType::kBool ? DType::kUint8 : dtype;
  Sizes shape = op.input(0).shape();
  shape.push_back(op.builder().DataDependentSize());
  const auto kernel = std::bind_front(FromBytes, stored, op.attr<bool>("little_endian"));
  return {Cast(op.builder().HostCall(op.inputs(), {{stored, shape}}, kernel)[0], dtype)};
}

constexpr DTypeSet kParsed =
    kIndices | DTypeSet{DType::kFloat32, DType::kFloat64, DType::kUint32, DType::kUint64};

const internal::Registration kOps({
    StringOp("AsString", {"input: T"}, "output: string",
             {{"T", kTensorTypes},
              {"precision", -1},
              {"scientific", false},
              {"shortest", false},
              {"width", -1},
              {"fill", std::string()}},
             ExpandAsString),
    StringOp("StringToNumber", {"string_tensor: string"}, "output: out_type",
             {{"out_type", kParsed, DType::kFloat32}}, ExpandToNumber),
    {.name = "DecodeRaw",
     .inputs = {"bytes: string"},
     .outputs = {"output: out_type"},
     .attrs = {{"out_type", kNumbers | DType::kBool}, {"little_endian", true}},
     .expand = ExpandDecodeRaw,
     .gradient = ZeroGradient},
});

}  // namespace

Tensor ParseNumbers(const Tensor& strings, DType dtype) {
  if (dtype == DType::kFloat32) return Parsed<float>(strings);
  if (dtype == DType::kFloat64) return Parsed<double>(strings);
  if (dtype == DType::kInt32) return Parsed<std::int32_t>(strings);
  if (dtype == DType::kInt64) return Parsed<std::int64_t>(strings);
  if (dtype == DType::kUint32) return Parsed<std::uint32_t>(strings);
  if (dtype == DType::kUint64) return Parsed<std::uint64_t>(strings);
  throw InvalidArgument("strings can be converted only to ", kParsed, ", not to ", dtype);
}

}  // namespace sluice::ir
