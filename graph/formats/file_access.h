// Whole files for the ops that read them. Internal to the library.
#ifndef SLUICE_GRAPH_FORMATS_FILE_ACCESS_H_
#define SLUICE_GRAPH_FORMATS_FILE_ACCESS_H_

#include <filesystem>
#include <span>
#include <string>

namespace sluice::internal {

// Throws unless `path` is a regular file, since a pipe or a device might never end.
std::string ReadBytes(const std::filesystem::path& path);

// Whether `path`, with its links followed, is one of `allowed` or is inside one.
bool IsWithin(std::span<const std::filesystem::path> allowed, const std::filesystem::path& path);

// As ReadBytes(), but also throws unless that holds.
std::string ReadBytesWithin(std::span<const std::filesystem::path> allowed,
                            const std::filesystem::path& path);

}  // namespace sluice::internal

#endif  // SLUICE_GRAPH_FORMATS_FILE_ACCESS_H_
