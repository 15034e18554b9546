#include "sluice/graph/formats/unfinished_files.h"

#include <unistd.h>

#include <array>
#include <atomic>
#include <filesystem>

namespace sluice::internal {
namespace {

std::array<std::atomic<const char*>, 64>& Entries() {
  static constinit std::array<std::atomic<const char*>, 64> entries{};
  return entries;
}

}  // namespace

UnfinishedFile::UnfinishedFile(const std::filesystem::path& path) : path_(path) {
  for (std::atomic<const char*>& entry : Entries()) {
    if (const char* vacant = nullptr; entry.compare_exchange_strong(vacant, path_.c_str())) {
      entry_ = &entry;
      return;
    }
  }
}

UnfinishedFile::~UnfinishedFile() {
  if (entry_ != nullptr) *entry_ = nullptr;
}

void UnfinishedFile::RemoveAll() {
  for (const std::atomic<const char*>& entry : Entries()) {
    if (const char* path = entry) unlink(path);
  }
}

}  // namespace sluice::internal
