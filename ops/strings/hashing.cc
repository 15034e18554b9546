#include "sluice/ops/strings/hashing.h"

#include <farm.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

#include "sluice/ops/host_kernels.h"
#include "sluice/ops/registration.h"

namespace sluice::internal {
namespace {

constexpr std::size_t kWord = sizeof(std::uint64_t);
constexpr std::uint64_t kMurmurMultiplier = 0xc6a4a7935bd1e995;

// Removes up to eight bytes from `text`, and gives them as a little-endian number.
std::uint64_t TakeWord(std::string_view& text) {
  std::uint64_t word = 0;
  const std::size_t length = std::min(text.size(), kWord);
  if (length > 0) std::memcpy(&word, text.data(), length);
  text.remove_prefix(length);
  return word;
}

std::uint64_t Fold(std::uint64_t x) { return x ^ (x >> 47U); }

std::uint64_t MixedIn(std::uint64_t hash, std::uint64_t word) {
  return (hash ^ (Fold(word * kMurmurMultiplier) * kMurmurMultiplier)) * kMurmurMultiplier;
}

std::uint64_t Finished(std::uint64_t hash) { return Fold(Fold(hash) * kMurmurMultiplier); }

// MurmurHash64A with TensorFlow's seed.
std::uint64_t MurmurHash(std::string_view text) {
  std::uint64_t hash = 0xDECAFCAFFE ^ (text.size() * kMurmurMultiplier);
  while (text.size() >= kWord) hash = MixedIn(hash, TakeWord(text));
  if (!text.empty()) hash = (hash ^ TakeWord(text)) * kMurmurMultiplier;
  return Finished(hash);
}

template <typename Hash>
ir::Value Buckets(const ir::Expansion& op, Hash hash) {
  const auto count = op.attr<std::int64_t>("num_buckets");
  if (count < 1) throw InvalidArgument("there must be at least one bucket, not ", count);
  return ir::MapStrings(op.input(0), [hash, count](std::string_view text) {
    return static_cast<std::int64_t>(hash(text) % count);
  });
}

ir::Value ExpandStrong(ir::Expansion& op) {
  const auto& words = op.attr<std::vector<std::int64_t>>("key");
  if (words.size() != 2) throw InvalidArgument("the key must be two numbers, not ", words.size());
  const HashKey key = {static_cast<std::uint64_t>(words[0]), static_cast<std::uint64_t>(words[1])};
  return Buckets(op, [key](std::string_view text) { return KeyedHash(key, text); });
}

const Registration kOps({
    ir::StringOp("StringToHashBucket", {"string_tensor: string"}, "output: int64", {},
                 [](ir::Expansion& op) { return Buckets(op, &MurmurHash); }),
    ir::StringOp("StringToHashBucketFast", {"input: string"}, "output: int64", {},
                 [](ir::Expansion& op) { return Buckets(op, &Fingerprint); }),
    ir::StringOp("StringToHashBucketStrong", {"input: string"}, "output: int64", {}, ExpandStrong),
});

}  // namespace

std::uint64_t Fingerprint(std::string_view text) {
  return sluice_farmhash::Fingerprint64(text.data(), text.size());
}

std::uint64_t CombineFingerprints(std::uint64_t first, std::uint64_t second) {
  return Finished(MixedIn(first ^ kMurmurMultiplier, second));
}

std::uint64_t KeyedHash(const HashKey& key, std::string_view text) {
  std::array<std::uint64_t, 4> v = {key[0] ^ 0x736f6d6570736575U, key[1] ^ 0x646f72616e646f6dU,
                                    key[0] ^ 0x6c7967656e657261U, key[1] ^ 0x7465646279746573U};
  const auto half_round = [&v](std::uint64_t& a, std::uint64_t& b, int first, int second) {
    a += v[1];
    b += v[3];
    v[1] = std::rotl(v[1], first) ^ a;
    v[3] = std::rotl(v[3], second) ^ b;
    a = std::rotl(a, 32);
  };
  const auto rounds = [&](int count) {
    for (; count > 0; --count) {
      half_round(v[0], v[2], 13, 16);
      half_round(v[2], v[0], 17, 21);
    }
  };
  const auto absorb = [&](std::uint64_t word) {
    v[3] ^= word;
    rounds(2);
    v[0] ^= word;
  };
  const std::uint64_t length = text.size();
  while (text.size() >= kWord) absorb(TakeWord(text));
  absorb(TakeWord(text) | (length << 56U));
  v[2] ^= 0xFFU;
  rounds(4);
  return v[0] ^ v[1] ^ v[2] ^ v[3];
}

}  // namespace sluice::internal
