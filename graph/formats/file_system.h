// The calls through which files are written, which tests replace to make them fail. Internal to the
// library.
#ifndef SLUICE_GRAPH_FORMATS_FILE_SYSTEM_H_
#define SLUICE_GRAPH_FORMATS_FILE_SYSTEM_H_

#include <sys/types.h>

#include <filesystem>
#include <string_view>

namespace sluice::internal {

// Each method has the contract of the POSIX call of its name, and by default makes that call.
class FileSystem {
 public:
  virtual ~FileSystem() = default;

  virtual ssize_t Write(int descriptor, std::string_view bytes);
  virtual int Fsync(int descriptor);
  virtual int Rename(const std::filesystem::path& from, const std::filesystem::path& to);
  virtual int Link(const std::filesystem::path& from, const std::filesystem::path& to);
  virtual int Unlink(const std::filesystem::path& path);

  // The one that the process uses. Replace() with null brings the real one back.
  static FileSystem& Current();
  static void Replace(FileSystem* replacement);
};

}  // namespace sluice::internal

#endif  // SLUICE_GRAPH_FORMATS_FILE_SYSTEM_H_
