// Gradients, optimizers, losses, layers and ops of the user's own.
#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "sluice/sluice.h"
#include "sluice/tests/support/expectations.h"
#include "sluice/tests/support/sessions.h"

namespace sluice {
namespace {

using testing::CheckClose;
using testing::CheckFails;
using testing::Initialized;

Output Slope(const Output& y, const Wrt& x) { return Gradients(y, {x})[0].value_or(Output()); }

TEST_CASE("Gradients are for variables and tensors, and have gradients") {
  const Graph g;
  const Variable a(g, 2.F);
  const Variable b(g, 3.F);
  const Variable unused(g, 1.F);
  const Variable frozen(g, 1.F, {.trainable = false});
  const Output y = a * a * b;
  const Output read = frozen.Read();
  const Session session = Initialized(g);
  CHECK(session.Run({y, Slope(y, a), Slope(y, b)}) == std::vector<Tensor>{12.F, 12.F, 4.F});
  CHECK(session.Run(Slope(Slope(y, a), a)) == Tensor(6.F));
  CHECK_FALSE(Gradients(y, {unused})[0]);
  CHECK_FALSE(Gradients(read * 2, {frozen})[0]);
  CHECK(session.Run(Slope(read * 2, read)) == Tensor(2.F));
  CHECK(session.Run(Slope(a * StopGradient(a), a)) == Tensor(2.F));
}

TEST_CASE("A custom gradient takes the place of the true one") {
  const Graph g;
  const Output x = Placeholder(g, DType::kFloat32, {2}, "x");
  const Output y =
      CustomGradient(Floor(x), {x}, [&](const Output& dy) { return Outputs{dy * Square(x)}; });
  const Output slope = Slope(y * 3, x);
  const Graph loaded = ParseGraph(SerializeGraph(g));
  const Tensor fed = {1.5F, 2.F};
  CHECK(Session(g).Run({y, slope, Slope(slope, x)}, {{x, fed}}) ==
        std::vector<Tensor>{{1.F, 2.F}, {6.75F, 12.F}, {9.F, 12.F}});
  CHECK(Session(loaded).Run(Slope(loaded[y.name()], loaded["x"]), {{"x", fed}}) ==
        Tensor{2.25F, 4.F});
}

TEST_CASE("A custom gradient with more results than its node has inputs is an error") {
  const Graph g;
  const Output x = Placeholder(g, DType::kFloat32, {2}, "x");
  const Output y = CustomGradient(x, {x}, [](const Output& dy) { return Outputs{dy}; });
  const FunctionName rule = y.operation().node().attr<FunctionName>("_gradient");
  const Output lone = AddOp("IdentityN", {x}, {{"_gradient", rule}}).output();
  CHECK_THROWS_AS(Slope(lone, x), Error);
}

TEST_CASE("Minimizing changes the trainable variables, and counts") {
  const Graph g;
  const Variable w(g, 4.F);
  const Variable frozen(g, 1.F, {.trainable = false});
  const Variable unused(g, 7.F);
  const Variable count(g, std::int64_t{0}, {.trainable = false});
  const Output rate = Placeholder(g, DType::kFloat64, {});
  const Output loss = Square(w - frozen);
  const Operation step = GradientDescent(rate).Minimize(loss, {.step = count});
  const Session session = Initialized(g);
  CHECK(session.Run({loss, step}, {{rate, 0.25}})[0] == Tensor(9.F));
  CHECK(session.Run({w, frozen, unused, count}) ==
        std::vector<Tensor>{2.5F, 1.F, 7.F, std::int64_t{1}});
  CheckFails([&] { Adam().Minimize(frozen * 2); }, {"'mul", "does not vary"});
}

// The state of one element, and the step's number from 1.
struct Plain {
  double x;
  double a = 0;
  double b = 0;
  double t = 0;
};

void PlainAdam(Plain& s, double g) {
  s.a = 0.9 * s.a + 0.1 * g;
  s.b = 0.999 * s.b + 0.001 * g * g;
  s.x -= 0.1 * std::sqrt(1 - std::pow(0.999, s.t)) / (1 - std::pow(0.9, s.t)) * s.a /
         (std::sqrt(s.b) + 1e-8);
}

TEST_CASE("Each optimizer follows its formula, and a gather's step touches only its rows") {
  const auto check = [](const Optimizer& optimizer,
                        const std::function<void(Plain&, double)>& update) {
    const Graph g;
    const Variable dense(g, {1.0, -2.0, 3.0});
    const Variable sparse(g, {1.0, -2.0, 3.0});
    const Output rows = Placeholder(g, DType::kInt32, {-1});
    const Operation step =
        optimizer.Minimize(ReduceSum(Square(dense)) + ReduceSum(Square(Gather(sparse, rows))));
    const Session session = Initialized(g);
    std::vector<Plain> all = {{1}, {-2}, {3}};
    std::vector<Plain> some = all;
    for (double t = 0; const std::vector<int>& fed : {std::vector{0, 2, 0}, {1}, {}, {2, 1}}) {
      session.Run(step, {{rows, fed}});
      ++t;
      for (int i = 0; i < 3; ++i) {
        all[i].t = some[i].t = t;
        update(all[i], 2 * all[i].x);
        const auto uses = static_cast<double>(std::ranges::count(fed, i));
        if (uses > 0) update(some[i], 2 * uses * some[i].x);
      }
      CheckClose(session.Run(dense), {all[0].x, all[1].x, all[2].x}, 1e-12);
      CheckClose(session.Run(sparse), {some[0].x, some[1].x, some[2].x}, 1e-12);
    }
    const Tensor before = session.Run(dense);
    CheckFails([&] { session.Run(step, {{rows, {0, 3}}}); }, {"index 3 is not in [0, 3)"});
    CHECK(session.Run(dense) == before);
  };
  check(GradientDescent(0.1), [](Plain& s, double g) { s.x -= 0.1 * g; });
  check(Momentum(0.1), [](Plain& s, double g) { s.x -= 0.1 * (s.a = 0.9 * s.a + g); });
  check(Momentum(0.1, {.nesterov = true}),
        [](Plain& s, double g) { s.x -= 0.1 * (g + 0.9 * (s.a = 0.9 * s.a + g)); });
  check(Adagrad(0.1), [](Plain& s, double g) { s.x -= 0.1 * g / std::sqrt(0.1 + (s.a += g * g)); });
  check(RmsProp(0.1, {.momentum = 0.5}), [](Plain& s, double g) {
    s.a = 0.9 * (s.a + 1) + 0.1 * g * g - 1;
    s.x -= s.b = 0.5 * s.b + 0.1 * g / std::sqrt(s.a + 1 + 1e-10);
  });
  check(Adam(0.1), PlainAdam);
  check(AdamW(0.1, 0.5), [](Plain& s, double g) {
    s.x *= 1 - 0.1 * 0.5;
    PlainAdam(s, g);
  });
}

TEST_CASE("Gradients are clipped by value and by norm") {
  const auto after = [](const MinimizeOptions& options) {
    const Graph g;
    const Variable a(g, {0.F, 0.F});
    const Variable b(g, {0.F, 0.F});
    const Operation step = GradientDescent(1).Minimize(
        ReduceSum(a * Tensor{3.F, 0.F}) + ReduceSum(Gather(b, {1, 1})) * 2, options);
    const Session session = Initialized(g);
    session.Run(step);
    return session.Run(Concat({a, b}, 0));
  };
  CheckClose(after({.clip_value = 3.5}), {-3.F, 0.F, 0.F, -3.5F});
  CheckClose(after({.clip_norm = 1}), {-0.6F, 0.F, 0.F, -0.8F});
  CheckClose(after({.clip_norm = 10}), {-3.F, 0.F, 0.F, -4.F});
}

TEST_CASE("Losses have their values, also far from 0") {
  const Graph g;
  const Output x = Constant(g, {0.F, 3.F, -200.F});
  const Tensor labels = {1.F, 0.F, 1.F};
  const Session session(g);
  const LossOptions each = {.mean = false};
  CheckClose(session.Run(MeanSquaredError(labels, x, each)), {1.F, 9.F, 40401.F}, 0);
  CheckClose(session.Run(MeanAbsoluteError({1, 0, 1}, x, {.weights = Constant(g, {3, 1, 0})})), 2.F,
             0);
  CheckClose(session.Run(HuberLoss(labels, x, 2, each)), {0.5F, 4.F, 400.F}, 0);
  CheckClose(session.Run(HingeLoss(labels, x, each)), {1.F, 4.F, 201.F}, 0);
  const Output sigmoid = SigmoidCrossEntropy(labels, x, each);
  CheckClose(session.Run(sigmoid), {0.693147F, 3.048587F, 200.F}, 1e-8);
  CheckClose(session.Run(Slope(sigmoid, x)), {-0.5F, 0.952574F, -1.F});
  CheckClose(session.Run(SoftmaxCrossEntropy(0, x)), 3.048587F);
  CheckClose(session.Run(SoftmaxCrossEntropy({{0.5, 0.5, 0.0}}, ExpandDims(x, 0))), 1.548587F);
  CheckFails([&] { session.Run(SoftmaxCrossEntropy(5, x)); }, {"label 5 is not in [0, 3)"});

  CheckFails([&] { MeanSquaredError({{1}, {0}, {1}}, x); },
             {"MeanSquaredError", "(3, 1)", "(3)", "training_test.cc"});
  const Output open = Placeholder(g, DType::kFloat32);
  CheckFails([&] { session.Run(MeanSquaredError(open, x), {{open, {1.F}}}); }, {"(1)", "(3)"});
}

TEST_CASE("Dropout keeps the mean, and only trains") {
  const Graph g;
  const Output training = Placeholder(g, DType::kBool, {});
  const Output x = Ones(g, DType::kFloat32, {10000});
  const Output y = Dropout(x, 0.2, {.training = training, .seed = 1});
  const Output slope = Slope(y, x);
  const Session session(g);
  const auto got = session.Run({y, slope, ReduceMean(y), ReduceMax(y)}, {{training, true}});
  CHECK(got[0] == got[1]);
  CheckClose(got[2], 1.F, 0.02);
  CheckClose(got[3], 1.25F);
  CHECK(session.Run(y, {{training, false}}) == session.Run(x));
  CheckFails([&] { Dropout(x, 1); }, {"[0, 1)"});
}

TEST_CASE("Normalization uses the batch in training, and the moving statistics after") {
  const Graph g;
  const Output training = Placeholder(g, DType::kBool, {});
  const Output x = Constant(g, {{1.F, 10.F}, {3.F, 30.F}});
  const BatchNormVariables variables = GetBatchNormVariables(g, "norm", 2);
  const Output y = BatchNorm(x, variables, {.training = training, .momentum = 0.5, .epsilon = 0});
  const Output slope = Slope(y * x, variables.scale);
  const Session session = Initialized(g);
  CheckClose(session.Run(y, {{training, false}}), {{1.F, 10.F}, {3.F, 30.F}});
  const auto trained = session.Run({y, slope}, {{training, true}});
  CheckClose(trained[0], {{-1.F, -1.F}, {1.F, 1.F}});
  CheckClose(trained[1], {2.F, 20.F});
  CheckClose(session.Run(Stack({variables.moving_mean, variables.moving_variance})),
             {{1.F, 10.F}, {1.F, 50.5F}});
  CheckClose(session.Run(y, {{training, false}}), {{0.F, 0.F}, {2.F, 20 / std::sqrt(50.5F)}});
  CheckClose(session.Run(LayerNorm(x, {1, 2}, 1, {.epsilon = 0})), {{0.F, 3.F}, {0.F, 3.F}});
}

TEST_CASE("A program registers an op of its own") {
  const CustomOp power = {
      .name = "TestPower",
      .inputs = {"x: float64 rank 1"},
      .outputs = {"y: float64"},
      .defaults = {{"n", 2}},
      .shapes = [](const Node&, std::span<const Shape> inputs) -> std::vector<Shape> {
        if (inputs[0][0] > 3) throw Error(ErrorCode::kInvalidArgument, "too long");
        return {inputs[0]};
      },
      .kernel = [](const Node& node, std::span<const Tensor> inputs) -> std::vector<Tensor> {
        Tensor y = inputs[0];
        for (double& value : y.mutable_values<double>())
          value = std::pow(value, node.attr<std::int64_t>("n"));
        return {y};
      },
      .gradient =
          [](Backprop& op) {
            const auto n = op.attr<std::int64_t>("n");
            op.Give(0,
                    op.gradient() * n * AddOp("TestPower", {op.input(0)}, {{"n", n - 1}}).output());
          }};
  RegisterOp(power);
  CheckFails([&] { RegisterOp(power); }, {"already", "TestPower"});
  CheckFails([&] { RegisterOp({.name = "TestNothing"}); }, {"TestNothing", "kernel"});

  const Graph g;
  const Output x = Placeholder(g, DType::kFloat64, {-1}, "x");
  const Output cube = AddOp("TestPower", {x}, {{"n", 3}}, "cube").output();
  CHECK(cube.shape() == Shape{-1});
  const Output curvature = Slope(Slope(cube, x), x);
  const Session session(ParseGraph(SerializeGraph(g)));
  CHECK(session.Run({"cube", curvature.name()}, {{"x", {2.0, 3.0}}}) ==
        std::vector<Tensor>{{8.0, 27.0}, {12.0, 18.0}});
  CheckFails([&] { session.Run("cube", {{"x", {1.0, 2.0, 3.0, 4.0}}}); }, {"'cube'", "too long"});
  CheckFails([&] { AddOp("TestPower", {Constant(g, {1.0, 2.0, 3.0, 4.0})}); },
             {"too long", "training_test.cc"});
}

}  // namespace
}  // namespace sluice
