#include "sluice/ops/primitives/size_folding.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <variant>
#include <vector>

namespace sluice::ir {
namespace {

using Folded = std::optional<Sizes>;

Size TruncatedDiv(Size a, Size b) {
  const auto magnitude = [](Size x) { return Max(x, 0 - x); };
  const Size quotient = FloorDiv(magnitude(a), magnitude(b));
  return Select(Equal(Less(a, 0), Less(b, 0)), quotient, 0 - quotient);
}

std::optional<Size> Compute(ScalarOp op, DType dtype, Size a, Size b, Size c) {
  // clang-format off
  switch (op) {
    case ScalarOp::kCast: return dtype == DType::kBool ? Not(Equal(a, 0)) : a;
    case ScalarOp::kNeg: return 0 - a;
    case ScalarOp::kAbs: return Max(a, 0 - a);
    case ScalarOp::kAdd: return a + b;
    case ScalarOp::kSub: return a - b;
    case ScalarOp::kMul: return a * b;
    case ScalarOp::kDiv: return TruncatedDiv(a, b);
    case ScalarOp::kRem: return Select(Equal(b, 0), 0, a - (b * TruncatedDiv(a, b)));
    case ScalarOp::kMax: return Max(a, b);
    case ScalarOp::kMin: return Min(a, b);
    case ScalarOp::kEqual: return Equal(a, b);
    case ScalarOp::kLess: return Less(a, b);
    case ScalarOp::kLessEqual: return LessEqual(a, b);
    case ScalarOp::kSelect: return Select(a, b, c);
    default: break;
  }
  if (dtype != DType::kBool) return std::nullopt;
  switch (op) {
    case ScalarOp::kNot: return Not(a);
    case ScalarOp::kAnd: return And(a, b);
    case ScalarOp::kOr: return Or(a, b);
    case ScalarOp::kXor: return Not(Equal(a, b));
    default: return std::nullopt;
  }
  // clang-format on
}

// As Compute, but nothing where integers might wrap, which sizes do not, or where the expression
// would outgrow any real shape arithmetic.
std::optional<Size> Exactly(ScalarOp op, DType dtype, Size a, Size b = 0, Size c = 0) {
  constexpr int kLongestExpression = 32;
  if (std::max({a.length(), b.length(), c.length()}) > kLongestExpression) return std::nullopt;
  for (const Size operand : {a, b, c}) {
    if (op != ScalarOp::kCast && operand.largest_coefficient() > (1 << 24)) return std::nullopt;
  }
  const std::optional<Size> result = Compute(op, dtype, a, b, c);
  const bool wraps = result && dtype == DType::kInt32 &&
                     result->largest_coefficient() > std::numeric_limits<std::int32_t>::max();
  return wraps ? std::nullopt : result;
}

struct Folder {
  const Instruction& instruction;
  const std::vector<Sizes>& inputs;
  std::size_t count;

  DType dtype() const { return instruction.outputs[0].dtype; }

  Folded operator()(const auto& /*primitive*/) const { return std::nullopt; }

  Folded operator()(const prim::WriteSizes& write) const { return write.sizes; }

  Folded operator()(const prim::Iota& /*iota*/) const {
    Sizes result;
    while (result.size() < count) result.emplace_back(std::ssize(result));
    return result;
  }

  Folded operator()(const prim::Map& map) const {
    Sizes result;
    for (std::size_t i = 0; i < count; ++i) {
      const auto operand = [&](std::size_t k) { return k < inputs.size() ? inputs[k][i] : 0; };
      const auto element = Exactly(map.op, dtype(), operand(0), operand(1), operand(2));
      if (!element) return std::nullopt;
      result.push_back(*element);
    }
    return result;
  }

  Folded operator()(const prim::Reduce& reduce) const {
    if (inputs[0].empty()) {
      const bool is_product = reduce.op == ScalarOp::kMul || reduce.op == ScalarOp::kAnd;
      return is_product ? Folded(Sizes(count, 1)) : std::nullopt;
    }
    const std::size_t row = inputs[0].size() / count;
    Sizes result;
    for (std::size_t i = 0; i < inputs[0].size(); ++i) {
      if (i % row == 0) {
        result.push_back(inputs[0][i]);
      } else if (const auto next = Exactly(reduce.op, dtype(), result.back(), inputs[0][i])) {
        result.back() = *next;
      } else {
        return std::nullopt;
      }
    }
    return result;
  }

  Folded operator()(const prim::Assemble& /*assemble*/) const {
    Sizes result;
    for (std::size_t piece = 0; piece < inputs.size(); ++piece) {
      const auto positions = FoldablePositions(instruction.outputs[piece]);
      if (!positions) return std::nullopt;
      for (std::size_t i = 0; i < positions->size(); ++i) {
        const std::int64_t position = (*positions)[i];
        if (position < 0 || position >= kMostFoldedElements) return std::nullopt;
        if (position >= std::ssize(result)) result.resize(position + 1);
        result[position] = inputs[piece][i];
      }
    }
    return result;
  }

  // Only replacing entries of a vector, as in inverting a permutation.
  Folded operator()(const prim::Scatter& scatter) const {
    if (scatter.op != ScalarOp::kCast || instruction.inputs[0].shape[1] != 1) return std::nullopt;
    Sizes result = inputs[0];
    for (std::size_t i = 0; i < inputs[1].size(); ++i) {
      const std::optional<std::int64_t> position = inputs[1][i].constant();
      if (!position) return std::nullopt;
      if (*position >= 0 && *position < std::ssize(result)) result[*position] = inputs[2][i];
    }
    return result;
  }

  // Only from a vector, as in picking sizes out of a shape.
  Folded operator()(const prim::Gather& /*gather*/) const {
    if (instruction.inputs[0].shape[2] != std::ssize(inputs[0])) return std::nullopt;
    Sizes result;
    for (const Size index : inputs[1]) {
      const std::int64_t position = index.constant().value_or(-1);
      if (position < 0 || position >= std::ssize(inputs[0])) return std::nullopt;
      result.push_back(inputs[0][position]);
    }
    return result;
  }
};

}  // namespace

std::optional<std::vector<std::int64_t>> FoldablePositions(const View& view) {
  if (!(kIndices | DType::kBool).contains(view.dtype) || !view.offset.is_constant()) {
    return std::nullopt;
  }
  std::vector<std::int64_t> positions = {*view.offset.constant()};
  for (int axis = 0; axis < view.rank(); ++axis) {
    const auto size = view.shape[axis].constant();
    const auto stride = view.strides[axis].constant();
    if (!size || !stride || *size > kMostFoldedElements ||
        *size * std::ssize(positions) > kMostFoldedElements) {
      return std::nullopt;
    }
    std::vector<std::int64_t> inner;
    for (const std::int64_t start : positions) {
      for (std::int64_t i = 0; i < *size; ++i) inner.push_back(start + (i * *stride));
    }
    positions = std::move(inner);
  }
  return positions;
}

std::optional<Sizes> FoldSizes(const Instruction& instruction, const std::vector<Sizes>& inputs) {
  if (instruction.outputs.empty()) return std::nullopt;
  const auto positions = FoldablePositions(instruction.outputs[0]);
  if (!positions) return std::nullopt;
  return std::visit(Folder{instruction, inputs, positions->size()}, instruction.primitive);
}

}  // namespace sluice::ir
