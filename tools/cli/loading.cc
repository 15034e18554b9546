#include "sluice/tools/cli/loading.h"

#include <iostream>
#include <map>
#include <ranges>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "sluice/tools/cli/progress.h"

namespace sluice::cli {

Model LoadModel(const Flags& flags) {
  const Progress progress("loading");
  const SessionOptions session{.threads = flags.threads,
                               .device = absl::AsciiStrToUpper(flags.device),
                               .placement_log = flags.log_placement ? &std::cerr : nullptr,
                               .allow_tf32 = flags.tf32,
                               .readable_paths = {flags.readable.begin(), flags.readable.end()},
                               .writable_paths = {flags.writable.begin(), flags.writable.end()}};
  Model model(flags.model,
              {.checkpoint = flags.checkpoint, .tags = flags.tags, .session = session});
  if (!flags.init.empty())
    model.session().Prepare({.targets = {flags.init.begin(), flags.init.end()}})();
  return model;
}

SignatureDef ChosenSignature(const Model& model, const Flags& flags) {
  if (!flags.signature.empty()) return model.signature(flags.signature);
  if (!flags.fetches.empty() || !flags.targets.empty()) return {};
  if (!model.signatures().empty()) return model.signature();
  if (!flags.init.empty() && !flags.freeze) return {};
  throw UsageError(
      "nothing to compute: give --fetch or --target; `sluice inspect MODEL` lists them");
}

std::vector<std::string> FetchNames(const SignatureDef& signature, const Flags& flags) {
  const auto keys = signature.outputs | std::views::keys;
  return flags.fetches.empty() ? std::vector<std::string>(keys.begin(), keys.end()) : flags.fetches;
}

std::string TensorName(const std::map<std::string, TensorInfo>& tensors, const std::string& name) {
  const auto found = tensors.find(name);
  return found == tensors.end() ? name : found->second.name;
}

}  // namespace sluice::cli
