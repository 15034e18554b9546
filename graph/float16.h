// The two 16-bit floating-point formats. They store values; arithmetic goes through float.
#ifndef SLUICE_GRAPH_FLOAT16_H_
#define SLUICE_GRAPH_FLOAT16_H_

#include <bit>
#include <cstdint>

namespace sluice {

// IEEE 754 binary16. Conversion from float rounds to the nearest even value.
struct Float16 {
  Float16() = default;
  explicit Float16(float value);
  explicit operator float() const;

  std::uint16_t bits;
};

// The upper half of a float. Conversion from float rounds to the nearest even value.
struct BFloat16 {
  BFloat16() = default;
  explicit BFloat16(float value);
  explicit operator float() const { return std::bit_cast<float>(std::uint32_t{bits} << 16U); }

  std::uint16_t bits;
};

}  // namespace sluice

#endif  // SLUICE_GRAPH_FLOAT16_H_
