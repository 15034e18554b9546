// Where the windows of a convolution or pooling lie, worked out from the op's attributes. Internal
// to the library.
#ifndef SLUICE_OPS_WINDOWS_H_
#define SLUICE_OPS_WINDOWS_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "sluice/graph/attr.h"
#include "sluice/ops/backprop.h"
#include "sluice/ops/convolution.h"
#include "sluice/ops/primitives/expansion.h"

namespace sluice::ir {

// `x`, which is in the op's "data_format", with its channels last; and the reverse.
Value ToChannelsLast(const Expansion& op, const Value& x);
Value ToDataFormat(const Expansion& op, const Value& x);

// Something of `shape`, which the tensor `sizes` holds, for a gradient to be laid out like.
Value Template(const Value& sizes, int rank, DType dtype);

// Requires that `gradient` has the shape of `result`. In what it returns, that is provable.
Value GradientFor(const Value& result, const Value& gradient);

// An attribute with one positive number for each axis, reordered to channels last. Some ops take it
// as an input of that name instead.
std::vector<std::int64_t> ChannelsLastAttr(const Expansion& op, std::string_view name);
// The spatial entries of such an attribute. Throws unless the others are 1.
std::vector<std::int64_t> SpatialAttr(const Expansion& op, std::string_view name);

struct Windows {
  std::vector<prim::Slide> slides;
  // How many there are along each spatial axis.
  Sizes positions;
};

// Places windows over `x`, which is in the op's "data_format", as "strides", "padding" and
// "explicit_paddings" say. `extents` and `dilations` are positive, one for each spatial axis.
Windows PlaceWindows(const Expansion& op, const Value& x, const Sizes& extents,
                     const std::vector<std::int64_t>& dilations);

// The entries of "explicit_paddings", before and after each spatial axis; or zeros, if that is not
// the padding.
std::vector<std::int64_t> ExplicitPadding(const Expansion& op);

}  // namespace sluice::ir

namespace sluice::internal {

// An attribute for all axes, from one value for all spatial axes or one for each. Throws for any
// other number.
std::vector<std::int64_t> PerAxisAttr(const std::vector<std::int64_t>& spatial, int spatial_axes,
                                      DataFormat format, std::string_view what);

// The attributes that convolution and pooling share.
Attrs WindowAttrs(const std::vector<std::int64_t>& strides, const Padding& padding,
                  int spatial_axes, DataFormat format);

// Adds a node for `op`, whose windows lie as those of the node being differentiated do.
Output AddWithSameWindows(const Backprop& like, std::string_view op,
                          const std::vector<Operand>& operands);

}  // namespace sluice::internal

#endif  // SLUICE_OPS_WINDOWS_H_
