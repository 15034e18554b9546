#ifndef SLUICE_GRAPH_FORMATS_EVENTS_RECORD_FILE_H_
#define SLUICE_GRAPH_FORMATS_EVENTS_RECORD_FILE_H_

#include <cstdint>
#include <filesystem>
#include <mutex>
#include <string_view>

namespace sluice::internal {

// A new file in TensorFlow's TFRecord format. Safe to use from several threads. Every Error names
// the path.
class RecordFile {
 public:
  // Creates the folders of `path`. Throws if the file exists.
  explicit RecordFile(const std::filesystem::path& path);
  RecordFile(const RecordFile&) = delete;
  RecordFile& operator=(const RecordFile&) = delete;
  ~RecordFile();

  const std::filesystem::path& path() const { return path_; }

  // Hands a whole record to the system, or throws and leaves the file as it was.
  void Append(std::string_view bytes);
  void Close();

 private:
  [[noreturn]] void Fail(int number) const;

  std::filesystem::path path_;
  std::mutex mutex_;
  // Negative once the file is closed.
  int descriptor_ = -1;
  std::int64_t size_ = 0;
};

}  // namespace sluice::internal

#endif  // SLUICE_GRAPH_FORMATS_EVENTS_RECORD_FILE_H_
