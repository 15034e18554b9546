// Ops on strings, which hold any bytes. They take dense and ragged tensors, and run on the CPU.
// `+`, Equal and the ops that move elements take strings too.
#ifndef SLUICE_OPS_STRINGS_H_
#define SLUICE_OPS_STRINGS_H_

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "sluice/graph/dtype.h"
#include "sluice/graph/graph.h"
#include "sluice/ops/operand.h"
#include "sluice/ops/reductions.h"

namespace sluice {

struct TextOptions {
  // Whether strings are UTF-8 characters. Otherwise they are bytes, and only ASCII has case.
  bool utf8 = false;
  std::string_view name;
};

// The length of each string, as int32.
Output StringLength(const Operand& x, const TextOptions& options = {});

// Up to `length` characters from `start` on, which counts from the end if negative and must not be
// beyond either end. `start` and `length` have one shape, and are broadcast against `x`.
Output Substr(const Operand& x, const Operand& start, const Operand& length,
              const TextOptions& options = {});

// Each string in lower or upper case, whatever the locale.
Output StringLower(const Operand& x, const TextOptions& options = {});
Output StringUpper(const Operand& x, const TextOptions& options = {});

// Each string without the ASCII white space at its ends.
Output StringStrip(const Operand& x, std::string_view name = {});

// Joins strings at the same position in tensors of one shape, or scalars.
Output StringJoin(const std::vector<Operand>& parts, std::string_view separator = {},
                  std::string_view name = {});

// Joins the strings along some axes, one after another in the order given. All axes by default, and
// those of a ragged tensor, are taken from the last to the first.
Output ReduceJoin(const Operand& x, std::string_view separator = {},
                  const ReduceOptions& options = {});

struct StringSplitOptions {
  // If empty, any run of white space separates, and no piece is empty.
  std::string_view separator;
  // Unless negative, the most cuts to make in one string.
  int max_splits = -1;
  std::string_view name;
};

// The pieces of each string, along a new last axis, which is ragged unless `x` is a scalar.
Output StringSplit(const Operand& x, const StringSplitOptions& options = {});
// The same with each byte, or each UTF-8 character, as a piece.
Output SplitCharacters(const Operand& x, const TextOptions& options = {});

struct NGramOptions {
  std::string_view separator = " ";
  // What goes before and after each row, `pad_width` times, or if that is -1, as often as fits
  // beside one token.
  std::string_view left_pad;
  std::string_view right_pad;
  int pad_width = 0;
  // Whether a row that is too short for any n-gram becomes one whole.
  bool keep_short_rows = false;
  std::string_view name;
};

// Joins each run of n neighbours along the last axis, for each n in `widths`. That axis is ragged
// in the result, unless `x` is a vector.
Output NGrams(const Operand& x, const std::vector<std::int64_t>& widths,
              const NGramOptions& options = {});

// Patterns have RE2's syntax, and a wrong one is an error when the node is added.
//
// Whether all of each string matches.
Output RegexFullMatch(const Operand& x, std::string_view pattern, std::string_view name = {});

struct RegexReplaceOptions {
  bool only_first = false;
  std::string_view name;
};

// Replaces matches by `rewrite`, in which \1 to \9 stand for groups.
Output RegexReplace(const Operand& x, std::string_view pattern, std::string_view rewrite,
                    const RegexReplaceOptions& options = {});

// The fields mean what they do to printf; -1 leaves a number out.
struct AsStringOptions {
  int precision = -1;
  // %e and %g in place of %f.
  bool scientific = false;
  bool shortest = false;
  int width = -1;
  // A flag, such as "0".
  std::string_view fill;
  std::string_view name;
};

// Numbers and bools as text, whatever the locale.
Output AsString(const Operand& x, const AsStringOptions& options = {});

// The reverse, for 32-bit and 64-bit real numbers. A string that is not one fails the run.
Output StringToNumber(const Operand& x, DType dtype = DType::kFloat32, std::string_view name = {});

struct HashOptions {
  // If given, the hash is SipHash with this key. Otherwise it is FarmHash's fingerprint.
  std::optional<std::array<std::int64_t, 2>> key;
  std::string_view name;
};

// Each string's hash modulo `buckets`, as int64. It is the one that TensorFlow gives.
Output StringToHashBucket(const Operand& x, std::int64_t buckets, const HashOptions& options = {});

// The int32 code points of UTF-8 strings along a new last axis, and the reverse. What is not valid
// becomes U+FFFD.
Output UnicodeDecode(const Operand& x, std::string_view name = {});
Output UnicodeEncode(const Operand& x, std::string_view name = {});

// To and from base 64 with the alphabet that is safe in URLs, and without padding.
Output EncodeBase64(const Operand& x, std::string_view name = {});
Output DecodeBase64(const Operand& x, std::string_view name = {});

// The bytes of equally long strings as little-endian numbers, along a new last axis.
Output DecodeRaw(const Operand& x, DType dtype, std::string_view name = {});

}  // namespace sluice

#endif  // SLUICE_OPS_STRINGS_H_
