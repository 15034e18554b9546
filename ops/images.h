// Ops on batches of images, of shape (batch, height, width, channels), and on boxes within them. A
// box is the float32 row {y1, x1, y2, x2}.
#ifndef SLUICE_OPS_IMAGES_H_
#define SLUICE_OPS_IMAGES_H_

#include <cstdint>
#include <limits>
#include <string_view>
#include <vector>

#include "sluice/graph/graph.h"
#include "sluice/ops/convolution.h"
#include "sluice/ops/operand.h"

namespace sluice {

// Whether a new pixel comes from the 2 x 2 old ones around it, the nearest, or the 4 x 4.
enum class Interpolation : std::uint8_t { kBilinear, kNearest, kBicubic };

// Which points of the old and the new image coincide.
enum class Alignment : std::uint8_t {
  kEdges,    // Their outer edges: TensorFlow's half_pixel_centers.
  kCorners,  // The centres of their corner pixels: align_corners.
  kOrigin,   // The centres of their first pixels, as in TensorFlow 1.
};

struct ResizeOptions {
  Interpolation interpolation = Interpolation::kBilinear;
  Alignment alignment = Alignment::kEdges;
  std::string_view name;
};

// Resamples images of real numbers to `size`, the int32s {height, width}. The result is float32,
// except that kNearest keeps the dtype.
Output Resize(const Operand& images, const Operand& size, const ResizeOptions& options = {});

struct CropOptions {
  // kBilinear or kNearest.
  Interpolation interpolation = Interpolation::kBilinear;
  // The value of points outside the image.
  float outside = 0;
  std::string_view name;
};

// For each box, a float32 image of `size` that samples it from the image that its entry of the
// int32 `image_indices` names. Coordinates 0 and 1 are the centres of the first and last pixels.
Output CropAndResize(const Operand& images, const Operand& boxes, const Operand& image_indices,
                     const Operand& size, const CropOptions& options = {});

// A list has an entry for the height and one for the width, or one for both.
struct PatchOptions {
  std::vector<std::int64_t> window = {2};
  // If empty, the size of the window.
  std::vector<std::int64_t> strides;
  std::vector<std::int64_t> dilations = {1};
  Padding::Rule padding = Padding::kValid;
  std::string_view name;
};

// Images with one pixel for each window, which has the channels of all its pixels in row-major
// order.
Output ExtractPatches(const Operand& images, const PatchOptions& options = {});

struct LocalResponseOptions {
  int radius = 5;
  float bias = 1;
  float alpha = 1;
  float beta = 0.5F;
  std::string_view name;
};

// x / (bias + alpha * s)^beta, where s is the sum of squares of the channels within `radius`.
Output LocalResponseNorm(const Operand& images, const LocalResponseOptions& options = {});

// Moves each channel of float32 or float16 images away from its mean over the image, by the float32
// scalar `factor`. Any axes before the last three are a batch.
Output AdjustContrast(const Operand& images, const Operand& factor, std::string_view name = {});

struct SuppressionOptions {
  // The largest area of intersection over union that two chosen boxes may have.
  float most_overlap = 0.5F;
  // What a chosen box must score more than.
  float least_score = -std::numeric_limits<float>::infinity();
  std::string_view name;
};

// The int32 indices of up to `count` boxes, chosen best score first.
Output NonMaxSuppression(const Operand& boxes, const Operand& scores, const Operand& count,
                         const SuppressionOptions& options = {});

}  // namespace sluice

#endif  // SLUICE_OPS_IMAGES_H_
