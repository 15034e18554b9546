#include "sluice/runtime/cpu/loop/vector_assembler.h"

#include <cstdint>

namespace sluice::cpu {

VectorAssembler::VectorAssembler(std::size_t capacity, int vector_bytes, int width)
    : CodeGenerator(capacity, Xbyak::DontSetProtectRWE),
      vector_bytes_(vector_bytes),
      width_(width),
      ones_(getCurr()) {
  dq(0x0101010101010101);
}

VectorAssembler::Vector VectorAssembler::Register(int number) const {
  return has_masks() ? Xbyak::Zmm(number) : Xbyak::Ymm(number);
}

void VectorAssembler::Load(const Vector& to, const Xbyak::RegExp& from, DType dtype,
                           Amount amount) {
  if (amount == Amount::kPart && !has_masks()) {
    Repeat(to, from, dtype);
    return;
  }
  const bool is_bool = dtype == DType::kBool;
  if (!is_bool && SizeOf(dtype) < 4)
    return LoadNarrow(to, from, static_cast<int>(SizeOf(dtype)), amount);
  const Vector part = amount == Amount::kPart ? to | k2 | T_z : to;
  if (!is_bool) {
    is_wide() ? vmovupd(part, ptr[from]) : vmovups(part, ptr[from]);
    return;
  }
  is_wide() ? vpmovzxbq(part, ptr[from]) : vpmovzxbd(part, ptr[from]);
  const Vector zero = Register(3);
  vxorps(xmm3, xmm3, xmm3);
  is_wide() ? vpsubq(to, zero, to) : vpsubd(to, zero, to);
}

void VectorAssembler::Store(const Xbyak::RegExp& to, const Vector& from, DType dtype,
                            Amount amount) {
  const bool is_bool = dtype == DType::kBool;
  if (!is_bool && SizeOf(dtype) < 4)
    return StoreNarrow(to, from, static_cast<int>(SizeOf(dtype)), amount);
  const bool is_part = amount == Amount::kPart;
  const Xbyak::Address part = is_part && has_masks() ? ptr[to] | k2 : ptr[to];
  if (is_bool && has_masks()) {
    is_wide() ? vpsrlq(zmm3, from, 63) : vpsrld(zmm3, from, 31);
    is_wide() ? vpmovqb(part, zmm3) : vpmovdb(part, zmm3);
  } else if (is_bool) {
    is_wide() ? vmovmskpd(edx, from) : vmovmskps(edx, from);
    pdep(rdx, rdx, ptr[rip + ones_]);
    mov(ptr[to], rdx.changeBit(is_part ? 8 : 8 * lanes()));
  } else if (is_part && !has_masks()) {
    const Xbyak::Xmm low(from.getIdx());
    is_wide() ? vmovsd(part, low) : vmovss(part, low);
  } else {
    is_wide() ? vmovupd(part, from) : vmovups(part, from);
  }
}

void VectorAssembler::Broadcast(const Vector& to, const Xbyak::Address& from) {
  is_wide() ? vbroadcastsd(to, from) : vbroadcastss(to, from);
}

void VectorAssembler::Repeat(const Vector& to, const Xbyak::RegExp& from, DType dtype) {
  if (SizeOf(dtype) >= 4) return Broadcast(to, ptr[from]);
  if (SizeOf(dtype) == 2) return vpbroadcastw(to, ptr[from]);
  if (dtype != DType::kBool) return vpbroadcastb(to, ptr[from]);
  movzx(edx, byte[from]);
  neg(edx);
  vmovd(xmm3, edx);
  vpbroadcastd(to, xmm3);
}

Xbyak::Xmm VectorAssembler::Packed(const Vector& whole, int size) const {
  return size * lanes() > 16 ? Xbyak::Ymm(whole.getIdx()) : Xbyak::Xmm(whole.getIdx());
}

void VectorAssembler::LoadNarrow(const Vector& to, const Xbyak::RegExp& from, int size,
                                 Amount amount) {
  const Xbyak::Xmm packed = Packed(to, size);
  if (amount == Amount::kPart) {
    size == 1 ? vmovdqu8(packed | k2 | T_z, ptr[from]) : vmovdqu16(packed | k2 | T_z, ptr[from]);
  } else {
    size* lanes() == 8 ? vmovq(packed, ptr[from]) : vmovups(packed, ptr[from]);
  }
}

void VectorAssembler::StoreNarrow(const Xbyak::RegExp& to, const Vector& from, int size,
                                  Amount amount) {
  const Xbyak::Xmm packed = Packed(from, size);
  if (amount == Amount::kWhole) {
    size* lanes() == 8 ? vmovq(ptr[to], packed) : vmovups(ptr[to], packed);
  } else if (has_masks()) {
    size == 1 ? vmovdqu8(ptr[to] | k2, packed) : vmovdqu16(ptr[to] | k2, packed);
  } else {
    size == 1 ? vpextrb(ptr[to], packed, 0) : vpextrw(ptr[to], packed, 0);
  }
}

void VectorAssembler::Truncate(const Vector& to, const Vector& from, int size) {
  const Xbyak::Xmm packed = Packed(to, size);
  if (has_masks()) return size == 1 ? vpmovdb(packed, from) : vpmovdw(packed, from);
  // Packing saturates, so the upper bits are cleared first.
  const auto upper = static_cast<std::uint8_t>(32 - (8 * size));
  vpslld(to, from, upper);
  vpsrld(to, to, upper);
  vextracti128(xmm3, to, 1);
  vpackusdw(packed, packed, xmm3);
  if (size == 1) vpackuswb(packed, packed, packed);
}

void VectorAssembler::MulAdd(const Vector& to, const Vector& a, const Vector& b, const Vector& c) {
  if (to == a || to == b) {
    const Vector& other = to == a ? b : a;
    is_wide() ? vfmadd213pd(to, other, c) : vfmadd213ps(to, other, c);
    return;
  }
  if (to != c) vmovaps(to, c);
  is_wide() ? vfmadd231pd(to, a, b) : vfmadd231ps(to, a, b);
}

void VectorAssembler::Compare(const Link& link, const Xbyak::Xmm& to, const Vector& a,
                              const Vector& b) {
  const auto mode = static_cast<std::uint8_t>(link.immediate);
  if (link.code == Link::kCompare) {
    is_wide() ? vcmppd(to, a, b, mode) : vcmpps(to, a, b, mode);
  } else if (link.code == Link::kEqualIntegers) {
    is_wide() ? vpcmpeqq(to, a, b) : vpcmpeqd(to, a, b);
  } else {
    is_wide() ? vpcmpgtq(to, a, b) : vpcmpgtd(to, a, b);
  }
}

void VectorAssembler::CompareToMask(const Link& link, const Vector& to, const Vector& a,
                                    const Vector& b) {
  const auto mode = static_cast<std::uint8_t>(link.immediate);
  if (link.code == Link::kCompare) {
    is_wide() ? vcmppd(k1, a, b, mode) : vcmpps(k1, a, b, mode);
  } else if (link.code == Link::kEqualIntegers) {
    is_wide() ? vpcmpeqq(k1, a, b) : vpcmpeqd(k1, a, b);
  } else {
    is_wide() ? vpcmpgtq(k1, a, b) : vpcmpgtd(k1, a, b);
  }
  is_wide() ? vpmovm2q(to, k1) : vpmovm2d(to, k1);
}

void VectorAssembler::Compute(const Link& link, const Vector& to,
                              const std::array<Vector, 3>& arguments) {
  const auto& [a, b, c] = arguments;
  const auto mode = static_cast<std::uint8_t>(link.immediate);
  const bool wide = is_wide();
  // clang-format off
  switch (link.code) {
    case Link::kLoad: case Link::kConstant: return;
    case Link::kAdd: return wide ? vaddpd(to, a, b) : vaddps(to, a, b);
    case Link::kSub: return wide ? vsubpd(to, a, b) : vsubps(to, a, b);
    case Link::kMul: return wide ? vmulpd(to, a, b) : vmulps(to, a, b);
    case Link::kDiv: return wide ? vdivpd(to, a, b) : vdivps(to, a, b);
    case Link::kMax: return wide ? vmaxpd(to, a, b) : vmaxps(to, a, b);
    case Link::kMin: return wide ? vminpd(to, a, b) : vminps(to, a, b);
    case Link::kSqrt: return wide ? vsqrtpd(to, a) : vsqrtps(to, a);
    case Link::kMulAdd: return MulAdd(to, a, b, c);
    case Link::kRound:
      if (has_masks()) return wide ? vrndscalepd(to, a, mode) : vrndscaleps(to, a, mode);
      return wide ? vroundpd(to, a, mode) : vroundps(to, a, mode);
    case Link::kCompare: case Link::kEqualIntegers: case Link::kGreaterIntegers:
      return has_masks() ? CompareToMask(link, to, a, b) : Compare(link, to, a, b);
    case Link::kAnd: return vandps(to, a, b);
    case Link::kOr: return vorps(to, a, b);
    case Link::kXor: return vxorps(to, a, b);
    case Link::kSelect:
      if (!has_masks()) return vblendvps(to, c, b, a);
      vmovaps(zmm3, a);
      vpternlogd(zmm3, b, c, 0xCA);  // a ? b : c
      return vmovaps(to, zmm3);
    case Link::kShiftLeft: return wide ? vpsllq(to, a, mode) : vpslld(to, a, mode);
    case Link::kShiftRight: return wide ? vpsrlq(to, a, mode) : vpsrld(to, a, mode);
    case Link::kAddIntegers: return wide ? vpaddq(to, a, b) : vpaddd(to, a, b);
    case Link::kSubIntegers: return wide ? vpsubq(to, a, b) : vpsubd(to, a, b);
    case Link::kMulIntegers: return vpmulld(to, a, b);
    case Link::kMaxIntegers: return vpmaxsd(to, a, b);
    case Link::kMinIntegers: return vpminsd(to, a, b);
    case Link::kToFloat: return vcvtdq2ps(to, a);
    case Link::kEstimateRsqrt: return has_masks() ? vrsqrt14ps(to, a) : vrsqrtps(to, a);
    case Link::kToInteger: return vcvttps2dq(to, a);
    case Link::kZeroExtend: return mode == 1 ? vpmovzxbd(to, Packed(a, 1)) : vpmovzxwd(to, Packed(a, 2));
    case Link::kSignExtend: return mode == 1 ? vpmovsxbd(to, Packed(a, 1)) : vpmovsxwd(to, Packed(a, 2));
    case Link::kTruncate: return Truncate(to, a, mode);
    case Link::kFromHalf: return vcvtph2ps(to, Packed(a, 2));
    case Link::kToHalf: return vcvtps2ph(Packed(to, 2), a, 0);  // To the nearest.
  }
  // clang-format on
}

}  // namespace sluice::cpu
