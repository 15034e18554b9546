#include "sluice/ops/rearranging.h"

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/ops/arguments.h"
#include "sluice/ops/primitives/layout.h"
#include "sluice/ops/registration.h"

namespace sluice::ir {
namespace {

Values ExpandTile(Expansion& op) {
  Value x = op.input(0);
  const Sizes multiples = CheckedSizes(
      op.builder(), ElementsOfVector(op.input(1), x.rank(), "the multiples"), "the multiples");
  Sizes shape = x.shape();
  for (int axis = x.rank() - 1; axis >= 0; --axis) {
    if (multiples[axis] == 1) continue;
    shape[axis] = shape[axis] * multiples[axis];
    x = InsertAxis(x, axis);
    Sizes repeated = x.shape();
    repeated[axis] = multiples[axis];
    x = BroadcastTo(x, repeated);
  }
  return {Reshape(x, CheckedSizes(op.builder(), shape, "the sizes of the result"))};
}

Values ExpandReverse(Expansion& op) {
  Value x = op.input(0);
  for (const int axis : AxesFrom(op.input(1), x.rank())) {
    x = Narrow(x, axis, Max(x.size(axis) - 1, 0), x.size(axis), -1);
  }
  return {x};
}

// What to add or cut off at the two ends of an axis.
struct Margin {
  Size before;
  Size after;
};

std::vector<Margin> MarginsFrom(const Value& matrix, int count, std::string_view what) {
  Builder& builder = *matrix.builder;
  builder.Require(And(Equal(matrix.size(0), count), Equal(matrix.size(1), 2)),
                  internal::Message(what, " must have shape (", count, ", 2), not {}"),
                  {matrix.shape()});
  const Sizes amounts = CheckedSizes(builder, builder.Elements(Reshape(matrix, {count, 2})), what);
  std::vector<Margin> margins;
  for (auto amount = amounts.begin(); amount != amounts.end(); amount += 2) {
    margins.push_back({.before = amount[0], .after = amount[1]});
  }
  return margins;
}

Value Zero(const Value& like) { return like.builder->Constant(Tensor::Zeros(like.dtype(), {})); }

// Adds `margins` of `filler` along the axes from `first_axis` on.
Value Padded(const Value& x, int first_axis, const std::vector<Margin>& margins,
             const Value& filler) {
  Sizes shape = x.shape();
  Sizes starts(x.rank());
  for (int axis = first_axis; const Margin& margin : margins) {
    starts[axis] = margin.before;
    shape[axis] = margin.before + shape[axis] + margin.after;
    ++axis;
  }
  if (shape == x.shape()) return x;

  // Only the borders are filled, so that the inside is written once.
  std::vector<Piece> pieces;
  const auto add_border = [&](int axis, Size start, Size count) {
    if (count == 0) return;
    Sizes corner(x.rank());
    corner[axis] = start;
    pieces.push_back(
        {.value = Narrow(BroadcastTo(filler, shape), axis, 0, count), .starts = corner});
  };
  for (int axis = first_axis; const Margin& margin : margins) {
    add_border(axis, 0, margin.before);
    add_border(axis, margin.before + x.size(axis), margin.after);
    ++axis;
  }
  pieces.push_back({.value = x, .starts = starts});
  return Assemble(shape, pieces);
}

Values ExpandPad(Expansion& op) {
  const Value& x = op.input(0);
  const std::vector<Margin> margins = MarginsFrom(op.input(1), x.rank(), "the padding");
  return {Padded(x, 0, margins, op.inputs().size() > 2 ? op.input(2) : Zero(x))};
}

// The block shape of SpaceToBatchND or BatchToSpaceND.
Sizes BlockOf(const Expansion& op) {
  Sizes block = CheckedSizes(op.builder(), PerAxis(op.input(1), "the block"), "the block");
  RequireRankAtLeast(op.input(0), static_cast<int>(block.size()) + 1, "the input");
  for (const Size size : block) {
    op.builder().Require(Less(0, size), "the block must not be empty, but is {}", {block});
  }
  return block;
}

// Takes (batch, blocks, within, blocks, within..., rest...) to (within..., batch, blocks...,
// rest...).
std::vector<int> BlockwiseOrder(int spatial_axes, int rank) {
  std::vector<int> order = AllAxes(rank + spatial_axes);
  order[spatial_axes] = 0;
  for (int i = 0; i < spatial_axes; ++i) {
    order[i] = (2 * i) + 2;
    order[spatial_axes + 1 + i] = (2 * i) + 1;
  }
  return order;
}

Values ExpandSpaceToBatch(Expansion& op) {
  const Sizes block = BlockOf(op);
  const int count = static_cast<int>(block.size());
  const Value x =
      Padded(op.input(0), 1, MarginsFrom(op.input(2), count, "the padding"), Zero(op.input(0)));
  Sizes split = x.shape();
  Sizes shape = x.shape();
  shape[0] = shape[0] * Product(block);
  for (int axis = count; axis > 0; --axis) {
    const Size size = block[axis - 1];
    op.builder().Require(Equal(FloorMod(x.size(axis), size), 0),
                         "blocks of {} do not divide the padded shape {}", {block, x.shape()});
    split[axis] = shape[axis] = FloorDiv(x.size(axis), size);
    split.insert(split.begin() + axis + 1, size);
  }
  return {Reshape(Transpose(Reshape(x, split), BlockwiseOrder(count, x.rank())), shape)};
}

Values ExpandBatchToSpace(Expansion& op) {
  const Value& x = op.input(0);
  const Sizes block = BlockOf(op);
  const int count = static_cast<int>(block.size());
  op.builder().Require(Equal(FloorMod(x.size(0), Product(block)), 0),
                       "blocks of {} do not divide the batch of shape {}", {block, x.shape()});
  Sizes shape = x.shape();
  shape[0] = FloorDiv(x.size(0), Product(block));
  Sizes split = shape;
  split.insert(split.begin(), block.begin(), block.end());
  for (int i = 0; i < count; ++i) shape[i + 1] = shape[i + 1] * block[i];
  Value result =
      Reshape(Transpose(Reshape(x, split), Inverse(BlockwiseOrder(count, x.rank()))), shape);

  for (int axis = 1; const Margin& crop : MarginsFrom(op.input(2), count, "the crops")) {
    const Size left = shape[axis] - crop.before - crop.after;
    op.builder().Require(LessEqual(0, left), "cannot crop {} and {} from axis {} of shape {}",
                         {crop.before, crop.after, Size(axis), shape});
    result = Narrow(result, axis++, crop.before, Max(left, 0));
  }
  return {result};
}

// These two take and give images with their channels last.
Value PixelsToChannels(const Value& x, Size block) {
  x.builder->Require(Equal(FloorMod(x.size(1), block) + FloorMod(x.size(2), block), 0),
                     "blocks of {} do not divide images of {} by {}",
                     {block, x.size(1), x.size(2)});
  const Size rows = FloorDiv(x.size(1), block);
  const Size columns = FloorDiv(x.size(2), block);
  const Value split = Reshape(x, {x.size(0), rows, block, columns, block, x.size(3)});
  return Reshape(MoveAxis(split, 2, 3), {x.size(0), rows, columns, block * block * x.size(3)});
}

Value ChannelsToPixels(const Value& x, Size block) {
  x.builder->Require(Equal(FloorMod(x.size(3), block * block), 0),
                     "{} channels cannot be shared among blocks of {} by {}",
                     {x.size(3), block, block});
  const Size channels = FloorDiv(x.size(3), block * block);
  const Value split = Reshape(x, {x.size(0), x.size(1), x.size(2), block, block, channels});
  return Reshape(MoveAxis(split, 2, 3),
                 {x.size(0), x.size(1) * block, x.size(2) * block, channels});
}

const AttrDef kAnyT("T", kTensorTypes);
const AttrDef kPaddingType("Tpaddings", kIndices, DType::kInt32);
const AttrDef kBlockType("Tblock_shape", kIndices, DType::kInt32);

OpDef DepthExchange(std::string name, Value (*exchange)(const Value&, Size)) {
  return {.name = std::move(name),
          .inputs = {"input: T rank 4"},
          .outputs = {"output: T"},
          .attrs = {kAnyT, {"data_format", std::string("NHWC")}},
          .expand = [exchange](Expansion& op) -> Values {
            const std::int64_t block = op.attr<std::int64_t>("block_size");
            op.builder().Require(Less(1, block), "the block size must be at least 2, not {}",
                                 {Size(block)});
            const int channels = ChannelAxis(op, 4);
            return {MoveAxis(exchange(MoveAxis(op.input(0), channels, 3), block), 3, channels)};
          }};
}

const internal::Registration kOps({
    {.name = "Tile",
     .inputs = {"input: T", "multiples: Tmultiples rank 1"},
     .outputs = {"output: T"},
     .attrs = {kAnyT, {"Tmultiples", kIndices, DType::kInt32}},
     .expand = ExpandTile},
    {.name = "ReverseV2",
     .inputs = {"tensor: T", "axis: Tidx rank 1"},
     .outputs = {"output: T"},
     .attrs = {kAnyT, {"Tidx", kIndices, DType::kInt32}},
     .expand = ExpandReverse},
    {.name = "Pad",
     .inputs = {"input: T", "paddings: Tpaddings rank 2"},
     .outputs = {"output: T"},
     .attrs = {kAnyT, kPaddingType},
     .expand = ExpandPad},
    {.name = "PadV2",
     .inputs = {"input: T", "paddings: Tpaddings rank 2", "constant_values: T rank 0"},
     .outputs = {"output: T"},
     .attrs = {kAnyT, kPaddingType},
     .expand = ExpandPad},
    {.name = "SpaceToBatchND",
     .inputs = {"input: T", "block_shape: Tblock_shape rank 1", "paddings: Tpaddings rank 2"},
     .outputs = {"output: T"},
     .attrs = {kAnyT, kBlockType, kPaddingType},
     .expand = ExpandSpaceToBatch},
    {.name = "BatchToSpaceND",
     .inputs = {"input: T", "block_shape: Tblock_shape rank 1", "crops: Tcrops rank 2"},
     .outputs = {"output: T"},
     .attrs = {kAnyT, kBlockType, {"Tcrops", kIndices, DType::kInt32}},
     .expand = ExpandBatchToSpace},
    DepthExchange("SpaceToDepth", PixelsToChannels),
    DepthExchange("DepthToSpace", ChannelsToPixels),
});

}  // namespace
}  // namespace sluice::ir

namespace sluice {
namespace {

Output AddDepthExchange(std::string_view op, const Operand& x, int block,
                        const DepthOptions& options) {
  const Attrs attrs = {{"block_size", block},
                       {"data_format", internal::DataFormatAttr(options.format)}};
  return AddOp(op, {x}, attrs, options.name).output();
}

}  // namespace

Output Tile(const Operand& x, const Operand& multiples, std::string_view name) {
  return AddOp("Tile", {x, multiples}, {}, name).output();
}

Output Reverse(const Operand& x, const Operand& axes, std::string_view name) {
  return AddOp("ReverseV2", {x, axes}, {}, name).output();
}

Output Pad(const Operand& x, const Operand& amounts, std::string_view name) {
  return AddOp("Pad", {x, amounts}, {}, name).output();
}

Output PadWith(const Operand& x, const Operand& amounts, const Operand& value,
               std::string_view name) {
  return AddOp("PadV2", {x, amounts, value}, {}, name).output();
}

Output SpaceToBatch(const Operand& x, const Operand& block, const Operand& padding,
                    std::string_view name) {
  return AddOp("SpaceToBatchND", {x, block, padding}, {}, name).output();
}

Output BatchToSpace(const Operand& x, const Operand& block, const Operand& crops,
                    std::string_view name) {
  return AddOp("BatchToSpaceND", {x, block, crops}, {}, name).output();
}

Output SpaceToDepth(const Operand& x, int block, const DepthOptions& options) {
  return AddDepthExchange("SpaceToDepth", x, block, options);
}

Output DepthToSpace(const Operand& x, int block, const DepthOptions& options) {
  return AddDepthExchange("DepthToSpace", x, block, options);
}

}  // namespace sluice
