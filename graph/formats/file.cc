#include "sluice/graph/formats/file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "sluice/graph/formats/file_system.h"
#include "sluice/graph/message.h"

namespace sluice::internal {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kStagedPrefix = ".sluice-";
constexpr std::string_view kStagedSuffix = ".tmp";
constexpr mode_t kAnyoneWrites = 0666;  // Less the umask.

struct Closer {
  void operator()(std::FILE* stream) const { static_cast<void>(std::fclose(stream)); }
};

void Check(bool succeeded) {
  if (!succeeded) throw SystemError(errno);
}

Descriptor Open(const fs::path& path, int flags) {
  return Descriptor(open(path.c_str(), flags | O_CLOEXEC, kAnyoneWrites));
}

// Some file systems have no locks, and are used without.
void Lock(const Descriptor& file) {
  while (flock(file.get(), LOCK_EX) != 0 && errno == EINTR) {
  }
}

void WriteAll(const Descriptor& file, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = FileSystem::Current().Write(file.get(), bytes);
    Check(written >= 0 || errno == EINTR);
    bytes.remove_prefix(std::max<ssize_t>(written, 0));
  }
}

void Fill(const Descriptor& file, const std::function<void(const Sink&)>& write) {
  constexpr std::size_t kBufferSize = 1 << 16;
  std::string buffer;
  write([&](std::string_view bytes) {
    if (buffer.size() + bytes.size() > kBufferSize) {
      WriteAll(file, buffer);
      buffer.clear();
    }
    if (bytes.size() > kBufferSize) return WriteAll(file, bytes);
    buffer += bytes;
  });
  WriteAll(file, buffer);
}

// Makes a change of names in `folder` outlast a power cut. Some file systems cannot, which is no
// failure.
void SyncFolder(const fs::path& folder) {
  const Descriptor file = Open(folder, O_RDONLY | O_DIRECTORY);
  Check(file.get() < 0 || FileSystem::Current().Fsync(file.get()) == 0 || errno == EINVAL ||
        errno == ENOTSUP);
}

// A staged file is locked as long as its process lives.
void RemoveIfAbandoned(const fs::path& staged) {
  const Descriptor file = Open(staged, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
  if (flock(file.get(), LOCK_EX | LOCK_NB) == 0) FileSystem::Current().Unlink(staged);
}

}  // namespace

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

void ReadFile(const fs::path& path, const std::function<void(const InputFile&)>& read) {
  NamingPath("read", path, [&] {
    if (fs::is_directory(path)) throw InvalidArgument("it is a folder, not a file");
    const std::unique_ptr<std::FILE, Closer> stream(std::fopen(path.c_str(), "rbe"));
    Check(stream != nullptr);
    InputFile file{.stream = stream.get()};
    if (fs::is_regular_file(path)) file.size = fs::file_size(path);
    read(file);
  });
}

SeekableFile::SeekableFile(fs::path path) : path_(std::move(path)) {
  NamingPath("read", path_, [&] {
    // Opening a pipe would otherwise wait for a writer.
    file_ = Open(path_, O_RDONLY | O_NONBLOCK);
    struct stat status{};
    Check(file_.get() >= 0 && fstat(file_.get(), &status) == 0);
    if (!S_ISREG(status.st_mode)) throw InvalidArgument("it is not a regular file");
    size_ = status.st_size;
  });
}

void SeekableFile::Read(std::uint64_t offset, std::span<char> bytes) const {
  NamingPath("read", path_, [&] {
    for (std::size_t done = 0; done < bytes.size();) {
      const ssize_t count = pread(file_.get(), &bytes[done], bytes.size() - done, offset + done);
      Check(count >= 0 || errno == EINTR);
      if (count == 0) throw Failure(ErrorCode::kDataLoss, "it is truncated");
      done += std::max<ssize_t>(count, 0);
    }
  });
}

StagedFile::StagedFile(fs::path path, const std::function<void(const Sink&)>& write)
    : path_(std::move(path)) {
  static std::atomic<unsigned> counter;
  NamingPath("write", path_, [&] {
    target_ = fs::weakly_canonical(fs::absolute(path_));
    // LockFolder() may remove the file between its creation and its lock.
    do {
      temporary_ =
          target_.parent_path() / Message(kStagedPrefix, getpid(), "-", counter++, kStagedSuffix);
      listed_.emplace(temporary_);
      file_ = Open(temporary_, O_WRONLY | O_CREAT | O_EXCL);
      Check(file_.get() >= 0 || errno == EEXIST);
      Lock(file_);
    } while (file_.get() < 0 || !fs::exists(temporary_));
    absl::Cleanup discard = [&] { FileSystem::Current().Unlink(temporary_); };

    std::error_code ignored;
    if (const fs::file_status old = fs::status(target_, ignored); fs::exists(old)) {
      fs::permissions(temporary_, old.permissions(), ignored);
    }
    Fill(file_, write);
    std::move(discard).Cancel();
  });
}

StagedFile::~StagedFile() {
  if (!temporary_.empty()) FileSystem::Current().Unlink(temporary_);
}

void StagedFile::Sync() {
  NamingPath("write", path_,
             [&] { Check(is_synced_ || FileSystem::Current().Fsync(file_.get()) == 0); });
  is_synced_ = true;
}

void StagedFile::Commit() {
  Sync();
  NamingPath("write", path_, [&] {
    Check(FileSystem::Current().Rename(temporary_, target_) == 0);
    temporary_.clear();
    SyncFolder(target_.parent_path());
  });
}

void WriteFile(const fs::path& path, const std::function<void(const Sink&)>& write) {
  std::error_code ignored;
  if (!fs::exists(path, ignored) || IsFile(path)) return StagedFile(path, write).Commit();
  NamingPath("write", path, [&] {
    const Descriptor file = Open(path, O_WRONLY);
    Check(file.get() >= 0);
    Fill(file, write);
  });
}

Descriptor LockFolder(const fs::path& folder) {
  const fs::path named = folder.empty() ? "." : folder;
  Descriptor lock;
  NamingPath("write in", named, [&] {
    fs::path existing = fs::absolute(named);
    while (!fs::exists(existing)) existing = existing.parent_path();
    fs::create_directories(named);
    for (fs::path made = fs::absolute(named); made != existing;)
      SyncFolder(made = made.parent_path());
    lock = Open(named, O_RDONLY | O_DIRECTORY);
    Check(lock.get() >= 0);
  });
  Lock(lock);
  for (const std::string& name : ListFolder(named)) {
    if (name.starts_with(kStagedPrefix) && name.ends_with(kStagedSuffix))
      RemoveIfAbandoned(named / name);
  }
  return lock;
}

std::vector<std::string> ListFolder(const fs::path& folder) {
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(folder.empty() ? "." : folder, error);
       !error && entry != fs::directory_iterator(); entry.increment(error)) {
    names.push_back(entry->path().filename());
  }
  std::ranges::sort(names);
  return names;
}

bool IsFile(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

bool IsFolder(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

void NamingPath(std::string_view verb, const fs::path& path, const std::function<void()>& action) {
  const auto named = [&](const Error& cause) {
    return Failure(cause.code(), "cannot ", verb, " '", path.string(), "': ", cause.what());
  };
  try {
    action();
  } catch (const Error& error) {
    throw named(error);
  } catch (const fs::filesystem_error& error) {
    throw named(SystemError(error.code().value()));
  }
}

Error SystemError(int number) {
  const std::string text = std::generic_category().message(number);
  switch (number) {
    case ENOENT:
    case ENOTDIR:
      return {ErrorCode::kNotFound, text};
    case EACCES:
    case EPERM:
    case EROFS:
      return {ErrorCode::kPermissionDenied, text};
    case ENOSPC:
    case EDQUOT:
    case EFBIG:
      return {ErrorCode::kResourceExhausted, text};
    default:
      return {ErrorCode::kFailedPrecondition, text};
  }
}

}  // namespace sluice::internal
