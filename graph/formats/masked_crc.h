#ifndef SLUICE_GRAPH_FORMATS_MASKED_CRC_H_
#define SLUICE_GRAPH_FORMATS_MASKED_CRC_H_

#include <bit>
#include <cstdint>

#include "absl/crc/crc32c.h"

namespace sluice::internal {

// TensorFlow's files hold a CRC-32C in this scrambled form, as LevelDB's do.
inline std::uint32_t Masked(absl::crc32c_t crc) {
  return std::rotr(static_cast<std::uint32_t>(crc), 15) + 0xa282ead8;
}

}  // namespace sluice::internal

#endif  // SLUICE_GRAPH_FORMATS_MASKED_CRC_H_
