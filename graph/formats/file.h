// Reading a file, and replacing one atomically.
#ifndef SLUICE_GRAPH_FORMATS_FILE_H_
#define SLUICE_GRAPH_FORMATS_FILE_H_

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sluice/graph/error.h"
#include "sluice/graph/formats/unfinished_files.h"

namespace sluice::internal {

struct InputFile {
  std::FILE* stream = nullptr;
  // A pipe has none.
  std::optional<std::uint64_t> size;
};

// Takes the next bytes of a file.
using Sink = std::function<void(std::string_view bytes)>;

// Owns a file descriptor, or -1.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  int get() const { return number_; }

 private:
  int number_;
};

// Opens `path` for the duration of `read`. Every Error, also one from `read`, gains the path.
void ReadFile(const std::filesystem::path& path, const std::function<void(const InputFile&)>& read);

// A regular file that is read at any offsets, from any threads. Every Error gains the path.
class SeekableFile {
 public:
  explicit SeekableFile(std::filesystem::path path);

  std::uint64_t size() const { return size_; }
  // Throws unless it can fill `bytes`.
  void Read(std::uint64_t offset, std::span<char> bytes) const;

 private:
  std::filesystem::path path_;
  Descriptor file_;
  std::uint64_t size_ = 0;
};

// The new content of a file, which is beside it under a temporary name until it is committed.
// Several can be staged first, so that a full disk changes none. Every Error gains the path.
class StagedFile {
 public:
  // Stages what `write` produces. A link at `path` is followed.
  StagedFile(std::filesystem::path path, const std::function<void(const Sink&)>& write);
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;
  ~StagedFile();

  // Waits until the content is on the disk.
  void Sync();
  // Puts the content at the path, all at once and durably.
  void Commit();

 private:
  std::filesystem::path path_;
  std::filesystem::path target_;
  // Empty once committed.
  std::filesystem::path temporary_;
  std::optional<UnfinishedFile> listed_;
  Descriptor file_;
  bool is_synced_ = false;
};

// Stages and commits. A device or pipe is written directly.
void WriteFile(const std::filesystem::path& path, const std::function<void(const Sink&)>& write);

// Creates `folder` if need be, waits until no other thread or process holds this lock on it, and
// removes the files that killed processes left staged there. The lock lasts as long as the result.
Descriptor LockFolder(const std::filesystem::path& folder);

// The names in `folder`, sorted; none if it cannot be listed.
std::vector<std::string> ListFolder(const std::filesystem::path& folder);

// Whether there is a regular file, or a folder, at `path` or where it links to.
bool IsFile(const std::filesystem::path& path);
bool IsFolder(const std::filesystem::path& path);

// Runs `action`, and puts "cannot `verb` 'path': " before its errors.
void NamingPath(std::string_view verb, const std::filesystem::path& path,
                const std::function<void()>& action);

// The Error for a value of errno.
Error SystemError(int number);

}  // namespace sluice::internal

#endif  // SLUICE_GRAPH_FORMATS_FILE_H_
