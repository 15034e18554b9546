// Ops on the bits of numbers. Those that combine two bit by bit are in logic.h.
#ifndef SLUICE_OPS_BITS_H_
#define SLUICE_OPS_BITS_H_

#include <string_view>

#include "sluice/graph/graph.h"
#include "sluice/ops/operand.h"

namespace sluice {

// Integers shifted by `count` bits, which is brought into [0, width). RightShift() keeps the sign.
Output LeftShift(const Operand& x, const Operand& count, std::string_view name = {});
Output RightShift(const Operand& x, const Operand& count, std::string_view name = {});

// How many bits of each integer are set, as a uint8.
Output PopulationCount(const Operand& x, std::string_view name = {});

// The same bytes as numbers of `dtype`. Narrower ones add a last axis, and wider ones use it up.
Output Bitcast(const Operand& x, DType dtype, std::string_view name = {});

}  // namespace sluice

#endif  // SLUICE_OPS_BITS_H_
