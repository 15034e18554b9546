// Initializers, collections, variable scopes, sparse updates and random numbers.
#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <string>
#include <vector>

#include "sluice/sluice.h"
#include "sluice/tests/support/expectations.h"
#include "sluice/tests/support/sessions.h"

namespace sluice {
namespace {

using testing::CheckClose;
using testing::CheckFails;
using testing::Initialized;

struct Statistics {
  explicit Statistics(const Tensor& tensor) {
    const std::vector<double> values = tensor.ConvertedTo(DType::kFloat64).ToVector<double>();
    const auto count = static_cast<double>(values.size());
    mean = std::reduce(values.begin(), values.end()) / count;
    deviation =
        std::sqrt(std::inner_product(values.begin(), values.end(), values.begin(), 0.0) / count -
                  mean * mean);
    least = std::ranges::min(values);
    most = std::ranges::max(values);
  }

  double mean;
  double deviation;
  double least;
  double most;
};

TEST_CASE("Chosen variables are initialized, and the rest are reported") {
  const Graph g;
  const Variable a(g, 1, {.name = "a"});
  const Variable b(g, 2, {.name = "b"});
  const Variable c(g, 3, {.name = "c"});
  const Output report = ReportUninitializedVariables(g);
  const Session session(g);
  CHECK(session.Run(report) == Tensor{"a", "b", "c"});
  session.Run(b.initializer());
  CHECK(session.Run(report) == Tensor{"a", "c"});
  session.Run(VariablesInitializer(g, {a, c}));
  CHECK(session.Run(report).num_elements() == 0);
  CHECK(session.Run(a + b + c) == Tensor(6));
}

TEST_CASE("Random weights have their distribution, and a seed repeats them") {
  const auto draw = [](int seed, int threads) {
    const Graph g;
    const Variable weights(RandomNormal(g, {784, 200}, {.stddev = 0.35, .seed = seed}));
    const Variable biases(Zeros(g, DType::kFloat32, {200}));
    const Session session = Initialized(g, {.threads = threads});
    CHECK(session.Run(biases) == Tensor::Zeros(DType::kFloat32, {200}));
    Tensor first = session.Run(weights);
    session.Run(weights.initializer());
    CHECK(session.Run(weights) != first);
    return first;
  };
  const Tensor weights = draw(1, 1);
  CHECK(std::abs(Statistics(weights).mean) < 0.005);
  CHECK(std::abs(Statistics(weights).deviation - 0.35) < 0.005);
  CHECK(draw(1, 2) == weights);
  CHECK(draw(0, 1) == draw(0, 1));
  CHECK(draw(2, 1) != weights);
}

TEST_CASE("An initializer may use another variable") {
  const Graph g;
  const Variable weights(RandomNormal(g, {4, 3}));
  const Variable w2(weights.InitializedValue());
  const Variable twice(weights.InitializedValue() * 2);
  const Variable direct(weights * 2);
  const Session session(g);
  for (int round = 0; round < 2; ++round) {
    session.Run(GlobalVariablesInitializer(g));
    CHECK(session.Run(w2) == session.Run(weights));
    CHECK(session.Run(twice) == session.Run(weights * 2));
    CHECK(session.Run(direct) == session.Run(twice));
  }

  const Variable three(g, 3);
  const Variable copy(three.InitializedValue());
  session.Run(copy.initializer());
  CHECK(session.Run(copy) == Tensor(3));
  session.Run(three.Assign(4));
  session.Run(copy.initializer());
  CHECK(session.Run(copy) == Tensor(4));
}

TEST_CASE("A random node has one value in a run, and a new one in the next") {
  const Graph g;
  for (const RandomOptions& options : {RandomOptions{}, RandomOptions{.seed = 7}}) {
    const Output a = RandomUniform(g, {8}, {.seed = options.seed});
    const Output b = RandomUniform(g, {8}, {.seed = options.seed});
    const Session session(g);
    const std::vector<Tensor> first = session.Run({a, b, a - a});
    CHECK(first[0] != first[1]);
    CHECK(first[2] == Tensor::Zeros(DType::kFloat32, {8}));
    CHECK(session.Run(a) != first[0]);
    CHECK((Session(g).Run(a) == first[0]) == options.seed.has_value());
  }
  const Tensor rows =
      Session(g).Run(Map([&](const Output&) { return RandomNormal(g, {}); }, Constant(g, {1, 2})));
  CHECK(rows.values<float>()[0] != rows.values<float>()[1]);
}

TEST_CASE("Each distribution has its range, mean and deviation") {
  const auto check = [](const Initializer& initializer, DType dtype, double mean, double deviation,
                        double reach) {
    const Graph g;
    const Statistics got(Session(g).Run(initializer(g, dtype, {5, 5, 40, 60})));
    CHECK(std::abs(got.mean - mean) <= 0.02 * deviation);
    CHECK(std::abs(got.deviation - deviation) <= 0.02 * deviation);
    CHECK(std::max(got.most - mean, mean - got.least) <= reach * 1.00001);
  };
  for (const DType dtype : {DType::kFloat16, DType::kFloat32, DType::kFloat64}) {
    check(UniformInitializer({.min = -1, .max = 3, .seed = 1}), dtype, 1, 4 / std::sqrt(12), 2);
    check(NormalInitializer({.mean = 2, .stddev = 3, .seed = 1}), dtype, 2, 3, 18);
    check(TruncatedNormalInitializer({.seed = 1}), dtype, 0, 0.8796, 2);
    check(ConstantInitializer(2), dtype, 2, 0, 0);
    check(OnesInitializer(), dtype, 1, 0, 0);
  }
  check(UniformInitializer({.min = -2, .max = 4, .seed = 1}), DType::kInt64, 0.5,
        std::sqrt(35.0 / 12), 2.5);
  const double glorot = std::sqrt(2.0 / (1000 + 1500));
  const double he = std::sqrt(2.0 / 1000);
  check(GlorotUniform(1), DType::kFloat32, 0, glorot, glorot * std::sqrt(3));
  check(GlorotNormal(1), DType::kFloat32, 0, glorot, glorot * 2.274);
  check(HeUniform(1), DType::kFloat32, 0, he, he * std::sqrt(3));
  check(HeNormal(1), DType::kFloat32, 0, he, he * 2.274);
}

TEST_CASE("Shuffles permute, and samples follow their logits") {
  const Graph g;
  const Output numbers = Range(Constant(g, 0), 100);
  const Session session(g);
  std::vector<int> shuffled = session.Run(RandomShuffle(numbers, {.seed = 1})).ToVector<int>();
  CHECK(Tensor(shuffled) != session.Run(numbers));
  std::ranges::sort(shuffled);
  CHECK(Tensor(shuffled) == session.Run(numbers));

  const Tensor chances = {{0.5F, 0.F, 0.5F}, {0.1F, 0.7F, 0.2F}};
  const Output samples = Multinomial(Log(Constant(g, chances)), 20000, {.seed = 1});
  CheckClose(session.Run(ReduceMean(OneHot(samples, 3), {.axes = 1})), chances, 0.02);
}

TEST_CASE("Many samples of many classes begin as a few do") {
  constexpr int kMany = 200'000;
  const Graph g;
  const Output logits = Placeholder(g, DType::kFloat32, {1, -1});
  const auto draw = [&](int count) {
    return AddOp("Multinomial", {logits, count}, {{"seed", 1}, {"seed2", 2}}).output();
  };
  const Output many = draw(kMany);
  CHECK(many.shape() == Shape{1, kMany});
  const Output few = draw(8);
  const std::vector<Tensor> drawn =
      Session(g).Run({many[{kEllipsis, Slice{0, 8}}], few},
                     {{logits, Tensor::Zeros(DType::kFloat32, {1, kMany})}});
  CHECK(drawn[0] == drawn[1]);
}

TEST_CASE("Scatters change only their rows") {
  const Graph g;
  const Variable v(g, {{1, 2}, {3, 4}, {5, 6}});
  const Session session = Initialized(g);
  CHECK(session.Run(v.ScatterAdd({2, 0, 2}, {{1, 1}, {2, 2}, {3, 3}})) ==
        Tensor{{3, 4}, {3, 4}, {9, 10}});
  CHECK(session.Run(v.ScatterUpdate(1, {7, 8})) == Tensor{{3, 4}, {7, 8}, {9, 10}});
  CHECK(session.Run(v.ScatterSub({0, 1}, 1)) == Tensor{{2, 3}, {6, 7}, {9, 10}});
  CheckFails([&] { session.Run(v.ScatterMul({0, 3}, 2)); }, {"index 3", "[0, 3)"});
  CheckFails([&] { session.Run(v.ScatterMax({0, 1}, {1, 2})); }, {"(2, 2)", "(2)"});
  CHECK(session.Run(v) == Tensor{{2, 3}, {6, 7}, {9, 10}});
}

TEST_CASE("Variables are in collections") {
  const Graph g;
  const Variable a(g, 1.F, {.collections = {"mine"}});
  const Variable b(g, 1.F, {.trainable = false});
  CHECK(GlobalVariables(g) == std::vector{a, b});
  CHECK(TrainableVariables(g) == std::vector{a});
  CHECK(CollectedVariables(g, "mine") == std::vector{a});
  g.AddToCollection("mine", a + 1);
  CheckFails([&] { CollectedVariables(g, "mine"); }, {"'add'", "not a variable"});
}

TEST_CASE("GetVariable makes a variable from its options") {
  const Graph g;
  const Variable v = GetVariable(g, "v", {.shape = {2, 2}});
  const Variable zeros = GetVariable(
      g, "zeros", {.shape = {2, 3}, .dtype = DType::kInt32, .initializer = ZerosInitializer()});
  const Variable given = GetVariable(g, "given", {.initializer = Tensor{23, 42}});
  const Session session = Initialized(g);
  const Statistics drawn(session.Run(v));
  CHECK(v.dtype() == DType::kFloat32);
  CHECK(drawn.deviation > 0);
  CHECK(std::max(drawn.most, -drawn.least) <= std::sqrt(6.0 / 4));
  CHECK(session.Run(zeros) == Tensor::Zeros(DType::kInt32, {2, 3}));
  CHECK(session.Run(given) == Tensor{23, 42});
  CheckFails([&] { GetVariable(g, "both", {.shape = {2}, .initializer = Tensor{23, 42}}); },
             {"'both'", "shape"});
  CheckFails([&] { GetVariable(g, "neither"); }, {"'neither'", "fully known shape"});
}

TEST_CASE("A variable is shared only in a reusing scope") {
  const Graph g;
  const auto layer = [&](bool reuse, const Shape& shape) {
    const Scope outer = VariableScope(g, "model", {.reuse = reuse});
    const Scope inner = VariableScope(g, "layer");
    return GetVariable(g, "w", {.shape = shape});
  };
  const std::string line = "initializers_test.cc:" + std::to_string(__LINE__ - 2);
  CheckFails([&] { layer(true, {2}); }, {"'model/layer/w'", "no such variable"});
  const Variable first = layer(false, {2});
  CHECK(first.name() == "model/layer/w");
  CHECK(layer(true, {2}) == first);
  CheckFails([&] { layer(false, {2}); }, {"taken by node 'model/layer/w'", line, "reuse"});
  CheckFails([&] { layer(true, {3}); }, {"(3)", "(2)"});

  const Output mapped = Map(
      [&](const Output& row) { return row * GetVariable(g, "inside", {.initializer = Tensor(3)}); },
      Constant(g, {1, 2}));
  CHECK(Initialized(g).Run(mapped) == Tensor{3, 6});
}

}  // namespace
}  // namespace sluice
