// SavedModels and frozen graphs. tests/tensorflow/saving_test.py has those that TensorFlow makes.

#include <catch2/catch_test_macros.hpp>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "sluice/sluice.h"
#include "sluice/tests/support/expectations.h"
#include "sluice/tests/support/scratch_folder.h"

namespace sluice {
namespace {

namespace fs = std::filesystem;
using testing::CheckFails;
using Tensors = std::map<std::string, Tensor>;

// y = x w + offset, and a signature that doubles w.
struct Exported {
  Exported() {
    session.Run(GlobalVariablesInitializer(graph));
    TensorInfo optional = offset;
    optional.fallback = 0.5F;
    Saver(graph).Export(
        session, path,
        {.signatures = {{"serving_default",
                         {.inputs = {{"x", x}, {"offset", optional}}, .outputs = {{"y", y}}}},
                        {"double", {.outputs = {{"w", w.Assign(w * 2)}}}}}});
  }

  testing::ScratchFolder folder;
  std::string path = folder / "export";
  Graph graph;
  Output x = Placeholder(graph, DType::kFloat32, {-1, 2}, "x");
  Output offset = Placeholder(graph, DType::kFloat32, {}, "offset");
  Variable w{graph, {{1.F, 2.F}, {3.F, 4.F}}, {.name = "w"}};
  Output y = Add(MatMul(x, w), offset, "y");
  Session session{graph};
  Tensor row = Tensor{1.F, 10.F}.Reshaped({1, 2});

  static std::vector<float> Y(const Tensors& outputs) { return outputs.at("y").ToVector<float>(); }
};

TEST_CASE_METHOD(Exported, "a SavedModel runs by its signatures") {
  const Model model(path);
  CHECK(Y(model.Run({{"x", row}})) == std::vector{31.5F, 42.5F});
  CHECK(model.Prepare()({0.F, row})[0].ToVector<float>() == std::vector{31.F, 42.F});
  CHECK(model.signature().inputs.at("x").shape == Shape{-1, 2});
  CheckFails([&] { model.Run({{"z", row}}); }, {"'z'", "offset, x"});
  CheckFails([&] { model.Run({}, "triple"); }, {"'triple'", "double, serving_default"});
  CheckFails([&] { Model(path, {.tags = {"train"}}); }, {"'train'", "'serve'"});
  fs::remove(path + "/variables/variables.index");
  CheckFails([&] { Model{path}; }, {"variables.index", "missing"});
}

TEST_CASE_METHOD(Exported, "a loaded model sees each change to its variables") {
  const Model model(path);
  const PreparedCall call = model.Prepare();
  const auto first = [&] { return call({0.F, row})[0].values<float>()[0]; };
  CHECK(first() == 31);
  model.Run({}, "double");
  CHECK(first() == 62);
  model.Run({}, "double");
  CHECK(first() == 124);
  Saver(model.graph()).Restore(model.session(), path);
  CHECK(first() == 31);
  SaveCheckpoint({{"w", {{0.F, 0.F}, {1.F, 0.F}}}}, folder / "other");
  Saver(model.graph()).Restore(model.session(), folder / "other");
  CHECK(first() == 10);
  CHECK(Y(Model(path, {.checkpoint = folder / "other"}).Run({{"x", row}}))[0] == 10.5F);
}

TEST_CASE_METHOD(Exported, "a loaded model is exported again, also over itself") {
  const Model model(path);
  model.Run({}, "double");
  Saver(model.graph()).Export(model.session(), path);
  CHECK(LoadGraph(path).operations().size() == model.graph().operations().size());
  CHECK(Y(Model(path).Run({{"x", row}})) == std::vector{62.5F, 84.5F});
}

TEST_CASE_METHOD(Exported, "freezing keeps what the outputs need, with variables as constants") {
  const Outputs power = While(
      [](const Outputs& values) { return values[0] < 2; },
      [&](const Outputs& values) { return Outputs{values[0] + 1, MatMul(values[1], w)}; }, {0, x});
  const Graph frozen = Freeze(session, {y, Identity(power[1], "power")});
  CHECK(frozen.operation("w").op() == "Const");
  CHECK(frozen.CollectedOutputs("variables").empty());
  const std::vector<Tensor> results =
      Session(frozen).Run({"y", "power"}, {{"x", row}, {"offset", 1.F}});
  CHECK(results[0].ToVector<float>() == std::vector{32.F, 43.F});
  CHECK(results[1].ToVector<float>() == std::vector{157.F, 230.F});
  CheckFails([&] { Freeze(session, {w.AssignAdd(w)}); },
             {"AssignAddVariableOp", "cannot be frozen"});
}

}  // namespace
}  // namespace sluice
