#ifndef SLUICE_RUNTIME_CPU_LOOP_VECTOR_ASSEMBLER_H_
#define SLUICE_RUNTIME_CPU_LOOP_VECTOR_ASSEMBLER_H_

#include <array>
#include <cstddef>
#include <cstdint>

#include "sluice/runtime/cpu/loop/chain.h"
#include "xbyak/xbyak.h"

namespace sluice::cpu {

// Writes the instructions for links, in AVX2 or AVX-512. It uses vector register 3, k1 and rdx for
// itself.
class VectorAssembler : public Xbyak::CodeGenerator {
 protected:
  using Vector = Xbyak::Ymm;

  // How much of a vector is in memory. A part is the lanes in k2 for AVX-512, and else one lane.
  enum class Amount : std::uint8_t { kWhole, kPart };

  // `vector_bytes` is 32 or 64, and `width` is that of a lane.
  VectorAssembler(std::size_t capacity, int vector_bytes, int width);

  bool has_masks() const { return vector_bytes_ == 64; }
  int vector_bytes() const { return vector_bytes_; }
  int lanes() const { return vector_bytes_ / width_; }
  Vector Register(int number) const;

  void Load(const Vector& to, const Xbyak::RegExp& from, DType dtype, Amount amount);
  void Store(const Xbyak::RegExp& to, const Vector& from, DType dtype, Amount amount);
  void Broadcast(const Vector& to, const Xbyak::Address& from);
  // Loads one element into every lane.
  void Repeat(const Vector& to, const Xbyak::RegExp& from, DType dtype);
  // `to` may be any of the arguments.
  void Compute(const Link& link, const Vector& to, const std::array<Vector, 3>& arguments);

 private:
  bool is_wide() const { return width_ == 8; }
  // The start of `whole`, with room for a vector's elements of `size` bytes.
  Xbyak::Xmm Packed(const Vector& whole, int size) const;
  void LoadNarrow(const Vector& to, const Xbyak::RegExp& from, int size, Amount amount);
  void StoreNarrow(const Xbyak::RegExp& to, const Vector& from, int size, Amount amount);
  void Truncate(const Vector& to, const Vector& from, int size);
  void MulAdd(const Vector& to, const Vector& a, const Vector& b, const Vector& c);
  void Compare(const Link& link, const Xbyak::Xmm& to, const Vector& a, const Vector& b);
  void CompareToMask(const Link& link, const Vector& to, const Vector& a, const Vector& b);

  int vector_bytes_;
  int width_;
  // Eight bytes of 1.
  const void* ones_;
};

}  // namespace sluice::cpu

#endif  // SLUICE_RUNTIME_CPU_LOOP_VECTOR_ASSEMBLER_H_
