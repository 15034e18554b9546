// The ops of rearranging.h that move blocks of pixels to the batch or the channels, and back.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sluice/ops/arguments.h"
#include "sluice/ops/gradient_rules.h"
#include "sluice/ops/margins.h"
#include "sluice/ops/primitives/expansion.h"
#include "sluice/ops/primitives/layout.h"
#include "sluice/ops/rearranging.h"
#include "sluice/ops/registration.h"

namespace sluice::ir {
namespace {

Size BlockSize(const Expansion& op) {
  const Size block = op.attr<std::int64_t>("block_size");
  op.builder().Require(Less(1, block), "the block size must be at least 2, not {}", {block});
  return block;
}

// The block shape, which the older ops give as the side of a square.
Sizes BlockOf(const Expansion& op) {
  const Sizes given =
      op.inputs().size() > 2 ? PerAxis(op.input(1), "the block") : Sizes(2, BlockSize(op));
  Sizes block = CheckedSizes(op.builder(), given, "the block");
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
  const Value x = Padded(op.input(0), 1, MarginsFrom(op.inputs().back(), count, "the padding"),
                         ZerosOf(op.input(0)));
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

  for (int axis = 1; const Margin& crop : MarginsFrom(op.inputs().back(), count, "the crops")) {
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

// The gradient of an exchange is its inverse, with the same arguments.
internal::Rule Undo(const char* inverse) {
  return [inverse](Backprop& op) {
    std::vector<Operand> operands = {op.gradient()};
    for (int i = 1; i < op.input_count(); ++i) operands.emplace_back(op.input(i));
    Attrs attrs;
    for (const char* name : {"block_size", "data_format"}) {
      if (const Attr* attr = op.operation().node().FindAttr(name)) attrs.emplace_back(name, *attr);
    }
    op.Give(0, AddOp(inverse, operands, attrs).output());
  };
}

OpDef BatchExchange(std::string name, std::vector<ArgDef> inputs, Values (*expand)(Expansion&),
                    const char* inverse) {
  OpDef def{.name = std::move(name),
            .inputs = std::move(inputs),
            .outputs = {"output: T"},
            .attrs = {{"T", kTensorTypes}},
            .expand = expand,
            .gradient = Undo(inverse)};
  for (const ArgDef& input : std::span(def.inputs).subspan(1))
    def.attrs.emplace_back(input.dtype_attr, kIndices, DType::kInt32);
  return def;
}

OpDef DepthExchange(std::string name, Value (*exchange)(const Value&, Size), const char* inverse) {
  return {
      .name = std::move(name),
      .inputs = {"input: T rank 4"},
      .outputs = {"output: T"},
      .attrs = {{"T", kTensorTypes}, {"data_format", std::string("NHWC")}},
      .expand = [exchange](Expansion& op) -> Values {
        const int channels = ChannelAxis(op, 4);
        return {MoveAxis(exchange(MoveAxis(op.input(0), channels, 3), BlockSize(op)), 3, channels)};
      },
      .gradient = Undo(inverse)};
}

const internal::Registration kOps({
    BatchExchange("SpaceToBatchND",
                  {"input: T", "block_shape: Tblock_shape rank 1", "paddings: Tpaddings rank 2"},
                  ExpandSpaceToBatch, "BatchToSpaceND"),
    BatchExchange("BatchToSpaceND",
                  {"input: T", "block_shape: Tblock_shape rank 1", "crops: Tcrops rank 2"},
                  ExpandBatchToSpace, "SpaceToBatchND"),
    BatchExchange("SpaceToBatch", {"input: T rank 4", "paddings: Tpaddings rank 2"},
                  ExpandSpaceToBatch, "BatchToSpace"),
    BatchExchange("BatchToSpace", {"input: T rank 4", "crops: Tidx rank 2"}, ExpandBatchToSpace,
                  "SpaceToBatch"),
    DepthExchange("SpaceToDepth", PixelsToChannels, "DepthToSpace"),
    DepthExchange("DepthToSpace", ChannelsToPixels, "SpaceToDepth"),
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
