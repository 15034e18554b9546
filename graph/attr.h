#ifndef SLUICE_GRAPH_ATTR_H_
#define SLUICE_GRAPH_ATTR_H_

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "sluice/graph/dtype.h"
#include "sluice/graph/shape.h"
#include "sluice/graph/tensor.h"

namespace sluice {

// Names a function in the graph's library.
struct FunctionName {
  std::string name;
};

// A serialized AttrValue that no other alternative holds whole. It is saved as it was loaded.
struct OpaqueAttr {
  std::string bytes;
};

// The value of a node's attribute. Files do not say what an empty list is a list of, so any empty
// list stands for all of them.
using Attr =
    std::variant<std::int64_t, float, bool, std::string, DType, Shape, Tensor, FunctionName,
                 std::vector<std::int64_t>, std::vector<float>, std::vector<std::string>,
                 std::vector<DType>, std::vector<Shape>, std::vector<FunctionName>, OpaqueAttr>;

// The functions that `attr` names.
std::span<const FunctionName> FunctionsIn(const Attr& attr);

// A node's attributes, by name.
using Attrs = std::vector<std::pair<std::string, Attr>>;

}  // namespace sluice

#endif  // SLUICE_GRAPH_ATTR_H_
