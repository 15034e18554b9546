// Graphs, Sessions and placeholders, as a newcomer meets them.
#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <optional>
#include <string>
#include <vector>

#include "sluice/sluice.h"
#include "sluice/tests/support/expectations.h"

namespace sluice {
namespace {

using testing::AllocatedBytes;
using testing::CheckFails;
using testing::Printed;

std::ptrdiff_t CountOps(const Graph& graph, const std::string& op) {
  return std::ranges::count(graph.operations(), op, &Operation::op);
}

TEST_CASE("A handle prints its type, and only a run gives a value") {
  const Graph g;
  const Output x = Constant(g, 5, "x");
  CHECK(Printed(x * 3) == R"(Output("mul:0", shape=(), dtype=int32))");
  CHECK(Session(g).Run(x) == Tensor(5));
}

TEST_CASE("A placeholder takes its value from a feed") {
  const Graph g;
  const Output a = Placeholder(g, DType::kFloat32, {3}, "a");
  const Output b = Constant(g, {1.F, 2.F, 3.F}, "b");
  const Output c = Add(a, b, "c");
  const Tensor value = {1.F, 2.F, 4.F};
  const Tensor sum = {2.F, 4.F, 7.F};
  const Session session(g);

  SECTION("when it is fed") { CHECK(session.Run(c, {{a, {1.F, 2.F, 4.F}}}) == sum); }
  SECTION("and must be fed") {
    CheckFails([&] { session.Run(c); }, {"'a'", "must be fed", "float32", "(3)"});
  }
  SECTION("with the right shape and dtype") {
    CheckFails([&] { session.Run(c, {{a, {1.F, 2.F}}}); }, {"'a'", "(2)", "(3)"});
    CheckFails([&] { session.Run(c, {{a, {"x", "y", "z"}}}); }, {"'a'", "string", "float32"});
    CHECK(session.Run(c, {{a, value}}) == sum);
  }
  SECTION("once") {
    CheckFails([&] { session.Run(c, {{a, value}, {"a", value}}); }, {"twice"});
  }
  SECTION("unless the run does not need it") { CHECK(session.Run(b * 2) == Tensor{2.F, 4.F, 6.F}); }
  SECTION("and results come in the order asked") {
    const Operation group = Group(g, {c});
    const auto results = session.Run({"c", b, group, "c:0", c, "a"}, {{"a:0", value}});
    CHECK(results == std::vector<Tensor>{sum, {1.F, 2.F, 3.F}, Tensor(), sum, sum, value});
  }
  SECTION("also in a prepared call") {
    const PreparedCall call = session.Prepare({.feeds = {a}, .fetches = {c}});
    CHECK(call({value})[0] == sum);
    CheckFails([&] { call(); }, {"takes 1 feeds", "got 0"});
  }
  SECTION("as can a constant or an inner tensor") {
    const Output twice = c * 2;
    CHECK(session.Run(twice, {{a, value}}) == Tensor{4.F, 8.F, 14.F});
    CHECK(session.Run(twice, {{a, value}, {b, {0.F, 0.F, 0.F}}}) == Tensor{2.F, 4.F, 8.F});
    CHECK(session.Run(twice, {{c, {1.F, 1.F, 1.F}}}) == Tensor{2.F, 2.F, 2.F});
    CHECK(session.Run(twice, {{a, value}}) == Tensor{4.F, 8.F, 14.F});
  }
}

TEST_CASE("A misspelt name gets a suggestion") {
  const Graph g;
  Constant(g, 1, "logits");
  CheckFails([&] { Session(g).Run("logist:0"); }, {"'logist'", "did you mean 'logits'"});
  CheckFails([&] { Session(g).Run("logits:1"); }, {"'logits'", "no output 1"});
}

TEST_CASE("A placeholder may leave its shape open") {
  const Graph g;
  const Output any = Placeholder(g, DType::kInt32);
  const Output rows = Placeholder(g, DType::kInt32, {-1, 3});
  const Output next = any + 1;
  const Output sums = ReduceSum(rows, {.axes = 0});
  const Session session(g);
  CHECK(session.Run(next, {{any, 1}}) == Tensor(2));
  CHECK(session.Run(next, {{any, {{1}, {2}}}}) == Tensor{{2}, {3}});
  for (const int count : {2, 0, 1, 7, 2}) {
    const Tensor ones(std::vector(count * 3, 1), {count, 3});
    CHECK(session.Run(sums, {{rows, ones}}) == Tensor{count, count, count});
  }
  CheckFails([&] { session.Run(sums, {{rows, {{1, 2}}}}); }, {"(1, 2)", "(?, 3)"});
}

TEST_CASE("The graph may grow under a live Session") {
  const Graph g;
  Output a = Variable(g, 0);
  const Session session(g);
  session.Run(GlobalVariablesInitializer(g));
  std::vector<int> values;
  for (int i = 0; i < 5; ++i) {
    a = a + i;
    values.push_back(session.Run(a).scalar<int>());
  }
  CHECK(values == std::vector{0, 1, 3, 6, 10});
}

TEST_CASE("Running adds no node, and building does") {
  const Graph g;
  const Variable x(g, 10);
  const Variable y(g, 20);
  const Session session(g);
  session.Run(GlobalVariablesInitializer(g));
  SECTION("once") {
    const Output sum = x + y;
    for (int i = 0; i < 10; ++i) CHECK(session.Run(sum) == Tensor(30));
    CHECK(CountOps(g, "AddV2") == 1);
  }
  SECTION("in every round") {
    // At this many rounds, a cost that grew with the graph would take hours.
    constexpr int kRounds = 100'000;
    int right = 0;
    for (int i = 0; i < kRounds; ++i) right += session.Run(x + y).scalar<int>() == 30 ? 1 : 0;
    CHECK(right == kRounds);
    CHECK(CountOps(g, "AddV2") == kRounds);
  }
}

TEST_CASE("A finalized graph names the line that would grow it") {
  const Graph g;
  const Output x = Constant(g, 1);
  g.Finalize();
  CheckFails([&] { x + x; }, {"finalized", "sessions_test.cc:" + std::to_string(__LINE__)});
  CHECK(Session(g).Run(x) == Tensor(1));
}

TEST_CASE("Closing a Session frees its memory") {
  constexpr std::int64_t kBytes = 32 << 20;
  const Graph g;
  const Variable large(Zeros(g, DType::kUint8, {kBytes}));
  const std::int64_t before = AllocatedBytes();
  std::optional<Session> session(g);
  const PreparedCall initialize = session->Prepare({.targets = {large.initializer()}});
  initialize();
  CHECK(AllocatedBytes() - before >= kBytes);
  SECTION("by Close") {
    session->Close();
    session->Close();
    CheckFails([&] { session->Run(large); }, {"closed"});
  }
  SECTION("by going out of scope") { session.reset(); }
  CHECK(AllocatedBytes() - before < kBytes / 16);
  CheckFails([&] { initialize(); }, {"closed"});
}

TEST_CASE("A node that cannot work is refused when it is added") {
  const Graph g;
  const Output two = Constant(g, {1.F, 2.F});
  const Output three = Constant(g, {1.F, 2.F, 3.F});
  const Output integers = Constant(g, {1, 2});
  const Output foreign = Constant(Graph(), {1.F, 2.F});
  CheckFails([&] { two + foreign; }, {"AddV2", "another graph"});
  CheckFails([&] { two + three; }, {"AddV2", "(2)", "(3)", "sessions_test.cc"});
  CheckFails([&] { integers + two; }, {"AddV2", "int32", "float32", "Cast"});
  CheckFails([&] { integers * 0.5; }, {"Mul", "0.5", "int32"});
  CHECK(g.operations().size() == 3);
  CheckFails([&] { Session(g).Run(foreign); }, {"not in this Session's graph"});
  CheckFails([&] { two + Output(); }, {"refers to no node"});
}

TEST_CASE("Scopes last until their block ends") {
  const Graph g;
  const Output x = Constant(g, 1, "x");
  for (const std::string prefix : {"layer/", "layer_1/"}) {
    const Scope layer = g.NameScope("layer");
    const Scope device = g.OnDevice("CPU:0");
    const Scope after = g.ControlDependencies({x});
    const Output y = Constant(g, 2, "y");
    CHECK(Printed(y.operation()) == "Operation(\"" + prefix + "y\", op=Const, inputs=[^x])");
    CHECK(y.operation().node().device == "/device:CPU:0");
  }
  CHECK(Printed(Constant(g, 3, "x").operation()) == R"(Operation("x_1", op=Const, inputs=[]))");
}

}  // namespace
}  // namespace sluice
