#include "sluice/graph/float16.h"

#include <bit>
#include <cmath>
#include <cstdint>

namespace sluice {
namespace {

std::uint16_t RoundedUpperHalf(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  constexpr std::uint32_t kQuiet = 0x40;  // Rounding alone could turn a NaN into infinity.
  return std::isnan(value) ? (bits >> 16U) | kQuiet
                           : (bits + 0x7FFFU + ((bits >> 16U) & 1U)) >> 16U;
}

}  // namespace

Float16::Float16(float value) : bits(std::bit_cast<std::uint16_t>(static_cast<_Float16>(value))) {}

Float16::operator float() const { return std::bit_cast<_Float16>(bits); }

BFloat16::BFloat16(float value) : bits(RoundedUpperHalf(value)) {}

}  // namespace sluice
