#include "sluice/graph/view/text.h"

#include <utf8_validity.h>

#include <algorithm>
#include <array>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "sluice/graph/graph_state.h"

namespace sluice::view {

std::string Printable(std::string_view bytes) {
  std::string text;
  text.reserve(bytes.size());
  while (!bytes.empty()) {
    const std::size_t valid = utf8_range::SpanStructurallyValid(bytes);
    const std::string_view piece = bytes.substr(0, valid + 1);
    for (std::size_t i = 0; i < piece.size(); ++i) {
      if (i == valid || absl::ascii_iscntrl(piece[i])) {
        text += absl::CHexEscape(piece.substr(i, 1));
      } else {
        text += piece[i];
      }
    }
    bytes.remove_prefix(piece.size());
  }
  return text;
}

std::string Shortened(std::string_view bytes, std::size_t length) {
  constexpr std::size_t kLongestCharacter = 4;
  std::string text = Printable(bytes.substr(0, (length + 1) * kLongestCharacter));
  std::size_t characters = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool continues = (static_cast<unsigned char>(text[i]) & 0xC0U) == 0x80U;
    if (!continues && ++characters > length) return text.substr(0, i) + "…";
  }
  return text;
}

std::string JsonString(std::string_view bytes) {
  const std::string escaped =
      absl::StrReplaceAll(Printable(bytes), {{"\\", R"(\\)"}, {"\"", R"(\")"}, {"<", R"(\u003c)"}});
  return absl::StrCat("\"", escaped, "\"");
}

std::string Duration(double seconds) {
  if (seconds >= 1) return absl::StrFormat("%.2f s", seconds);
  if (seconds >= 1e-3) return absl::StrFormat("%.2f ms", seconds * 1e3);
  return absl::StrFormat("%.2f us", seconds * 1e6);
}

std::string Bytes(double bytes) {
  if (bytes >= 1e9) return absl::StrFormat("%.1f GB", bytes / 1e9);
  if (bytes >= 1e6) return absl::StrFormat("%.1f MB", bytes / 1e6);
  if (bytes >= 1e3) return absl::StrFormat("%.1f kB", bytes / 1e3);
  return absl::StrFormat("%.0f B", bytes);
}

std::string FullName(const Node& node) {
  return node.function == nullptr ? node.name : absl::StrCat(node.function->name, "/", node.name);
}

std::string Title(const Profile::Step& step) {
  if (step.nodes.empty()) return "(copy)";
  const std::string name = FullName(*step.nodes.front().node);
  return step.nodes.size() == 1 ? name : absl::StrCat(name, " +", step.nodes.size() - 1);
}

std::string_view NameOf(Profile::Fate fate) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"pruned", "free", "dropped", "folded", "fused", "alone"});
  return kNames.at(static_cast<std::size_t>(fate));
}

std::string Summary(const Profile& profile) {
  std::size_t nodes = profile.graph.state().nodes().size();
  for (const Function* function : profile.graph.state().functions()) {
    nodes += function->nodes.size();
  }
  std::map<Profile::Fate, std::size_t> counts = {
      {Profile::Fate::kPruned, nodes - std::min(nodes, profile.fates.size())}};
  for (const auto& [node, fate] : profile.fates) ++counts[fate];
  const std::string fates = absl::StrJoin(counts, ", ", [](std::string* out, const auto& count) {
    absl::StrAppend(out, count.second, " ", NameOf(count.first));
  });
  return absl::StrCat(nodes, " nodes (", fates, ") in ", profile.steps.size(),
                      " steps, with an arena of ", Bytes(static_cast<double>(profile.arena_bytes)));
}

}  // namespace sluice::view
