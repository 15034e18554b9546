#include "sluice/graph/formats/graph_file.h"

#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>

#include "absl/strings/match.h"
#include "sluice/graph/formats/file.h"
#include "sluice/graph/formats/graph_def.h"
#include "sluice/graph/message.h"

namespace sluice {
namespace {

// What `path`, which did not load, looks like instead. Empty if nothing that TensorFlow writes.
std::string_view Lookalike(const std::filesystem::path& path) {
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) return "a folder";
  if (!std::filesystem::exists(path, ignored)) return {};
  if (path.stem() == "saved_model") return "a SavedModel";
  if (path.extension() == ".meta") return "a MetaGraphDef";
  return {};
}

}  // namespace

Graph LoadGraph(const std::filesystem::path& path) {
  Graph graph;
  try {
    internal::ReadFile(path, [&](const auto& file) { graph = internal::ReadGraphDef(file); });
  } catch (const Error&) {
    const std::string_view lookalike = Lookalike(path);
    if (lookalike.empty()) throw;
    throw internal::InvalidArgument("cannot read '", path.string(), "': it is ", lookalike,
                                    ", not a GraphDef file; freeze the model to get one");
  }
  return graph;
}

void SaveGraph(const Graph& graph, const std::filesystem::path& path) {
  const GraphFormat format =
      absl::EndsWithIgnoreCase(path.native(), ".pbtxt") ? GraphFormat::kText : GraphFormat::kBinary;
  internal::WriteFile(path,
                      [&](const auto& sink) { internal::WriteGraphDef(graph, format, sink); });
}

Graph ParseGraph(std::string_view bytes) {
  try {
    return internal::ReadGraphDef(bytes);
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
