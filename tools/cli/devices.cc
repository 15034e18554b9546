// The `devices` command.

#include "sluice/runtime/devices.h"

#include <ostream>
#include <string>

#include "absl/strings/str_format.h"
#include "sluice/tools/cli/commands.h"

namespace sluice::cli {

void Devices(const Flags& /*flags*/, std::ostream& out) {
  for (const auto& [name, description, problem, warnings] : ListDevices()) {
    out << absl::StrFormat("%-6s %s\n", name, description.empty() ? "none" : description);
    if (!problem.empty())
      out << (description.empty() ? "       " : "       cannot be used: ") << problem << '\n';
    for (const std::string& warning : warnings) out << "       " << warning << '\n';
  }
}

}  // namespace sluice::cli
