#include "sluice/runtime/cuda/disk_cache.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/crc/crc32c.h"
#include "absl/strings/str_format.h"
#include "sluice/graph/error.h"
#include "sluice/graph/formats/file_access.h"

namespace sluice::cuda {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostEntries = 2048;
constexpr std::string_view kExtension = ".kernels";

fs::path Folder() {
  if (const char* folder = secure_getenv("SLUICE_KERNEL_CACHE")) return folder;
  const char* const cache = secure_getenv("XDG_CACHE_HOME");
  if (cache != nullptr && *cache == '/') return fs::path(cache) / "sluice/kernels";
  const char* const home = secure_getenv("HOME");
  return home != nullptr && *home == '/' ? fs::path(home) / ".cache/sluice/kernels" : "";
}

std::string Checksum(std::string_view bytes) {
  return absl::StrFormat("%08x", static_cast<std::uint32_t>(absl::ComputeCrc32c(bytes)));
}

// An entry is the whole key, so that keys with one checksum are told apart, then the value's
// checksum, and then the value. So a reader also notices an entry that is still being written.
std::optional<std::string> Read(const fs::path& path, const std::string& key) try {
  const std::string entry = internal::ReadBytes(path);
  const std::size_t start = key.size() + Checksum("").size();
  if (entry.size() <= start) return std::nullopt;
  std::string value = entry.substr(start);
  if (!entry.starts_with(key + Checksum(value))) return std::nullopt;
  return value;
} catch (const Error&) {
  return std::nullopt;
}

// Removes the older half of the entries if there are too many.
void MakeRoom(const fs::path& folder) {
  std::vector<std::pair<fs::file_time_type, fs::path>> entries;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.path().extension() == kExtension)
      entries.emplace_back(entry.last_write_time(), entry);
  }
  if (entries.size() < kMostEntries) return;
  std::ranges::sort(entries);
  entries.resize(entries.size() / 2);
  for (const auto& [time, path] : entries) fs::remove(path);
}

bool Write(const fs::path& path, const std::string& key, const std::string& value) try {
  fs::create_directories(path.parent_path());
  MakeRoom(path.parent_path());
  return (std::ofstream(path, std::ios::binary) << key << Checksum(value) << value).good();
} catch (const fs::filesystem_error&) {
  return false;
}

}  // namespace

std::string CachedOnDisk(const std::string& key, const std::function<std::string()>& compute) {
  const fs::path folder = Folder();
  if (folder.empty()) return compute();
  const fs::path path = folder / Checksum(key).append(kExtension);
  if (std::optional<std::string> value = Read(path, key)) return *std::move(value);
  std::string value = compute();
  Write(path, key, value);
  return value;
}

}  // namespace sluice::cuda
