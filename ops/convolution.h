// Convolutions of batches of images and volumes.
#ifndef SLUICE_OPS_CONVOLUTION_H_
#define SLUICE_OPS_CONVOLUTION_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "sluice/graph/graph.h"
#include "sluice/ops/data_format.h"
#include "sluice/ops/operand.h"

namespace sluice {

// How far windows may hang over the edges of the input.
class Padding {
 public:
  // Amounts that follow from the sizes: TensorFlow's "VALID" and "SAME".
  enum Rule : std::uint8_t {
    kValid,  // Not at all.
    kSame,   // Enough for size / stride windows, rounded up. The far edge gets any odd one.
  };

  // Implicit, so that options can say `.padding = Padding::kSame`.
  Padding(Rule rule = kValid) : rule_(rule) {}
  // By these amounts. Conv2D(), DepthwiseConv2D() and MaxPool() take this.
  static Padding Explicit(std::int64_t top, std::int64_t bottom, std::int64_t left,
                          std::int64_t right);

  Rule rule() const { return rule_; }
  // Empty unless the padding is explicit.
  const std::vector<std::int64_t>& amounts() const { return amounts_; }

 private:
  Rule rule_;
  std::vector<std::int64_t> amounts_;
};

// A list has one entry for each spatial axis, or one for all.
struct ConvOptions {
  std::vector<std::int64_t> strides = {1};
  Padding padding;
  // The distance between the inputs that neighbouring weights meet.
  std::vector<std::int64_t> dilations = {1};
  DataFormat format = DataFormat::kChannelsLast;
  std::string_view name;
};

// Correlates images with `filters`, of shape (height, width, in, out), padding them with zeros.
// If they have `in` * g channels, each of the g groups goes to its own share of the outputs.
Output Conv2D(const Operand& x, const Operand& filters, const ConvOptions& options = {});
// The same for volumes, with filters of shape (depth, height, width, in, out).
Output Conv3D(const Operand& x, const Operand& filters, const ConvOptions& options = {});
// Correlates each channel on its own with `filters`, of shape (height, width, channels, m). Channel
// c gives the outputs from c * m on.
Output DepthwiseConv2D(const Operand& x, const Operand& filters, const ConvOptions& options = {});

// The transpose of the convolution that turns a tensor of the int32 `shape` into one like `x`. So
// the filters are (height, width, out, in), and strides enlarge. For images, `shape` may hold only
// the height and the width.
Output Conv2DTranspose(const Operand& x, const Operand& filters, const Operand& shape,
                       const ConvOptions& options = {});
Output Conv3DTranspose(const Operand& x, const Operand& filters, const Operand& shape,
                       const ConvOptions& options = {});

}  // namespace sluice

#endif  // SLUICE_OPS_CONVOLUTION_H_
