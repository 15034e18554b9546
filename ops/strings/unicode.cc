// Ops that know what the characters in a string are.
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <unicode/locid.h>
#include <unicode/uchar.h>
#include <unicode/ucnv.h>
#include <unicode/unistr.h>
#include <unicode/uscript.h>
#include <unicode/utf16.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sluice/graph/row_splits.h"
#include "sluice/ops/backprop.h"
#include "sluice/ops/counted_buffers.h"
#include "sluice/ops/host_kernels.h"
#include "sluice/ops/registration.h"

namespace sluice::ir {
namespace {

using internal::InvalidArgument;

// ICU counts in 32 bits.
std::int32_t LengthOf(std::string_view text) {
  if (text.size() < (1U << 30U)) return static_cast<std::int32_t>(text.size());
  throw InvalidArgument("a string of ", text.size(), " bytes is too long to decode");
}

template <bool kUpper>
void AppendInCase(std::string_view text, std::string& out) {
  auto wide = icu::UnicodeString::fromUTF8(text.substr(0, LengthOf(text)));
  const icu::Locale& root = icu::Locale::getRoot();
  (kUpper ? wide.toUpper(root) : wide.toLower(root)).toUTF8String(out);
}

template <bool kUpper>
Value ExpandCase(Expansion& op) {
  const auto& encoding = op.attr<std::string>("encoding");
  if (!encoding.empty() && encoding != "utf-8") {
    throw InvalidArgument("the encoding must be utf-8 or empty, not '", encoding, "'");
  }
  const auto kernel = [utf8 = !encoding.empty()](HostInputs in) -> Tensors {
    // The bytes of a clone follow its elements, end to end.
    Tensor out = in[0].Clone();
    if (out.num_elements() == 0) return {out};
    const std::span<std::string_view> strings = out.mutable_values<std::string_view>();
    const std::span<char> bytes(
        static_cast<char*>(out.mutable_data()) + out.num_bytes(),
        static_cast<std::size_t>(strings.back().end() - strings.front().begin()));
    if (utf8 && !std::ranges::all_of(bytes, absl::ascii_isascii)) {
      return {RewriteStrings(in[0], AppendInCase<kUpper>)};
    }
    for (char& byte : bytes) byte = kUpper ? absl::ascii_toupper(byte) : absl::ascii_tolower(byte);
    return {out};
  };
  return op.builder().HostCall(op.inputs(), {{DType::kString, op.input(0).shape()}}, kernel)[0];
}

// What becomes of a character that is not valid.
class Errors {
 public:
  explicit Errors(const Expansion& op)
      : policy_(op.attr<std::string>("errors")),
        replacement_(op.attr<std::int64_t>("replacement_char")) {
    if (policy_ != "replace" && policy_ != "ignore" && policy_ != "strict") {
      throw InvalidArgument("errors must be replace, ignore or strict, not '", policy_, "'");
    }
    if (replacement_ < 0 || replacement_ > UCHAR_MAX_VALUE) {
      throw InvalidArgument("the replacement, ", replacement_, ", is not a code point");
    }
  }

  // The character to use in its place, or a negative number for none.
  UChar32 Handle() const {
    if (policy_ == "strict") throw InvalidArgument("a character is not valid");
    return policy_ == "ignore" ? U_SENTINEL : static_cast<UChar32>(replacement_);
  }

 private:
  std::string policy_;
  std::int64_t replacement_;
};

class Decoder {
 public:
  explicit Decoder(const Expansion& op)
      : errors_(op),
        encoding_(op.attr<std::string>("input_encoding")),
        lowest_(op.attr<bool>("replace_control_characters") ? ' ' : 0) {
    Open();
  }

  // Calls `visit(character, offset)` for each character of each string, and `finish()` after each.
  template <typename Visit, typename Finish>
  void Decode(const Tensor& strings, const Visit& visit, const Finish& finish) const {
    const icu::LocalUConverterPointer converter = Open();
    for (const std::string_view text : strings.values<std::string_view>()) {
      if (converter.isValid()) ucnv_reset(converter.getAlias());
      for (std::int32_t next = 0, length = LengthOf(text); next < length;) {
        const std::int32_t offset = next;
        UChar32 character = Next(converter.getAlias(), text, next);
        if (character < lowest_) character = errors_.Handle();
        if (character >= 0) visit(character, offset);
      }
      finish();
    }
  }

 private:
  // UTF-8 needs no converter.
  icu::LocalUConverterPointer Open() const {
    if (absl::EqualsIgnoreCase(encoding_, "UTF-8")) return icu::LocalUConverterPointer();
    UErrorCode status = U_ZERO_ERROR;
    // ICU would take a name with a path in it for a file to load.
    const bool is_plain = !encoding_.empty() && encoding_.find_first_of("/\\") == std::string::npos;
    icu::LocalUConverterPointer converter(is_plain ? ucnv_open(encoding_.c_str(), &status)
                                                   : nullptr);
    if (converter.isNull()) throw InvalidArgument("there is no encoding called '", encoding_, "'");
    ucnv_setToUCallBack(converter.getAlias(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr,
                        &status);
    return converter;
  }

  // Negative if the bytes at `next` are not a character.
  static UChar32 Next(UConverter* converter, std::string_view text, std::int32_t& next) {
    UChar32 character = 0;
    if (converter == nullptr) {
      // NOLINTNEXTLINE(bugprone-inc-dec-in-conditions): within ICU's macro.
      U8_NEXT(text.data(), next, std::ssize(text), character);
      return character;
    }
    UErrorCode status = U_ZERO_ERROR;
    const char* source = &text[next];
    character = ucnv_getNextUChar(converter, &source, std::to_address(text.end()), &status);
    const auto reached = static_cast<std::int32_t>(source - text.data());
    if (U_SUCCESS(status) != 0) {
      next = reached;
      return character;
    }
    next = std::max(reached, next + 1);
    return U_SENTINEL;
  }

  Errors errors_;
  std::string encoding_;
  UChar32 lowest_;
};

// Appends a code point in some encoding.
using Encoder = void (*)(UChar32 character, std::string& out);

template <int kBytes>
void AppendBigEndian(UChar32 unit, std::string& out) {
  for (int i = kBytes - 1; i >= 0; --i) out += static_cast<char>(unit >> (8 * i));
}

void AppendUtf8(UChar32 character, std::string& out) {
  std::array<char, U8_MAX_LENGTH> bytes{};
  int length = 0;
  U8_APPEND_UNSAFE(bytes.data(), length, character);
  for (int i = 0; i < length; ++i) out += bytes[i];
}

void AppendUtf16(UChar32 character, std::string& out) {
  if (U_IS_BMP(character)) return AppendBigEndian<2>(character, out);
  AppendBigEndian<2>(U16_LEAD(character), out);
  AppendBigEndian<2>(U16_TRAIL(character), out);
}

Encoder EncoderOf(const Expansion& op) {
  const auto& encoding = op.attr<std::string>("output_encoding");
  if (encoding == "UTF-8") return AppendUtf8;
  if (encoding == "UTF-16-BE") return AppendUtf16;
  if (encoding == "UTF-32-BE") return AppendBigEndian<4>;
  throw InvalidArgument("the encoding must be UTF-8, UTF-16-BE or UTF-32-BE, not '", encoding, "'");
}

Values ExpandDecode(Expansion& op) {
  const Size count = op.builder().DataDependentSize();
  std::vector<Type> types = {{DType::kInt64, {op.input(0).count() + 1}},
                             {DType::kInt32, {count}},
                             {DType::kInt64, {count}}};
  types.resize(op.node().outputs.size());
  const auto kernel = [decoder = Decoder(op), with_offsets = types.size() == 3](HostInputs in) {
    std::vector<std::int64_t> splits = {0};
    CountedVector<std::int32_t> characters;
    CountedVector<std::int64_t> offsets;
    const auto visit = [&](UChar32 character, std::int64_t offset) {
      characters.push_back(character);
      if (with_offsets) offsets.push_back(offset);
    };
    decoder.Decode(in[0], visit, [&] { splits.push_back(std::ssize(characters)); });
    Tensors results = {splits, TensorOf(characters)};
    if (with_offsets) results.push_back(TensorOf(offsets));
    return results;
  };
  Values out = op.builder().HostCall(op.inputs(), types, kernel);
  out[0] = Narrowed(out[0], op.attr<DType>("Tsplits"), count);
  return out;
}

Values ExpandEncode(Expansion& op) {
  op.builder().Require(Less(0, op.input(1).size(0)), "row splits must not be empty");
  const auto kernel = [errors = Errors(op), append = EncoderOf(op)](HostInputs in) -> Tensors {
    const auto characters = in[0].values<std::int32_t>();
    const Int64s splits = in[1].values<std::int64_t>();
    internal::CheckRowSplits(splits, std::ssize(characters));
    StringWriter out;
    for (std::size_t row = 1; row < splits.size(); ++row, out.Finish()) {
      for (std::int64_t i = splits[row - 1]; i < splits[row]; ++i) {
        const UChar32 character =
            U_IS_UNICODE_CHAR(characters[i]) ? characters[i] : errors.Handle();
        if (character >= 0) append(character, out.bytes());
      }
    }
    return {out.ToTensor({out.count()})};
  };
  return op.builder().HostCall({op.input(0), Int64(op.input(1))},
                               {{DType::kString, {Max(op.input(1).size(0) - 1, 0)}}}, kernel);
}

Value ExpandTranscode(Expansion& op) {
  const auto kernel = [decoder = Decoder(op), append = EncoderOf(op)](HostInputs in) -> Tensors {
    StringWriter out;
    decoder.Decode(
        in[0], [&](UChar32 character, std::int64_t /*offset*/) { append(character, out.bytes()); },
        [&] { out.Finish(); });
    return {out.ToTensor(in[0].shape())};
  };
  return op.builder().HostCall(op.inputs(), {{DType::kString, op.input(0).shape()}}, kernel)[0];
}

Value ExpandScript(Expansion& op) {
  const auto kernel = [](HostInputs in) -> Tensors {
    const Fresh<std::int32_t> out(in[0].shape());
    std::ranges::transform(in[0].values<std::int32_t>(), out.values.begin(), [](UChar32 character) {
      UErrorCode status = U_ZERO_ERROR;
      return uscript_getScript(character, &status);
    });
    return {out.tensor};
  };
  return op.builder().HostCall(op.inputs(), {{DType::kInt32, op.input(0).shape()}}, kernel)[0];
}

const AttrDef kEncoding("encoding", std::string());
const AttrDef kErrors("errors", std::string("replace"));
const AttrDef kReplacement("replacement_char", 0xFFFD);
const AttrDef kControls("replace_control_characters", false);
const AttrDef kSplits("Tsplits", kIndices, DType::kInt64);

const internal::Registration kOps({
    StringOp("StringLower", {"input: string"}, "output: string", {kEncoding}, ExpandCase<false>),
    StringOp("StringUpper", {"input: string"}, "output: string", {kEncoding}, ExpandCase<true>),
    StringOp("UnicodeTranscode", {"input: string"}, "output: string",
             {kErrors, kReplacement, kControls}, ExpandTranscode),
    StringOp("UnicodeScript", {"input: int32"}, "output: int32", {}, ExpandScript),
    {.name = "UnicodeDecode",
     .inputs = {"input: string"},
     .outputs = {"row_splits: Tsplits rank 1", "char_values: int32 rank 1"},
     .attrs = {kErrors, kReplacement, kControls, kSplits},
     .expand = ExpandDecode,
     .gradient = ZeroGradient},
    {.name = "UnicodeDecodeWithOffsets",
     .inputs = {"input: string"},
     .outputs = {"row_splits: Tsplits rank 1", "char_values: int32 rank 1",
                 "char_to_byte_starts: int64 rank 1"},
     .attrs = {kErrors, kReplacement, kControls, kSplits},
     .expand = ExpandDecode,
     .gradient = ZeroGradient},
    {.name = "UnicodeEncode",
     .inputs = {"input_values: int32 rank 1", "input_splits: Tsplits rank 1"},
     .outputs = {"output: string rank 1"},
     .attrs = {kErrors, kReplacement, kSplits},
     .expand = ExpandEncode,
     .gradient = ZeroGradient},
});

}  // namespace
}  // namespace sluice::ir
