#include "sluice/graph/formats/events/record_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <bit>
#include <cerrno>
#include <string>
#include <system_error>
#include <tuple>
#include <utility>

#include "absl/crc/crc32c.h"
#include "absl/strings/str_cat.h"
#include "sluice/graph/formats/file.h"
#include "sluice/graph/formats/masked_crc.h"
#include "sluice/graph/message.h"

namespace sluice::internal {
namespace {

template <typename Integer>
std::string LittleEndian(Integer number) {
  static_assert(std::endian::native == std::endian::little);
  return {std::bit_cast<std::array<char, sizeof(Integer)>>(number).data(), sizeof(Integer)};
}

std::string Checksum(std::string_view bytes) {
  return LittleEndian(Masked(absl::ComputeCrc32c(bytes)));
}

}  // namespace

RecordFile::RecordFile(const std::filesystem::path& path) : path_(path) {
  std::error_code error;
  if (path.has_parent_path()) std::filesystem::create_directories(path.parent_path(), error);
  if (error) Fail(error.value());
  descriptor_ = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0666);
  if (descriptor_ < 0) Fail(errno);
}

RecordFile::~RecordFile() {
  if (descriptor_ >= 0) close(descriptor_);
}

void RecordFile::Append(std::string_view bytes) {
  const std::string length = LittleEndian<std::uint64_t>(bytes.size());
  const std::string record = absl::StrCat(length, Checksum(length), bytes, Checksum(bytes));
  const std::scoped_lock lock(mutex_);
  if (descriptor_ < 0) {
    throw Failure(ErrorCode::kFailedPrecondition, "cannot write '", path_.string(),
                  "': it has been closed");
  }
  for (std::string_view rest = record; !rest.empty();) {
    const ssize_t written = write(descriptor_, rest.data(), rest.size());
    if (written >= 0) {
      rest.remove_prefix(written);
    } else if (const int cause = errno; cause != EINTR) {
      // Readers stop at a broken record, so it would hide all later ones.
      std::ignore = ftruncate(descriptor_, size_);
      Fail(cause);
    }
  }
  size_ += std::ssize(record);
}

void RecordFile::Close() {
  const std::scoped_lock lock(mutex_);
  if (descriptor_ >= 0 && close(std::exchange(descriptor_, -1)) != 0) Fail(errno);
}

void RecordFile::Fail(int number) const {
  const Error cause = SystemError(number);
  throw Failure(cause.code(), "cannot write '", path_.string(), "': ", cause.what());
}

}  // namespace sluice::internal
