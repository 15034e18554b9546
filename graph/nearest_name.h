#ifndef SLUICE_GRAPH_NEAREST_NAME_H_
#define SLUICE_GRAPH_NEAREST_NAME_H_

#include <optional>
#include <span>
#include <string_view>

namespace sluice::internal {

// The one of `names` that `typed` was most likely meant to be, if any is close: it differs by a few
// letters, by case, or by the scopes in front of it.
std::optional<std::string_view> NearestName(std::string_view typed,
                                            std::span<const std::string_view> names);

}  // namespace sluice::internal

#endif  // SLUICE_GRAPH_NEAREST_NAME_H_
