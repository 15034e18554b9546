// The ops that a graph starts from. Only these name a graph: all others take it from their inputs.
#ifndef SLUICE_OPS_SOURCES_H_
#define SLUICE_OPS_SOURCES_H_

#include <source_location>
#include <string_view>

#include "sluice/graph/dtype.h"
#include "sluice/graph/graph.h"
#include "sluice/graph/shape.h"
#include "sluice/graph/tensor.h"
#include "sluice/ops/operand.h"

namespace sluice {

// A tensor that always holds `value`.
Output Constant(const Graph& graph, const Tensor& value, std::string_view name = {},
                std::source_location location = std::source_location::current());

// A tensor that must be fed to any run that needs it. A size of -1 leaves a dimension open.
Output Placeholder(const Graph& graph, DType dtype, const Shape& shape = Shape::Unknown(),
                   std::string_view name = {},
                   std::source_location location = std::source_location::current());

// A placeholder that holds `fallback` in runs that do not feed it.
Output PlaceholderWithDefault(const Operand& fallback, const Shape& shape = Shape::Unknown(),
                              std::string_view name = {});

}  // namespace sluice

#endif  // SLUICE_OPS_SOURCES_H_
