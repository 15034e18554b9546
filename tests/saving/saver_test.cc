// Saving and restoring as users do it. tests/tensorflow/saving_test.py checks the files against
// TensorFlow.

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <complex>
#include <cstddef>
#include <filesystem>
#include <limits>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include "sluice/sluice.h"
#include "sluice/tests/support/expectations.h"
#include "sluice/tests/support/scratch_folder.h"

namespace sluice {
namespace {

namespace fs = std::filesystem;
using testing::CheckFails;
using testing::ScratchFolder;
using Names = std::vector<std::string>;

Names FilesIn(const fs::path& folder) {
  Names names;
  for (const auto& file : fs::directory_iterator(folder)) names.push_back(file.path().filename());
  std::ranges::sort(names);
  return names;
}

struct TwoVariables {
  TwoVariables() { session.Run(GlobalVariablesInitializer(graph)); }

  ScratchFolder folder;
  Graph graph;
  Variable a{graph, {1.F, 2.F}, {.name = "a"}};
  Variable b{graph, 7, {.name = "layer/b", .trainable = false}};
  Session session{graph};
  Session fresh{graph};
};

// Adam on noisy inputs, so its slots and a random counter matter.
struct Training {
  Graph graph;
  Variable weights{RandomNormal(graph, {8}, {.seed = 1}), {.name = "weights"}};
  Operation step = Adam(0.1).Minimize(ReduceMean(Square(weights * RandomNormal(graph, {8}) - 1)));
  Session session{graph};
};

TEST_CASE("training goes on from a checkpoint as if it had never stopped") {
  const ScratchFolder folder;
  const Training first;
  first.session.Run(GlobalVariablesInitializer(first.graph));
  for (int i = 0; i < 3; ++i) first.session.Run(first.step);
  const std::size_t nodes = first.graph.operations().size();
  const fs::path saved = Saver(first.graph).Save(first.session, folder / "run/model", 3);
  CHECK(first.graph.operations().size() == nodes);

  const Training rebuilt;
  Saver(rebuilt.graph).Restore(rebuilt.session, folder / "run");
  const Model loaded(saved);
  for (int i = 0; i < 3; ++i) {
    first.session.Run(first.step);
    rebuilt.session.Run(rebuilt.step);
    loaded.session().Run(first.step.name());
  }
  CHECK(rebuilt.session.Run(rebuilt.weights) == first.session.Run(first.weights));
  CHECK(loaded.session().Run("weights") == first.session.Run(first.weights));
}

TEST_CASE("a checkpoint keeps every dtype and shape to the bit") {
  const ScratchFolder folder;
  std::map<std::string, Tensor> tensors = {
      {"strings", {{"", "a"}, {std::string(300, 'x'), std::string("\0\xff", 2)}}},
      {"no strings", Tensor::Zeros(DType::kString, {0})},
      {"empty", Tensor::Zeros(DType::kFloat32, {3, 0})},
      {"odd", {-0.F, std::numeric_limits<float>::quiet_NaN(), 1e-44F}},
      {"complex", std::complex<double>(1, 2)},
      {"bools", {true, false}}};
  for (const DType dtype : {DType::kFloat16, DType::kBFloat16, DType::kFloat64, DType::kInt8,
                            DType::kUint16, DType::kUint64}) {
    tensors[testing::Printed(dtype)] = Tensor{{1, 2, 3}, {4, 5, 6}}.ConvertedTo(dtype);
  }
  SaveCheckpoint(tensors, folder / "all");
  const Checkpoint checkpoint(folder / "all");
  CHECK(checkpoint.entries().size() == tensors.size());
  for (const auto& [name, tensor] : tensors) CHECK(checkpoint.Read(name) == tensor);
  CHECK(checkpoint.Read("int8", "2 3 -:1,2") == Tensor{{2, 3}, {5, 6}}.ConvertedTo(DType::kInt8));
  CHECK(checkpoint.Read("strings", "2 2 0,1:1,1") == Tensor("a").Reshaped({1, 1}));
  CheckFails([&] { checkpoint.Read("int8", "2 3 -:2,2"); }, {"int8", "not inside"});
  CheckFails([&] { checkpoint.Read("bool"); }, {"'bool'", "did you mean 'bools'"});
}

TEST_CASE("any byte but 0 in a checkpoint is true") {
  const ScratchFolder folder;
  SaveCheckpoint({{"loose", Tensor::Borrow(DType::kBool, {2}, "\7")}}, folder / "model");
  const Tensor read = Checkpoint(folder / "model").Read("loose");
  CHECK(std::string(static_cast<const char*>(read.data()), 2) == std::string{'\1', '\0'});
}

TEST_CASE_METHOD(TwoVariables,
                 "a checkpoint is found by its folder or any file, also after a move") {
  Saver(graph).Save(session, folder / "run/model");
  CHECK(FilesIn(folder / "run") ==
        Names{"checkpoint", "model.data-00000-of-00001", "model.index", "model.meta"});
  fs::rename(folder / "run", folder / "moved");
  for (const std::string name : {"", "/", "/model", "/model.index", "/model.meta",
                                 "/model.data-00000-of-00001", "/checkpoint"}) {
    const Session other(graph);
    Saver(graph).Restore(other, folder / "moved" + name);
    CHECK(other.Run(a) == Tensor{1.F, 2.F});
  }
  for (const std::string list : {"model_checkpoint_path: \"/home/someone/run/model\"\n",
                                 "\xEF\xBB\xBFmodel_checkpoint_path: \"C:\\\\run\\\\model\"\r\n"}) {
    folder.Write("moved/checkpoint", list);
    CHECK(LatestCheckpoint(folder / "moved") == folder / "moved/model");
  }
  CHECK_FALSE(LatestCheckpoint(folder / "run"));
  CheckFails([&] { Saver(graph).Restore(fresh, folder / "moved/modle"); }, {"modle", "'model'"});
}

TEST_CASE_METHOD(TwoVariables,
                 "a Saver keeps the last checkpoints of a series, and no others are removed") {
  Saver(graph).Save(session, folder / "best", 1);
  for (int step = 8; step <= 11; ++step) {
    session.Run(b.Assign(step));
    Saver(graph, {.keep = 2, .write_meta = false}).Save(session, folder / "model", step);
  }
  CHECK(FilesIn(folder.path()) == Names{"best-1.data-00000-of-00001", "best-1.index", "best-1.meta",
                                        "checkpoint", "model-10.data-00000-of-00001",
                                        "model-10.index", "model-11.data-00000-of-00001",
                                        "model-11.index"});
  CHECK(LatestCheckpoint(folder.path()) == folder / "model-11");
  Saver(graph).Restore(fresh, folder.path());
  CHECK(fresh.Run(b) == Tensor(11));
}

TEST_CASE_METHOD(TwoVariables, "saving over a checkpoint leaves the usual files") {
  Saver(graph).Save(session, folder / "model");
  const Names files = FilesIn(folder.path());
  session.Run(b.Assign(8));
  Saver(graph).Save(session, folder / "model");
  CHECK(FilesIn(folder.path()) == files);
  CHECK(Checkpoint(folder / "model").Read("layer/b") == Tensor(8));
}

TEST_CASE_METHOD(TwoVariables, "a subset is saved and restored, under any names") {
  Saver(graph, {.renamed = {{"other", a}}}).Save(session, folder / "model");
  CHECK(Checkpoint(folder / "model").entries().size() == 1);
  Saver(graph, {.renamed = {{"other", "a"}}}).Restore(fresh, folder / "model");
  CHECK(fresh.Run(a) == Tensor{1.F, 2.F});
  CheckFails([&] { fresh.Run(b); }, {"layer/b"});
  CheckFails([&] { Saver(graph).Save(fresh, folder / "model"); },
             {"not been initialized", "'layer/b'"});
  CHECK(Model(folder / "model").session().Run("a") == Tensor{1.F, 2.F});

  Saver(graph).Save(session, folder / "model");
  Saver(graph, {.variables = {b}}).Restore(fresh, folder / "model");
  CHECK(fresh.Run(b) == Tensor(7));
  CheckFails([&] { Saver(graph, {.variables = {a + 1}}); }, {"not a variable"});
  CheckFails([&] { Saver(graph, {.variables = {a, a}}).Save(session, folder / "x"); },
             {"two tensors", "'a'"});
  CheckFails([&] { Saver(graph).Save(session, folder / "run/", 1); }, {"needs a name"});
}

TEST_CASE_METHOD(TwoVariables, "one error lists all that does not fit, and nothing changes") {
  const Variable fits(graph, 1.F, {.name = "fits"});
  const Variable absent(graph, 1.F, {.name = "absent"});
  session.Run(fits.initializer());
  SaveCheckpoint({{"a", {1.F, 2.F, 3.F}}, {"layer/b", 7.F}, {"fits", 5.F}}, folder / "model");
  CheckFails([&] { Saver(graph).Restore(session, folder / "model"); },
             {"'a' is float32 (2) in the graph, but float32 (3)", "'layer/b' is int32",
              "'absent' is not in"});
  CHECK(session.Run(fits) == Tensor(1.F));
}

TEST_CASE_METHOD(TwoVariables, "collections survive saving, any number of times") {
  const Output sum = Identity(a + 1, "sum");
  graph.AddToCollection("losses", sum);
  graph.AddToCollection("steps", a.initializer());
  graph.AddToCollection("mine", b.handle());
  SaveGraph(graph, folder / "1.meta");
  const Graph once = LoadGraph(folder / "1.meta");
  SaveGraph(once, folder / "2.meta");
  const Graph twice = LoadGraph(folder / "2.meta");
  CHECK(twice.operations().size() == once.operations().size());
  CHECK(twice.CollectedOutputs("variables") == std::vector{twice["a"], twice["layer/b"]});
  CHECK(twice.CollectedOutputs("trainable_variables") == std::vector{twice["a"]});
  CHECK(twice.CollectedOutputs("losses") == std::vector{twice["sum"]});
  CHECK(twice.CollectedOutputs("mine") == std::vector{twice["layer/b"]});
  CHECK(twice.CollectedOperations("steps") == std::vector{twice.operation("a/Assign")});
}

TEST_CASE_METHOD(TwoVariables,
                 "a Saver finds the variables of a loaded GraphDef, and those added since") {
  const Graph loaded = ParseGraph(SerializeGraph(graph));
  const Variable added(loaded, 3, {.name = "added"});
  const Session other(loaded);
  other.Run(GlobalVariablesInitializer(loaded));
  Saver(loaded).Save(other, folder / "model");
  const Model model(folder.path());
  CHECK(model.session().Run({"a", "layer/b", "added"}) == std::vector<Tensor>{{1.F, 2.F}, 7, 3});
}

TEST_CASE_METHOD(TwoVariables,
                 "a mutable table is saved, and a fixed one is filled again by a SavedModel") {
  const LookupTable counts = LookupTable::Mutable(graph, DType::kString, DType::kInt64);
  const LookupTable fixed = LookupTable::FromTensors(graph, {"x", "y"}, {10, 20});
  const Output words = Constant(graph, {"y", "z"});
  const Output sums = Add(counts.Find(words, 0), fixed.Find(words, 0), "sums");
  session.Run(counts.Insert({"z", "y"}, {1, 2}));
  Saver(graph).Export(session, folder / "export");
  CHECK(Model(folder / "export").session().Run("sums").ToVector<std::int64_t>() ==
        std::vector<std::int64_t>{22, 1});

  Saver(graph).Restore(fresh, folder / "export");
  fresh.Run(TablesInitializer(graph));
  CHECK(fresh.Run(sums).ToVector<std::int64_t>() == std::vector<std::int64_t>{22, 1});
}

TEST_CASE_METHOD(TwoVariables, "a save sees the variables between two runs") {
  const Variable twin(graph, 7);
  session.Run(twin.initializer());
  const PreparedCall step = session.Prepare({.targets = {b.AssignAdd(1), twin.AssignAdd(1)}});
  const std::jthread trainer([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) step();
  });
  for (int i = 0; i < 10; ++i) {
    const Checkpoint checkpoint(Saver(graph).Save(session, folder / "model"));
    CHECK(checkpoint.Read("layer/b") == checkpoint.Read("Variable"));
  }
}

}  // namespace
}  // namespace sluice
