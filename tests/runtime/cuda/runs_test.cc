// Sessions on a GPU: replay, memory, failure and threads.
#include <catch2/catch_test_macros.hpp>
#include <cstdint>
#include <thread>
#include <vector>

#include "sluice/sluice.h"
#include "sluice/tests/runtime/cuda/rig.h"
#include "sluice/tests/support/expectations.h"

namespace sluice {
namespace {

using testing::CheckFails;
using testing::Growth;

// An embedding and a dense layer.
struct Classifier {
  Graph graph;
  Output words = Placeholder(graph, DType::kInt32, {-1});
  Output labels = Placeholder(graph, DType::kInt32, {-1});
  Variable table{RandomNormal(graph, {10, 4}, {.seed = 1})};
  Variable weights{RandomNormal(graph, {4, 3}, {.seed = 2})};
  Output loss = ReduceMean(
      AddOp("SparseSoftmaxCrossEntropyWithLogits", {MatMul(Gather(table, words), weights), labels})
          .output());

  PreparedCall Start(const Session& session, const Operation& step) const {
    session.Run(GlobalVariablesInitializer(graph));
    return session.Prepare({{words, labels}, {loss}, {step}});
  }
};

TEST_CASE("Training on the GPU follows training on the CPU, and a failed step changes nothing") {
  const Classifier model;
  const Operation step = Adam(0.1).Minimize(model.loss);
  const Session cpu(model.graph, {.device = "CPU"});
  const Session gpu(model.graph);
  const PreparedCall on_cpu = model.Start(cpu, step);
  const PreparedCall on_gpu = model.Start(gpu, step);
  for (int i = 0; i < 6; ++i) {
    const std::vector<Tensor> feeds = {{i, 7, 7, 9}, {0, 1, 1, i % 3}};
    testing::CheckClose(on_gpu(feeds)[0], on_cpu(feeds)[0], 1e-4);
    CheckFails([&] { on_gpu({{1, 2, 10, 3}, feeds[1]}); }, {"10 is not in [0, 10)"});
    CheckFails([&] { on_gpu({feeds[0], {0, -4, 1, 1}}); }, {"-4"});
  }
  testing::CheckClose(gpu.Run(model.table), cpu.Run(model.table), 1e-4);
  testing::CheckClose(gpu.Run(model.weights), cpu.Run(model.weights), 1e-4);
}

TEST_CASE("An index that the GPU computes is checked before any variable changes") {
  const Graph g;
  const Variable position(g, {{0, 1}});
  const Output picked = Gather(Constant(g, {5.F, 6.F, 7.F}), position);
  const Session session(g);
  session.Run(position.initializer());
  const PreparedCall call = session.Prepare({{}, {picked}, {position.AssignAdd({{1, 1}})}});
  CHECK(call()[0] == Tensor({{5.F, 6.F}}));
  CHECK(call()[0] == Tensor({{6.F, 7.F}}));
  CheckFails([&] { call(); }, {"Gather", "index 3 is not in [0, 3)"});
  CHECK(session.Run(position) == Tensor({{2, 3}}));
}

TEST_CASE("A warm step is one launch, and allocates and compiles nothing", "[stand-in]") {
  const Classifier model;
  const Session session(model.graph);
  const PreparedCall train = model.Start(session, GradientDescent(0.1).Minimize(model.loss));
  const std::vector<Tensor> feeds = {{1, 7, 7, 9}, {0, 1, 1, 2}};
  train(feeds);
  train(feeds);
  const Growth replays("cuGraphLaunch");
  const Growth waits("cuStreamSynchronize");
  const Growth launches("cuLaunchKernel");
  const Growth allocations("cuMemAlloc");
  const Growth kernels("kernels");
  train(feeds);
  CHECK(replays() == 1);
  CHECK(waits() == 1);
  CHECK(launches() + allocations() == 0);
  train({{1, 7, 7, 9, 2}, {0, 1, 1, 2, 0}});
  CHECK(kernels() == 0);
}

TEST_CASE("A recording that is spoilt, or stale, is not replayed", "[stand-in]") {
  const Graph g;
  const Variable v(g, 0.F);
  const Session session(g);
  session.Run(v.initializer());
  const PreparedCall add = session.Prepare({.fetches = {v.AssignAdd(1)}});
  const Growth replays("cuGraphLaunch");
  add();
  {
    const testing::StandInSetting spoil("SPOIL_CAPTURE", 1);
    CHECK(add()[0] == Tensor(2.F));
  }
  CHECK(replays() == 0);
  CHECK(add()[0] == Tensor(3.F));
  CHECK(replays() == 1);
  // Closing this Session gives memory back to the driver.
  Session(g).Run(v.initializer());
  CHECK(add()[0] == Tensor(4.F));
  CHECK(replays() == 1);
}

TEST_CASE("Tensors that live on the GPU are fed and fetched without copies") {
  const Graph g;
  const Output x = Placeholder(g, DType::kFloat32, {2});
  const Session session(g, {.device = "GPU"});
  const PreparedCall call =
      session.Prepare({.feeds = {x}, .fetches = {x * 3}, .keep_on_device = true});
  const Tensor start = ToDevice({1.F, 2.F}, "GPU");
  const Growth uploads("uploads");
  const Growth downloads("downloads");
  const Tensor first = call({start})[0];
  Tensor last = BorrowFromDevice("GPU:0", first.dtype(), first.shape(), first.address());
  for (int i = 0; i < 6; ++i) last = call({last})[0];
  if (testing::HasStandIn()) {
    // The constant 3 is sent with the plan.
    CHECK(uploads() <= 1);
    CHECK(downloads() == 0);
  }
  CHECK(last.device() == "GPU:0");
  CHECK(last.ToHost().ToVector<float>() == std::vector{2187.F, 4374.F});
  CHECK(testing::Printed(first) == "[3 6]");
  CHECK(Session(g, {.device = "CPU"}).Run(x + 1, {{x, first}}) == Tensor({4.F, 7.F}));

  CheckFails([&] { first.values<float>(); }, {"GPU:0", "ToHost()"});
  CheckFails([&] { ToDevice("text", "GPU"); }, {"string", "GPU:0"});
  const void* const odd = static_cast<const float*>(first.address()) + 1;
  CheckFails([&] { BorrowFromDevice("GPU", DType::kFloat32, {1}, odd); }, {"multiple of 16"});
}

TEST_CASE("Variables move between Sessions that share them on different devices") {
  const Graph g;
  const Variable v(g, {1.F, 2.F});
  const Output tripled = v.Assign(v * 3);
  const VariableStore store;
  const Session cpu(g, {.device = "CPU", .variables = store});
  const Session gpu(g, {.variables = store});
  cpu.Run(v.initializer());
  const Tensor kept = gpu.Prepare({.fetches = {v}, .keep_on_device = true})()[0];
  for (const Session* session : {&gpu, &gpu, &cpu, &gpu}) session->Run(tripled);
  CHECK(cpu.Run(v) == Tensor({81.F, 162.F}));
  CHECK(kept == Tensor({1.F, 2.F}));
}

TEST_CASE("Threads that share a Session on the GPU lose no update") {
  const Graph g;
  const Variable v(g, 0.F);
  const Session session(g);
  session.Run(v.initializer());
  const PreparedCall add = session.Prepare({.targets = {v.AssignAdd(1)}});
  std::vector<std::jthread> threads;
  for (int i = 0; i < 4; ++i) {
    threads.emplace_back([&] {
      for (int j = 0; j < 200; ++j) add();
    });
  }
  threads.clear();
  CHECK(session.Run(v) == Tensor(800.F));
}

TEST_CASE("Running out of memory gives the sizes, and closing frees everything", "[stand-in]") {
  const Graph g;
  const Output x = Placeholder(g, DType::kFloat32, {-1});
  const Output y = x * 3;
  // Earlier tests may have left spare blocks.
  Session(g, {.device = "GPU"}).Close();
  const Growth bytes("bytes");
  const Growth pinned("pinned blocks");
  const Growth graphs("graphs");
  const testing::StandInSetting small("MEMORY", 1 << 20);
  Session session(g, {.device = "GPU"});
  CHECK(bytes() == 0);
  CheckFails([&] { session.Run(y, {{x, Tensor::Zeros(DType::kFloat32, {1 << 19})}}); },
             {"out of memory on GPU:0", "2097152 bytes", "of 1048576"});
  for (std::int64_t size = 2; size < 60000; size += size / 3 + 1) {
    const Tensor zeros = Tensor::Zeros(DType::kFloat32, {size});
    for (int i = 0; i < 2; ++i) CHECK(session.Run(y, {{x, zeros}}) == zeros);
  }
  CHECK(graphs() <= 8);
  session.Close();
  CHECK(bytes() == 0);
  CHECK(pinned() == 0);
  CHECK(graphs() == 0);
}

}  // namespace
}  // namespace sluice
