// Ops that split strings into pieces, and join pieces into strings.
#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <numeric>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sluice/graph/row_splits.h"
#include "sluice/ops/arguments.h"
#include "sluice/ops/backprop.h"
#include "sluice/ops/counted_buffers.h"
#include "sluice/ops/host_kernels.h"
#include "sluice/ops/primitives/arithmetic.h"
#include "sluice/ops/primitives/layout.h"
#include "sluice/ops/registration.h"

namespace sluice::ir {
namespace {

using internal::InvalidArgument;
using Strings = std::span<const std::string_view>;
using Pieces = CountedVector<std::string_view>;

// Splits each of a vector of strings with `split(text, pieces)`, into a sparse matrix.
template <typename Split>
Tensors SplitAll(const Tensor& strings, const Split& split) {
  Pieces pieces;
  std::vector<std::int64_t> ends = {0};
  ends.reserve(strings.num_elements() + 1);
  for (const std::string_view text : strings.values<std::string_view>()) {
    split(text, pieces);
    ends.push_back(std::ssize(pieces));
  }
  return {PositionsInRows(ends), TensorOf(pieces),
          std::vector{strings.num_elements(), LongestRow(ends)}};
}

Values SplitCall(Expansion& op, prim::HostCall::Function kernel) {
  const Size count = op.builder().DataDependentSize();
  return op.builder().HostCall(
      op.inputs(), {{DType::kInt64, {count, 2}}, {DType::kString, {count}}, {DType::kInt64, {2}}},
      std::move(kernel));
}

// Any byte of the delimiter separates. With none, each byte is a piece.
Values ExpandSplit(Expansion& op) {
  return SplitCall(op, [skip_empty = op.attr<bool>("skip_empty")](HostInputs in) {
    const auto delimiters = in[1].scalar<std::string_view>();
    std::array<bool, 256> separates{};
    for (const char byte : delimiters) separates[static_cast<unsigned char>(byte)] = true;
    return SplitAll(in[0], [&](std::string_view text, Pieces& pieces) {
      if (delimiters.empty() || text.empty()) {
        for (const char& byte : text) pieces.emplace_back(&byte, 1);
        return;
      }
      for (std::size_t start = 0, i = 0; i <= text.size(); ++i) {
        if (i < text.size() && !separates[static_cast<unsigned char>(text[i])]) continue;
        if (i > start || !skip_empty) pieces.push_back(text.substr(start, i - start));
        start = i + 1;
      }
    });
  });
}

void SplitAtSpaces(std::string_view text, std::int64_t cuts, Pieces& pieces) {
  const auto is_space = [](char byte) { return absl::ascii_isspace(byte); };
  const auto* start = std::ranges::find_if_not(text, is_space);
  for (; start != text.end() && cuts > 0; --cuts) {
    const auto* end = std::find_if(start, text.end(), is_space);
    pieces.emplace_back(start, end);
    start = std::find_if_not(end, text.end(), is_space);
  }
  if (cuts == 0) pieces.emplace_back(start, text.end());
}

void SplitAt(std::string_view separator, std::string_view text, std::int64_t cuts, Pieces& pieces) {
  for (; cuts > 0; --cuts) {
    const std::size_t end = text.find(separator);
    if (end == std::string_view::npos) break;
    pieces.push_back(text.substr(0, end));
    text.remove_prefix(end + separator.size());
  }
  pieces.push_back(text);
}

Values ExpandSplitV2(Expansion& op) {
  const auto most = op.attr<std::int64_t>("maxsplit");
  const std::int64_t cuts = most >= 0 ? most : std::numeric_limits<std::int64_t>::max();
  return SplitCall(op, [cuts](HostInputs in) {
    const auto separator = in[1].scalar<std::string_view>();
    return SplitAll(in[0], [&](std::string_view text, Pieces& pieces) {
      separator.empty() && cuts > 0 ? SplitAtSpaces(text, cuts, pieces)
                                    : SplitAt(separator, text, cuts, pieces);
    });
  });
}

// The inputs are strings, the group of each, and the number of groups. Each group's are joined.
Tensors JoinGroups(std::string_view separator, HostInputs in) {
  const Strings strings = in[0].values<std::string_view>();
  const Int64s groups = in[1].values<std::int64_t>();
  const auto count = in[2].scalar<std::int64_t>();
  // Each piece is written with a separator after it, and the last one is then left out. As in
  // TensorFlow, empty pieces at the start of a group get none.
  Tensor cursors = Tensor::Zeros(DType::kInt64, {CheckedSum(count, 1)});
  const std::span<std::int64_t> next = cursors.mutable_values<std::int64_t>();
  for (std::size_t i = 0; i < strings.size(); ++i) {
    if (groups[i] < 0 || groups[i] >= count) {
      throw InvalidArgument("segment id ", groups[i], " is not in [0, ", count, ")");
    }
    if (strings[i].empty() && next[groups[i] + 1] == 0) continue;
    next[groups[i] + 1] += std::ssize(strings[i]) + std::ssize(separator);
  }
  std::partial_sum(next.begin(), next.end(), next.begin());
  Tensor out = Tensor::Uninitialized(DType::kString, {count}, next.back());
  char* const bytes = static_cast<char*>(out.mutable_data()) + out.num_bytes();
  const std::span<std::string_view> joined = out.mutable_values<std::string_view>();
  for (std::int64_t i = 0; i < count; ++i) {
    joined[i] = {bytes + next[i], bytes + std::max(next[i], next[i + 1] - std::ssize(separator))};
  }
  for (std::size_t i = 0; i < strings.size(); ++i) {
    if (strings[i].empty() && bytes + next[groups[i]] == joined[groups[i]].data()) continue;
    char* end = std::ranges::copy(strings[i], bytes + next[groups[i]]).out;
    for (const char byte : separator) *end++ = byte;
    next[groups[i]] = end - bytes;
  }
  return {out};
}

Values ExpandSegmentJoin(Expansion& op) {
  Builder& builder = op.builder();
  const Value& x = op.input(0);
  const Value& ids = op.input(1);
  RequireRankAtLeast(x, ids.rank(), "the strings");
  for (int axis = 0; axis < ids.rank(); ++axis) {
    builder.Require(Equal(x.size(axis), ids.size(axis)),
                    "the shape of the strings, {}, must start with that of the ids, {}",
                    {x.shape(), ids.shape()});
  }
  Sizes shape = SizesBetween(x, ids.rank(), x.rank());
  const Size width = Product(shape);
  shape.insert(shape.begin(), ShapeFrom(AsScalar(op.input(2), "the number of segments"))[0]);
  Value groups = Reshape(Int64(ids), {ids.count(), 1});
  if (width != 1) {
    builder.CheckIndices(groups, shape[0], "segment id");
    groups =
        groups * builder.FromSizes(DType::kInt64, {}, {width}) + builder.Iota(DType::kInt64, width);
  }
  const Values inputs = {x, groups, builder.FromSizes(DType::kInt64, {}, {Product(shape)})};
  const auto kernel = std::bind_front(JoinGroups, op.attr<std::string>("separator"));
  return {
      Reshape(builder.HostCall(inputs, {{DType::kString, {Product(shape)}}}, kernel)[0], shape)};
}

// Joins each row of a matrix.
Value JoinRows(const Value& rows, const std::string& separator) {
  const auto kernel = [separator](HostInputs in) -> Tensors {
    const std::int64_t width = in[0].shape()[1];
    const auto* next = in[0].values<std::string_view>().data();
    StringWriter out;
    for (std::int64_t rows = in[0].shape()[0]; out.count() < rows; out.Finish()) {
      for (std::int64_t i = 0; i < width; ++i) {
        if (i > 0) out.Append(separator);
        out.Append(*next++);
      }
    }
    return {out.ToTensor({out.count()})};
  };
  return rows.builder->HostCall({rows}, {{DType::kString, {rows.size(0)}}}, kernel)[0];
}

// The first axis that is named varies fastest, as if they were joined one after another.
Values ExpandReduceJoin(Expansion& op) {
  const Value& x = op.input(0);
  const std::vector<int> axes = AxesFrom(op.input(1), x.rank());
  std::vector<int> order;
  Sizes shape;
  Size width = 1;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (std::ranges::count(axes, axis) == 0) {
      order.push_back(axis);
      shape.push_back(x.size(axis));
      continue;
    }
    width = width * x.size(axis);
    if (op.attr<bool>("keep_dims")) shape.emplace_back(1);
  }
  order.insert(order.end(), axes.rbegin(), axes.rend());
  const Value rows = Reshape(Transpose(x, order), {Product(shape), width});
  return {Reshape(JoinRows(rows, op.attr<std::string>("separator")), shape)};
}

Value ExpandJoin(Expansion& op) {
  Values whole;
  std::ranges::copy_if(op.inputs(), std::back_inserter(whole), &Value::rank);
  const Sizes shape = whole.empty() ? Sizes() : WithSameShape(whole, "the inputs")[0].shape();
  const auto kernel = [separator = op.attr<std::string>("separator")](HostInputs in) -> Tensors {
    Shape shape;
    std::vector<Strings> parts;
    for (const Tensor& part : in) {
      if (part.shape().rank() > 0) shape = part.shape();
      parts.push_back(part.values<std::string_view>());
    }
    StringWriter out;
    for (const std::int64_t count = shape.num_elements(); out.count() < count; out.Finish()) {
      for (const Strings& part : parts) {
        if (&part != parts.data()) out.Append(separator);
        out.Append(part[part.size() == 1 ? 0 : out.count()]);
      }
    }
    return {out.ToTensor(shape)};
  };
  return op.builder().HostCall(op.inputs(), {{DType::kString, shape}}, kernel)[0];
}

struct NGrams {
  // Writes every run of `width` in `row` with `pad` pads at each end.
  void Write(Strings row, std::int64_t width, std::int64_t pad, StringWriter& out) const {
    const std::int64_t length = std::ssize(row);
    for (std::int64_t start = -pad; start + width <= length + pad; ++start, out.Finish()) {
      for (std::int64_t i = start; i < start + width; ++i) {
        if (i > start) out.Append(separator);
        out.Append(i >= 0 && i < length ? row[i] : std::string_view(pads[i < 0 ? 0 : 1]));
      }
    }
  }

  Tensors operator()(HostInputs in) const {
    const Strings tokens = in[0].values<std::string_view>();
    const Int64s splits = in[1].values<std::int64_t>();
    if (!splits.empty()) internal::CheckRowSplits(splits, std::ssize(tokens));
    Tensor out_splits = Tensor::Zeros(DType::kInt64, in[1].shape());
    const std::span<std::int64_t> ends = out_splits.mutable_values<std::int64_t>();
    StringWriter out;
    // As in TensorFlow, rows of padding alone are left out if there are no tokens at all.
    for (std::size_t i = 1; i < splits.size() && !tokens.empty(); ends[i++] = out.count()) {
      const Strings row = tokens.subspan(splits[i - 1], splits[i] - splits[i - 1]);
      for (const std::int64_t width : widths) {
        Write(row, width, pad_width < 0 ? width - 1 : std::min(pad_width, width - 1), out);
      }
      if (keep_short && !row.empty() && out.count() == ends[i - 1]) {
        const std::int64_t pad = std::max<std::int64_t>(pad_width, 0);
        Write(row, std::ssize(row) + (2 * pad), pad, out);
      }
    }
    return {out.ToTensor({out.count()}), out_splits};
  }

  std::string separator;
  std::vector<std::int64_t> widths;
  std::array<std::string, 2> pads;
  std::int64_t pad_width;
  bool keep_short;
};

Values ExpandNGrams(Expansion& op) {
  constexpr std::int64_t kWidest = 1 << 12;
  const NGrams kernel{op.attr<std::string>("separator"),
                      op.attr<std::vector<std::int64_t>>("ngram_widths"),
                      {op.attr<std::string>("left_pad"), op.attr<std::string>("right_pad")},
                      std::min(op.attr<std::int64_t>("pad_width"), kWidest),
                      op.attr<bool>("preserve_short_sequences")};
  for (const std::int64_t width : kernel.widths) {
    if (width >= 1 && width <= kWidest) continue;
    throw InvalidArgument("an n-gram's width must be from 1 to ", kWidest, ", not ", width);
  }
  const Size count = op.builder().DataDependentSize();
  const Values out = op.builder().HostCall(
      {op.input(0), Int64(op.input(1))},
      {{DType::kString, {count}}, {DType::kInt64, op.input(1).shape()}}, kernel);
  return {out[0], Narrowed(out[1], op.input(1).dtype(), count)};
}

const AttrDef kSeparator("separator", std::string());
const std::vector<ArgDef> kSparseOutputs = {"indices: int64 rank 2", "values: string rank 1",
                                            "shape: int64 rank 1"};

const internal::Registration kOps({
    {.name = "StringSplit",
     .inputs = {"input: string rank 1", "delimiter: string rank 0"},
     .outputs = kSparseOutputs,
     .attrs = {{"skip_empty", true}},
     .expand = ExpandSplit,
     .gradient = ZeroGradient},
    {.name = "StringSplitV2",
     .inputs = {"input: string rank 1", "sep: string rank 0"},
     .outputs = kSparseOutputs,
     .attrs = {{"maxsplit", -1}},
     .expand = ExpandSplitV2,
     .gradient = ZeroGradient},
    StringOp("StringJoin", {"inputs: N * string"}, "output: string", {kSeparator}, ExpandJoin),
    {.name = "ReduceJoin",
     .inputs = {"inputs: string", "reduction_indices: int32"},
     .outputs = {"output: string"},
     .attrs = {{"keep_dims", false}, kSeparator},
     .expand = ExpandReduceJoin,
     .gradient = ZeroGradient},
    {.name = "UnsortedSegmentJoin",
     .inputs = {"inputs: string", "segment_ids: Tindices", "num_segments: Tnumsegments"},
     .outputs = {"output: string"},
     .attrs = {kSeparator, {"Tindices", kIndices}, {"Tnumsegments", kIndices, DType::kInt32}},
     .expand = ExpandSegmentJoin,
     .gradient = ZeroGradient},
    {.name = "StringNGrams",
     .inputs = {"data: string rank 1", "data_splits: Tsplits rank 1"},
     .outputs = {"ngrams: string rank 1", "ngrams_splits: Tsplits rank 1"},
     .attrs = {{"Tsplits", kIndices, DType::kInt64}},
     .expand = ExpandNGrams,
     .gradient = ZeroGradient},
});

}  // namespace
}  // namespace sluice::ir
