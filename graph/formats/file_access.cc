#include "sluice/graph/formats/file_access.h"

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <span>
#include <string>
#include <system_error>

#include "sluice/graph/formats/file.h"
#include "sluice/graph/message.h"

namespace sluice::internal {
namespace {

namespace fs = std::filesystem;

// Empty if the links cannot be followed.
fs::path Resolved(const fs::path& path) {
  std::error_code ignored;
  const fs::path resolved = fs::weakly_canonical(fs::absolute(path, ignored), ignored);
  return resolved.has_filename() ? resolved : resolved.parent_path();
}

}  // namespace

std::string ReadBytes(const fs::path& path) {
  std::error_code ignored;
  if (fs::is_other(path, ignored)) {
    throw InvalidArgument("cannot read '", path.string(), "': it is not a regular file");
  }
  std::string bytes;
  ReadFile(path, [&](const InputFile& file) {
    bytes.resize(file.size.value_or(0));
    if (std::fread(bytes.data(), 1, bytes.size(), file.stream) != bytes.size()) {
      throw Failure(ErrorCode::kDataLoss, "it ended early");
    }
  });
  return bytes;
}

bool IsWithin(std::span<const fs::path> allowed, const fs::path& path) {
  const fs::path file = Resolved(path);
  return std::ranges::any_of(allowed, [&](const fs::path& place) {
    const fs::path root = Resolved(place);
    return !root.empty() && std::ranges::mismatch(root, file).in1 == root.end();
  });
}

std::string ReadBytesWithin(std::span<const fs::path> allowed, const fs::path& path) {
  if (IsWithin(allowed, path)) return ReadBytes(path);
  throw Failure(ErrorCode::kPermissionDenied, "a loaded graph may read only its own files, and '",
                path.string(), "' is not one; allow it with SessionOptions::readable_paths, or ",
                "with --allow-read on the command line");
}

}  // namespace sluice::internal
