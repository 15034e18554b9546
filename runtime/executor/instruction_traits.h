// What a plan needs to know of each primitive.
#ifndef SLUICE_RUNTIME_EXECUTOR_INSTRUCTION_TRAITS_H_
#define SLUICE_RUNTIME_EXECUTOR_INSTRUCTION_TRAITS_H_

#include "sluice/ops/primitives/program.h"

namespace sluice::executor {

// The dtypes that can be in a GPU's memory. The others refer to the host's.
inline constexpr DTypeSet kGpuTypes = kNumbers | DType::kBool;

// Whether a device runs it. The plan itself runs the others.
bool RunsOnDevice(const ir::Instruction& instruction);

// Whether it finds memory for its outputs itself, since only running it tells their sizes.
bool OwnsOutputs(const ir::Instruction& instruction);

// Whether it may write `output` to the very memory of the buffer `input`, which it reads.
bool CanOverwrite(const ir::Program& program, const ir::Instruction& instruction, int input,
                  const ir::View& output);

// Every size in its views and its primitive, leaving out bodies.
ir::Sizes SizesIn(const ir::Instruction& instruction);

}  // namespace sluice::executor

#endif  // SLUICE_RUNTIME_EXECUTOR_INSTRUCTION_TRAITS_H_
