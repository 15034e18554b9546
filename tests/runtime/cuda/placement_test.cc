// Where nodes run on a machine with GPUs, and what is copied.
#include <catch2/catch_test_macros.hpp>
#include <sstream>
#include <string>
#include <vector>

#include "sluice/sluice.h"
#include "sluice/tests/runtime/cuda/rig.h"
#include "sluice/tests/support/expectations.h"

namespace sluice {
namespace {

using testing::Growth;
using testing::PlaceOf;

template <typename Make>
auto On(const Graph& graph, const char* device, const Make& make) {
  const Scope scope = graph.OnDevice(device);
  return make();
}

TEST_CASE("Variables and the work on them go to the GPU, and the log says why") {
  const Graph g;
  const Variable v(g, {1.F, 2.F}, {.name = "v"});
  const Output y = Mul(v, 3, "y");
  std::ostringstream log;
  const Session session(g, {.placement_log = &log});
  session.Run(GlobalVariablesInitializer(g));
  CHECK(session.Run(y) == Tensor({3.F, 6.F}));
  CHECK(log.str().find("v (VarHandleOp): GPU:0, default\n") != std::string::npos);
  CHECK(log.str().find("v/Assign (AssignVariableOp): GPU:0, with its variable 'v'\n") !=
        std::string::npos);
  CHECK(log.str().ends_with("y (Mul): GPU:0, default\n"));
}

TEST_CASE("A call with no variable goes to the GPU only if it is large") {
  const Graph g;
  const Output small = Placeholder(g, DType::kFloat32, {3});
  const Output large = Placeholder(g, DType::kFloat32, {-1, 224, 224});
  const Session session(g);
  CHECK(PlaceOf(session.Prepare({{small}, {Neg(small, "a")}}), "a").starts_with("CPU:0"));
  CHECK(PlaceOf(session.Prepare({{large}, {Neg(large, "b")}}), "b") == "GPU:0: default");
}

TEST_CASE("A variable on the CPU stays there, with its updates") {
  const Graph g;
  const Variable v = On(g, "/cpu:0", [&] { return Variable(g, {1.F, 2.F}, {.name = "v"}); });
  const Output update = On(g, "GPU:0", [&] { return v.AssignAdd(Mul(v, 3, "step")); });
  const Session session(g);
  session.Run(v.initializer());
  const PreparedCall call = session.Prepare({.fetches = {update}, .keep_on_device = true});
  CHECK(PlaceOf(call, "step") == "GPU:0: asked for");
  const Tensor updated = call()[0];
  CHECK(updated.device() == "CPU:0");
  CHECK(updated == Tensor({4.F, 8.F}));
}

TEST_CASE("Variables on the CPU are copied, once, for work on the GPU") {
  const Graph g;
  const Variable a = On(g, "CPU:0", [&] { return Variable(g, {{11, 12, 13}, {14, 15, 16}}); });
  const Variable b = On(g, "CPU:0", [&] { return Variable(g, {2, 4, 6}); });
  const Scope gpu = g.OnDevice("GPU:0");
  const Session session(g, {.strict_placement = true});
  session.Run(GlobalVariablesInitializer(g));
  const Growth uploads("uploads");
  const Growth downloads("downloads");
  const std::vector<Tensor> results = session.Run({a * b, a + b});
  CHECK(results[0] == Tensor({{22, 48, 78}, {28, 60, 96}}));
  CHECK(results[1] == Tensor({{13, 16, 19}, {16, 19, 22}}));
  if (testing::HasStandIn()) {
    CHECK(uploads() == 2);
    CHECK(downloads() == 2);
  }
}

TEST_CASE("Strings stay on the CPU inside a GPU scope") {
  const Graph g;
  const Scope gpu = g.OnDevice("GPU:0");
  const Variable words(g, {"no", "strings"});
  const Output same = Equal(words, "no", "same");
  const Session session(g, {.strict_placement = true});
  session.Run(words.initializer());
  const PreparedCall call = session.Prepare({.fetches = {Cast(same, DType::kFloat32), words}});
  CHECK(PlaceOf(call, "same") == "CPU:0: strings and lists are on the CPU");
  CHECK(call() == std::vector<Tensor>{Tensor({1.F, 0.F}), Tensor({"no", "strings"})});
}

TEST_CASE("Shapes and loop counters stay on the CPU, and a loop copies nothing", "[stand-in]") {
  const Graph g;
  const Output x = Placeholder(g, DType::kFloat32, {-1});
  const Output rounds = Mul(NumElements(x), 5, "rounds");
  const Output y = While([&](const Outputs& v) { return v[0] < rounds; },
                         [&](const Outputs& v) { return Outputs{v[0] + 1, v[1] + x}; }, {0, x})[1];
  const Session session(g, {.device = "GPU"});
  const PreparedCall call = session.Prepare({{x}, {y}});
  CHECK(PlaceOf(call, "rounds") == "CPU:0: shapes and counters are on the CPU");
  const Growth uploads("uploads");
  const Growth downloads("downloads");
  const Growth replays("cuGraphLaunch");
  CHECK(call({{1.F, 2.F}})[0] == Tensor({11.F, 22.F}));
  CHECK(uploads() == 1);
  CHECK(downloads() == 1);
  // The two sets of tensors that the loop alternates between each run once directly.
  CHECK(replays() == 8);
}

TEST_CASE("Light work between two nodes on the CPU does not visit the GPU") {
  const Graph g;
  const Output words = Placeholder(g, DType::kString, {-1, 2});
  const Output score = Mul(Cast(Equal(words, "a"), DType::kFloat32), 2, "score");
  const Output chosen = Select(score > 1, words, "b");
  const Session session(g, {.device = "GPU"});
  const PreparedCall call = session.Prepare({{words}, {chosen}});
  CHECK(PlaceOf(call, "score") == "CPU:0: its inputs and users are on the CPU");
  CHECK(call({Tensor(std::vector<std::string>{"a", "c"}).Reshaped({1, 2})})[0] ==
        Tensor({"a", "b"}).Reshaped({1, 2}));
}

TEST_CASE("GPU:N picks among several GPUs", "[stand-in]") {
  const Graph g;
  const Variable v = On(g, "GPU:1", [&] { return Variable(g, {1.F, 2.F}); });
  const Output far = On(g, "/device:GPU:1", [&] { return v * 3; });
  const Output near = far * 3;
  const Session session(g);
  session.Run(v.initializer());
  const auto results = session.Prepare({.fetches = {far, near}, .keep_on_device = true})();
  CHECK(results[0].device() == "GPU:1");
  CHECK(results[1].device() == "GPU:0");
  CHECK(results[1] == Tensor({9.F, 18.F}));
  testing::CheckFails([&] { Session(g, {.device = "GPU:2"}); }, {"CPU:0, GPU:0, GPU:1"});
}

}  // namespace
}  // namespace sluice
