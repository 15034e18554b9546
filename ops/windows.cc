#include "sluice/ops/windows.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/graph/op_def.h"
#include "sluice/ops/arguments.h"
#include "sluice/ops/primitives/layout.h"

namespace sluice::ir {
namespace {

using internal::InvalidArgument;
using internal::Join;
using Integers = std::vector<std::int64_t>;

int Rank(const Expansion& op) { return op.attr<std::string>("data_format").size() == 5 ? 5 : 4; }

Integers AttrOrInput(const Expansion& op, std::string_view name) {
  const std::vector<ArgDef>& args = op.node().def->inputs;
  const auto arg = std::ranges::find(args, name, &ArgDef::name);
  if (arg == args.end()) return op.attr<Integers>(name);
  Integers values;
  for (const Size size : PerAxis(op.inputs()[arg - args.begin()], name)) {
    values.push_back(op.builder().Known(size));
  }
  return values;
}

// An attribute with `each` numbers for each axis, none below `least`, reordered to channels last.
Integers Reordered(const Expansion& op, std::string_view name, int each, std::int64_t least) {
  constexpr std::int64_t kMost = std::numeric_limits<std::int32_t>::max();
  const int rank = Rank(op);
  Integers values = AttrOrInput(op, name);
  if (std::ssize(values) != std::int64_t{rank} * each) {
    throw InvalidArgument(name, " must have ", rank * each, " entries, but is [", Join(values),
                          "]");
  }
  if (std::ranges::min(values) < least || std::ranges::max(values) > kMost) {
    throw InvalidArgument(name, " must be from ", least, " to ", kMost, ", but is [", Join(values),
                          "]");
  }
  if (ChannelAxis(op, rank) == 1) {
    const auto channels = values.begin() + each;
    std::rotate(channels, channels + each, values.end());
  }
  return values;
}

// The same without the batch and channel axes, where it must be `least`.
Integers SpatialPart(const Expansion& op, std::string_view name, int each, std::int64_t least) {
  const Integers all = Reordered(op, name, each, least);
  for (int i = 0; i < each; ++i) {
    if (all[i] == least && all[all.size() - 1 - i] == least) continue;
    throw InvalidArgument(name, " must be ", least, " for the batch and channel axes, but is [",
                          Join(AttrOrInput(op, name)), "]");
  }
  return {all.begin() + each, all.end() - each};
}

}  // namespace

Value ToChannelsLast(const Expansion& op, const Value& x) {
  return MoveAxis(x, ChannelAxis(op, x.rank()), x.rank() - 1);
}

Value ToDataFormat(const Expansion& op, const Value& x) {
  return MoveAxis(x, x.rank() - 1, ChannelAxis(op, x.rank()));
}

Value Template(const Value& sizes, int rank, DType dtype) {
  Builder& builder = *sizes.builder;
  return BroadcastTo(builder.Scalar(dtype, 0),
                     CheckedSizes(builder, ElementsOfVector(sizes, rank, "the sizes"), "sizes"));
}

Value GradientFor(const Value& result, const Value& gradient) {
  Value fitted = gradient;
  for (int axis = 0; axis < result.rank(); ++axis) {
    gradient.builder->Require(Equal(result.size(axis), gradient.size(axis)),
                              "the gradient has shape {}, but is for a result of shape {}",
                              {gradient.shape(), result.shape()});
    fitted = WithSize(fitted, axis, result.size(axis));
  }
  return fitted;
}

Integers ChannelsLastAttr(const Expansion& op, std::string_view name) {
  return Reordered(op, name, 1, 1);
}

Integers SpatialAttr(const Expansion& op, std::string_view name) {
  return SpatialPart(op, name, 1, 1);
}

Integers ExplicitPadding(const Expansion& op) {
  const auto& padding = op.attr<std::string>("padding");
  const bool allowed = op.node().FindAttr("explicit_paddings") != nullptr;
  if (allowed && padding == "EXPLICIT") return SpatialPart(op, "explicit_paddings", 2, 0);
  if (padding != "SAME" && padding != "VALID") {
    throw InvalidArgument("padding must be ", allowed ? "EXPLICIT, " : "", "SAME or VALID, not '",
                          padding, "'");
  }
  if (allowed && !op.attr<Integers>("explicit_paddings").empty()) {
    throw InvalidArgument("explicit_paddings must be empty when padding is ", padding);
  }
  return Integers(std::size_t{2} * (Rank(op) - 2));
}

Windows PlaceWindows(const Expansion& op, const Value& x, const Sizes& extents,
                     const Integers& dilations) {
  const Shape& declared = op.node().inputs[0].type().shape;
  const int first_axis = ChannelAxis(op, x.rank()) == 1 ? 2 : 1;
  const Integers strides = SpatialAttr(op, "strides");
  const Integers pads = ExplicitPadding(op);

  Windows windows;
  for (std::size_t i = 0; i < extents.size(); ++i) {
    const int axis = first_axis + static_cast<int>(i);
    const Size size = x.size(axis);
    const Size reach = ((extents[i] - 1) * dilations[i]) + 1;
    Size pad = pads[2 * i];
    Size count = CeilDiv(size, strides[i]);
    if (op.attr<std::string>("padding") == "SAME") {
      pad = FloorDiv(Max(((count - 1) * strides[i]) + reach - size, 0), 2);
    } else {
      const Size slack = size + pad + pads[(2 * i) + 1] - reach;
      // As in TensorFlow, an open dimension may fall a little short, and then gives no windows.
      const bool is_open = declared.rank() != x.rank() || declared[axis] == Shape::kOpen;
      op.builder().Require(LessEqual(is_open ? 1 - (2 * strides[i]) : 0, slack),
                           "a window that spans {} does not fit along axis {} of shape {}",
                           {reach, Size(axis), x.shape()});
      count = Max(FloorDiv(slack, strides[i]) + 1, 0);
    }
    windows.slides.push_back(
        {.extent = extents[i], .stride = strides[i], .dilation = dilations[i], .pad = pad});
    windows.positions.push_back(count);
  }
  return windows;
}

}  // namespace sluice::ir

namespace sluice::internal {
namespace {

// Puts `each` copies of `filler` around `spatial`, for the batch axis and for the channel axis.
std::vector<std::int64_t> WithOuterAxes(std::vector<std::int64_t> spatial, DataFormat format,
                                        int each, std::int64_t filler) {
  spatial.insert(format == DataFormat::kChannelsFirst ? spatial.begin() : spatial.end(), each,
                 filler);
  spatial.insert(spatial.begin(), each, filler);
  return spatial;
}

}  // namespace

std::vector<std::int64_t> PerAxisAttr(const std::vector<std::int64_t>& spatial, int spatial_axes,
                                      DataFormat format, std::string_view what) {
  if (spatial.size() == 1)
    return WithOuterAxes(std::vector(spatial_axes, spatial[0]), format, 1, 1);
  if (std::ssize(spatial) == spatial_axes) return WithOuterAxes(spatial, format, 1, 1);
  throw InvalidArgument(what, " must have 1 or ", spatial_axes, " entries, but is [", Join(spatial),
                        "]");
}

Attrs WindowAttrs(const std::vector<std::int64_t>& strides, const Padding& padding,
                  int spatial_axes, DataFormat format) {
  Attrs attrs = {{"strides", PerAxisAttr(strides, spatial_axes, format, "strides")},
                 {"data_format", DataFormatAttr(format, spatial_axes)}};
  if (padding.amounts().empty()) {
    attrs.emplace_back("padding", std::string(padding.rule() == Padding::kSame ? "SAME" : "VALID"));
  } else {
    attrs.emplace_back("padding", std::string("EXPLICIT"));
    attrs.emplace_back("explicit_paddings", WithOuterAxes(padding.amounts(), format, 2, 0));
  }
  return attrs;
}

Output AddWithSameWindows(const Backprop& like, std::string_view op,
                          const std::vector<Operand>& operands) {
  Attrs attrs = like.operation().node().attrs;
  std::erase_if(attrs, [](const auto& attr) {
    const std::string& name = attr.first;
    return name != "ksize" && name != "strides" && name != "dilations" && name != "padding" &&
           name != "explicit_paddings" && name != "data_format";
  });
  return AddOp(op, operands, std::move(attrs)).output();
}

}  // namespace sluice::internal
