// Ops that measure, cut and rewrite each string on its own.
#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <re2/re2.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sluice/ops/arguments.h"
#include "sluice/ops/host_kernels.h"
#include "sluice/ops/primitives/layout.h"
#include "sluice/ops/registration.h"

namespace sluice::ir {
namespace {

using internal::InvalidArgument;

bool CountsCharacters(const Expansion& op) {
  const auto& unit = op.attr<std::string>("unit");
  if (unit == "BYTE" || unit == "UTF8_CHAR") return unit != "BYTE";
  throw InvalidArgument("the unit must be BYTE or UTF8_CHAR, not '", unit, "'");
}

bool StartsCharacter(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80U; }

Value ExpandLength(Expansion& op) {
  return MapStrings(op.input(0), [utf8 = CountsCharacters(op)](std::string_view text) {
    return static_cast<std::int32_t>(utf8 ? std::ranges::count_if(text, StartsCharacter)
                                          : std::ssize(text));
  });
}

// Moves `position` by `count` characters, or as many as there are. Returns whether that was all.
bool Advance(std::string_view text, std::int64_t count, std::size_t& position) {
  for (; count > 0 && position < text.size(); --count) {
    ++position;
    while (position < text.size() && !StartsCharacter(text[position])) ++position;
  }
  for (; count < 0 && position > 0; ++count) {
    --position;
    while (position > 0 && !StartsCharacter(text[position])) --position;
  }
  return count == 0;
}

std::string_view Part(std::string_view text, std::int64_t start, std::int64_t length, bool utf8) {
  std::size_t begin = start < 0 ? text.size() : 0;
  if (!utf8) begin += start;
  if (utf8 ? !Advance(text, start, begin) : begin > text.size()) {
    throw InvalidArgument("position ", start, " is out of range for the string ", Tensor(text));
  }
  if (!utf8) return text.substr(begin, length);
  std::size_t end = begin;
  Advance(text, std::max<std::int64_t>(length, 0), end);
  return text.substr(begin, end - begin);
}

Value ExpandSubstr(Expansion& op) {
  Values in = WithSameShape({Int64(op.input(1)), Int64(op.input(2))}, "the starts and lengths");
  const Sizes shape = BroadcastShapes(op.builder(), op.input(0).shape(), in[0].shape());
  for (Value& bound : in) bound = bound.rank() == 0 ? bound : BroadcastTo(bound, shape);
  in.push_back(BroadcastTo(op.input(0), shape));
  const auto kernel = [utf8 = CountsCharacters(op)](HostInputs in) -> Tensors {
    const Int64s starts = in[0].values<std::int64_t>();
    const Int64s lengths = in[1].values<std::int64_t>();
    const auto strings = in[2].values<std::string_view>();
    const std::size_t stride = in[0].shape().rank() == 0 ? 0 : 1;
    const Fresh<std::string_view> out(in[2].shape());
    for (std::size_t i = 0; i < strings.size(); ++i) {
      out.values[i] = Part(strings[i], starts[i * stride], lengths[i * stride], utf8);
    }
    return {out.tensor};
  };
  return op.builder().HostCall(in, {{DType::kString, shape}}, kernel)[0];
}

Value ExpandStrip(Expansion& op) {
  return MapStrings(op.input(0), [](std::string_view text) -> std::string_view {
    return absl::StripAsciiWhitespace(text);
  });
}

Value ExpandEncodeBase64(Expansion& op) {
  return RewriteStrings(op.input(0),
                        [pad = op.attr<bool>("pad")](std::string_view text, std::string& out) {
                          const std::string encoded = absl::WebSafeBase64Escape(text);
                          out.append(encoded).append(pad ? -encoded.size() % 4 : 0, '=');
                        });
}

Value ExpandDecodeBase64(Expansion& op) {
  return RewriteStrings(op.input(0), [](std::string_view text, std::string& out) {
    std::string decoded;
    if (!absl::WebSafeBase64Unescape(text, &decoded)) {
      throw InvalidArgument(Tensor(text), " is not in base 64");
    }
    out += decoded;
  });
}

// A node's regular expression, which is compiled again only when its text changes.
class Pattern {
 public:
  std::shared_ptr<const RE2> Compiled(std::string_view text) {
    const std::scoped_lock lock(mutex_);
    if (!last_ || last_->pattern() != text) last_ = std::make_shared<const RE2>(text, RE2::Quiet);
    if (!last_->ok()) throw InvalidArgument("the pattern '", text, "' is wrong: ", last_->error());
    return last_;
  }

 private:
  std::mutex mutex_;
  std::shared_ptr<const RE2> last_;
};

// Runs `kernel` on the strings and then the scalars `arguments`, the first of which is a pattern.
// An op gives them as inputs or as attributes.
Value WithPattern(Expansion& op, const std::vector<std::string_view>& arguments,
                  std::function<Tensor(const RE2&, HostInputs)> kernel) {
  const auto pattern = std::make_shared<Pattern>();
  const bool is_static = op.inputs().size() == 1;
  if (is_static) pattern->Compiled(op.attr<std::string>("pattern"));
  Values inputs = {op.input(0)};
  for (const std::string_view name : arguments) {
    inputs.push_back(is_static ? op.builder().Constant(op.attr<std::string>(name))
                               : op.inputs()[inputs.size()]);
  }
  return op.builder().HostCall(
      inputs, {{op.node().outputs[0].dtype, inputs[0].shape()}},
      [pattern, kernel = std::move(kernel)](HostInputs in) -> Tensors {
        return {kernel(*pattern->Compiled(in[1].scalar<std::string_view>()), in)};
      })[0];
}

Value ExpandFullMatch(Expansion& op) {
  return WithPattern(op, {"pattern"}, [](const RE2& pattern, HostInputs in) {
    const Fresh<bool> out(in[0].shape());
    std::ranges::transform(in[0].values<std::string_view>(), out.values.begin(),
                           [&](std::string_view text) { return RE2::FullMatch(text, pattern); });
    return out.tensor;
  });
}

// Replaces every match without the copies that RE2 makes. If one is empty, it appends nothing and
// returns false, since RE2 has rules of its own for those.
bool AppendReplaced(std::string_view text, const RE2& pattern, std::string_view replacement,
                    std::string& out) {
  const std::size_t before = out.size();
  std::size_t next = 0;
  for (std::string_view match;
       pattern.Match(text, next, text.size(), RE2::UNANCHORED, &match, 1);) {
    if (match.empty()) {
      out.resize(before);
      return false;
    }
    const std::size_t start = match.data() - text.data();
    out.append(text.substr(next, start - next)).append(replacement);
    next = start + match.size();
  }
  out.append(text.substr(next));
  return true;
}

Value ExpandReplace(Expansion& op) {
  const bool replaces_all = op.attr<bool>("replace_global");
  return WithPattern(op, {"pattern", "rewrite"}, [replaces_all](const RE2& pattern, HostInputs in) {
    const auto rewrite = in[2].scalar<std::string_view>();
    const bool is_plain = replaces_all && rewrite.find('\\') == std::string_view::npos;
    std::string edited;
    return RewriteStrings(in[0], [&](std::string_view text, std::string& out) {
      if (is_plain && AppendReplaced(text, pattern, rewrite, out)) return;
      edited = text;
      if (replaces_all) {
        RE2::GlobalReplace(&edited, pattern, rewrite);
      } else {
        RE2::Replace(&edited, pattern, rewrite);
      }
      out += edited;
    });
  });
}

const AttrDef kUnit("unit", std::string("BYTE"));
const AttrDef kGlobal("replace_global", true);

const internal::Registration kOps({
    StringOp("StringLength", {"input: string"}, "output: int32", {kUnit}, ExpandLength),
    StringOp("Substr", {"input: string", "pos: T", "len: T"}, "output: string",
             {{"T", kIndices}, kUnit}, ExpandSubstr),
    StringOp("StringStrip", {"input: string"}, "output: string", {}, ExpandStrip),
    StringOp("EncodeBase64", {"input: string"}, "output: string", {{"pad", false}},
             ExpandEncodeBase64),
    StringOp("DecodeBase64", {"input: string"}, "output: string", {}, ExpandDecodeBase64),
    StringOp("StaticRegexFullMatch", {"input: string"}, "output: bool", {}, ExpandFullMatch),
    StringOp("RegexFullMatch", {"input: string", "pattern: string rank 0"}, "output: bool", {},
             ExpandFullMatch),
    StringOp("StaticRegexReplace", {"input: string"}, "output: string", {kGlobal}, ExpandReplace),
    StringOp("RegexReplace", {"input: string", "pattern: string rank 0", "rewrite: string rank 0"},
             "output: string", {kGlobal}, ExpandReplace),
});

}  // namespace
}  // namespace sluice::ir
