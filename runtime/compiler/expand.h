#ifndef SLUICE_RUNTIME_COMPILER_EXPAND_H_
#define SLUICE_RUNTIME_COMPILER_EXPAND_H_

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "sluice/ops/primitives/program.h"
#include "sluice/runtime/compiler/pattern.h"
#include "sluice/runtime/compiler/prune.h"

namespace sluice::compiler {

// A subgraph as a program. Its parameters are the feeds and then the variables.
struct Module {
  // A variable's new value, which is one of the results.
  struct Update {
    int variable;
    // Whether it may be written straight over the old value; see UpdateInPlace.
    bool in_place = false;
  };

  std::unique_ptr<ir::SizeTable> sizes;
  ir::Program program;
  // The results are the fetches, and then one for each of these.
  std::vector<Update> updates;
  // Whether expansion stopped at a value that only a run has, such as a fed axis. The program's one
  // result is then that value, as an int64, and it changes nothing.
  bool is_probe = false;
};

// Turns each node into primitives. `answers` are the results of the probes so far.
Module Expand(const Subgraph& subgraph, const Pattern& pattern,
              std::span<const std::int64_t> answers);

}  // namespace sluice::compiler

#endif  // SLUICE_RUNTIME_COMPILER_EXPAND_H_
