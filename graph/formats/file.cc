#include "sluice/graph/formats/file.h"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <system_error>

#include "absl/cleanup/cleanup.h"
#include "sluice/graph/message.h"

namespace sluice::internal {
namespace {

namespace fs = std::filesystem;

struct Closer {
  void operator()(std::FILE* stream) const { static_cast<void>(std::fclose(stream)); }
};
using Stream = std::unique_ptr<std::FILE, Closer>;

void Check(bool succeeded) {
  if (!succeeded) throw SystemError(errno);
}

Stream Open(const fs::path& path, const char* mode) {
  Stream stream(std::fopen(path.c_str(), mode));
  Check(stream != nullptr);
  return stream;
}

void Fill(std::FILE* stream, const std::function<void(const Sink&)>& write) {
  write([&](std::string_view bytes) {
    Check(bytes.empty() || std::fwrite(bytes.data(), bytes.size(), 1, stream) == 1);
  });
  Check(std::fflush(stream) == 0);
}

// Makes a rename in `folder` outlast a power cut. Some file systems cannot, which is no failure.
void SyncFolder(const fs::path& folder) {
  const int descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return;
  fsync(descriptor);
  close(descriptor);
}

void Replace(const fs::path& path, const std::function<void(const Sink&)>& write) {
  static std::atomic<unsigned> counter;
  const fs::path folder = path.parent_path();
  fs::path temporary;
  Stream stream;
  while (stream == nullptr) {
    temporary = folder / Message(".sluice-", getpid(), "-", counter++, ".tmp");
    stream.reset(std::fopen(temporary.c_str(), "wbxe"));
    Check(stream != nullptr || errno == EEXIST);
  }
  absl::Cleanup discard = [&] { unlink(temporary.c_str()); };
  std::error_code ignored;
  if (const fs::file_status old = fs::status(path, ignored); fs::exists(old)) {
    fs::permissions(temporary, old.permissions(), ignored);
  }
  Fill(stream.get(), write);
  Check(fsync(fileno(stream.get())) == 0);
  Check(std::fclose(stream.release()) == 0);
  Check(std::rename(temporary.c_str(), path.c_str()) == 0);
  std::move(discard).Cancel();
  SyncFolder(folder);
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

}  // namespace

void ReadFile(const fs::path& path, const std::function<void(const InputFile&)>& read) {
  NamingPath("read", path, [&] {
    if (fs::is_directory(path)) throw InvalidArgument("it is a folder, not a file");
    const Stream stream = Open(path, "rbe");
    InputFile file{.stream = stream.get()};
    if (fs::is_regular_file(path)) file.size = fs::file_size(path);
    read(file);
  });
}

void WriteFile(const fs::path& path, const std::function<void(const Sink&)>& write) {
  NamingPath("write", path, [&] {
    if (fs::exists(path) && !fs::is_regular_file(path)) {
      Fill(Open(path, "wbe").get(), write);
    } else {
      Replace(fs::weakly_canonical(fs::absolute(path)), write);
    }
  });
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
