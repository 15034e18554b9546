// Builds the functions that If and While hold. Internal to the library.
#ifndef SLUICE_OPS_BODY_H_
#define SLUICE_OPS_BODY_H_

#include <functional>
#include <initializer_list>
#include <source_location>
#include <string_view>
#include <vector>

#include "sluice/graph/graph.h"
#include "sluice/graph/node.h"

namespace sluice::internal {

// A new function, whose nodes are those that `build` adds and whose results are what it returns.
// It is unfinished until CaptureOuterNodes has been called.
Function& BuildBody(const Graph& graph, std::string_view name,
                    const std::vector<TensorType>& parameters,
                    const std::function<std::vector<Output>(const std::vector<Output>&)>& build,
                    const std::source_location& location);

// Finishes the bodies of the node `caller`. Each tensor from outside that any of them uses becomes
// a further parameter of all of them, and a further input of `caller`. Control dependencies on
// nodes outside move to `caller`.
void CaptureOuterNodes(const Graph& graph, std::initializer_list<Function*> bodies,
                       NodeSpec& caller, const std::source_location& location);

}  // namespace sluice::internal

#endif  // SLUICE_OPS_BODY_H_
