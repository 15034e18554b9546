#include "sluice/graph/formats/file_system.h"

#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <filesystem>
#include <string_view>

namespace sluice::internal {
namespace {

namespace fs = std::filesystem;

std::atomic<FileSystem*> in_use;

}  // namespace

ssize_t FileSystem::Write(int descriptor, std::string_view bytes) {
  return write(descriptor, bytes.data(), bytes.size());
}

int FileSystem::Fsync(int descriptor) { return fsync(descriptor); }

int FileSystem::Rename(const fs::path& from, const fs::path& to) {
  return std::rename(from.c_str(), to.c_str());
}

int FileSystem::Link(const fs::path& from, const fs::path& to) {
  return link(from.c_str(), to.c_str());
}

int FileSystem::Unlink(const fs::path& path) { return unlink(path.c_str()); }

FileSystem& FileSystem::Current() {
  static auto* const real = new FileSystem;
  FileSystem* const replacement = in_use;
  return replacement != nullptr ? *replacement : *real;
}

void FileSystem::Replace(FileSystem* replacement) { in_use = replacement; }

}  // namespace sluice::internal
