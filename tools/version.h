// The version of this release. The install script reads it from here too.
#ifndef SLUICE_TOOLS_VERSION_H_
#define SLUICE_TOOLS_VERSION_H_

#include <string_view>

namespace sluice {

inline constexpr std::string_view kVersion = "0.1.0";

}  // namespace sluice

#endif  // SLUICE_TOOLS_VERSION_H_
