// Where nodes run.
#include <catch2/catch_test_macros.hpp>
#include <sstream>

#include "sluice/sluice.h"
#include "sluice/tests/support/expectations.h"

namespace sluice {
namespace {

TEST_CASE("The spellings of a device mean the same") {
  for (const char* name :
       {"CPU:0", "/cpu:0", "/device:CPU:0", "/job:localhost/replica:0/task:0/device:CPU:0"}) {
    const Graph g;
    const Scope device = g.OnDevice(name);
    std::ostringstream log;
    const Session session(g, {.strict_placement = true, .placement_log = &log});
    CHECK(session.Run(Constant(g, 1, "x")) == Tensor(1));
    CHECK(log.str() == "x (Const): CPU:0, asked for\n");
  }
}

TEST_CASE("A node that asks for a missing device runs on the CPU, unless placement is strict") {
  const Graph g;
  const Scope device = g.OnDevice("GPU:99");
  const Output x = Constant(g, 1, "x");
  std::ostringstream log;
  CHECK(Session(g, {.placement_log = &log}).Run(x) == Tensor(1));
  CHECK(log.str() == "x (Const): CPU:0, asked for /device:GPU:99, which is not available\n");
  testing::CheckFails([&] { Session(g, {.strict_placement = true}).Run(x); },
                      {"'x'", "GPU:99", "the devices are CPU:0"});
}

TEST_CASE("Without a GPU everything runs on the CPU, and asking for one says what is missing") {
  const DeviceInfo gpu = ListDevices().at(1);
  if (gpu.problem.empty()) SKIP("this machine has a GPU");
  const Graph g;
  const Variable a(g, {{11, 12, 13}, {14, 15, 16}});
  const Variable b(g, {2, 4, 6});
  const Scope device = g.OnDevice("GPU:0");
  const Session session(g);
  session.Run(GlobalVariablesInitializer(g));
  const PreparedCall call = session.Prepare({.fetches = {a * b}});
  CHECK(call()[0] == Tensor({{22, 48, 78}, {28, 60, 96}}));
  for (const NodePlacement& entry : call.placement()) CHECK(entry.device == "CPU:0");
  CHECK(call.placement().back().reason == "asked for /device:GPU:0, which is not available");
  testing::CheckFails([&] { Session(g, {.device = "GPU"}); }, {"no device 'GPU'", gpu.problem});
}

}  // namespace
}  // namespace sluice
