// The `convert` command.

#include <filesystem>
#include <iosfwd>
#include <ostream>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "sluice/graph/formats/graph_file.h"
#include "sluice/runtime/saver.h"
#include "sluice/tools/cli/commands.h"
#include "sluice/tools/cli/loading.h"
#include "sluice/tools/cli/progress.h"

namespace sluice::cli {
namespace {

Graph Frozen(const Model& model, const Flags& flags) {
  const SignatureDef signature = ChosenSignature(model, flags);
  std::vector<Operation> kept;
  const auto keep = [&](const std::string& tensor) {
    kept.push_back(model.graph().operation(tensor.substr(0, tensor.find(':'))));
  };
  for (const std::string& name : FetchNames(signature, flags))
    keep(TensorName(signature.outputs, name));
  return Freeze(model.session(), kept);
}

}  // namespace

void Convert(const Flags& flags, std::ostream& /*out*/) {
  const std::string extension =
      absl::AsciiStrToLower(std::filesystem::path(flags.out).extension().native());
  const bool is_folder = extension != ".pb" && extension != ".pbtxt" && extension != ".meta";
  if (flags.freeze && is_folder)
    throw UsageError("--freeze writes a file, whose name ends in .pb or .pbtxt");
  if (!flags.freeze && !is_folder) {
    if (!flags.checkpoint.empty() || !flags.init.empty()) {
      throw UsageError(
          "a graph file holds no values; add --freeze, or name a folder for a SavedModel");
    }
    const Progress progress("converting");
    return SaveGraph(LoadGraph(Model::GraphPath(flags.model), flags.tags), flags.out);
  }
  const Model model = LoadModel(flags);
  const Progress progress("writing");
  if (!is_folder) return SaveGraph(Frozen(model, flags), flags.out);
  Saver(model.graph()).Export(model.session(), flags.out);
}

}  // namespace sluice::cli
