// Where the examples keep their files.
#ifndef SLUICE_EXAMPLES_FOLDER_H_
#define SLUICE_EXAMPLES_FOLDER_H_

#include <cstdlib>
#include <filesystem>
#include <string_view>

namespace examples {

// The folder that the user named, or if `given` is null, the temporary one called `name`.
inline std::filesystem::path Folder(const char* given, std::string_view name) {
  if (given == nullptr) return std::filesystem::temp_directory_path() / name;
  // `bazel run` starts a program in a folder of its own, and says here where it was called from.
  const char* origin = std::getenv("BUILD_WORKING_DIRECTORY");  // NOLINT(concurrency-mt-unsafe)
  return std::filesystem::path(origin != nullptr ? origin : "") / given;
}

}  // namespace examples

#endif  // SLUICE_EXAMPLES_FOLDER_H_
