// Runs the real program.
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <vector>

#include "sluice/sluice.h"
#include "sluice/tests/support/scratch_folder.h"

namespace sluice {
namespace {

using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::Matches;
using Words = std::vector<std::string>;

class Cli {
 protected:
  // A model in which c = a + [1, 2, 3].
  Cli() {
    const Graph graph;
    Add(Placeholder(graph, DType::kFloat32, {3}, "a"), Constant(graph, {1.F, 2.F, 3.F}), "c");
    SaveGraph(graph, model);
  }

  // What the program prints when it succeeds.
  std::string Prints(const Words& arguments) const {
    const int status = Spawn(arguments);
    CHECK(folder.Read("stderr").empty());
    CHECK(status == 0);
    return folder.Read("stdout");
  }

  void Fails(const Words& arguments, const Words& mentions, int expected_status = 1) const {
    CAPTURE(arguments);
    CHECK(Spawn(arguments) == expected_status);
    const std::string message = folder.Read("stderr");
    CAPTURE(message);
    CHECK(std::ranges::count(message, '\n') == 1);
    for (const std::string& mention : mentions) CHECK_THAT(message, ContainsSubstring(mention));
    CHECK(folder.Read("stdout").empty());
  }

  // What the program writes to standard error when that is a terminal.
  std::string ShowsOnTerminal(const Words& arguments) const {
    const int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK);
    REQUIRE(unlockpt(terminal) == 0);
    std::filesystem::remove(folder / "stderr");
    std::filesystem::create_symlink(ptsname(terminal), folder / "stderr");
    CHECK(Spawn(arguments) == 0);
    std::string shown(1 << 12, ' ');
    shown.resize(std::max<ssize_t>(read(terminal, shown.data(), shown.size()), 0));
    close(terminal);
    return shown;
  }

  // The arguments that feed `value` to a placeholder, and fetch it.
  Words Echo(DType dtype, const std::string& value) const {
    const Graph graph;
    Placeholder(graph, dtype, Shape::Unknown(), "x");
    SaveGraph(graph, model);
    return {"run", model, "--feed", "x=" + value, "--fetch", "x", "--out", folder / "out"};
  }

  Tensor Fed(DType dtype, const std::string& value) const {
    Prints(Echo(dtype, value));
    return LoadNpy(folder / "out/0.npy");
  }

  testing::ScratchFolder folder;
  std::string model = folder / "model.pb";

 private:
  int Spawn(Words arguments) const {
    arguments.insert(arguments.begin(), "tools/sluice");
    std::vector<char*> argv;
    for (std::string& argument : arguments) argv.push_back(argument.data());
    argv.push_back(nullptr);
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    const int mode = O_WRONLY | O_CREAT | O_TRUNC;
    posix_spawn_file_actions_addopen(&files, 1, (folder / "stdout").c_str(), mode, S_IRWXU);
    posix_spawn_file_actions_addopen(&files, 2, (folder / "stderr").c_str(), mode, S_IRWXU);
    pid_t child = 0;
    const int error = posix_spawn(&child, argv[0], &files, nullptr, argv.data(), environ);
    posix_spawn_file_actions_destroy(&files);
    REQUIRE(error == 0);
    int status = 0;
    REQUIRE(waitpid(child, &status, 0) == child);
    REQUIRE(WIFEXITED(status));
    return WEXITSTATUS(status);
  }
};

TEST_CASE_METHOD(Cli, "run prints the fetches, or saves them") {
  CHECK(Prints({"run", "--feed", "a=[1,2,4]", "--fetch", "c", model, "--fetch=a:0"}) ==
        "c = [2 4 7]\na:0 = [1 2 4]\n");

  SaveNpy({1.F, 2.F, 4.F}, folder / "a=1.npy");
  CHECK(Prints({"run", model, "--feed", "a:0=" + folder / "a=1.npy", "--fetch", "a", "--fetch", "c",
                "--out", folder / "new/out", "--threads", "1", "--device", "cpu"})
            .empty());
  CHECK(LoadNpy(folder / "new/out/1.npy") == Tensor{2.F, 4.F, 7.F});
}

TEST_CASE_METHOD(Cli, "run initializes once and then takes its steps") {
  const Graph graph;
  const Variable count(graph, 10);
  const std::string step = count.AssignAdd(1).operation().name();
  const std::string before = count.Read().name();
  GlobalVariablesInitializer(graph);
  SaveGraph(graph, model);
  CHECK(Prints({"run", model, "--init", "init", "--target", step, "--fetch", before, "--steps",
                "5"}) == before + " = 14\n");
  Fails({"run", model, "--target", step}, {"Variable"});
}

TEST_CASE_METHOD(Cli, "a typed feed takes the tensor's dtype") {
  CHECK(Fed(DType::kFloat64, "2.5") == Tensor(2.5));
  CHECK(Fed(DType::kFloat32, "[-1e3, +2,]") == Tensor{-1000.F, 2.F});
  CHECK(Fed(DType::kInt32, "[[1, 2], [3, 4]]") == Tensor{{1, 2}, {3, 4}});
  CHECK(Fed(DType::kInt32, "[[],[]]") == Tensor::Zeros(DType::kInt32, {2, 0}));
  CHECK(Fed(DType::kUint64, "18446744073709551615") == Tensor(~std::uint64_t{0}));
  CHECK(Fed(DType::kBool, "true") == Tensor(true));
  CHECK(Fed(DType::kString, R"(["x,]", 'y\n', z z])") == Tensor{"x,]", "y\n", "z z"});
  CHECK(Fed(DType::kString, "well, 12") == Tensor("well, 12"));

  SaveNpy(1.5F, folder / "x.npy");
  CHECK(Fed(DType::kBFloat16, folder / "x.npy") == Tensor(1.5F));

  Fails(Echo(DType::kInt32, "0.5"), {"--feed x", "0.5", "int32"});
  Fails(Echo(DType::kUint8, "[256]"), {"256", "uint8"});
  Fails(Echo(DType::kInt32, "[[1],[2,3]]"), {"rows"});
  Fails(Echo(DType::kInt32, "[1,2"), {"']'"});
  Fails(Echo(DType::kInt32, "[1]]"), {"nothing more"});
  Fails(Echo(DType::kInt32, ""), {"a value"});
  Fails(Echo(DType::kInt32, std::string(5000, '[')), {"too deeply"});
  Fails(Echo(DType::kString, "[\"a\\"), {"quote"});
}

TEST_CASE_METHOD(Cli, "bench ends with its figures") {
  Words arguments = {"bench", model, "--feed", "a=[1,2,4]", "--fetch", "c", "--seconds", "0"};
  const std::string json = R"(\{"median_us": \d+\.\d+, "first_result_us": \d+\}\n)";
  CHECK_THAT(Prints(arguments), Matches("5 samples .*\n" + json));
  arguments.emplace_back("--json");
  CHECK_THAT(Prints(arguments), Matches(json));
}

TEST_CASE_METHOD(Cli, "inspect describes the graph") {
  CHECK(Prints({"inspect", model}) == model + R"(: 3 nodes, 0 functions

Inputs:
  a  float32 (3)

Outputs:
  c  float32 (3), AddV2

Variables: none

Ops:
  AddV2        1
  Const        1
  Placeholder  1

Ops that Sluice cannot run: none

To start from:
  sluice run )" + model + " --feed 'a=[0,0,0]' --fetch c\n");
}

TEST_CASE_METHOD(Cli, "inspect points out nodes that were built again and again") {
  const Graph graph;
  const Variable x(graph, 10, {.name = "x"});
  const Variable y(graph, 10, {.name = "y"});
  for (int i = 0; i < 10; ++i) Mul(Add(x, y, "sum"), i % 2, "product");
  Add(y, y);
  Neg(Placeholder(graph, DType::kInt32));
  Neg(Placeholder(graph, DType::kInt32));
  SaveGraph(graph, model);
  const std::string report = Prints({"inspect", model});
  CHECK_THAT(report, ContainsSubstring("Variables:\n  x  int32 ()\n  y  int32 ()\n"));
  CHECK_THAT(report, ContainsSubstring(R"(attributes):
  AddV2  10 nodes: sum, sum_1, sum_2, ...
  Mul    5 nodes: product, product_2, product_4, ...
  Mul    5 nodes: product_1, product_3, product_5, ...

)"));
}

TEST_CASE_METHOD(Cli, "unknown ops are all listed, and stop only the runs that need them") {
  const std::string path = folder.Write("unknown.pbtxt", R"(
      node { name: 'p' op: 'Frobnicate' }
      node { name: 'q' op: 'Quux' input: 'p' }
      node { name: 'n' op: 'Neg' input: 'q' attr { key: 'T' value { type: DT_INT32 } } })");
  CHECK_THAT(Prints({"inspect", path}),
             ContainsSubstring("cannot run:\n  Frobnicate  1 node: p\n  Quux        1 node: q\n"));
  Fails({"run", path, "--fetch", "n"}, {"Frobnicate", "Quux"});
  CHECK(Prints({"run", path, "--feed", "q=[1,2]", "--fetch", "n"}) == "n = [-1 -2]\n");
}

TEST_CASE_METHOD(Cli, "a checkpoint is restored, listed, frozen and exported") {
  const Graph graph;
  const Variable w(graph, {1.F, 2.F}, {.name = "w"});
  Mul(Placeholder(graph, DType::kFloat32, {-1}, "it's"), w, "y");
  const Session session(graph);
  session.Run(w.initializer());
  const std::string prefix = Saver(graph).Save(session, folder / "run/model", 7);
  SaveGraph(graph, model);
  const auto computes = [&](Words words) {
    words.insert(words.begin(), {"run", "--feed", "it's=[3,4]", "--fetch", "y"});
    return Prints(words) == "y = [3 8]\n";
  };
  CHECK(computes({model, "--checkpoint", prefix}));
  CHECK(computes({folder / "run"}));
  CHECK(Prints({"inspect", prefix}) ==
        prefix + ": a checkpoint of 1 tensor\n\nTensors:\n  w  float32 (2)\n");
  CHECK_THAT(Prints({"inspect", prefix + ".meta"}),
             ContainsSubstring(R"(.meta --feed 'it'\''s=[0]' --fetch y)"));
  CHECK_THAT(Prints({"inspect", prefix, "--json"}), ContainsSubstring(R"("shape":[2])"));

  Prints({"convert", prefix, "--freeze", "--fetch", "y", "-o", folder / "frozen.pbtxt"});
  CHECK(computes({folder / "frozen.pbtxt"}));
  Prints({"convert", model, "--checkpoint", prefix, "-o", folder / "export"});
  CHECK(computes({folder / "export", "--tag", "serve"}));
  Fails({"run", folder / "export", "--signature", "other"}, {"'other'", "none"});
  Fails({"run", model, "--fetch", "y", "--checkpoint", folder / "run/model"},
        {"no checkpoint", "model-7"});
  Fails({"convert", model, "--checkpoint", prefix, "-o", folder / "lost.pb"}, {"--freeze"}, 2);
}

TEST_CASE_METHOD(Cli, "a bad model gives one message") {
  const auto check = [&](const std::string& path, const std::string& reason) {
    Fails({"run", path, "--fetch", "c"}, {path, reason});
    Fails({"bench", path, "--fetch", "c"}, {path, reason});
    Fails({"inspect", path}, {path, reason});
  };
  check(folder / "missing.pb", "No such file");
  check(folder.Write("empty.pb", ""), "empty");
  check(folder.Write("cut.pb", folder.Read("model.pb").substr(0, 30)), "truncated");
  check(folder.Write("notes.txt", "Dear reader,\nhello.\n"), "not a text GraphDef");
  check(folder.Write("bytes.pb", "\n\x05\n\x03\xFF\xFE\xFD"), "not a valid GraphDef");
  check(folder.path(), "no saved_model.pb");
  check(folder.Write("model.meta", "\n\x03\x12\x01x"), "no graph");
  check(folder.Write(
            "cycle.pbtxt",
            "node { name: 'c' op: 'Neg' input: 'd' } node { name: 'd' op: 'Neg' input: 'c' }"),
        "cycle: 'c' -> 'd' -> 'c'");
}

TEST_CASE_METHOD(Cli, "a bad feed, fetch or folder gives one message") {
  const auto feeding = [&](const std::string& feed) {
    return Words{"run", model, "--fetch", "c", "--feed", feed};
  };
  SaveNpy({1, 2, 4}, folder / "ints.npy");
  Fails(feeding("aa=[1,2,4]"), {"'aa'", "'a'"});
  Fails(feeding("a=" + folder / "ints.npy"), {"int32", "float32"});
  Fails(feeding(R"(a=["x","y","z"])"), {"\"x\"", "float32"});
  Fails(feeding("a=[1,2]"), {"(2)", "(3)"});
  Fails(feeding("a=nowhere.npy"), {"nowhere.npy", "No such file"});
  Fails({"run", model, "--fetch", "c"}, {"'a'", "float32", "(3)"});
  Fails({"run", model, "--fetch", "cc"}, {"'cc'", "'c'"});
  Fails({"run", model, "--fetch", "Const", "--out", model}, {model});
}

TEST_CASE_METHOD(Cli, "help has flags and examples, and the version is one line") {
  CHECK_THAT(Prints({"--version"}), Matches(R"(sluice \d+\.\d+\.\d+\n)"));
  for (const std::string command : {"run", "bench", "inspect", "convert", "show"}) {
    CHECK_THAT(Prints({"--help"}), ContainsSubstring("\n  sluice " + command + " "));
    CHECK_THAT(Prints({command, "--help"}), ContainsSubstring("\n  sluice " + command + " "));
  }
  CHECK_THAT(Prints({"run", "--help"}), ContainsSubstring("--feed NAME=VALUE"));
}

TEST_CASE_METHOD(Cli, "long work shows its progress only on a terminal, and erases it") {
  const Words bench = {"bench", model, "--feed", "a=[1,2,4]", "--fetch", "c", "--seconds", "1.5"};
  Prints(bench);
  const std::string shown = ShowsOnTerminal(bench);
  CHECK_THAT(shown, ContainsSubstring("timing: "));
  CHECK(shown.ends_with("\r\033[K"));
}

TEST_CASE_METHOD(Cli, "wrong usage has status 2") {
  Fails({}, {"run, bench"}, 2);
  Fails({"walk", model}, {"walk"}, 2);
  Fails({"run"}, {"MODEL"}, 2);
  Fails({"run", model}, {"--fetch"}, 2);
  Fails({"run", model, "--fetch", "c", "--feed", "a"}, {"NAME=VALUE"}, 2);
  Fails({"run", model, "--fetch", "c", "--steps", "0"}, {"--steps"}, 2);
  Fails({"run", model, "--fetch", "c", "--device", "tpu"}, {"tpu"}, 2);
  Fails({"bench", model, "--fetch", "c", "--seconds", "nan"}, {"--seconds"}, 2);
  Fails({"convert", folder / "missing.pb", "--freeze", "-o", folder / "export"}, {".pbtxt"}, 2);
}

}  // namespace
}  // namespace sluice
