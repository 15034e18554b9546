// Writes the data that page/model.js reads. Each row is a list, and text goes by its place in one
// table, which keeps a large graph's page small and quick to parse.
#include "sluice/graph/view/html.h"

#include <string_view>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "sluice/graph/view/text.h"

namespace sluice::view {
namespace {

constexpr std::string_view kPage =
#include "sluice/graph/view/page.inc"
    ;

// The strings that it is given must outlive it.
class StringTable {
 public:
  int operator()(std::string_view text) {
    const auto [entry, is_new] = numbers_.try_emplace(text, static_cast<int>(numbers_.size()));
    if (is_new) absl::StrAppend(&json_, json_.empty() ? "" : ",", JsonString(text));
    return entry->second;
  }

  const std::string& json() const { return json_; }

 private:
  absl::flat_hash_map<std::string_view, int> numbers_;
  std::string json_;
};

template <typename T, typename Format>
std::string List(const T& items, const Format& format) {
  return absl::StrCat("[", absl::StrJoin(items, ",", format), "]");
}

void AppendVertex(const Vertex& vertex, StringTable& text, std::string* out) {
  const bool is_lacking = vertex.node != nullptr && vertex.node->def == nullptr;
  absl::StrAppend(out, "[", text(vertex.name), ",", text(vertex.label), ",", text(vertex.op), ",",
                  text(vertex.kind.name), ",", text(vertex.kind.colour), ",", text(vertex.device),
                  ",", text(vertex.note), ",", text(vertex.fate), ",", vertex.box, ",", vertex.host,
                  ",", is_lacking ? 1 : 0, ",", vertex.seconds, ",");
  absl::StrAppend(
      out,
      List(vertex.outputs,
           [&](std::string* list, const std::string& type) { absl::StrAppend(list, text(type)); }),
      ",",
      List(vertex.inputs,
           [](std::string* list, const Input& input) {
             absl::StrAppend(list, input.from, ",", input.output, ",", int{input.kind});
           }),
      ",",
      List(vertex.facts,
           [&](std::string* list, const auto& fact) {
             absl::StrAppend(list, text(fact.first), ",", text(fact.second));
           }),
      ",", List(vertex.related, absl::AlphaNumFormatter()), "]");
}

void AppendDiagram(const Diagram& diagram, StringTable& text, std::string* out) {
  absl::StrAppend(
      out, R"({"boxes":)",
      List(diagram.boxes,
           [&](std::string* list, const Box& box) {
             absl::StrAppend(list, "[", text(box.label), ",", int{box.kind}, ",", box.parent, "]");
           }),
      R"(,"vertices":)",
      List(diagram.vertices,
           [&](std::string* list, const Vertex& vertex) { AppendVertex(vertex, text, list); }),
      "}");
}

}  // namespace

std::string Html(std::span<const Diagram> diagrams, const DrawOptions& options, int focus) {
  StringTable text;
  const std::string rows = List(diagrams, [&](std::string* list, const Diagram& diagram) {
    AppendDiagram(diagram, text, list);
  });
  const std::string summary = options.profile != nullptr ? Summary(*options.profile) : "";
  const std::pair<std::string_view, std::string_view> page = absl::StrSplit(kPage, "{{data}}");
  return absl::StrCat(page.first, R"({"title":)", JsonString(options.title), R"(,"summary":)",
                      JsonString(summary), R"(,"first":)", options.plan ? 1 : 0, R"(,"depth":)",
                      options.depth, R"(,"focus":)", focus, R"(,"strings":[)", text.json(),
                      R"(],"diagrams":)", rows, "}", page.second);
}

}  // namespace sluice::view
