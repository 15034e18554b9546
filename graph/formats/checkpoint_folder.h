// Which files of a folder are which checkpoint's, and its list of checkpoints.
#ifndef SLUICE_GRAPH_FORMATS_CHECKPOINT_FOLDER_H_
#define SLUICE_GRAPH_FORMATS_CHECKPOINT_FOLDER_H_

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace sluice::internal {

// The name of the file that lists a folder's checkpoints.
inline constexpr std::string_view kCheckpointList = "checkpoint";

// The prefix of the checkpoint that `path` is the prefix of, or a file of, if that exists.
std::optional<std::filesystem::path> PrefixOf(const std::filesystem::path& path);

// The same, also for a folder. Throws if there is no checkpoint, or no telling which is meant.
std::filesystem::path FindCheckpoint(const std::filesystem::path& path);

// The files of a V1 checkpoint, and the data files of a V2 one, for any number of shards.
std::vector<std::filesystem::path> SliceTablePaths(const std::filesystem::path& prefix);
std::vector<std::filesystem::path> DataPaths(const std::filesystem::path& prefix);

// The checkpoints that `folder` lists and still has, oldest first, relative to it.
std::vector<std::string> ListedCheckpoints(const std::filesystem::path& folder);

// The text of such a list.
std::string CheckpointListText(const std::vector<std::string>& names);

// `name` without the "-123" that a step adds, if it has one.
std::optional<std::string_view> WithoutStep(std::string_view name);

}  // namespace sluice::internal

#endif  // SLUICE_GRAPH_FORMATS_CHECKPOINT_FOLDER_H_
