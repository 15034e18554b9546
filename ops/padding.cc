// The ops of rearranging.h that add entries around a tensor.

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/ops/arguments.h"
#include "sluice/ops/gradient_rules.h"
#include "sluice/ops/margins.h"
#include "sluice/ops/primitives/arithmetic.h"
#include "sluice/ops/primitives/expansion.h"
#include "sluice/ops/primitives/layout.h"
#include "sluice/ops/rearranging.h"
#include "sluice/ops/registration.h"

namespace sluice::ir {
namespace {

Values ExpandPad(Expansion& op) {
  const Value& x = op.input(0);
  const std::vector<Margin> margins = MarginsFrom(op.input(1), x.rank(), "the padding");
  return {Padded(x, 0, margins, op.inputs().size() > 2 ? op.input(2) : ZerosOf(x))};
}

void PadGradient(Backprop& op) {
  const Output before = op.input(1)[{Slice{}, 0}];
  const Output inside =
      SliceOf(op.gradient(), before, Cast(internal::ShapeVector(op.input(0)), before.dtype()));
  op.Give(0, inside);
  if (op.input_count() > 2 && op.wants(2)) op.Give(2, ReduceSum(op.gradient()) - ReduceSum(inside));
}

// 1 if the mirror leaves out the entry at the edge, and 0 if it repeats it.
int EdgeSkipped(const Expansion& op) {
  const auto& mode = op.attr<std::string>("mode");
  if (mode == "REFLECT" || mode == "SYMMETRIC") return mode == "REFLECT" ? 1 : 0;
  throw internal::InvalidArgument("the mode must be REFLECT or SYMMETRIC, not '", mode, "'");
}

void RequireMirrorFits(Builder& builder, const Margin& margin, Size size, int skipped) {
  builder.Require(LessEqual(Max(margin.before, margin.after), Max(size - skipped, Min(size, 0))),
                  "cannot mirror {} and {} entries of an axis of size {}",
                  {margin.before, margin.after, size});
}

// The `count` entries along `axis` from `start` on, last first.
Value Mirrored(const Value& x, int axis, Size start, Size count) {
  return Narrow(x, axis, Max(start + count - 1, 0), count, -1);
}

Values ExpandMirrorPad(Expansion& op) {
  // Each padded axis triples the pieces, so past this many they are put together first.
  constexpr std::size_t kMostPieces = 9;
  const Value& x = op.input(0);
  const int skipped = EdgeSkipped(op);
  Sizes shape = x.shape();
  std::vector<Piece> pieces = {{.value = x, .starts = Sizes(x.rank())}};
  const std::vector<Margin> margins = MarginsFrom(op.input(1), x.rank(), "the padding");
  for (int axis = 0; axis < x.rank(); ++axis) {
    const auto [before, after] = margins[axis];
    if (before == 0 && after == 0) continue;
    const Size size = x.size(axis);
    RequireMirrorFits(op.builder(), margins[axis], size, skipped);
    if (pieces.size() > kMostPieces)
      pieces = {{.value = Assemble(shape, pieces), .starts = Sizes(x.rank())}};
    for (Piece piece : std::exchange(pieces, {})) {
      const Value middle = piece.value;
      for (const Value& part : {Mirrored(middle, axis, skipped, before), middle,
                                Mirrored(middle, axis, size - skipped - after, after)}) {
        piece.value = part;
        pieces.push_back(piece);
        piece.starts[axis] = piece.starts[axis] + part.size(axis);
      }
    }
    shape[axis] = before + size + after;
  }
  return {pieces.size() == 1 ? x : Assemble(shape, pieces)};
}

// Folds the margins back onto the entries that they mirror.
Values ExpandMirrorPadGrad(Expansion& op) {
  Value x = Widen(op.input(0));
  const int skipped = EdgeSkipped(op);
  const std::vector<Margin> margins = MarginsFrom(op.input(1), x.rank(), "the padding");
  for (int axis = 0; axis < x.rank(); ++axis) {
    const auto [before, after] = margins[axis];
    if (before == 0 && after == 0) continue;
    const Size size = CheckedSizes(op.builder(), {x.size(axis) - before - after},
                                   "the size inside the padding")[0];
    RequireMirrorFits(op.builder(), margins[axis], size, skipped);
    const auto folded = [&](Size from, Size count, Size to) {
      const Size lead = Min(Max(to, 0), size);
      return Padded(Mirrored(x, axis, from, count), axis, {{lead, size - lead - count}},
                    ZerosOf(x));
    };
    const Value sum = Narrow(x, axis, before, size) + folded(0, before, skipped);
    x = sum + folded(before + size, after, size - skipped - after);
  }
  return {Cast(x, op.input(0).dtype())};
}

const AttrDef kPaddingType("Tpaddings", kIndices, DType::kInt32);

// The two are each other's gradient.
OpDef Mirroring(std::string name, DTypeSet dtypes, Values (*expand)(Expansion&),
                const char* adjoint) {
  return {.name = std::move(name),
          .inputs = {"input: T", "paddings: Tpaddings rank 2"},
          .outputs = {"output: T"},
          .attrs = {{"T", dtypes}, kPaddingType},
          .expand = expand,
          .gradient = [adjoint](Backprop& op) {
            const Attrs attrs = {{"mode", op.attr<std::string>("mode")}};
            op.Give(0, AddOp(adjoint, {op.gradient(), op.input(1)}, attrs).output());
          }};
}

const internal::Registration kOps({
    {.name = "Pad",
     .inputs = {"input: T", "paddings: Tpaddings rank 2"},
     .outputs = {"output: T"},
     .attrs = {{"T", kTensorTypes}, kPaddingType},
     .expand = ExpandPad,
     .gradient = PadGradient},
    {.name = "PadV2",
     .inputs = {"input: T", "paddings: Tpaddings rank 2", "constant_values: T rank 0"},
     .outputs = {"output: T"},
     .attrs = {{"T", kTensorTypes}, kPaddingType},
     .expand = ExpandPad,
     .gradient = PadGradient},

    Mirroring("MirrorPad", kTensorTypes, ExpandMirrorPad, "MirrorPadGrad"),
    Mirroring("MirrorPadGrad", kNumbers, ExpandMirrorPadGrad, "MirrorPad"),
});

}  // namespace
}  // namespace sluice::ir

namespace sluice {

Output Pad(const Operand& x, const Operand& amounts, std::string_view name) {
  return AddOp("Pad", {x, amounts}, {}, name).output();
}

Output PadWith(const Operand& x, const Operand& amounts, const Operand& value,
               std::string_view name) {
  return AddOp("PadV2", {x, amounts, value}, {}, name).output();
}

Output MirrorPad(const Operand& x, const Operand& amounts, const MirrorOptions& options) {
  const Attrs attrs = {{"mode", std::string(options.repeat_edge ? "SYMMETRIC" : "REFLECT")}};
  return AddOp("MirrorPad", {x, amounts}, attrs, options.name).output();
}

}  // namespace sluice
