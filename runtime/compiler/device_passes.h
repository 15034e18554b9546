// The passes that spread a program over devices, in the order they are applied. The others come
// between the first and the second. Each is in the file of its name, and includes bodies.

#ifndef SLUICE_RUNTIME_COMPILER_DEVICE_PASSES_H_
#define SLUICE_RUNTIME_COMPILER_DEVICE_PASSES_H_

#include <span>

#include "sluice/ops/primitives/program.h"
#include "sluice/runtime/compiler/place.h"

namespace sluice::compiler {

// Gives each instruction its node's device, if that can run it. A Gather on a GPU gets a Check of
// its indices.
void AssignDevices(ir::Program& program, ir::SizeTable& sizes, const Placement& placement);

// For a result that may stay where it is computed.
inline constexpr int kAnyDevice = -1;

// Gives each buffer a device, and copies it, once, to each other device that reads it. The spans
// have the device of each parameter and each result. What a loop only reads is copied before it.
void InsertTransfers(ir::Program& program, std::span<const int> parameters,
                     std::span<const int> results);

// Reorders instructions so that the host waits for a GPU as seldom as it can.
void GroupByDevice(ir::Program& program);

}  // namespace sluice::compiler

#endif  // SLUICE_RUNTIME_COMPILER_DEVICE_PASSES_H_
