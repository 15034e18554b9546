#include "sluice/graph/formats/graph_file.h"

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/match.h"
#include "sluice/graph/formats/attr_proto.h"
#include "sluice/graph/formats/file.h"
#include "sluice/graph/formats/file_access.h"
#include "sluice/graph/formats/graph_def.h"
#include "sluice/graph/formats/meta_graph.h"
#include "sluice/graph/formats/model_files.h"
#include "sluice/graph/message.h"

namespace sluice {
namespace {

namespace fs = std::filesystem;

enum class Kind : std::uint8_t { kGraphDef, kMetaGraph, kSavedModel };

Graph WithVariablesCollected(const Graph& graph) {
  internal::CollectVariables(graph);
  return graph;
}

Graph Load(Kind kind, const fs::path& path, const std::vector<std::string>& tags) {
  Graph graph;
  if (kind == Kind::kGraphDef) {
    internal::ReadFile(path, [&](const auto& file) { graph = internal::ReadGraphDef(file); });
    return WithVariablesCollected(graph);
  }
  const std::uint64_t size = internal::SeekableFile(path).size();
  internal::NamingPath("read", path, [&] { internal::SizeLimit().Spend(size); });
  const std::string bytes = internal::ReadBytes(path);
  internal::NamingPath("read", path, [&] {
    graph = kind == Kind::kMetaGraph
                ? internal::ReadMetaGraph(bytes)
                : internal::ReadSavedModel(bytes, tags, fs::absolute(path).parent_path());
  });
  return graph;
}

fs::path SavedModelIn(const fs::path& folder) {
  for (const char* name : {"saved_model.pb", "saved_model.pbtxt"}) {
    if (internal::IsFile(folder / name)) return folder / name;
  }
  throw internal::Failure(ErrorCode::kNotFound, "cannot read '", folder.string(),
                          "': it is a folder with no saved_model.pb, so it is not a SavedModel");
}

bool EndsWith(const fs::path& path, std::string_view suffix) {
  return absl::EndsWithIgnoreCase(path.native(), suffix);
}

}  // namespace

Graph LoadGraph(const fs::path& path, const std::vector<std::string>& tags) {
  if (internal::IsFolder(path)) return Load(Kind::kSavedModel, SavedModelIn(path), tags);
  const Kind named = path.stem() == "saved_model" ? Kind::kSavedModel
                     : EndsWith(path, ".meta")    ? Kind::kMetaGraph
                                                  : Kind::kGraphDef;
  try {
    return Load(named, path, tags);
  } catch (const Error&) {
    // Files are often named like another kind, but the name tells which error to report.
    for (const Kind kind : {Kind::kGraphDef, Kind::kMetaGraph, Kind::kSavedModel}) {
      try {
        if (kind != named && internal::IsFile(path)) return Load(kind, path, tags);
      } catch (const Error&) {
        continue;
      }
    }
    throw;
  }
}

void SaveGraph(const Graph& graph, const fs::path& path) {
  internal::WriteFile(path, [&](const internal::Sink& sink) {
    if (EndsWith(path, ".meta"))
      return sink(internal::SerializeMetaGraph(graph, internal::SavedVariables(graph)));
    internal::WriteGraphDef(
        graph, EndsWith(path, ".pbtxt") ? GraphFormat::kText : GraphFormat::kBinary, sink);
  });
}

Graph ParseGraph(std::string_view bytes) {
  try {
    return WithVariablesCollected(internal::ReadGraphDef(bytes));
  } catch (const Error& error) {
    throw internal::Failure(error.code(), "cannot parse the graph: ", error.what());
  }
}

std::string SerializeGraph(const Graph& graph, GraphFormat format) {
  std::string bytes;
  internal::WriteGraphDef(graph, format, [&](std::string_view more) { bytes += more; });
  return bytes;
}

}  // namespace sluice
