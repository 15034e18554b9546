// Where graph engines go wrong: the order of effects, aliasing, special values and scale.
#include <algorithm>
#include <atomic>
#include <catch2/catch_test_macros.hpp>
#include <cfenv>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <limits>
#include <thread>
#include <vector>

#include "sluice/sluice.h"
#include "sluice/tests/support/expectations.h"

namespace sluice {
namespace {

using testing::AllocatedBytes;
using testing::CheckFails;
using Tensors = std::vector<Tensor>;

constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr float kNaN = std::numeric_limits<float>::quiet_NaN();

bool AllNaN(const Tensor& x) {
  return x.num_elements() > 0 &&
         std::ranges::all_of(x.values<float>(), [](float value) { return std::isnan(value); });
}

TEST_CASE("A read sees the writes that it depends on, and no others") {
  const Graph g;
  const Variable v(g, 1);
  const Variable w(g, 5);
  const Session session(g);
  session.Run(GlobalVariablesInitializer(g));
  const Output add = v.AssignAdd(1);
  SECTION("fetched first") { CHECK(session.Run({v, add}) == Tensors{1, 2}); }
  SECTION("fetched last") { CHECK(session.Run({add, v.Read()}) == Tensors{2, 1}); }
  SECTION("under a control dependency") {
    const Scope after = g.ControlDependencies({add});
    CHECK(session.Run(v.Read()) == Tensor(2));
  }
  SECTION("so two variables can be swapped") {
    session.Run(Group(g, {v.Assign(w), w.Assign(v)}));
    CHECK(session.Run({v, w}) == Tensors{5, 1});
  }
  SECTION("but no update is lost") {
    session.Run({add, v.AssignAdd(10), v.AssignSub(100)});
    CHECK(session.Run(v) == Tensor(-88));
  }
}

TEST_CASE("Small inputs that ask for huge results fail before memory is spent on them") {
  const Graph g;
  const Output count = Placeholder(g, DType::kInt64, {});
  const Output row = Reshape(Range(0, count), {1, -1});
  const Session session(g, {.memory_limit = 1 << 20});
  const auto fails = [&](const Output& y, std::int64_t size, const char* why = "a limit of") {
    CheckFails([&] { session.Run(y, {{count, size}}); }, {why});
  };
  const Output words = Constant(g, {"a"});
  fails(AddOp("UnsortedSegmentJoin", {words, Constant(g, {0}), count}).output(), 1LL << 40);
  fails(FeatureCross({row, row, row}, {.buckets = 10}), 1290);
  fails(FeatureCross({row, row, row}), 1290);

  const SparseTensor wide = {Fill(Stack({0, count}), std::int64_t{0}), Constant(g, Tensor()),
                             Fill(Stack({count}), std::int64_t{1})};
  fails(SparseReduceSum(wide, {.axes = 0}), 33, "at most 32 axes");
}

TEST_CASE("A variable shares memory with neither results nor feeds") {
  const Graph g;
  const Variable v(g, {1, 2});
  const Output fed = Placeholder(g, DType::kInt32, {2});
  const Session session(g);
  std::vector<int> buffer = {3, 4};
  session.Run(v.Assign(fed), {{fed, Tensor::Borrow(std::span(buffer), {2})}});
  buffer = {0, 0};
  const Tensor kept = session.Run(v);
  session.Run(v.AssignAdd({1, 1}));
  CHECK(kept == Tensor{3, 4});
  CHECK(session.Run(v) == Tensor{4, 5});
}

TEST_CASE("NaN survives, alone and fused") {
  const Graph g;
  const Output x = Placeholder(g, DType::kFloat32, {1, 16, 16, 32});
  const Output weights = Ones(g, DType::kFloat32, {3, 3, 32, 32});
  const Output product = MatMul(Reshape(x, {-1, 32}), weights[{0, 0}]);
  const Output filtered = Conv2D(x, weights, {.padding = Padding::kSame});
  const Tensor value(std::vector(16 * 16 * 32, kNaN), x.shape());
  const Session session(g);
  for (const Output& y : {x, product, filtered}) {
    for (const Output& z : {Relu(y), Relu6(y), Maximum(y, 1), Minimum(1, y), ReduceMax(y)}) {
      CHECK(AllNaN(session.Run(z, {{x, value}})));
    }
  }
  CHECK(AllNaN(session.Run(MaxPool(Relu(filtered)), {{x, value}})));
}

TEST_CASE("A run that fails changes no variable") {
  const Graph g;
  const Variable v(g, {1, 2, 3});
  const Output i = Placeholder(g, DType::kInt32, {});
  const Output add = v.AssignAdd({1, 1, 1});
  const Session session(g);
  session.Run(v.initializer());
  CheckFails([&] { session.Run({add, Gather(add, i)}, {{i, 7}}); },
             {"Gather", "index 7 is not in [0, 3)"});
  CheckFails([&] { session.Run({add, FloorDiv(add, i)}, {{i, 0}}); }, {"division by zero"});
  CHECK(session.Run(v) == Tensor{1, 2, 3});
}

TEST_CASE("Dimensions may have size zero") {
  const Graph g;
  const Output x = Placeholder(g, DType::kFloat32, {-1, 2});
  const Session session(g);
  const auto of_nothing = [&](const Output& y) {
    return session.Run(y, {{x, Tensor::Zeros(DType::kFloat32, {0, 2})}});
  };
  CHECK(of_nothing(ReduceSum(x)) == Tensor(0.F));
  CHECK(AllNaN(of_nothing(ReduceMean(x))));
  CHECK(of_nothing(MatMul(x, x, {.transpose_a = true})) == Tensor::Zeros(DType::kFloat32, {2, 2}));
  CHECK(of_nothing(Softmax(MatMul(x, {{1}, {2}}))).shape() == Shape{0, 1});
}

TEST_CASE("Large values and long sums stay accurate") {
  const Graph g;
  const Output x = Placeholder(g, DType::kFloat32, {-1});
  const Session session(g);
  const Tensor far = {100.F, -100.F, kInfinity, -kInfinity};
  CHECK(session.Run(ReduceSum(x), {{x, std::vector(1 << 25, 1.F)}}) == Tensor(33554432.F));
  CHECK(session.Run(Softmax(x), {{x, {1000.F, 0.F}}}) == Tensor{1.F, 0.F});
  CHECK(session.Run(Sigmoid(x), {{x, far}}) == Tensor{1.F, 0.F, 1.F, 0.F});
  CHECK(session.Run(Tanh(x), {{x, far}}) == Tensor{1.F, -1.F, 1.F, -1.F});
}

TEST_CASE("A run leaves the caller's floating-point mode alone") {
  const Graph g;
  const Output x = Placeholder(g, DType::kFloat32);
  std::fesetround(FE_UPWARD);
  const Tensor result = Session(g).Run(x + 1e-10F, {{x, 1.F}});
  const volatile float tiny = std::numeric_limits<float>::min();
  CHECK(tiny / 2 > 0);
  CHECK(tiny + 1 > 1);
  std::fesetround(FE_TONEAREST);
  CHECK(result == Tensor(1.F));
}

TEST_CASE("Runs from several threads are atomic", "[threads]") {
  const Graph g;
  const Variable v(g, 0);
  const Variable mirror(g, 0);
  const Operation step = Group(g, {v.AssignAdd(1), mirror.AssignSub(1)});
  const Output sum = v + mirror;
  const Session session(g);
  session.Run(GlobalVariablesInitializer(g));
  std::atomic<int> torn = 0;
  {
    std::vector<std::jthread> threads(8);
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        for (int i = 0; i < 10'000; ++i) {
          session.Run(step);
          torn += session.Run(sum).scalar<int>() != 0 ? 1 : 0;
        }
      });
    }
  }
  CHECK(session.Run(v) == Tensor(80'000));
  CHECK(torn == 0);
}

TEST_CASE("A chain of a million nodes is built, run, saved, loaded and destroyed") {
  constexpr int kLength = 1'000'000;
  std::string bytes;
  {
    const Graph g;
    const Output x = Placeholder(g, DType::kFloat32, {}, "x");
    Output y = x;
    for (int i = 1; i < kLength; ++i) y = y + x;
    CHECK(Session(g).Run(y, {{x, 1.F}}) == Tensor(float{kLength}));
    bytes = SerializeGraph(g);
  }
  CHECK(ParseGraph(bytes).operations().size() == kLength);
}

TEST_CASE("Memory levels off while feed shapes keep changing") {
  const Graph g;
  const Output x = Placeholder(g, DType::kFloat32, {-1, 4});
  const Output y = ReduceSum(Tanh(MatMul(x, Ones(g, DType::kFloat32, {4, 2}))));
  const Session session(g);
  const auto run = [&](int most, int least) {
    for (int rows = most; rows > least; --rows) {
      session.Run(y, {{x, Tensor::Zeros(DType::kFloat32, {rows, 4})}});
    }
    return AllocatedBytes();
  };
  const std::int64_t settled = run(10'000, 9'000);
  CHECK(run(9'000, 0) - settled < 100'000);
}

// The state of each of this process's threads, where 'R' is running.
std::string ThreadStates() {
  std::string states;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    std::string line;
    std::getline(std::ifstream(task.path() / "stat"), line);
    if (!line.empty()) states += line[line.rfind(')') + 2];
  }
  return states;
}

TEST_CASE("One thread starts no other, and idle workers sleep", "[threads]") {
  const Graph g;
  const Output x = Placeholder(g, DType::kFloat32);
  const std::vector<Feed> feeds = {{x, Tensor::Zeros(DType::kFloat32, {512, 512})}};
  const Output y = Tanh(MatMul(x, x));
  std::jthread([] {}).join();  // A sanitizer starts a thread of its own with the first.
  const std::size_t before = ThreadStates().size();
  const Session alone(g, {.threads = 1});
  alone.Run(y, feeds);
  CHECK(ThreadStates().size() <= before);

  const Session team(g, {.threads = 4});
  team.Run(y, feeds);
  CHECK(ThreadStates().size() > before);
  const auto running = [] { return std::ranges::count(ThreadStates(), 'R'); };
  for (int i = 0; i < 1000 && running() > 1; ++i) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  CHECK(running() == 1);
}

}  // namespace
}  // namespace sluice
