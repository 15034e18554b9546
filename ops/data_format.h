#ifndef SLUICE_OPS_DATA_FORMAT_H_
#define SLUICE_OPS_DATA_FORMAT_H_

#include <cstdint>
#include <string>

namespace sluice {

// Where a batch of images or volumes has its channels.
enum class DataFormat : std::uint8_t {
  kChannelsLast,   // (batch, spatial..., channels): TensorFlow's NHWC and NDHWC.
  kChannelsFirst,  // (batch, channels, spatial...): NCHW and NCDHW.
};

namespace internal {

// The attribute "data_format" for two or three spatial axes.
inline std::string DataFormatAttr(DataFormat format, int spatial_axes = 2) {
  const std::string spatial = spatial_axes == 2 ? "HW" : "DHW";
  return format == DataFormat::kChannelsFirst ? "NC" + spatial : "N" + spatial + "C";
}

}  // namespace internal
}  // namespace sluice

#endif  // SLUICE_OPS_DATA_FORMAT_H_
