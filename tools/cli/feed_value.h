#ifndef SLUICE_TOOLS_CLI_FEED_VALUE_H_
#define SLUICE_TOOLS_CLI_FEED_VALUE_H_

#include <string_view>

#include "sluice/graph/dtype.h"
#include "sluice/graph/tensor.h"

namespace sluice::cli {

// The tensor that the VALUE of `--feed NAME=VALUE` gives to a tensor of `dtype`, which may be
// unknown. A value such as 2.5, true, [[1,2],[3,4]] or ["x","y"] is converted to that dtype.
// Anything else names a .npy file, which keeps its own.
Tensor FeedValue(std::string_view text, DType dtype);

}  // namespace sluice::cli

#endif  // SLUICE_TOOLS_CLI_FEED_VALUE_H_
