// A run of element-wise operations that pass their values on in vector registers. chain_math.h
// builds one from scalar operations, and chain_code.h turns it into machine code.
#ifndef SLUICE_RUNTIME_CPU_LOOP_CHAIN_H_
#define SLUICE_RUNTIME_CPU_LOOP_CHAIN_H_

#include <array>
#include <compare>
#include <cstdint>
#include <vector>

#include "sluice/graph/dtype.h"

namespace sluice::cpu {

// One vector instruction. Its arguments are earlier links. A bool is a lane of all ones or zeros.
// Numbers of 1 or 2 bytes lie side by side at the start of a vector, as in memory.
struct Link {
  // clang-format off
  enum Code : std::uint8_t {
    kLoad,      // From the port numbered `immediate`.
    kConstant,  // The bits of `immediate`.
    // On floating-point numbers. kMax and kMin give their second argument if either is NaN.
    kAdd, kSub, kMul, kDiv, kMax, kMin, kSqrt, kMulAdd,
    kRound, kCompare,  // In x86's mode `immediate`.
    // On bits.
    kAnd, kOr, kXor, kSelect,
    kShiftLeft, kShiftRight,  // By `immediate`.
    // On signed integers. The last four are for 32 bits only.
    kAddIntegers, kSubIntegers, kEqualIntegers, kGreaterIntegers,
    kMulIntegers, kMaxIntegers, kMinIntegers, kToFloat,
    // For float32 only. The estimate has at least 11 bits, and kToInteger gives -2^31 if it overflows.
    kEstimateRsqrt, kToInteger,
    // Between 32 bits and integers of `immediate` bytes, or float16.
    kZeroExtend, kSignExtend, kTruncate, kFromHalf, kToHalf,
  };
  // clang-format on

  Code code;
  std::array<int, 3> args = {-1, -1, -1};
  std::uint64_t immediate = 0;
  // The port that the result is written to, if any.
  int store = -1;

  friend auto operator<=>(const Link&, const Link&) = default;
};

// What the code knows of an Operand. It reads the rest as it runs, so one code serves all sizes.
struct Port {
  int base;
  DType dtype;
  // Whether one value stands for a whole line, and whether lines differ.
  bool repeats;
  bool by_line;

  friend auto operator<=>(const Port&, const Port&) = default;
};

struct Chain {
  // The bytes in a lane: 4 or 8.
  int width;
  std::vector<Port> ports;
  std::vector<Link> links;

  // Returns the link's number.
  int Add(const Link& link) {
    links.push_back(link);
    return static_cast<int>(links.size()) - 1;
  }

  friend auto operator<=>(const Chain&, const Chain&) = default;
};

}  // namespace sluice::cpu

#endif  // SLUICE_RUNTIME_CPU_LOOP_CHAIN_H_
