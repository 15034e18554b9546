#include "sluice/tools/c_api/fed_paths.h"

#include <set>
#include <string>
#include <string_view>
#include <system_error>
#include <variant>

#include "sluice/graph/graph_state.h"

namespace sluice::c_api {
namespace {

bool IsOneString(const Tensor& tensor) {
  return tensor.dtype() == DType::kString && tensor.num_elements() == 1;
}

// A sharded saver appends a constant such as "_temp_1f3a/part" to the prefix.
void AddStagingSuffixes(const std::vector<const Node*>& nodes, std::set<std::string>& suffixes) {
  for (const Node* node : nodes) {
    const auto* value = std::get_if<Tensor>(node->FindAttr("value"));
    if (value == nullptr || !IsOneString(*value)) continue;
    const auto text = value->scalar<std::string_view>();
    if (text.starts_with("_temp") && text.ends_with("/part"))
      suffixes.emplace(text.substr(0, text.find('/')));
  }
}

}  // namespace

std::vector<std::filesystem::path> FedPaths(const Graph& graph, std::span<const Tensor> feeds) {
  std::set<std::string> suffixes = {"", ".index", ".data-00000-of-00001", ".data-00000-of-00002"};
  AddStagingSuffixes(graph.state().nodes(), suffixes);
  for (const Function* function : graph.state().functions())
    AddStagingSuffixes(function->nodes, suffixes);
  std::vector<std::filesystem::path> paths;
  for (const Tensor& feed : feeds) {
    if (!IsOneString(feed)) continue;
    const auto fed = feed.scalar<std::string>();
    // Text such as "/" or "." would otherwise open a whole tree.
    std::error_code ignored;
    if (fed.empty() || std::filesystem::is_directory(fed, ignored)) continue;
    for (const std::string& suffix : suffixes) paths.emplace_back(fed + suffix);
  }
  return paths;
}

}  // namespace sluice::c_api
