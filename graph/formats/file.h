// Reading a file, and replacing one atomically.
#ifndef SLUICE_GRAPH_FORMATS_FILE_H_
#define SLUICE_GRAPH_FORMATS_FILE_H_

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <functional>
#include <optional>
#include <string_view>

#include "sluice/graph/error.h"

namespace sluice::internal {

struct InputFile {
  std::FILE* stream = nullptr;
  // A pipe has none.
  std::optional<std::uint64_t> size;
};

// Takes the next bytes of a file.
using Sink = std::function<void(std::string_view bytes)>;

// Opens `path` for the duration of `read`. Every Error, also one from `read`, gains the path.
void ReadFile(const std::filesystem::path& path, const std::function<void(const InputFile&)>& read);

// Puts what `write` produces at `path`, all at once and durably, or else leaves the path as it was.
// A link is followed, and a device or pipe is written directly. Every Error gains the path.
void WriteFile(const std::filesystem::path& path, const std::function<void(const Sink&)>& write);

// The Error for a value of errno.
Error SystemError(int number);

}  // namespace sluice::internal

#endif  // SLUICE_GRAPH_FORMATS_FILE_H_
