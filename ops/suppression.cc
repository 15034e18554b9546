// Non-maximum suppression, which images.h declares.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <queue>
#include <span>
#include <utility>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/ops/arguments.h"
#include "sluice/ops/gradient_rules.h"
#include "sluice/ops/images.h"
#include "sluice/ops/margins.h"
#include "sluice/ops/primitives/arithmetic.h"
#include "sluice/ops/primitives/expansion.h"
#include "sluice/ops/registration.h"

namespace sluice::ir {
namespace {

using internal::InvalidArgument;

struct Box {
  // Either corner may come first.
  explicit Box(std::span<const float> row)
      : top(std::min(row[0], row[2])),
        left(std::min(row[1], row[3])),
        bottom(std::max(row[0], row[2])),
        right(std::max(row[1], row[3])) {}

  float Area() const { return (bottom - top) * (right - left); }

  // The area of the intersection over that of the union.
  float Overlap(const Box& other) const {
    if (Area() <= 0 || other.Area() <= 0) return 0;
    const float shared = std::max(std::min(bottom, other.bottom) - std::max(top, other.top), 0.F) *
                         std::max(std::min(right, other.right) - std::max(left, other.left), 0.F);
    return shared / (Area() + other.Area() - shared);
  }

  float top;
  float left;
  float bottom;
  float right;
};

struct Candidate {
  float score;
  std::int32_t index;
  // How many of the chosen boxes its score allows for.
  std::size_t compared = 0;

  // Of equal scores, the first box is the best.
  friend bool operator<(const Candidate& a, const Candidate& b) {
    return a.score < b.score || (a.score == b.score && a.index > b.index);
  }
};

// Takes the inputs of the fifth version. With a positive sigma, a chosen box lowers the scores of
// those that it overlaps, and does not rule them out.
std::vector<Tensor> Choose(std::span<const Tensor> inputs) {
  const auto count = inputs[2].scalar<std::int32_t>();
  const auto most_overlap = inputs[3].scalar<float>();
  const auto least_score = inputs[4].scalar<float>();
  const auto sigma = inputs[5].scalar<float>();
  if (std::clamp(most_overlap, 0.F, 1.F) != most_overlap)
    throw InvalidArgument("the overlap threshold must be in [0, 1], not ", most_overlap);
  if (sigma < 0) throw InvalidArgument("sigma must not be negative");

  std::vector<Candidate> all;
  for (std::int32_t index = 0; const float score : inputs[1].values<float>()) {
    if (score > least_score) all.push_back({score, index});
    ++index;
  }
  std::priority_queue candidates(std::less<>(), std::move(all));
  std::vector<Box> chosen;
  std::vector<std::int32_t> indices;
  std::vector<float> scores;
  while (std::ssize(chosen) < count && !candidates.empty()) {
    const Candidate best = candidates.top();
    candidates.pop();
    const Box box(inputs[0].values<float>().subspan(4 * static_cast<std::size_t>(best.index)));
    float score = best.score;
    for (std::size_t i = chosen.size(); i > best.compared && score > least_score; --i) {
      const float overlap = box.Overlap(chosen[i - 1]);
      if (sigma > 0) {
        score *= std::exp(-0.5F / sigma * overlap * overlap);
      } else if (overlap > most_overlap) {
        score = least_score;
      }
    }
    if (score == best.score) {
      chosen.push_back(box);
      indices.push_back(best.index);
      scores.push_back(score);
    } else if (score > least_score) {
      candidates.push({score, best.index, chosen.size()});
    }
  }
  return {indices, scores};
}

Values ExpandSuppression(Expansion& op) {
  Builder& builder = op.builder();
  const Value& boxes = op.input(0);
  builder.Require(And(Equal(boxes.size(0), op.input(1).size(0)), Equal(boxes.size(1), 4)),
                  "scores of shape {} need a box of 4 numbers each, not shape {}",
                  {op.input(1).shape(), boxes.shape()});
  Values inputs = op.inputs();
  if (inputs.size() < 4) inputs.push_back(builder.Constant(op.attr<float>("iou_threshold")));
  if (inputs.size() < 5)
    inputs.push_back(builder.Constant(-std::numeric_limits<float>::infinity()));
  if (inputs.size() < 6) inputs.push_back(builder.Constant(0.F));
  for (const int i : {0, 1, 3, 4, 5}) inputs[i] = Cast(inputs[i], DType::kFloat32);
  const Size found = builder.DataDependentSize();
  Values outputs =
      builder.HostCall(inputs, {{DType::kInt32, {found}}, {DType::kFloat32, {found}}}, Choose);
  if (op.node().outputs.size() == 1) return {outputs[0]};

  outputs[1] = Cast(outputs[1], boxes.dtype());
  outputs.resize(op.node().outputs.size() - 1);
  if (op.attr<bool>("pad_to_max_output_size")) {
    const Size count = CheckedSizes(builder, builder.Elements(op.input(2)), "the count")[0];
    for (Value& output : outputs) output = Padded(output, 0, {{0, count - found}}, ZerosOf(output));
  }
  outputs.push_back(SizeValue(builder, DType::kInt32, found));
  return outputs;
}

OpDef Suppression(int version) {
  const AttrDef halves_too("T", DTypeSet{DType::kFloat16, DType::kFloat32}, DType::kFloat32);
  OpDef def{
      .name = version == 1 ? "NonMaxSuppression" : internal::Message("NonMaxSuppressionV", version),
      .inputs = {"boxes: T rank 2", "scores: T rank 1", "max_output_size: int32 rank 0"},
      .outputs = {"selected_indices: int32"},
      .attrs = {halves_too, {"T_threshold", halves_too.allowed, DType::kFloat32}},
      .expand = ExpandSuppression,
      .gradient = ZeroGradient};
  if (version == 1) def.attrs.emplace_back("iou_threshold", 0.5F);
  if (version >= 2)
    def.inputs.emplace_back(version < 5 ? "iou_threshold: T_threshold rank 0"
                                        : "iou_threshold: T rank 0");
  if (version >= 3)
    def.inputs.emplace_back(version < 5 ? "score_threshold: T_threshold rank 0"
                                        : "score_threshold: T rank 0");
  if (version == 5) {
    def.inputs.emplace_back("soft_nms_sigma: T rank 0");
    def.outputs.emplace_back("selected_scores: T");
    def.gradient = nullptr;
    def.no_gradient = "gather the scores at the chosen indices instead";
  }
  if (version >= 4) {
    def.outputs.emplace_back("valid_outputs: int32");
    def.attrs.emplace_back("pad_to_max_output_size", false);
  }
  return def;
}

const internal::Registration kOps({Suppression(1), Suppression(2), Suppression(3), Suppression(4),
                                   Suppression(5)});

}  // namespace
}  // namespace sluice::ir

namespace sluice {

Output NonMaxSuppression(const Operand& boxes, const Operand& scores, const Operand& count,
                         const SuppressionOptions& options) {
  return AddOp("NonMaxSuppressionV3",
               {boxes, scores, count, options.most_overlap, options.least_score}, {}, options.name)
      .output();
}

}  // namespace sluice
