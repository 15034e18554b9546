// Which files a run may touch because its caller named them.
#ifndef SLUICE_TOOLS_C_API_FED_PATHS_H_
#define SLUICE_TOOLS_C_API_FED_PATHS_H_

#include <filesystem>
#include <span>
#include <vector>

#include "sluice/graph/graph.h"
#include "sluice/graph/tensor.h"

namespace sluice::c_api {

// For each of `feeds` that is a single string: that file, the files of the checkpoint with that
// prefix, and the temporary folders in which the savers of `graph` stage it.
std::vector<std::filesystem::path> FedPaths(const Graph& graph, std::span<const Tensor> feeds);

}  // namespace sluice::c_api

#endif  // SLUICE_TOOLS_C_API_FED_PATHS_H_
