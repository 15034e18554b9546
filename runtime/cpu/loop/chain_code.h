#ifndef SLUICE_RUNTIME_CPU_LOOP_CHAIN_CODE_H_
#define SLUICE_RUNTIME_CPU_LOOP_CHAIN_CODE_H_

#include <memory>

#include "sluice/runtime/cpu/loop/chain.h"
#include "sluice/runtime/cpu/loop/step.h"

namespace sluice::cpu {

// Whether the processor has AVX2, and the system lets a process run code that it has written.
// Otherwise each operation is a plain loop.
bool CanRunChains();

// The code for `chain`, which stays mapped for as long as the pointer lives. Recent chains are
// remembered, so one is rarely generated twice. Safe to call from several threads.
std::shared_ptr<const ChainFunction> CompileChain(const Chain& chain);

}  // namespace sluice::cpu

#endif  // SLUICE_RUNTIME_CPU_LOOP_CHAIN_CODE_H_
