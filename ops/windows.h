// Where the windows of a convolution or pooling lie, worked out from the op's attributes. Internal
// to the library.
#ifndef SLUICE_OPS_WINDOWS_H_
#define SLUICE_OPS_WINDOWS_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "sluice/graph/attr.h"
#include "sluice/ops/convolution.h"
#include "sluice/ops/primitives/expansion.h"

namespace sluice::ir {

// An attribute with one positive number for each axis of input 0, reordered to channels last.
std::vector<std::int64_t> ChannelsLastAttr(const Expansion& op, std::string_view name);
// The spatial entries of such an attribute. Throws unless the others are 1.
std::vector<std::int64_t> SpatialAttr(const Expansion& op, std::string_view name);

struct Windows {
  std::vector<prim::Slide> slides;
  // How many there are along each spatial axis.
  Sizes positions;
};

// Places windows over input 0 as the attributes "strides", "padding" and "explicit_paddings" say.
// `extents` and `dilations` are positive, with an entry for each spatial axis.
Windows PlaceWindows(const Expansion& op, const Sizes& extents,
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

}  // namespace sluice::internal

#endif  // SLUICE_OPS_WINDOWS_H_
