// The functions of ops/strings.h.
#include <cstdint>
#include <functional>
#include <numeric>
#include <string>
#include <string_view>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/ops/arguments.h"
#include "sluice/ops/arithmetic.h"
#include "sluice/ops/filling.h"
#include "sluice/ops/gathering.h"
#include "sluice/ops/ragged.h"
#include "sluice/ops/ragged/rows.h"
#include "sluice/ops/shapes.h"
#include "sluice/ops/slicing.h"
#include "sluice/ops/strings.h"

namespace sluice {
namespace {

using internal::Compose;
using internal::Cut;
using Inputs = const std::vector<Output>&;
using Step = std::function<Output(const Output&)>;

Attrs Unit(const TextOptions& options) {
  return {{"unit", std::string(options.utf8 ? "UTF8_CHAR" : "BYTE")}};
}

Attrs Encoding(const TextOptions& options) {
  return {{"encoding", std::string(options.utf8 ? "utf-8" : "")}};
}

// Applies `step`, which works on each row of a tensor of `rank`, to a tensor of any rank.
Output AtRank(int rank, const Output& x, const Step& step) {
  const int actual = internal::KnownRank(x);
  if (actual == rank - 1) return AtRank(rank, ExpandDims(x, 0), step)[0];
  if (actual < rank) throw internal::InvalidArgument("it does not take a scalar");
  if (actual == 1) return step(x);
  const Output rows = x.ragged_rank() > 0 ? x : FromDense(x);
  if (actual == rank) return step(rows);
  return Cut(AtRank(rank, RowValues(rows), step), RowSplits(rows));
}

Output AtRank(int rank, std::string_view name, std::string_view op, const Operand& x,
              const Step& step) {
  return Compose(name, op, {x}, [&](Inputs in) { return AtRank(rank, in[0], step); });
}

// The rows of what a StringSplit or StringSplitV2 node gives for the vector `x`.
Output Pieces(const Output& x, const Operation& split) {
  return Cut(split.output(1), internal::SplitsOfIds(split.output(0)[{Slice{}, 0}], RowCount(x)));
}

}  // namespace

Output StringLength(const Operand& x, const TextOptions& options) {
  return AddOp("StringLength", {x}, Unit(options), options.name).output();
}

Output Substr(const Operand& x, const Operand& start, const Operand& length,
              const TextOptions& options) {
  return AddOp("Substr", {x, start, length}, Unit(options), options.name).output();
}

Output StringLower(const Operand& x, const TextOptions& options) {
  return AddOp("StringLower", {x}, Encoding(options), options.name).output();
}

Output StringUpper(const Operand& x, const TextOptions& options) {
  return AddOp("StringUpper", {x}, Encoding(options), options.name).output();
}

Output StringStrip(const Operand& x, std::string_view name) {
  return AddOp("StringStrip", {x}, {}, name).output();
}

Output StringJoin(const std::vector<Operand>& parts, std::string_view separator,
                  std::string_view name) {
  return AddOp("StringJoin", parts, {{"separator", std::string(separator)}}, name).output();
}

Output ReduceJoin(const Operand& x, std::string_view separator, const ReduceOptions& options) {
  const Attrs attrs = {{"separator", std::string(separator)}, {"keep_dims", options.keep_dims}};
  const Shape& shape = internal::KnownShape(x);
  std::vector<int> all(shape.dims().size());
  std::iota(all.rbegin(), all.rend(), 0);
  const auto& given = options.axes.list();
  const Operand axes =
      given || shape.has_rank() ? given.value_or(all) : Range(RankOf(x) - 1, -1, -1);
  return AddOp("ReduceJoin", {x, axes}, attrs, options.name).output();
}

Output StringSplit(const Operand& x, const StringSplitOptions& options) {
  return AtRank(1, options.name, "StringSplit", x, [&](const Output& strings) {
    return Pieces(strings, AddOp("StringSplitV2", {strings, options.separator},
                                 {{"maxsplit", options.max_splits}}));
  });
}

Output SplitCharacters(const Operand& x, const TextOptions& options) {
  return AtRank(1, options.name, "SplitCharacters", x, [&](const Output& strings) {
    if (options.utf8) return UnicodeEncode(ExpandDims(UnicodeDecode(strings), -1));
    return Pieces(strings, AddOp("StringSplit", {strings, ""}));
  });
}

Output NGrams(const Operand& x, const std::vector<std::int64_t>& widths,
              const NGramOptions& options) {
  const Attrs attrs = {{"separator", std::string(options.separator)},
                       {"ngram_widths", widths},
                       {"left_pad", std::string(options.left_pad)},
                       {"right_pad", std::string(options.right_pad)},
                       {"pad_width", options.pad_width},
                       {"preserve_short_sequences", options.keep_short_rows}};
  return AtRank(2, options.name, "NGrams", x, [&](const Output& rows) {
    const Operation grams = AddOp("StringNGrams", {RowValues(rows), RowSplits(rows)}, attrs);
    return Cut(grams.output(0), grams.output(1));
  });
}

Output RegexFullMatch(const Operand& x, std::string_view pattern, std::string_view name) {
  return AddOp("StaticRegexFullMatch", {x}, {{"pattern", std::string(pattern)}}, name).output();
}

Output RegexReplace(const Operand& x, std::string_view pattern, std::string_view rewrite,
                    const RegexReplaceOptions& options) {
  const Attrs attrs = {{"pattern", std::string(pattern)},
                       {"rewrite", std::string(rewrite)},
                       {"replace_global", !options.only_first}};
  return AddOp("StaticRegexReplace", {x}, attrs, options.name).output();
}

Output AsString(const Operand& x, const AsStringOptions& options) {
  const Attrs attrs = {{"precision", options.precision},
                       {"scientific", options.scientific},
                       {"shortest", options.shortest},
                       {"width", options.width},
                       {"fill", std::string(options.fill)}};
  return AddOp("AsString", {x}, attrs, options.name).output();
}

Output StringToNumber(const Operand& x, DType dtype, std::string_view name) {
  return AddOp("StringToNumber", {x}, {{"out_type", dtype}}, name).output();
}

Output StringToHashBucket(const Operand& x, std::int64_t buckets, const HashOptions& options) {
  Attrs attrs = {{"num_buckets", buckets}};
  if (options.key) attrs.emplace_back("key", std::vector(options.key->begin(), options.key->end()));
  const auto* op = options.key ? "StringToHashBucketStrong" : "StringToHashBucketFast";
  return AddOp(op, {x}, attrs, options.name).output();
}

Output UnicodeDecode(const Operand& x, std::string_view name) {
  return AtRank(1, name, "UnicodeDecode", x, [](const Output& strings) {
    const Operation decoded =
        AddOp("UnicodeDecode", {strings}, {{"input_encoding", std::string("UTF-8")}});
    return Cut(decoded.output(1), decoded.output(0));
  });
}

Output UnicodeEncode(const Operand& x, std::string_view name) {
  return AtRank(2, name, "UnicodeEncode", x, [](const Output& rows) {
    const Attrs attrs = {{"output_encoding", std::string("UTF-8")}};
    return AddOp("UnicodeEncode", {RowValues(rows), RowSplits(rows)}, attrs).output();
  });
}

Output EncodeBase64(const Operand& x, std::string_view name) {
  return AddOp("EncodeBase64", {x}, {}, name).output();
}

Output DecodeBase64(const Operand& x, std::string_view name) {
  return AddOp("DecodeBase64", {x}, {}, name).output();
}

Output DecodeRaw(const Operand& x, DType dtype, std::string_view name) {
  return AddOp("DecodeRaw", {x}, {{"out_type", dtype}}, name).output();
}

}  // namespace sluice
