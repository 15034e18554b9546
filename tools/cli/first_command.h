#ifndef SLUICE_TOOLS_CLI_FIRST_COMMAND_H_
#define SLUICE_TOOLS_CLI_FIRST_COMMAND_H_

#include <string>
#include <vector>

#include "sluice/graph/graph.h"
#include "sluice/tools/cli/commands.h"

namespace sluice::cli {

// A `sluice run` line for a shell, which runs the model's default signature, or else computes the
// likeliest of `outputs`. Empty if there is neither.
std::string FirstCommand(const Flags& flags, const Graph& graph,
                         const std::vector<const Node*>& outputs);

}  // namespace sluice::cli

#endif  // SLUICE_TOOLS_CLI_FIRST_COMMAND_H_
