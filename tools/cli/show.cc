// The `show` command.
#include <filesystem>
#include <optional>
#include <sstream>
#include <string>

#include "absl/strings/match.h"
#include "sluice/graph/formats/file.h"
#include "sluice/graph/formats/graph_file.h"
#include "sluice/graph/view/draw.h"
#include "sluice/runtime/model.h"
#include "sluice/tools/cli/commands.h"
#include "sluice/tools/cli/progress.h"

namespace sluice::cli {

std::string TitleOf(const Flags& flags) {
  const std::filesystem::path model = flags.model;
  return model.parent_path().filename() / model.filename();
}

void Show(const Flags& flags, std::ostream& /*out*/) {
  const bool is_text = absl::EndsWithIgnoreCase(flags.drawing, ".txt");
  std::optional<Profile> profile;
  if (is_text || flags.plan || !flags.signature.empty() || !flags.fetches.empty() ||
      !flags.targets.empty()) {
    profile = ProfileModel(flags);
  }
  const Progress progress("drawing");
  if (is_text) {
    std::ostringstream text;
    PrintPlan(*profile, text);
    internal::WriteFile(flags.drawing, [&](const internal::Sink& sink) { sink(text.view()); });
    return;
  }
  Draw(profile ? profile->graph : LoadGraph(Model::GraphPath(flags.model), flags.tags),
       flags.drawing,
       {.title = TitleOf(flags),
        .depth = flags.depth,
        .focus = flags.focus,
        .radius = flags.radius,
        .profile = profile ? &*profile : nullptr,
        .plan = flags.plan});
}

}  // namespace sluice::cli
