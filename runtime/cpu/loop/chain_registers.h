#ifndef SLUICE_RUNTIME_CPU_LOOP_CHAIN_REGISTERS_H_
#define SLUICE_RUNTIME_CPU_LOOP_CHAIN_REGISTERS_H_

#include <vector>

#include "sluice/runtime/cpu/loop/chain.h"

namespace sluice::cpu {

// Where the values of a chain are kept. Loads and constants have no home: they are read at each
// use.
struct Homes {
  struct Home {
    int group = -1;
    // From the link `spilled_at` on, the value is in `slot` on the stack instead.
    int spilled_at = -1;
    int slot = -1;
    // The value that must go to the stack to make room for this one.
    int evicts = -1;
  };

  // By link.
  std::vector<Home> values;
  int slots = 0;
};

// Shares out `groups` groups of registers, at least four. A result may take the group of an
// argument that is not needed again.
Homes AllocateRegisters(const Chain& chain, int groups);

}  // namespace sluice::cpu

#endif  // SLUICE_RUNTIME_CPU_LOOP_CHAIN_REGISTERS_H_
