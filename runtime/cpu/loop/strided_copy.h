#ifndef SLUICE_RUNTIME_CPU_LOOP_STRIDED_COPY_H_
#define SLUICE_RUNTIME_CPU_LOOP_STRIDED_COPY_H_

#include <cstdint>

#include "sluice/runtime/cpu/loop/step.h"

namespace sluice::cpu {

// The step that copies elements of `size` bytes between operands of any strides. The two must be
// apart, or else the very same.
Step CopyStep(const Operand& to, const Operand& from, Spread spread, std::int64_t size);

}  // namespace sluice::cpu

#endif  // SLUICE_RUNTIME_CPU_LOOP_STRIDED_COPY_H_
