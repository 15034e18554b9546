// Files of sorted keys and values in LevelDB's table format, which checkpoints use.
#ifndef SLUICE_GRAPH_FORMATS_SORTED_TABLE_H_
#define SLUICE_GRAPH_FORMATS_SORTED_TABLE_H_

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "sluice/graph/formats/file.h"

namespace sluice::internal {

// Reads blocks as they are needed, and verifies their checksums. Safe to use from several threads.
// Every method throws if what it reads is damaged.
class SortedTable {
 public:
  explicit SortedTable(const std::filesystem::path& path);
  SortedTable(const SortedTable&) = delete;
  SortedTable& operator=(const SortedTable&) = delete;
  ~SortedTable();

  // Calls `visit` for each key, in order.
  void ForEach(
      const std::function<void(std::string_view key, std::string_view value)>& visit) const;
  // Throws if there is no such key.
  std::string Get(std::string_view key) const;

  // Whether the file at `path` ends as a table does.
  static bool IsAt(const std::filesystem::path& path);

 private:
  class Reader;

  std::unique_ptr<Reader> reader_;
};

void WriteSortedTable(const std::map<std::string, std::string>& entries, const Sink& sink);

}  // namespace sluice::internal

#endif  // SLUICE_GRAPH_FORMATS_SORTED_TABLE_H_
