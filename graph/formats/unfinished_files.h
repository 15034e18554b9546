// Lets a program that is being ended remove the files that it has half written.
#ifndef SLUICE_GRAPH_FORMATS_UNFINISHED_FILES_H_
#define SLUICE_GRAPH_FORMATS_UNFINISHED_FILES_H_

#include <atomic>
#include <filesystem>

namespace sluice::internal {

// Lists a path for as long as it lives. Of very many at once, some may go unlisted.
class UnfinishedFile {
 public:
  explicit UnfinishedFile(const std::filesystem::path& path);
  UnfinishedFile(const UnfinishedFile&) = delete;
  UnfinishedFile& operator=(const UnfinishedFile&) = delete;
  ~UnfinishedFile();

  // Removes all the listed files. A signal handler may call it.
  static void RemoveAll();

 private:
  std::filesystem::path path_;
  std::atomic<const char*>* entry_ = nullptr;
};

}  // namespace sluice::internal

#endif  // SLUICE_GRAPH_FORMATS_UNFINISHED_FILES_H_
