#ifndef SLUICE_RUNTIME_COMPILER_COMPILE_H_
#define SLUICE_RUNTIME_COMPILER_COMPILE_H_

#include <cstdint>
#include <span>

#include "sluice/runtime/compiler/expand.h"
#include "sluice/runtime/compiler/place.h"

namespace sluice::compiler {

// Expands `subgraph` and applies every pass.
Module Compile(const Subgraph& subgraph, const Pattern& pattern,
               std::span<const std::int64_t> answers, const Placement& placement);

}  // namespace sluice::compiler

#endif  // SLUICE_RUNTIME_COMPILER_COMPILE_H_
