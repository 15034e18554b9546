// The targets that damage a file which Sluice wrote, and read it.
#include <absl/strings/escaping.h>

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <functional>
#include <iterator>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "sluice/tests/reliability/fuzz.h"
#include "sluice/tests/support/sessions.h"
#include "sluice/tools/cli/feed_value.h"

namespace sluice::fuzz {
namespace {

namespace fs = std::filesystem;

std::string Contents(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

void Store(const fs::path& path, const std::string& bytes) {
  std::ofstream(path, std::ios::binary) << bytes;
}

std::string Damaged(std::string bytes, Random& random) {
  for (bool again = true; again && !bytes.empty(); again = random.OneIn(3)) {
    const std::int64_t at = random.Below(std::ssize(bytes));
    const std::string piece = bytes.substr(random.Below(std::ssize(bytes)), 1 + random.Below(40));
    const auto digit = bytes.find_first_of("0123456789", at);
    switch (random.Below(8)) {
      case 0:
        bytes.erase(at, piece.size());
        break;
      case 1:
        bytes.replace(at, random.OneIn(2) ? piece.size() : 0, piece);
        break;
      case 2:
        if (digit != std::string::npos) bytes.replace(digit, 1, std::to_string(random.Integer()));
        break;
      case 3:
        bytes[at] = static_cast<char>(random.Integer());
        break;
      case 4:
        bytes[at] = piece[0];
        break;
      default:
        bytes[at] = static_cast<char>(bytes[at] ^ (1 << random.Below(8)));
    }
  }
  Announce(absl::CHexEscape(bytes));
  return bytes;
}

// Has variables, loops, lists, functions, strings and gradients.
Graph Sample() {
  const Graph g;
  const Output x = Placeholder(g, DType::kFloat32, {-1, 2}, "x");
  const Variable weights(RandomNormal(g, {1, 1, 2, 2}, {.seed = 1}), {.name = "w"});
  const Variable words(g, {"a", "bc"}, {.name = "words"});
  const auto step = [&](const Outputs& state, const Output& row) {
    return If(
        row[0] > 0, [&] { return Outputs{Tanh(state[0] + row)}; },
        [&] { return Outputs{state[0] * weights.Read()[{0, 0, 1}]}; });
  };
  const Output scanned = Identity(Scan(step, x, {x[0]})[0], "y");
  Identity(
      Gradients(MaxPool(Conv2D(Reshape(scanned, {1, -1, 1, 2}), weights), {.window = {1}}), {x})[0]
          .value_or(x),
      "y");
  Identity(Gather(words, ArgMax(x)) + "!", "y");
  return g;
}

std::vector<Feed> SampleFeeds() { return {{"x", {{1.F, 2.F}, {-3.F, 4.F}}}}; }

// Damages one of the files under `folder`, calls `read`, and mends the file.
Trial DamagingFiles(const fs::path& folder, const std::function<void()>& read) {
  std::vector<fs::path> files;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) files.push_back(entry);
  }
  std::ranges::sort(files);
  return [=](Random& random) {
    const fs::path path = random.Pick(files);
    const std::string whole = Contents(path);
    const Scope mend([&] { Store(path, whole); });
    Store(path, Damaged(whole, random));
    read();
  };
}

}  // namespace

Trial GraphTrial(const fs::path& /*folder*/) {
  const std::vector<std::string> files = {SerializeGraph(Sample()),
                                          SerializeGraph(Sample(), GraphFormat::kText)};
  return [=](Random& random) {
    const Graph graph = ParseGraph(Damaged(random.Pick(files), random));
    SerializeGraph(graph);
    RunBriefly(graph, SampleFeeds());
  };
}

Trial CheckpointTrial(const fs::path& folder) {
  const Graph graph = Sample();
  Saver(graph, {.write_meta = false})
      .Save(testing::Initialized(graph, SmallSession()), folder / "model", 1);
  return DamagingFiles(folder,
                       [=] { Saver(graph).Restore(Session(graph, SmallSession()), folder); });
}

Trial SavedModelTrial(const fs::path& folder) {
  const Graph graph = Sample();
  const SignatureDef signature = {{{"x", graph["x"]}}, {{"y", graph["y_1"]}, {"z", graph["y_2"]}}};
  Saver(graph).Export(testing::Initialized(graph, SmallSession()), folder,
                      {.signatures = {{"serving_default", signature}}});
  return DamagingFiles(folder, [=] {
    Model(folder, {.session = SmallSession()}).Prepare()({SampleFeeds()[0].value}, ShortRun());
  });
}

Trial NpyTrial(const fs::path& folder) {
  fs::create_directories(folder);
  std::vector<std::string> files;
  for (const Tensor& tensor :
       {Tensor{{1.5, 2.0}, {3.0, 4.0}}, Tensor{"no", "strings"}, Tensor(true)}) {
    SaveNpy(tensor, folder / "x.npy");
    files.push_back(Contents(folder / "x.npy"));
    for (const auto& [from, to] : {std::pair("False", "True "), {"|S7", ">U1"}}) {
      std::string other = Contents(folder / "x.npy");
      if (const auto at = other.find(from); at != std::string::npos)
        files.push_back(other.replace(at, std::string(from).size(), to));
    }
  }
  return [=](Random& random) {
    Store(folder / "x.npy", Damaged(random.Pick(files), random));
    LoadNpy(folder / "x.npy");
  };
}

Trial ExampleTrial(const fs::path& /*folder*/) {
  const auto field = [](int number, const std::string& bytes) {
    return std::string{static_cast<char>(8 * number + 2), static_cast<char>(bytes.size())} + bytes;
  };
  const auto feature = [&](const std::string& name, int kind, const std::string& values) {
    return field(1, field(1, name) + field(2, field(kind, field(1, values))));
  };
  const std::string example =
      field(1, feature("s", 1, "text") + feature("f", 2, "\1\2\3\4\5\6\7\7") +
                   feature("i", 3, "\1\x96\1"));

  const Graph g;
  const std::vector<std::string> none;
  const Attrs attrs = {{"num_sparse", 1},
                       {"sparse_types", std::vector{DType::kInt64}},
                       {"ragged_value_types", std::vector{DType::kString}},
                       {"ragged_split_types", std::vector{DType::kInt64}},
                       {"dense_shapes", std::vector{Shape{2}}}};
  const Output bytes = Placeholder(g, DType::kString, {1});
  const Outputs parts =
      AddOp("ParseExampleV2", {bytes, none, {"i"}, {"f"}, {"s"}, Tensor{0.F, 0.F}}, attrs)
          .outputs();
  const auto session = std::make_shared<Session>(g, SmallSession());
  const PreparedCall parse =
      session->Prepare({.feeds = {bytes}, .fetches = {parts.begin(), parts.end()}});
  return
      [session, parse, example](Random& random) { parse({std::vector{Damaged(example, random)}}); };
}

Trial FeedTrial(const fs::path& /*folder*/) {
  return [](Random& random) {
    const std::string text = random.Pick({"[[1, 2], [3, -4e1]]", R"(["a\u00e9", "b\n"])",
                                          "[true, false]", "2.5", "[[], []]", "[nan, -inf]"});
    const std::string damaged = Damaged(text, random);
    // Anything else would name a file.
    if (damaged.find('/') == std::string::npos)
      cli::FeedValue(damaged, static_cast<DType>(random.Below(11)));
  };
}

}  // namespace sluice::fuzz
