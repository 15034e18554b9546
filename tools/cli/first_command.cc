#include "sluice/tools/cli/first_command.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <ranges>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "sluice/graph/dependency_order.h"
#include "sluice/graph/formats/checkpoint.h"
#include "sluice/graph/formats/model_files.h"
#include "sluice/graph/formats/signature.h"
#include "sluice/graph/message.h"
#include "sluice/graph/op_def.h"
#include "sluice/runtime/model.h"

namespace sluice::cli {
namespace {

using Words = std::vector<std::string>;

std::string Quoted(const std::string& word) {
  const auto is_plain = [](char c) {
    return absl::ascii_isalnum(c) || absl::StrContains("_-./:=,+@", c);
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return word;
  return "'" + absl::StrReplaceAll(word, {{"'", "'\\''"}}) + "'";
}

// Zeros for a small tensor, with 1 for each open size; otherwise the name of a file to make.
std::string ExampleValue(const std::string& name, DType dtype, const Shape& shape) {
  constexpr std::size_t kLongest = 40;
  std::string value = dtype == DType::kString ? "\"\"" : dtype == DType::kBool ? "false" : "0";
  for (const std::int64_t size : shape.dims() | std::views::reverse) {
    const auto count = std::min<std::size_t>(size == Shape::kOpen ? 1 : size, kLongest);
    value = "[" + internal::Join(Words(count, value), ",") + "]";
    if (value.size() > kLongest) return absl::StrReplaceAll(name, {{"/", "_"}}) + ".npy";
  }
  return value;
}

void AddFeed(const std::string& name, DType dtype, const Shape& shape, Words& words) {
  words.insert(words.end(), {"--feed", name + "=" + ExampleValue(name, dtype, shape)});
}

std::vector<const Node*> Needed(const Graph& graph, const Node& output) {
  return internal::DependencyOrder(graph.state(), {{&output}}, [](const Edge&) { return true; });
}

// Prefers the last output that has no effect and can run, and of those one that has an input.
const Node* Likeliest(const Graph& graph, const std::vector<const Node*>& outputs) {
  constexpr std::ptrdiff_t kMostTried = 200;
  const Node* best = nullptr;
  int best_score = -1;
  for (const Node* output : outputs | std::views::reverse | std::views::take(kMostTried)) {
    if (output->outputs.empty() || output->op == "Const") continue;
    const std::vector<const Node*> needed = Needed(graph, *output);
    const auto is_unfit = [](const Node* node) {
      return node->def == nullptr || (node->def->has_effect && node->FindAttr("f") == nullptr) ||
             absl::StrContains(node->name, "gradients");
    };
    const int score = (std::ranges::none_of(needed, is_unfit) ? 2 : 0) +
                      (std::ranges::count(needed, "Placeholder", &Node::op) > 0 ? 1 : 0);
    if (score > best_score) {
      best = output;
      best_score = score;
    }
  }
  return best;
}

bool RestoresItself(const Flags& flags, const Graph& graph) {
  std::filesystem::path file = Model::GraphPath(flags.model);
  return !internal::SetupOf(graph).folder.empty() ||
         (file.extension() == ".meta" && Checkpoint::IsAt(file.replace_extension()));
}

}  // namespace

std::string FirstCommand(const Flags& flags, const Graph& graph,
                         const std::vector<const Node*>& outputs) {
  Words words = {"sluice", "run", flags.model};
  for (const std::string& tag : flags.tags) words.insert(words.end(), {"--tag", tag});
  if (const SignatureDefs signatures = Signatures(graph); !signatures.empty()) {
    const auto& [name, signature] =
        *(signatures.contains(kDefaultSignature) ? signatures.find(kDefaultSignature)
                                                 : signatures.begin());
    words.insert(words.end(), {"--signature", name});
    for (const auto& [key, input] : signature.inputs) AddFeed(key, input.dtype, input.shape, words);
  } else if (const Node* output = Likeliest(graph, outputs)) {
    const std::vector<const Node*> needed = Needed(graph, *output);
    if (std::ranges::any_of(needed, [](const Node* node) { return internal::IsVariable(*node); }) &&
        !RestoresItself(flags, graph)) {
      const bool has_init = graph.state().FindNode("init") != nullptr;
      words.insert(words.end(),
                   {has_init ? "--init" : "--checkpoint", has_init ? "init" : "PREFIX"});
    }
    for (const Node* node : needed) {
      if (node->op == "Placeholder")
        AddFeed(node->name, Edge{node}.type().dtype, Edge{node}.type().shape, words);
    }
    words.insert(words.end(), {"--fetch", output->name});
  } else {
    return {};
  }
  return internal::Join(words | std::views::transform(Quoted), " ");
}

}  // namespace sluice::cli
