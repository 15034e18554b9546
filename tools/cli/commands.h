// The commands of the `sluice` program. Each prints to `out`, and throws if it fails. See
// docs/command_line.md.
#ifndef SLUICE_TOOLS_CLI_COMMANDS_H_
#define SLUICE_TOOLS_CLI_COMMANDS_H_

#include <cstdint>
#include <iosfwd>
#include <stdexcept>
#include <string>
#include <vector>

#include "sluice/graph/view/profile.h"

namespace sluice::cli {

struct Flags {
  std::string model;
  std::string checkpoint;
  std::vector<std::string> tags;
  std::string signature;
  std::vector<std::string> readable;
  std::vector<std::string> writable;
  std::vector<std::string> init;
  // Each is NAME=VALUE.
  std::vector<std::string> feeds;
  std::vector<std::string> fetches;
  std::vector<std::string> targets;
  std::int64_t steps = 1;
  std::string out;
  bool freeze = false;
  int threads = 0;
  std::string device;
  bool tf32 = false;
  bool log_placement = false;
  double seconds = 1;
  bool json = false;
  bool profile = false;
  std::string trace;
  std::string drawing;
  int depth = 0;
  std::string focus;
  int radius = 2;
  bool plan = false;
};

// Flags that do not go together, or do not suit the model.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The profile of `flags.steps` runs, after one that warms up.
Profile ProfileModel(const Flags& flags);

// A drawing's title. Pages get passed around, so it has only the end of the model's path.
std::string TitleOf(const Flags& flags);

void Show(const Flags& flags, std::ostream& out);
void Run(const Flags& flags, std::ostream& out);
void Bench(const Flags& flags, std::ostream& out);
void Inspect(const Flags& flags, std::ostream& out);
void Convert(const Flags& flags, std::ostream& out);
void Devices(const Flags& flags, std::ostream& out);

}  // namespace sluice::cli

#endif  // SLUICE_TOOLS_CLI_COMMANDS_H_
