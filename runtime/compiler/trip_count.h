#ifndef SLUICE_RUNTIME_COMPILER_TRIP_COUNT_H_
#define SLUICE_RUNTIME_COMPILER_TRIP_COUNT_H_

#include <optional>

#include "sluice/ops/primitives/program.h"

namespace sluice::compiler {

// How often a While of `outer` runs its body, if it counts from 0 in steps of 1 up to a size and
// nothing else can end it. The body's loops must not be fused yet.
std::optional<ir::Size> TripCount(const ir::Program& outer, const ir::Instruction& loop);

}  // namespace sluice::compiler

#endif  // SLUICE_RUNTIME_COMPILER_TRIP_COUNT_H_
