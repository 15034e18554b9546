#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <sstream>
#include <string>
#include <thread>

#include "sluice/sluice.h"
#include "sluice/tests/support/expectations.h"

namespace sluice {
namespace {

using Catch::Matchers::ContainsSubstring;
using Fate = Profile::Fate;

Fate FateOf(const Profile& profile, const Output& output) {
  const auto found = profile.fates.find(&output.operation().node());
  return found == profile.fates.end() ? Fate::kPruned : found->second;
}

TEST_CASE("A profile counts a fused layer's work, and says what became of each node") {
  const Graph g;
  const Output x = Placeholder(g, DType::kFloat32, {-1, 3}, "x");
  const Scope layer = g.NameScope("layer");
  const Output weights = Constant(g, Tensor::Zeros(DType::kFloat32, {3, 5})) + 1;
  const Output product = MatMul(x, weights);
  const Output hidden = Relu(product + Constant(g, {1.F, 2.F, 3.F, 4.F, 5.F}));
  const Output flat = Reshape(hidden, {-1});
  const Output first = Exp(flat);
  const Output repeated = Exp(flat);
  const Output sum = ReduceSum(first * repeated);
  const Output unused = Tanh(sum);

  const Session session(g);
  const std::vector<Feed> feeds = {{x, Tensor::Zeros(DType::kFloat32, {4, 3})}};
  const Profile profile = ProfileRuns(g, [&] {
    for (int i = 0; i < 3; ++i) session.Run(sum, feeds);
  });

  CHECK(profile.runs == 3);
  REQUIRE(profile.steps.size() == 2);
  const Profile::Step& matmul = profile.steps[0];
  CHECK(matmul.kernel == "matmul+bias+max(0)");
  CHECK(matmul.device == "CPU:0");
  CHECK(matmul.writes == "float32 (4, 5)");
  CHECK(matmul.calls == 3);
  CHECK(matmul.flops == 3 * (2 * 4 * 3 * 5));
  CHECK(matmul.bytes_read == 3 * 4 * (12 + 15 + 5));
  CHECK(matmul.bytes_written == 3 * 4 * 20);
  CHECK(matmul.seconds > 0);
  REQUIRE(matmul.nodes.size() == 3);
  CHECK(matmul.nodes[0].node == &product.operation().node());
  CHECK(matmul.nodes[0].fraction == 1);
  CHECK(profile.steps[1].inputs == std::vector{0});
  CHECK(profile.steps[1].flops == 3 * (3 * 20));
  CHECK(profile.arena_bytes >= 20 * sizeof(float));
  CHECK(profile.spans.size() == 3 * (2 + 1));

  CHECK(FateOf(profile, weights) == Fate::kFolded);
  CHECK(FateOf(profile, hidden) == Fate::kFused);
  CHECK(FateOf(profile, flat) == Fate::kFree);
  CHECK(FateOf(profile, first) == Fate::kFused);
  CHECK(FateOf(profile, repeated) == Fate::kDropped);
  CHECK(FateOf(profile, unused) == Fate::kPruned);

  std::ostringstream text;
  PrintProfile(profile, text);
  CHECK_THAT(text.str(), ContainsSubstring("layer/MatMul (MatMul)\n"));
  CHECK_THAT(text.str(), ContainsSubstring("100.0%") && ContainsSubstring("  layer/\n"));
  PrintPlan(profile, text);
  CHECK_THAT(text.str(),
             ContainsSubstring("#0 CPU:0 matmul+bias+max(0) -> float32 (4, 5): layer/"));
}

TEST_CASE("A profile counts each iteration of a loop's steps") {
  const Graph g;
  const Output n = Placeholder(g, DType::kInt32, {}, "n");
  const std::vector<Output> end =
      While([&](const std::vector<Output>& v) { return Less(v[0], n); },
            [](const std::vector<Output>& v) { return std::vector{v[0] + 1, Tanh(v[1])}; },
            {Constant(g, 0), Constant(g, {1.F, 2.F})});
  const Session session(g);
  Tensor result;
  const Profile profile = ProfileRuns(g, [&] { result = session.Run(end[1], {{n, 7}}); });

  CHECK(result == session.Run(end[1], {{n, 7}}));
  const auto tanh = std::ranges::find(profile.steps, "loop{tanh}", &Profile::Step::kernel);
  REQUIRE(tanh != profile.steps.end());
  CHECK(tanh->calls == 7);
  CHECK(tanh->nodes.at(0).node->op == "Tanh");
  CHECK(profile.steps.at(tanh->parent).kernel == "while");
  double steps = 0;
  for (const Profile::Step& step : profile.steps) steps += step.seconds;
  CHECK(steps <= profile.spans.back().seconds);
}

TEST_CASE("A profile has only the runs of its own graph and thread, and outlasts their Session") {
  const Graph g;
  const Output x = Placeholder(g, DType::kInt32, {}, "x");
  const Output y = Gather(Constant(g, {1.F, 2.F}), x);
  const Graph other;
  const Profile profile = ProfileRuns(g, [&] {
    const Session session(g);
    testing::CheckFails([&] { session.Run(y, {{x, 5}}); }, {"index 5 is not in [0, 2)"});
    session.Run(y, {{x, 1}});
    std::jthread([&] { session.Run(y, {{x, 0}}); }).join();
    Session(other).Run(Constant(other, 1) + 1);
  });
  CHECK(profile.runs == 1);
  CHECK_THAT(Drawing(g, DrawingFormat::kDot, {.profile = &profile, .plan = true}),
             ContainsSubstring("gather"));
  testing::CheckFails([&] { Drawing(other, DrawingFormat::kDot, {.profile = &profile}); },
                      {"another graph"});
}

}  // namespace
}  // namespace sluice
