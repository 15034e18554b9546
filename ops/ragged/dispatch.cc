// Sends an op with ragged inputs to its rule, and has the rules that work on flat values.
#include <algorithm>
#include <cstdint>
#include <optional>
#include <source_location>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/ops/arithmetic.h"
#include "sluice/ops/filling.h"
#include "sluice/ops/gathering.h"
#include "sluice/ops/logic.h"
#include "sluice/ops/ragged.h"
#include "sluice/ops/ragged/rows.h"
#include "sluice/ops/shapes.h"
#include "sluice/ops/slicing.h"
#include "sluice/ops/sources.h"

namespace sluice::internal {
namespace {

// For ops that work on the axes after the first of one input, `kInput`, and have dense others.
template <int kInput, int kLeastFlatRank>
Output OnFlatValues(const NodeSpec& op) {
  const Output& x = op.inputs.at(kInput);
  const auto is_ragged = [](const Output& input) { return input.ragged_rank() > 0; };
  if (!is_ragged(x) || std::ranges::count_if(op.inputs, is_ragged) > 1) {
    throw InvalidArgument("only input ", kInput, " may be ragged");
  }
  if (FlatValues(x).shape().rank() < kLeastFlatRank) {
    throw InvalidArgument("the last axis of ", x, " must not be ragged");
  }
  std::vector<Operand> inputs(op.inputs.begin(), op.inputs.end());
  inputs[kInput] = FlatValues(x);
  return CutLike(x, Reapply(op, inputs));
}

Output RaggedOneHot(const NodeSpec& op) {
  if (AttrOf<std::int64_t>(op, "axis") != -1) throw InvalidArgument("the new axis must come last");
  return OnFlatValues<0, 1>(op);
}

// Each innermost vector times one matrix.
Output RaggedMatMul(const NodeSpec& op) {
  if (AttrOf<bool>(op, op.op == "MatMul" ? "transpose_a" : "adj_x") ||
      op.inputs[1].shape().rank() != 2) {
    throw InvalidArgument("a ragged tensor can only be multiplied, as it is, by a matrix");
  }
  return OnFlatValues<0, 2>(op);
}

Output RaggedBiasAdd(const NodeSpec& op) {
  if (AttrOf<std::string>(op, "data_format") != "NHWC") {
    throw InvalidArgument("the channels of a ragged tensor must come last");
  }
  return OnFlatValues<0, 2>(op);
}

Output RaggedSize(const NodeSpec& op) { return Reapply(op, {FlatValues(op.inputs[0])}); }

Output RaggedRank(const NodeSpec& op) {
  return Constant(op.inputs[0].graph(), op.inputs[0].shape().rank());
}

RaggedRule RuleFor(const OpDef& def) {
  static constexpr auto kRules = std::to_array<std::pair<std::string_view, RaggedRule>>({
      {"All", RaggedReduction},
      {"Any", RaggedReduction},
      {"BatchMatMulV2", RaggedMatMul},
      {"BiasAdd", RaggedBiasAdd},
      {"ConcatV2", RaggedConcat},
      {"DecodeRaw", OnFlatValues<0, 1>},
      {"ExpandDims", RaggedExpandDims},
      {"GatherV2", RaggedGather},
      {"LogSoftmax", RaggedSoftmax},
      {"LookupTableFindV2", OnFlatValues<1, 1>},
      {"MatMul", RaggedMatMul},
      {"Max", RaggedReduction},
      {"Mean", RaggedMean},
      {"Min", RaggedReduction},
      {"OneHot", RaggedOneHot},
      {"Pack", RaggedStack},
      {"Prod", RaggedReduction},
      {"Rank", RaggedRank},
      {"ReduceJoin", RaggedReduction},
      {"ResourceGather", OnFlatValues<1, 1>},
      {"ReverseV2", RaggedReverse},
      {"Size", RaggedSize},
      {"Softmax", RaggedSoftmax},
      {"Sum", RaggedReduction},
      {"Tile", RaggedTile},
      {"UnsortedSegmentMax", RaggedSegments},
      {"UnsortedSegmentMin", RaggedSegments},
      {"UnsortedSegmentProd", RaggedSegments},
      {"UnsortedSegmentSum", RaggedSegments},
  });
  for (const auto& [name, rule] : kRules) {
    if (name == def.name) return rule;
  }
  return def.is_elementwise ? RaggedElementwise : nullptr;
}

// The entry of the dense `x` for each of the values in the rows of `like`, which has its rank.
Output SpreadOver(const Output& like, const Output& x) {
  if (x.shape()[0] == 1 && x.shape()[1] == 1) return Squeeze(x, {1});
  const Output rows = RowCount(like);
  const Output tall = BroadcastTo(x, ShapeStartingWith({rows}, x, 1));
  if (x.shape()[1] == 1) return Gather(Squeeze(tall, {1}), RowIds(like));
  const Output width = ShapeOf(x, {.dtype = DType::kInt64})[1];
  const Output is_column = Equal(width, 1);
  const Output picks = Select(is_column, RowIds(like), CountUpTo(RowCount(RowValues(like))));
  return Gather(
      Reshape(tall, ShapeStartingWith({rows * width}, x, 2)),
      Checked(picks, is_column | Equal(RowLengths(like), width),
              "a dense operand's rows must have one entry, or as many as the ragged rows"));
}

// Broadcasts the inputs against one another along axis 1, and leaves the rest to Reapply().
Output Broadcasting(const NodeSpec& op, std::vector<Output> inputs, int rank) {
  const auto is_full = [&](const Output& x) { return x.shape().rank() == rank; };
  const auto tall = std::ranges::find_if(
      inputs, [&](const Output& x) { return is_full(x) && x.shape()[0] != 1; });
  std::optional<Output> like;
  Output splits;
  for (Output& x : inputs) {
    if (x.ragged_rank() == 0) continue;
    if (tall != inputs.end() && x.shape()[0] == 1) x = Gather(x, CountUpTo(RowCount(*tall)) * 0);
    splits = like ? SharedSplits(*like, x) : RowSplits(x);
    // The values wait for the check, so that it is what reports rows that differ.
    like = like ? Cut(RowValues(x), splits) : x;
    x = *like;
  }
  std::vector<Operand> entries;
  for (const Output& x : inputs) {
    if (x.ragged_rank() > 0) {
      entries.emplace_back(RowValues(x));
    } else {
      entries.emplace_back(is_full(x) ? SpreadOver(like.value(), x) : x);
    }
  }
  return Cut(Reapply(op, entries), splits);
}

}  // namespace

Output RaggedElementwise(const NodeSpec& op) {
  int rank = 0;
  for (const Output& x : op.inputs) rank = std::max(rank, KnownRank(x));
  std::vector<Output> inputs = op.inputs;
  for (Output& x : inputs) {
    // A dense operand that reaches neither of the first two axes is left for the next level.
    if (x.ragged_rank() == 0 && x.shape().rank() < rank - 1) continue;
    while (x.shape().rank() < rank) x = ExpandDims(x, 0);
  }
  return Broadcasting(op, std::move(inputs), rank);
}

Output Reapply(const NodeSpec& op, const std::vector<Operand>& inputs) {
  return AddOp(op.op, inputs, op.attrs).output();
}

std::optional<Output> AddRaggedOp(const NodeSpec& spec, std::source_location location) {
  if (spec.op == "Identity") return Renamed(spec.inputs[0], spec.name, location);
  const OpDef* def = FindOp(spec.op);
  const RaggedRule rule = def == nullptr ? nullptr : RuleFor(*def);
  if (rule == nullptr || spec.inputs.size() < def->inputs.size()) return std::nullopt;
  return Compose(spec.name, spec.op, {{spec.inputs[0], location}},
                 [&](const std::vector<Output>& /*first*/) { return rule(spec); });
}

}  // namespace sluice::internal
