// TensorFlow's hashes, on which trained models depend bit for bit. Internal to the library.
#ifndef SLUICE_OPS_STRINGS_HASHING_H_
#define SLUICE_OPS_STRINGS_HASHING_H_

#include <array>
#include <cstdint>
#include <string_view>

namespace sluice::internal {

using HashKey = std::array<std::uint64_t, 2>;

// FarmHash's Fingerprint64.
std::uint64_t Fingerprint(std::string_view text);

// The fingerprint of a pair of fingerprints.
std::uint64_t CombineFingerprints(std::uint64_t first, std::uint64_t second);

// SipHash-2-4.
std::uint64_t KeyedHash(const HashKey& key, std::string_view text);

}  // namespace sluice::internal

#endif  // SLUICE_OPS_STRINGS_HASHING_H_
