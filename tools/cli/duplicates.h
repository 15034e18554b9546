#ifndef SLUICE_TOOLS_CLI_DUPLICATES_H_
#define SLUICE_TOOLS_CLI_DUPLICATES_H_

#include <span>
#include <vector>

#include "sluice/graph/node.h"

namespace sluice::cli {

// The groups of nodes that compute the same thing, largest first: they have the same op and
// attributes, and their inputs are the same or duplicates too. Equal constants and reads of one
// variable count as the same, but are not reported. `nodes` must each follow their inputs. Takes
// linear time.
std::vector<std::vector<const Node*>> FindDuplicates(std::span<const Node* const> nodes);

}  // namespace sluice::cli

#endif  // SLUICE_TOOLS_CLI_DUPLICATES_H_
