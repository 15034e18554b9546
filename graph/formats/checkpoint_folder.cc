#include "sluice/graph/formats/checkpoint_folder.h"

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <ranges>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/strip.h"
#include "sluice/graph/formats/bundle.h"
#include "sluice/graph/formats/checkpoint.h"
#include "sluice/graph/formats/file.h"
#include "sluice/graph/formats/file_access.h"
#include "sluice/graph/formats/sorted_table.h"
#include "sluice/graph/formats/text_proto.h"
#include "sluice/graph/message.h"

namespace sluice {
namespace internal {
namespace {

namespace fs = std::filesystem;

// `name` without `mark` and the "-00000-of-00002" after it, if it ends so.
std::optional<std::string_view> WithoutShard(std::string_view name, std::string_view mark) {
  std::optional<std::string_view> rest = WithoutStep(name);
  if (!rest || !absl::ConsumeSuffix(&*rest, "-of")) return std::nullopt;
  rest = WithoutStep(*rest);
  return rest && absl::ConsumeSuffix(&*rest, mark) ? rest : std::nullopt;
}

std::vector<fs::path> Shards(const fs::path& prefix, std::string_view mark) {
  std::vector<fs::path> paths;
  for (const std::string& name : ListFolder(prefix.parent_path())) {
    if (WithoutShard(name, mark) == prefix.filename().native())
      paths.push_back(prefix.parent_path() / name);
  }
  return paths;
}

bool Exists(const fs::path& prefix) {
  return IsFile(IndexPath(prefix)) || !SliceTablePaths(prefix).empty();
}

// A list may have been written on another machine, so only what is in the folder counts.
std::optional<std::string> Within(const fs::path& folder, std::string_view listed) {
  listed = listed.substr(0, listed.find("-??"));  // A sharded V1 checkpoint is listed as a pattern.
  const fs::path path = fs::path(listed).lexically_normal();
  if (path.is_relative() && !path.empty() && *path.begin() != ".." && Exists(folder / path)) {
    return path.string();
  }
  const std::string name(listed.substr(listed.find_last_of("/\\") + 1));
  return !name.empty() && Exists(folder / name) ? std::optional(name) : std::nullopt;
}

fs::path CheckpointIn(const fs::path& folder) {
  if (const auto latest = LatestCheckpoint(folder)) return *latest;
  if (const auto variables = PrefixOf(folder / "variables" / "variables")) return *variables;
  std::vector<std::string> names;
  for (std::string_view name : ListFolder(folder)) {
    if (absl::ConsumeSuffix(&name, ".index")) names.emplace_back(name);
  }
  if (names.size() == 1) return folder / names[0];
  if (names.empty())
    throw Failure(ErrorCode::kNotFound, "there is no checkpoint in '", folder.string(), "'");
  throw InvalidArgument("'", folder.string(),
                        "' has several checkpoints and no list of them; name one: ", Join(names));
}

}  // namespace

std::optional<std::string_view> WithoutStep(std::string_view name) {
  const std::size_t dash = name.find_last_not_of("0123456789");
  if (dash == std::string_view::npos || name[dash] != '-' || dash + 1 == name.size())
    return std::nullopt;
  return name.substr(0, dash);
}

std::vector<fs::path> SliceTablePaths(const fs::path& prefix) {
  return SortedTable::IsAt(prefix) ? std::vector{prefix} : Shards(prefix, "");
}

std::vector<fs::path> DataPaths(const fs::path& prefix) { return Shards(prefix, ".data"); }

std::optional<fs::path> PrefixOf(const fs::path& path) {
  if (IsFile(IndexPath(path))) return path;
  // An index is a table too, so a file's name is tried before its content.
  fs::path prefix = WithoutShard(path.native(), ".data")
                        .value_or(WithoutShard(path.native(), "").value_or(path.native()));
  if (path.extension() == ".index" || path.extension() == ".meta") prefix.replace_extension();
  return Exists(prefix) ? std::optional(prefix) : std::nullopt;
}

fs::path FindCheckpoint(const fs::path& path) {
  if (const auto prefix = PrefixOf(path)) return *prefix;
  if (IsFolder(path)) return CheckpointIn(path);
  if (path.filename() == kCheckpointList && IsFile(path)) return CheckpointIn(path.parent_path());
  const std::vector<std::string> others = ListedCheckpoints(path.parent_path());
  throw Failure(ErrorCode::kNotFound, "there is no checkpoint at '", path.string(), "'",
                others.empty() ? "" : "; the latest in that folder is '" + others.back() + "'");
}

std::vector<std::string> ListedCheckpoints(const fs::path& folder) {
  const fs::path list = folder / kCheckpointList;
  if (!IsFile(list)) return {};
  const std::string text = ReadBytes(list);
  proto::CheckpointState state;
  NamingPath("read", list, [&] { ParseText(text, state); });
  state.add_all_model_checkpoint_paths(state.model_checkpoint_path());
  std::vector<std::string> names;
  std::set<std::string> seen;
  for (const std::string& listed : state.all_model_checkpoint_paths() | std::views::reverse) {
    const std::optional<std::string> name = Within(folder, listed);
    if (name && seen.insert(*name).second) names.push_back(*name);
  }
  std::ranges::reverse(names);
  return names;
}

std::string CheckpointListText(const std::vector<std::string>& names) {
  proto::CheckpointState state;
  state.set_model_checkpoint_path(names.back());
  state.mutable_all_model_checkpoint_paths()->Add(names.begin(), names.end());
  return PrintText(state);
}

}  // namespace internal

std::optional<std::filesystem::path> LatestCheckpoint(const std::filesystem::path& folder) {
  const std::vector<std::string> names = internal::ListedCheckpoints(folder);
  return names.empty() ? std::nullopt : std::optional(folder / names.back());
}

}  // namespace sluice
